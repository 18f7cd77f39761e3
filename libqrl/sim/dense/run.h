/* What the parts of a dense run share. The backward pass undoes each step on the state, psi, and on
 * lambda, which starts as the weighted observables times psi. An angle with generator H then has
 * the derivative 2 Im <lambda| H |psi>. */
#ifndef QRL_SIM_DENSE_RUN_H
#define QRL_SIM_DENSE_RUN_H

#include "sim/dense/plan.h"

/* The plan's turns and blocks for one sample. */
typedef struct {
    const double *params, *inputs;
    qrl_spin *turns, *blocks;
    qrl_rotation *rotations;
    double *overlaps; /* Im <lambda| P |psi> just before each block, for P = X, Y and Z */
} qrl_binding;

/* Brings up to date all that depends on the inputs, or all that does not. */
void qrl_bind_turns(const qrl_dense_plan *plan, bool of_inputs, qrl_binding *binding);
/* Adds the derivatives that follow from the overlaps, and uses those up. */
void qrl_differentiate_turns(const qrl_dense_plan *plan, qrl_binding *binding, double *d_params,
                             double *d_inputs);

/* A tile of psi or lambda. A step that cannot work in place trades it for the spare. */
typedef struct {
    qrl_complex *amplitudes, *spare;
} qrl_tile_state;

static inline void qrl_trade_for_spare(qrl_tile_state *state) {
    *state = (qrl_tile_state){state->spare, state->amplitudes};
}

/* One thread's place in the state, and its buffers. */
typedef struct {
    const qrl_dense_plan *plan;
    const qrl_binding *binding;
    const qrl_pass *pass;
    uint32_t
        origin; /* the index of its first amplitude, in the wires of the pass if there is one */
    qrl_tile_state psi, lambda;
} qrl_tile;

/* `psi` and `lambda` are the whole states, and `overlaps` those of the pass's first block. */
void qrl_pass_forward(qrl_tile tile, qrl_complex *psi);
void qrl_pass_backward(qrl_tile tile, qrl_complex *psi, qrl_complex *lambda, double *overlaps);

/* The product state that the first blocks make, and their overlaps once lambda has come back. */
void qrl_tile_start(const qrl_tile *tile);
void qrl_tile_start_overlaps(const qrl_tile *tile, double *overlaps);

/* A step's work on psi, or in reverse on psi and lambda. */
typedef struct {
    qrl_tile *tile;
    const qrl_step *step;
    bool backward;
    double *overlaps; /* those of the step's first block */
    qrl_tile_state *states[2];
    unsigned state_count;
} qrl_step_run;

void qrl_step_rotate(const qrl_step_run *run);
void qrl_step_tilt(const qrl_step_run *run);
void qrl_step_twist(const qrl_step_run *run);
void qrl_step_sign(const qrl_step_run *run);
void qrl_step_phase(const qrl_step_run *run);
void qrl_step_permute(const qrl_step_run *run);
void qrl_step_matrix(const qrl_step_run *run);

/* Im conj(lambda) psi for each amplitude, in psi's spare. */
double *qrl_diagonal_overlaps(const qrl_tile *tile);
/* Gathers each state by the step's columns, or if `inverse` scatters it. */
void qrl_move_states(const qrl_step_run *run, uint32_t shift, bool inverse);

/* Copies between a tile and the places in `other` that `columns` give, moved by `shift`. */
void qrl_tile_gather(const qrl_dense_plan *plan, const uint32_t *columns, uint32_t shift,
                     const qrl_complex *other, qrl_complex *tile);
void qrl_tile_scatter(const qrl_dense_plan *plan, const uint32_t *columns, uint32_t shift,
                      const qrl_complex *tile, qrl_complex *other);
/* The exclusive or of the columns of the bits of `index`. */
uint32_t qrl_map_index(const uint32_t *columns, uint32_t index);

/* out = matrix in, on the top wires of a tile. */
void qrl_tile_multiply(const qrl_dense_plan *plan, size_t dimension, const qrl_complex *matrix,
                       qrl_matrix_form form, const qrl_complex *in, qrl_complex *out);

/* Evaluates parities, sorted by their masks within a tile, on `values`, and destroys those. */
void qrl_add_parities(const qrl_tile *tile, const qrl_parity *parities, size_t count,
                      double *values, double *sums);
/* The adjoint: writes the values whose sums would have the gradient `d_sums`. */
void qrl_spread_parities(const qrl_tile *tile, const qrl_parity *parities, size_t count,
                         const double *d_sums, double *values);

/* The final state and, for a backward pass, the outputs' weights and the lambda that they give. */
typedef struct {
    const qrl_complex *psi;
    const double *d_outputs;
    qrl_complex *lambda;
} qrl_measurement;

/* Adds a tile's share of all outputs but the matrix observables, and writes its part of lambda. */
void qrl_measure_tile(const qrl_tile *tile, const qrl_measurement *measurement, double *outputs);
/* Adds a tile's share of one matrix observable to `*value` and to lambda. */
void qrl_measure_matrix(const qrl_tile *tile, const qrl_measurement *measurement, size_t output,
                        double *value);

#endif
