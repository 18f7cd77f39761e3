/* One update: a loss gives cotangents, the policy a gradient, and an optimiser the step. */
#ifndef QRL_TRAIN_UPDATE_H
#define QRL_TRAIN_UPDATE_H

#include "policy/policy.h"

typedef struct {
    qrl_policy *policy;
    const qrl_trainer_options *options;
    const qrl_episodes *batch; /* checked */
    uint64_t number;           /* 1 for the first update */

    double *probabilities;   /* steps x actions */
    double *d_probabilities; /* zeroed; the loss fills it */
    double confidence;       /* preset to 1; a loss with little to go on shrinks the step */
    double *gradient;
    double *step; /* the optimiser fills it, and the parameters move by it */
} qrl_update;

/* A loss or an optimiser. Its memory starts as zeros, and the trainer saves and restores it. */
typedef struct {
    qrl_status (*measure_memory)(const qrl_policy *policy, size_t *length);
    qrl_status (*apply)(qrl_update *update, double *memory);
} qrl_rule;

extern const qrl_rule qrl_paper_loss, qrl_advantage_loss, qrl_replay_loss;
extern const qrl_rule qrl_adam_optimizer, qrl_natural_optimizer;

/* The rules that checked options name. */
const qrl_rule *qrl_loss_rule(const qrl_trainer_options *options);
const qrl_rule *qrl_optimizer_rule(const qrl_trainer_options *options);

/* Takes an update with its first four fields set. On failure, the caller restores the policy and
 * the memories. */
qrl_status qrl_update_run(qrl_update *update, double *loss_memory, double *optimizer_memory);

/* The derivative of log(probability), kept finite for an action that the policy rules out. */
static inline double qrl_log_slope(double probability) {
    return 1 / (probability > 1e-12 ? probability : 1e-12);
}

/* Gives the update the loss -mean(weights[t] * log(probability of step t's action)). */
void qrl_reinforce(qrl_update *update, const double *weights);

/* sums[t] = values[t] + discount * sums[t + 1], with `tail` past the end. The arrays may be one. */
void qrl_discounted_sums(const double *values, size_t length, double discount, double tail,
                         double *sums);

static inline double qrl_mean_return(const qrl_episodes *batch) {
    double total = 0;
    for (size_t t = 0; t < batch->steps; t++) {
        total += batch->rewards[t];
    }
    return total / batch->count;
}

static inline bool qrl_was_truncated(const qrl_episodes *batch, size_t episode) {
    return batch->truncated && batch->truncated[episode];
}

static inline bool qrl_was_terminated(const qrl_episodes *batch, size_t episode) {
    return batch->terminated ? batch->terminated[episode] != 0 : !qrl_was_truncated(batch, episode);
}

#endif
