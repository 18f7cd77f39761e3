/* Adam, with or without AMSGrad, as PyTorch defines them. */
#ifndef QRL_TRAIN_OPTIMIZERS_ADAM_H
#define QRL_TRAIN_OPTIMIZERS_ADAM_H

#include "train/state.h"

typedef struct {
    size_t length;
    double *steps; /* one number */
    double *mean, *mean_square;
    double *peak; /* of the mean square; NULL without AMSGrad */
} qrl_adam;

/* Its arrays live in the state, under the owner's name. */
qrl_status qrl_adam_init(qrl_adam *adam, qrl_state *state, const char *owner, size_t length,
                         bool amsgrad);

/* Adds a step against the gradient to `values`. */
void qrl_adam_step(const qrl_adam *adam, const double *gradient, double rate, double *values);

#endif
