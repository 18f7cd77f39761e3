/* A leaking tank: x' = 0.95 x + 0.1 u, at a cost of x squared. Its best controller is known. */
#ifndef TEST_TRAIN_LEAK_H
#define TEST_TRAIN_LEAK_H

#include "support/fixtures.h"

/* A field left at 0 gives the plain plant. */
typedef struct {
    bool real;      /* the drive u is any number from -1 to 1, and not the action -1, 0 or 1 */
    bool upturned;  /* it pays for x squared */
    uint32_t steps; /* in an episode */
    uint32_t max_batch;
    enum { IN_READING, IN_REWARD, IN_CALLBACK } glitch_kind;
    double scale;        /* that it gives to its policies, which otherwise learn theirs */
    double unit, origin; /* it shows origin + unit * x */
    double reward_unit, reward_offset; /* and pays likewise */

    uint64_t glitch_at; /* the step of its life at which `glitch_kind` strikes */
    double glitch;      /* what it then shows or pays */

    _Atomic uint64_t steps_taken;
    _Atomic double widest_start;
} leak;

enum { LEAK_STEPS = 30 };

/* The plant must outlast the environment, whose start value is "x". */
qrl_env *leak_env(leak *tank);

/* The greedy policy's merit from starts within 0.8: 0 for that of doing nothing, and 1 for the
 * best. It runs the plant without the library. */
double leak_score(const leak *tank, qrl_policy *policy);

enum { LOG_EPISODES = 4, LOG_STEPS = LOG_EPISODES * LEAK_STEPS };

typedef struct {
    uint32_t lengths[LOG_EPISODES];
    uint8_t truncated[LOG_EPISODES];
    double observations[LOG_STEPS], actions[LOG_STEPS], rewards[LOG_STEPS], finals[LOG_EPISODES];
    qrl_episodes episodes;
} leak_log;

/* Runs the plant as a host would, with the policy's sampled actions, or uniform ones for NULL. */
const qrl_episodes *leak_record(const leak *tank, qrl_policy *policy, qrl_random *stream,
                                leak_log *log);

#endif
