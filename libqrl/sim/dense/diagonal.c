/* The steps that apply merged CZ gates and merged couplings. */
#include "sim/dense/run.h"

#include <string.h>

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

void qrl_step_sign(const qrl_step_run *run) {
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

/* Whether a coupling has more wires within a tile than a quadratic phase can express. */
static bool is_wide(const qrl_dense_plan *plan, uint32_t wires) {
    uint32_t rest = qrl_place_in_tile(plan, wires);
    rest &= rest - 1;
    return rest & (rest - 1);
}

/* The factor of the step's coupling at the tile's origin. Flipping one of its wires conjugates it.
 */
static qrl_complex factor_at_origin(const qrl_step_run *run, uint32_t coupling, uint32_t wires) {
    const qrl_complex even =
        run->tile->binding->rotations[run->step->first_block + coupling].matrix[0][0];
    return __builtin_parity(wires & run->tile->origin) != run->backward ? conj(even) : even;
}

/* `wires` are those within the tile. */
static void merge_coupling(uint32_t wires, qrl_complex here, quadratic_phase *merged) {
    merged->origin = qrl_times(merged->origin, here);
    if (!wires) {
        return;
    }
    const qrl_complex square = qrl_times(here, here);
    const unsigned low = (unsigned)__builtin_ctz(wires);
    const unsigned high = 31 - (unsigned)__builtin_clz(wires);
    merged->single[low] = qrl_times(merged->single[low], conj(square));
    if (high != low) {
        merged->single[high] = qrl_times(merged->single[high], conj(square));
        merged->pair[high][low] = qrl_times(merged->pair[high][low], qrl_times(square, square));
    }
}

/* Each row of a wide coupling is one of two, as the parity of its other wires decides. */
static void multiply_by_wide(const qrl_tile *tile, uint32_t wires, qrl_complex here,
                             qrl_complex *table) {
    qrl_complex rows[2][QRL_ROW];
    for (uint32_t i = 0; i < QRL_ROW; i++) {
        rows[0][i] = __builtin_parity(i & wires) ? conj(here) : here;
        rows[1][i] = conj(rows[0][i]);
    }
    const uint32_t size = qrl_tile_size(tile->plan);
    for (uint32_t i = 0; i < size; i += QRL_ROW) {
        memcpy(tile->lambda.spare + i, rows[__builtin_parity(i & wires)], sizeof *rows);
    }
    tile->plan->arrays->multiply(table, tile->lambda.spare, size);
}

/* All but the wide couplings. Each wire doubles the part of the table that is known. */
static void tabulate_phases(const qrl_step_run *run, const qrl_parity *parities,
                            qrl_complex *table) {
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
        const uint32_t wires = parities[i].mask;
        if (!is_wide(plan, wires)) {
            merge_coupling(qrl_place_in_tile(plan, wires), factor_at_origin(run, i, wires),
                           &merged);
        }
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

double *qrl_diagonal_overlaps(const qrl_tile *tile) {
    double *values = (double *)tile->psi.spare;
    tile->plan->arrays->correlate(values, tile->lambda.amplitudes, tile->psi.amplitudes, true,
                                  qrl_tile_size(tile->plan));
    return values;
}

void qrl_step_phase(const qrl_step_run *run) {
    const qrl_tile *tile = run->tile;
    const qrl_parity *parities = tile->plan->parities + run->step->first_parity;
    tabulate_phases(run, parities, tile->psi.spare);
    for (uint32_t i = 0; i < run->step->block_count; i++) {
        const uint32_t wires = parities[i].mask;
        if (is_wide(tile->plan, wires)) {
            multiply_by_wide(tile, wires, factor_at_origin(run, i, wires), tile->psi.spare);
        }
    }
    for (unsigned i = 0; i < run->state_count; i++) {
        tile->plan->arrays->multiply(run->states[i]->amplitudes, tile->psi.spare,
                                     qrl_tile_size(tile->plan));
    }
    if (run->backward && run->step->trainable) {
        qrl_add_parities(tile, parities, run->step->block_count, qrl_diagonal_overlaps(tile),
                         run->overlaps);
    }
}
