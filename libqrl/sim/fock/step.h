/* Running one step of a plan, forward or backward. */
#ifndef QRL_SIM_FOCK_STEP_H
#define QRL_SIM_FOCK_STEP_H

#include "sim/fock/plan.h"

/* The arguments of a run, and the matrices and phases that follow from them. */
typedef struct {
    const qrl_fock_plan *plan;
    const double *params, *inputs;
    double *matrices;    /* the kept ones, then two blocks' worth of scratch */
    qrl_complex *phases; /* the kept ones, then a step's worth of scratch */
    qrl_complex *wire_phases;
    double *couplings, *d_phases;
    qrl_fock_fibers fibers;
    size_t unpolled; /* multiplications since the last poll for an interrupt */
} qrl_fock_stepper;

/* Gets what the process needs to run the plan on any thread. */
qrl_status qrl_fock_prepare(const qrl_fock_plan *plan);

/* Allocates for a zeroed stepper with a plan. The caller releases it even after a failure. */
qrl_status qrl_fock_stepper_allocate(qrl_fock_stepper *stepper);
/* Leaves it ready to allocate again. */
void qrl_fock_stepper_release(qrl_fock_stepper *stepper);

/* Rebuilds the kept tables that depend on the inputs, or all of them for new parameters. */
void qrl_fock_stepper_refresh(qrl_fock_stepper *stepper, bool new_params);

/* Extends `in` with the modes that join at this step, in vacuum. `out` may be `in`. */
qrl_status qrl_fock_step_forward(qrl_fock_stepper *stepper, const qrl_fock_step *step,
                                 qrl_complex *in, qrl_complex *out);

/* Takes the cotangent back past the step, and adds to d_params and d_inputs, which may be NULL. */
qrl_status qrl_fock_step_backward(qrl_fock_stepper *stepper, const qrl_fock_step *step,
                                  qrl_complex *in, qrl_complex *cotangent, double *d_params,
                                  double *d_inputs);

#endif
