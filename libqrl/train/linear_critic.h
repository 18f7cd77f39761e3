/* A value function that is linear in 1, the inputs and their products, fitted by ridge regression
 * with fading memory. */
#ifndef QRL_TRAIN_LINEAR_CRITIC_H
#define QRL_TRAIN_LINEAR_CRITIC_H

#include "train/state.h"

typedef struct {
    size_t inputs, features;
    double *weights;
    double *moments; /* the right-hand side of the normal equations */
    double *gram;    /* their matrix */
} qrl_linear_critic;

size_t qrl_linear_critic_features(size_t inputs);
qrl_status qrl_linear_critic_init(qrl_linear_critic *critic, qrl_state *state, size_t inputs);

static inline bool qrl_linear_critic_is_new(const qrl_linear_critic *critic) {
    return critic->gram[0] == 0;
}

qrl_status qrl_linear_critic_values(const qrl_linear_critic *critic, size_t count,
                                    const double *inputs, double *values);
qrl_status qrl_linear_critic_fit(const qrl_linear_critic *critic, size_t count,
                                 const double *inputs, const double *targets);

#endif
