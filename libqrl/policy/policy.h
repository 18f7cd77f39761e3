/* A policy, and the unchecked batch operations that the layers above use. */
#ifndef QRL_POLICY_POLICY_H
#define QRL_POLICY_POLICY_H

#include "base/random.h"
#include "sim/simulator.h"

typedef struct qrl_head_table qrl_head_table;
typedef struct qrl_sensitivity qrl_sensitivity;

struct qrl_policy {
    atomic_size_t references;
    qrl_simulator *simulator;
    const qrl_circuit *circuit; /* the simulator's; under the Born head, it has groups */
    int32_t head;               /* a qrl_head */
    const qrl_head_table *head_table;
    uint32_t inputs, outputs, actions;
    uint32_t threads;
    size_t param_count;
    double *params; /* the circuit's, then the softmax head's weights, a row an action */
    double *scale;
    qrl_random stream;
    qrl_sensitivity *sensitivity; /* NULL where no bound can be proved */

    /* Scratch for a forward pass over a grain of samples. It grows only off the real-time path. */
    double *scratch;
    size_t scratch_capacity;
    double *action_scratch; /* one sample's probabilities */
};

/* Arrays are row-major, one sample a row. Those that a run writes may be NULL to skip them. */
typedef struct {
    size_t count;
    const double *observations; /* finite, in the environment's units */
    double *probabilities;      /* from a forward run only */
    double *norms;              /* photonic policies only */

    /* Asks for the gradient of sum(d_probabilities * probabilities) + d_norm * sum(norms). */
    const double *d_probabilities;
    double d_norm;
    double *d_params; /* one row for the whole batch, or one a sample if `per_sample` */
    double *d_observations;
    bool per_sample;

    bool any_leak;
    uint32_t threads;
} qrl_policy_job;

qrl_status qrl_policy_run(qrl_policy *policy, const qrl_policy_job *job);

/* Runs one observation, leaves its probabilities in `action_scratch`, and points at the circuit's
 * outputs, which last until the next run. */
qrl_status qrl_policy_run_one(qrl_policy *policy, const double *observation,
                              const double **outputs);

/* Replaces the parameters with finite ones, which may be NULL if there are none. */
void qrl_policy_assign(qrl_policy *policy, const double *params);

qrl_policy *qrl_policy_retain(qrl_policy *policy);

static inline const double *qrl_policy_weights(const qrl_policy *policy) {
    return policy->params + policy->circuit->options.params;
}

/* The most probable action; the lowest at a tie. */
static inline int32_t qrl_greedy_action(const double *probabilities, uint32_t actions) {
    uint32_t best = 0;
    for (uint32_t action = 1; action < actions; action++) {
        best = probabilities[action] > probabilities[best] ? action : best;
    }
    return (int32_t)best;
}

/* Draws an action, and never one of probability 0, however the sum rounds. */
static inline int32_t qrl_sample_action(const double *probabilities, uint32_t actions,
                                        qrl_random *stream) {
    double rest = qrl_random_uniform(stream);
    uint32_t drawn = 0;
    for (uint32_t action = 0; action < actions; action++) {
        drawn = ((rest >= 0) & (probabilities[action] > 0)) ? action : drawn;
        rest -= probabilities[action];
    }
    return (int32_t)drawn;
}

#endif
