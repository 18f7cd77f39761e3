/* The step that applies a matrix gate, with the gate's wires moved to the top. */
#include "base/interrupt.h"
#include "circuit/angle.h"
#include "sim/dense/run.h"

void qrl_tile_multiply(const qrl_dense_plan *plan, size_t dimension, const qrl_complex *matrix,
                       qrl_matrix_form form, const qrl_complex *in, qrl_complex *out) {
    plan->arrays->apply_matrix(out, matrix, dimension, form == QRL_ADJOINT, in,
                               qrl_tile_size(plan) / dimension);
}

static void multiply_states(const qrl_step_run *run, const qrl_complex *matrix, bool adjoint) {
    qrl_tile *tile = run->tile;
    for (unsigned i = 0; i < run->state_count; i++) {
        qrl_tile_multiply(tile->plan, run->step->gate->matrix->dimension, matrix,
                          adjoint ? QRL_ADJOINT : QRL_AS_IS, run->states[i]->amplitudes,
                          run->states[i]->spare);
        qrl_trade_for_spare(run->states[i]);
    }
}

static qrl_complex eigenphase(const qrl_step_run *run, double angle, size_t k) {
    return cexp(I * (run->step->gate->matrix->eigenvalues[k] * (run->backward ? angle : -angle)));
}

/* Writes the evolution's unitary, using as much room again after it. */
static void exponentiate(const qrl_step_run *run, double angle, qrl_complex *unitary) {
    const qrl_matrix *matrix = run->step->gate->matrix;
    const size_t n = matrix->dimension;
    qrl_complex *scaled = unitary + n * n;
    for (size_t row = 0; row < n; row++) {
        const qrl_complex phase = eigenphase(run, angle, row);
        for (size_t column = 0; column < n; column++) {
            scaled[row * n + column] =
                qrl_times(phase, conj(matrix->eigenvectors[column * n + row]));
        }
    }
    run->tile->plan->arrays->apply_matrix(unitary, matrix->eigenvectors, n, false, scaled, n);
}

/* In its generator's eigenbasis, an evolution gives each row of the tile one phase. */
static void evolve_rows(const qrl_step_run *run, double angle) {
    const qrl_tile *tile = run->tile;
    const qrl_dense_plan *plan = tile->plan;
    const qrl_gate *gate = run->step->gate;
    const size_t length = qrl_tile_size(plan) >> gate->wire_count;
    const double *overlaps = run->backward ? qrl_diagonal_overlaps(tile) : NULL;
    for (size_t row = 0; row < gate->matrix->dimension; row++) {
        const qrl_complex phase = eigenphase(run, angle, row);
        for (unsigned i = 0; i < run->state_count; i++) {
            qrl_complex *amplitudes = run->states[i]->amplitudes + row * length;
            plan->arrays->scale(amplitudes, phase, amplitudes, length);
        }
        if (overlaps) {
            run->overlaps[2] +=
                gate->matrix->eigenvalues[row] * plan->arrays->sum(overlaps + row * length, length);
        }
    }
}

static void evolve(const qrl_step_run *run) {
    const qrl_tile *tile = run->tile;
    const qrl_gate *gate = run->step->gate;
    const size_t n = gate->matrix->dimension;
    const qrl_circuit *circuit = tile->plan->circuit;
    const double angle = qrl_angle_value(circuit, qrl_gate_angle(circuit, gate, 0),
                                         tile->binding->params, tile->binding->inputs);
    /* Forming the unitary pays when it is small beside the tile, but gives no gradient. */
    if (!run->backward && 2 * n * n <= qrl_tile_size(tile->plan)) {
        exponentiate(run, angle, tile->lambda.spare);
        multiply_states(run, tile->lambda.spare, false);
    } else {
        multiply_states(run, gate->matrix->eigenvectors, true);
        evolve_rows(run, angle);
        multiply_states(run, gate->matrix->eigenvectors, false);
    }
}

void qrl_step_matrix(const qrl_step_run *run) {
    /* Only steps of this kind can make a pass over one tile take seconds. */
    if (qrl_should_stop()) {
        return;
    }
    qrl_move_states(run, 0, false);
    if (run->step->gate->type->angles > 0) {
        evolve(run);
    } else {
        multiply_states(run, run->step->gate->matrix->entries, run->backward);
    }
    qrl_move_states(run, 0, true);
}
