/* Takes a tile through a step, forward or backward. */
#include "base/check.h"
#include "circuit/angle.h"
#include "sim/dense/run.h"

/* A step's work on psi, or in reverse on psi and lambda. */
typedef struct {
    qrl_tile *tile;
    const qrl_step *step;
    bool backward;
    double *overlaps;
    qrl_tile_state *states[2];
    unsigned state_count;
} step_run;

static void trade_for_spare(qrl_tile_state *state) {
    *state = (qrl_tile_state){state->spare, state->amplitudes};
}

static void rotate(const step_run *run) {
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

static void tilt(const step_run *run) {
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
static void tabulate_products(const step_run *run, qrl_complex first, const qrl_complex *ratios,
                              unsigned count, qrl_complex *table) {
    table[0] = run->backward ? conj(first) : first;
    for (unsigned k = 0; k < count; k++) {
        run->tile->plan->arrays->scale(
            table + qrl_bit(k), run->backward ? conj(ratios[k]) : ratios[k], table, qrl_bit(k));
    }
}

static void twist(const step_run *run) {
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

static uint64_t all_if_odd(uint32_t bits) { return -(uint64_t)__builtin_parity(bits); }

/* A word whose bit i is the parity of i & mask. */
static uint64_t parity_word(uint32_t mask) {
    uint64_t word = 0;
    for (unsigned wire = 0; wire < QRL_SIGN_WORD_BITS; wire++) {
        word |= ((word ^ all_if_odd(mask & qrl_bit(wire))) & ((UINT64_C(1) << qrl_bit(wire)) - 1))
                << qrl_bit(wire);
    }
    return word;
}

/* Setting a wire flips the sign once for each of its partners that is set. */
static void find_signs(const qrl_tile *tile, const uint32_t *partners, uint64_t *words) {
    words[0] = 0;
    for (unsigned wire = 0; wire < tile->plan->qubits; wire++) {
        const uint32_t lower = partners[wire] & (qrl_bit(wire) - 1);
        if (wire >= tile->plan->tile_bits) {
            words[0] ^= all_if_odd(tile->origin & qrl_bit(wire)) & all_if_odd(lower & tile->origin);
        } else if (wire < QRL_SIGN_WORD_BITS) {
            words[0] ^= parity_word(qrl_bit(wire)) &
                        (parity_word(lower) ^ all_if_odd(partners[wire] & tile->origin));
        }
    }
    for (unsigned wire = QRL_SIGN_WORD_BITS; wire < tile->plan->tile_bits; wire++) {
        const uint64_t within = parity_word(partners[wire]);
        const uint32_t known = qrl_bit(wire - QRL_SIGN_WORD_BITS);
        for (uint32_t i = 0; i < known; i++) {
            const uint32_t index = tile->origin | i << QRL_SIGN_WORD_BITS;
            words[known + i] = words[i] ^ within ^ all_if_odd(partners[wire] & index);
        }
    }
}

static void flip_signs(const step_run *run) {
    const qrl_dense_plan *plan = run->tile->plan;
    uint64_t words[1 << (QRL_MOST_TILE_BITS - QRL_SIGN_WORD_BITS)];
    find_signs(run->tile, run->step->partners, words);
    for (unsigned i = 0; i < run->state_count; i++) {
        plan->arrays->negate(run->states[i]->amplitudes, words, qrl_tile_size(plan));
    }
}

/* A product of couplings: its value at a tile's origin, the factor for setting one wire, and the
 * further factor for setting a wire and a lower one. */
typedef struct {
    qrl_complex origin, single[QRL_MOST_TILE_BITS], pair[QRL_MOST_TILE_BITS][QRL_MOST_TILE_BITS];
} quadratic_phase;

static void merge_coupling(const qrl_tile *tile, uint32_t wires, qrl_complex even,
                           quadratic_phase *merged) {
    const qrl_complex here = __builtin_parity(wires & tile->origin) ? conj(even) : even;
    const qrl_complex square = qrl_times(here, here);
    const unsigned low = (unsigned)__builtin_ctz(wires);
    const unsigned high = 31 - (unsigned)__builtin_clz(wires);
    merged->origin = qrl_times(merged->origin, here);
    if (low < tile->plan->tile_bits) {
        merged->single[low] = qrl_times(merged->single[low], conj(square));
    }
    if (high < tile->plan->tile_bits) {
        merged->single[high] = qrl_times(merged->single[high], conj(square));
        merged->pair[high][low] = qrl_times(merged->pair[high][low], qrl_times(square, square));
    }
}

/* Each wire doubles the part of the table that is known. */
static void tabulate_phases(const step_run *run, const qrl_parity *parities, qrl_complex *table) {
    const qrl_dense_plan *plan = run->tile->plan;
    quadratic_phase merged;
    merged.origin = 1;
    for (unsigned wire = 0; wire < plan->tile_bits; wire++) {
        merged.single[wire] = 1;
        for (unsigned lower = 0; lower < wire; lower++) {
            merged.pair[wire][lower] = 1;
        }
    }
    for (uint32_t i = 0; i < run->step->block_count; i++) {
        const qrl_complex even =
            run->tile->binding->rotations[run->step->first_block + i].matrix[0][0];
        merge_coupling(run->tile, parities[i].mask, run->backward ? conj(even) : even, &merged);
    }
    table[0] = merged.origin;
    for (unsigned wire = 0; wire < plan->tile_bits; wire++) {
        qrl_complex *upper = table + qrl_bit(wire);
        upper[0] = merged.single[wire];
        for (unsigned lower = 0; lower < wire; lower++) {
            plan->arrays->scale(upper + qrl_bit(lower), merged.pair[wire][lower], upper,
                                qrl_bit(lower));
        }
        plan->arrays->multiply(upper, table, qrl_bit(wire));
    }
}

/* Im conj(lambda) psi for each amplitude, in the spare buffer. */
static double *diagonal_overlaps(const qrl_tile *tile) {
    double *values = (double *)tile->psi.spare;
    tile->plan->arrays->correlate(values, tile->lambda.amplitudes, tile->psi.amplitudes, true,
                                  qrl_tile_size(tile->plan));
    return values;
}

static void shift_phases(const step_run *run) {
    const qrl_tile *tile = run->tile;
    const qrl_parity *parities = tile->plan->parities + run->step->first_parity;
    tabulate_phases(run, parities, tile->psi.spare);
    for (unsigned i = 0; i < run->state_count; i++) {
        tile->plan->arrays->multiply(run->states[i]->amplitudes, tile->psi.spare,
                                     qrl_tile_size(tile->plan));
    }
    if (run->backward && run->step->trainable) {
        qrl_add_parities(tile, parities, run->step->block_count, diagonal_overlaps(tile),
                         run->overlaps);
    }
}

static void move_states(const step_run *run, uint32_t shift, bool inverse) {
    qrl_tile *tile = run->tile;
    for (unsigned i = 0; i < run->state_count; i++) {
        (inverse ? qrl_tile_scatter : qrl_tile_gather)(tile->plan, run->step->columns, shift,
                                                       run->states[i]->amplitudes,
                                                       run->states[i]->spare);
        trade_for_spare(run->states[i]);
    }
}

static void permute(const step_run *run) {
    move_states(run, qrl_map_index(run->step->columns, run->tile->origin), run->backward);
}

void qrl_tile_multiply(const qrl_dense_plan *plan, size_t dimension, const qrl_complex *matrix,
                       qrl_matrix_form form, const qrl_complex *in, qrl_complex *out) {
    const size_t columns = qrl_tile_size(plan) / dimension;
    qrl_zgemm(dimension, columns, dimension, (qrl_operand){matrix, dimension, form},
              (qrl_operand){in, columns, QRL_AS_IS}, false, out, columns);
}

static void multiply_states(const step_run *run, const qrl_complex *matrix, bool adjoint) {
    qrl_tile *tile = run->tile;
    for (unsigned i = 0; i < run->state_count; i++) {
        qrl_tile_multiply(tile->plan, run->step->gate->matrix->dimension, matrix,
                          adjoint ? QRL_ADJOINT : QRL_AS_IS, run->states[i]->amplitudes,
                          run->states[i]->spare);
        trade_for_spare(run->states[i]);
    }
}

/* In its generator's eigenbasis, an evolution gives each row of the tile one phase. */
static void evolve_rows(const step_run *run) {
    const qrl_tile *tile = run->tile;
    const qrl_dense_plan *plan = tile->plan;
    const qrl_gate *gate = run->step->gate;
    const size_t length = qrl_tile_size(plan) >> gate->wire_count;
    const double angle =
        qrl_angle_value(plan->circuit, gate->angles, tile->binding->params, tile->binding->inputs);
    const double *overlaps = run->backward ? diagonal_overlaps(tile) : NULL;
    for (size_t row = 0; row < gate->matrix->dimension; row++) {
        const double eigenvalue = gate->matrix->eigenvalues[row];
        const qrl_complex phase = cexp(I * (eigenvalue * (run->backward ? angle : -angle)));
        for (unsigned i = 0; i < run->state_count; i++) {
            qrl_complex *amplitudes = run->states[i]->amplitudes + row * length;
            plan->arrays->scale(amplitudes, phase, amplitudes, length);
        }
        if (overlaps) {
            run->overlaps[2] += eigenvalue * plan->arrays->sum(overlaps + row * length, length);
        }
    }
}

static void apply_matrix(const step_run *run) {
    const qrl_matrix *matrix = run->step->gate->matrix;
    move_states(run, 0, false);
    if (matrix->eigenvectors) {
        multiply_states(run, matrix->eigenvectors, true);
        evolve_rows(run);
        multiply_states(run, matrix->eigenvectors, false);
    } else {
        multiply_states(run, matrix->entries, run->backward);
    }
    move_states(run, 0, true);
}

static void (*const runners[])(const step_run *run) = {
    [QRL_STEP_ROTATE] = rotate,       [QRL_STEP_TILT] = tilt,          [QRL_STEP_TWIST] = twist,
    [QRL_STEP_SIGN] = flip_signs,     [QRL_STEP_PHASE] = shift_phases, [QRL_STEP_PERMUTE] = permute,
    [QRL_STEP_MATRIX] = apply_matrix,
};

void qrl_step_forward(qrl_tile *tile, const qrl_step *step) {
    runners[step->kind](&(step_run){tile, step, false, NULL, {&tile->psi}, 1});
}

void qrl_step_backward(qrl_tile *tile, const qrl_step *step, double *overlaps) {
    runners[step->kind](&(step_run){tile, step, true, overlaps, {&tile->psi, &tile->lambda}, 2});
}
