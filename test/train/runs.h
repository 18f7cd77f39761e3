/* A run is a trainer with all that it trains on. Its options may change until it first steps. */
#ifndef TEST_TRAIN_RUNS_H
#define TEST_TRAIN_RUNS_H

#include "leak.h"
#include "support/policies.h"
#include "train/trainer.h"

#include <math.h>

#if defined(__SANITIZE_ADDRESS__)
#define SANITIZED 1
#elif defined(__has_feature)
#define SANITIZED __has_feature(address_sanitizer)
#else
#define SANITIZED 0
#endif

#define SKIP_IF_SANITIZED()                                                                        \
    if (SANITIZED) {                                                                               \
        cr_skip_test("it learns for too long to run under the sanitizers");                        \
    }

#define AT_LEAST(value, bound) check_range((value), (bound), INFINITY, #value, __FILE__, __LINE__)
#define AT_MOST(value, bound) check_range((value), -INFINITY, (bound), #value, __FILE__, __LINE__)
void check_range(double value, double low, double high, const char *name, const char *file,
                 int line);

typedef struct {
    int32_t algorithm;
    bool real; /* its actions */
} learner;

/* Defines a test for each general learner, with a body that takes `who`. */
#define EACH_LEARNER(suite, name)                                                                  \
    static void name(learner who);                                                                 \
    Test(suite, ppo_##name) { name((learner){QRL_ALGORITHM_PPO, false}); }                         \
    Test(suite, real_ppo_##name) { name((learner){QRL_ALGORITHM_PPO, true}); }                     \
    Test(suite, sac_##name) { name((learner){QRL_ALGORITHM_SAC, true}); }                          \
    Test(suite, dqn_##name) { name((learner){QRL_ALGORITHM_DQN, false}); }                         \
    Test(suite, natural_##name) { name((learner){QRL_ALGORITHM_NATURAL, false}); }                 \
    static void name(learner who)

typedef struct {
    leak tank; /* unused on another environment */
    qrl_env *env;
    qrl_policy *policy;
    qrl_trainer_options options;
    qrl_trainer *trainer;
} run;

/* Takes over the environment. It has the default policy and the algorithm's default options. */
run *default_run(qrl_env *env, int32_t algorithm, uint64_t seed);
/* The same with quick options: small, all spelt out, and with no validation. */
run *quick_run(qrl_env *env, int32_t algorithm, uint64_t seed);
/* A quick run, with a budget in which the learner masters the plant. */
run *leak_run(learner who, leak tank, uint64_t seed);
void use_policy(run *self, qrl_policy *policy);
void free_run(run *self);

qrl_trainer *trainer_of(run *self);
qrl_progress progress_of(run *self);
qrl_progress take_steps(run *self, int steps);
qrl_progress train_to_end(run *self);

/* Whether the parameters, centre and scale have the same bits. */
bool same_policies(const qrl_policy *first, const qrl_policy *second);
qrl_policy *clone_of(const qrl_policy *policy);
/* One of the arrays that a checkpoint names. */
const double *state_of(const qrl_trainer *trainer, const char *name);

/* The options of a small environment that resets to its start values, and shows them. */
qrl_env_options toy_options(qrl_env_fn step, bool real);
qrl_env *env_with(const qrl_env_options *options);

#endif
