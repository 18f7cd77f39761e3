/* A photonic circuit as a list of steps.
 *
 * A displacement, squeezer or beamsplitter is a real matrix between two opposite rotations. All the
 * rotations and Kerr gates that meet on a mode are one diagonal, which the step before them applies
 * to its results. The step after them measures their gradient, from values that it loads anyway. */
#ifndef QRL_SIM_FOCK_PLAN_H
#define QRL_SIM_FOCK_PLAN_H

#include "circuit/circuit.h"
#include "sim/fock/multiply.h"

/* exp(i weight angle n), or with n^2 for a Kerr gate. Those that meet form a list. */
typedef struct qrl_fock_phase {
    const qrl_argument *angle;
    double weight;
    bool kerr;
    const struct qrl_fock_phase *next;
} qrl_fock_phase;

/* Marks a table that is over the budget, and so is built whenever it is used. */
#define QRL_FOCK_NOT_KEPT SIZE_MAX

typedef struct {
    qrl_op op;                    /* QRL_OP_ROTATE for a step that has no gate of its own */
    const qrl_argument *strength; /* r, theta or the cross-Kerr kappa; NULL without a gate */
    size_t wire_count;
    size_t strides[2]; /* the second is 0 for one wire */
    const qrl_fock_phase *before[2], *after[2];
    /* A mode joins the state, as its slowest axis, at its first step. */
    size_t amplitudes_before, amplitudes;
    size_t matrices_at, phases_at; /* in the workspace's tables */
    bool matrices_vary, phases_vary;
} qrl_fock_step;

typedef struct {
    const qrl_circuit *circuit;
    size_t cutoff;
    size_t isa;
    const qrl_fock_multiplier *kernel;
    qrl_fock_step *steps; /* at least one; the last has all the amplitudes */
    size_t step_count;
    qrl_fock_phase *phases;
    size_t phase_count;
    uint8_t axis_modes[QRL_MAX_MODES]; /* fastest axis first */
    size_t strides[QRL_MAX_MODES];     /* by mode */
    size_t kept_matrices, kept_phases; /* elements */
    double *roots;                     /* sqrt(n) for n up to 2 cutoff + 2 */
} qrl_fock_plan;

/* Fills a zeroed plan, which the caller releases even after a failure. */
qrl_status qrl_fock_plan_build(qrl_fock_plan *plan, const qrl_circuit *circuit);
void qrl_fock_plan_release(qrl_fock_plan *plan);

#endif
