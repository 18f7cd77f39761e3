/* Takes a tile through a pass. Consecutive amplitudes stay where they are; others are gathered. */
#include "sim/dense/run.h"

#include <string.h>

/* Copies between a buffer and the tile's runs in the whole state. */
static void copy_runs(const qrl_tile *tile, qrl_complex *whole, qrl_complex *buffer, bool store) {
    const qrl_pass *pass = tile->pass;
    for (uint32_t outer = tile->origin; outer; outer &= outer - 1) {
        whole += qrl_bit(pass->qubits[__builtin_ctz(outer)]);
    }
    if (whole == buffer) {
        return;
    }
    const uint32_t run = qrl_bit((unsigned)__builtin_ctz(~pass->local));
    const uint32_t strides = pass->local & -run;
    uint32_t offset = 0;
    do {
        memcpy(store ? whole + offset : buffer, store ? buffer : whole + offset,
               run * sizeof *whole);
        buffer += run;
        offset = (offset - strides) & strides;
    } while (offset);
}

static void place(const qrl_tile *tile, qrl_complex *whole, qrl_tile_state *state) {
    if (tile->pass->local == qrl_tile_size(tile->plan) - 1) {
        state->amplitudes = whole + tile->origin;
    }
}

void qrl_pass_forward(qrl_tile tile, qrl_complex *psi) {
    place(&tile, psi, &tile.psi);
    if (tile.pass == tile.plan->passes) {
        qrl_tile_start(&tile);
    } else {
        copy_runs(&tile, psi, tile.psi.amplitudes, false);
    }
    for (size_t i = 0; i < tile.pass->step_count; i++) {
        qrl_step_forward(&tile, &tile.plan->steps[tile.pass->first_step + i]);
    }
    copy_runs(&tile, psi, tile.psi.amplitudes, true);
}

void qrl_pass_backward(qrl_tile tile, qrl_complex *psi, qrl_complex *lambda, double *overlaps) {
    place(&tile, psi, &tile.psi);
    place(&tile, lambda, &tile.lambda);
    copy_runs(&tile, psi, tile.psi.amplitudes, false);
    copy_runs(&tile, lambda, tile.lambda.amplitudes, false);
    for (size_t i = tile.pass->step_count; i-- > 0;) {
        const qrl_step *step = &tile.plan->steps[tile.pass->first_step + i];
        qrl_step_backward(&tile, step,
                          overlaps + 3 * (size_t)(step->first_block - tile.pass->first_block));
    }
    if (tile.pass == tile.plan->passes) {
        qrl_tile_start_overlaps(&tile, overlaps);
    } else {
        copy_runs(&tile, psi, tile.psi.amplitudes, true);
        copy_runs(&tile, lambda, tile.lambda.amplitudes, true);
    }
}
