/* Expectations of a final state, and their cotangent. These give up if qrl_should_stop(). */
#ifndef QRL_SIM_FOCK_OBSERVE_H
#define QRL_SIM_FOCK_OBSERVE_H

#include "sim/fock/plan.h"

/* The elements of scratch that the functions below need. */
size_t qrl_fock_observe_scratch(const qrl_fock_plan *plan);

/* Returns the squared norm. `outputs` may be NULL. */
double qrl_fock_observe(const qrl_fock_plan *plan, const qrl_complex *state, qrl_complex *scratch,
                        double *outputs);

/* Writes c such that sum(d_outputs * outputs) + d_norm * norm changes by Re <c|change of state>. */
void qrl_fock_observe_backward(const qrl_fock_plan *plan, const qrl_complex *state,
                               qrl_complex *scratch, const double *d_outputs, double d_norm,
                               qrl_complex *cotangent);

#endif
