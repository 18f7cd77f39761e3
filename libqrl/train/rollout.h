/* Running a policy on an environment, for evaluation and for training alike. */
#ifndef QRL_TRAIN_ROLLOUT_H
#define QRL_TRAIN_ROLLOUT_H

#include "env/running.h"
#include "policy/policy.h"

typedef struct {
    qrl_policy *policy;
    qrl_env *env;
    qrl_episode_source source;
    size_t episodes;
    bool greedy;
    double epsilon; /* the share of greedy actions that become uniform ones */
    bool record;    /* keep every step */
    uint32_t threads;
} qrl_rollout_plan;

typedef struct {
    size_t count;
    double *returns, *regrets;
    uint32_t *lengths;
    uint8_t *terminated, *truncated;

    /* When recording: all the steps, episode after episode. */
    size_t steps;
    double *observations, *final_observations, *rewards;
    int32_t *actions;
} qrl_rollout;

/* Fills a zeroed `rollout`. Call qrl_rollout_destroy() even if it fails. */
qrl_status qrl_rollout_run(const qrl_rollout_plan *plan, qrl_rollout *rollout);
void qrl_rollout_destroy(qrl_rollout *rollout);

qrl_evaluation qrl_rollout_summary(const qrl_rollout *rollout, const qrl_env *env);

/* Checks that the policy takes the environment's observations and gives its actions. */
qrl_status qrl_check_fit(const qrl_policy *policy, const qrl_env *env);

#endif
