/* A value function that is linear in 1, the scaled inputs and their products, fitted by ridge
 * regression with fading memory. */
#ifndef QRL_TRAIN_CRITIC_H
#define QRL_TRAIN_CRITIC_H

#include "policy/policy.h"

/* A view of a trainer's memory. */
typedef struct {
    const qrl_policy *policy;
    size_t features;
    double *weights;
    double *moments; /* the right-hand side of the normal equations */
    double *gram;    /* their matrix */
} qrl_critic;

size_t qrl_critic_memory(const qrl_policy *policy);
qrl_critic qrl_critic_in(const qrl_policy *policy, double *memory);

qrl_status qrl_critic_values(const qrl_critic *critic, size_t count, const double *observations,
                             double *values);
qrl_status qrl_critic_fit(const qrl_critic *critic, size_t count, const double *observations,
                          const double *targets);

#endif
