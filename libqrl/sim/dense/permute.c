/* Moving amplitudes by a map of their indices that is linear in the bits. */
#include "sim/dense/run.h"

#include <string.h>

uint32_t qrl_map_index(const uint32_t *columns, uint32_t index) {
    uint32_t image = 0;
    for (; index; index &= index - 1) {
        image ^= columns[__builtin_ctz(index)];
    }
    return image;
}

static inline __attribute__((always_inline)) void move(const qrl_dense_plan *plan,
                                                       const uint32_t *columns, size_t shift,
                                                       bool gather, const qrl_complex *in,
                                                       qrl_complex *out) {
    size_t offsets[QRL_ROW];
    for (uint32_t j = 0; j < QRL_ROW; j++) {
        offsets[j] = qrl_map_index(columns, j) * sizeof *in;
    }
    /* Counting up to a row whose lowest set bit is k flips that bit and all below it. */
    size_t carries[QRL_MOST_TILE_BITS + 1] = {0};
    for (unsigned k = QRL_ROW_BITS; k < plan->tile_bits; k++) {
        carries[k] = carries[k - 1] ^ columns[k] * sizeof *in;
    }
    const size_t size = qrl_tile_size(plan);
    size_t base = shift * sizeof *in;
    for (size_t i = 0; i < size; i += QRL_ROW, base ^= carries[__builtin_ctzll(i)]) {
        _Pragma("GCC unroll 8") for (size_t j = 0; j < QRL_ROW; j++) {
            if (gather) {
                memcpy(&out[i + j], (const char *)in + (base ^ offsets[j]), sizeof *in);
            } else {
                memcpy((char *)out + (base ^ offsets[j]), &in[i + j], sizeof *in);
            }
        }
    }
}

void qrl_tile_gather(const qrl_dense_plan *plan, const uint32_t *columns, uint32_t shift,
                     const qrl_complex *other, qrl_complex *tile) {
    move(plan, columns, shift, true, other, tile);
}

void qrl_tile_scatter(const qrl_dense_plan *plan, const uint32_t *columns, uint32_t shift,
                      const qrl_complex *tile, qrl_complex *other) {
    move(plan, columns, shift, false, tile, other);
}

void qrl_move_states(const qrl_step_run *run, uint32_t shift, bool inverse) {
    qrl_tile *tile = run->tile;
    for (unsigned i = 0; i < run->state_count; i++) {
        (inverse ? qrl_tile_scatter : qrl_tile_gather)(tile->plan, run->step->columns, shift,
                                                       run->states[i]->amplitudes,
                                                       run->states[i]->spare);
        qrl_trade_for_spare(run->states[i]);
    }
}

void qrl_step_permute(const qrl_step_run *run) {
    qrl_move_states(run, qrl_map_index(run->step->columns, run->tile->origin), run->backward);
}
