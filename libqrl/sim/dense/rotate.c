/* The steps that apply one-qubit blocks. */
#include "sim/dense/run.h"

void qrl_step_rotate(const qrl_step_run *run) {
    const qrl_tile *tile = run->tile;
    const qrl_dense_plan *plan = tile->plan;
    const qrl_sweep *sweep = &run->step->sweep;
    if ((sweep->controls & ~tile->origin) >> plan->tile_bits) {
        return;
    }
    for (unsigned i = 0; i < run->state_count; i++) {
        plan->sweeps->rotate(run->states[i]->amplitudes, plan->tile_bits, sweep,
                             tile->binding->rotations + run->step->first_block, run->backward);
    }
    if (run->backward && run->step->trainable) {
        plan->sweeps->overlap(tile->lambda.amplitudes, tile->psi.amplitudes, plan->tile_bits, sweep,
                              run->overlaps);
    }
}

void qrl_step_tilt(const qrl_step_run *run) {
    const qrl_tile *tile = run->tile;
    const qrl_dense_plan *plan = tile->plan;
    const qrl_sweep *sweep = &run->step->sweep;
    const qrl_rotation *rotations = tile->binding->rotations + run->step->first_block;
    for (unsigned i = 0; i < run->state_count; i++) {
        plan->sweeps->tilt(run->states[i]->amplitudes, plan->tile_bits, sweep, rotations,
                           run->backward);
    }
    if (!run->backward || !run->step->trainable) {
        return;
    }
    double sums[3 * QRL_SWEEP_WIRES] = {0};
    plan->sweeps->overlap(tile->lambda.amplitudes, tile->psi.amplitudes, plan->tile_bits, sweep,
                          sums);
    /* Each block's first factor, a turn about Z, is still to be undone. */
    for (size_t k = 0; k < sweep->count; k++) {
        const qrl_complex turned =
            qrl_times(__builtin_complex(sums[3 * k], sums[3 * k + 1]), conj(rotations[k].before));
        run->overlaps[3 * k] += creal(turned);
        run->overlaps[3 * k + 1] += cimag(turned);
        run->overlaps[3 * k + 2] += sums[3 * k + 2];
    }
}

/* Writes `first` times each product of the ratios that the bits of an index select. */
static void tabulate_products(const qrl_step_run *run, qrl_complex first, const qrl_complex *ratios,
                              unsigned count, qrl_complex *table) {
    table[0] = run->backward ? conj(first) : first;
    for (unsigned k = 0; k < count; k++) {
        run->tile->plan->arrays->scale(
            table + qrl_bit(k), run->backward ? conj(ratios[k]) : ratios[k], table, qrl_bit(k));
    }
}

void qrl_step_twist(const qrl_step_run *run) {
    const qrl_tile *tile = run->tile;
    const qrl_block_row ending = run->step->twist.ending;
    const qrl_block_row beginning = run->step->twist.beginning;
    const qrl_rotation *last = tile->binding->rotations + ending.first_block;
    const qrl_rotation *next = tile->binding->rotations + beginning.first_block;
    qrl_complex common = 1;
    qrl_complex ratios[QRL_MAX_QUBITS];
    for (unsigned qubit = 0; qubit < tile->plan->qubits; qubit++) {
        const unsigned wire = tile->pass->wires[qubit];
        ratios[wire] = beginning.qubits >> qubit & 1 ? next++->before : 1;
        if (ending.qubits >> qubit & 1) {
            const qrl_complex *after = last++->after;
            ratios[wire] = qrl_times(ratios[wire], qrl_times(after[1], conj(after[0])));
            common = qrl_times(common, after[tile->origin >> wire & 1]);
        }
    }
    qrl_complex *by_column = tile->psi.spare;
    qrl_complex *by_row = tile->lambda.spare;
    tabulate_products(run, common, ratios, QRL_ROW_BITS, by_column);
    tabulate_products(run, 1, ratios + QRL_ROW_BITS, tile->plan->tile_bits - QRL_ROW_BITS, by_row);
    for (unsigned i = 0; i < run->state_count; i++) {
        tile->plan->arrays->multiply_outer(run->states[i]->amplitudes, by_row, by_column,
                                           qrl_tile_size(tile->plan));
    }
}
