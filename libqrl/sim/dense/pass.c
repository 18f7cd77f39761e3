/* Takes a tile through a pass. Consecutive amplitudes stay where they are; others are gathered. */
#include "sim/dense/run.h"

#include <string.h>

static void (*const runners[])(const qrl_step_run *run) = {
    [QRL_STEP_ROTATE] = qrl_step_rotate, [QRL_STEP_TILT] = qrl_step_tilt,
    [QRL_STEP_TWIST] = qrl_step_twist,   [QRL_STEP_SIGN] = qrl_step_sign,
    [QRL_STEP_PHASE] = qrl_step_phase,   [QRL_STEP_PERMUTE] = qrl_step_permute,
    [QRL_STEP_MATRIX] = qrl_step_matrix,
};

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
        const qrl_step *step = &tile.plan->steps[tile.pass->first_step + i];
        runners[step->kind](&(qrl_step_run){&tile, step, false, NULL, {&tile.psi}, 1});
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
        double *own = overlaps + 3 * (size_t)(step->first_block - tile.pass->first_block);
        runners[step->kind](&(qrl_step_run){&tile, step, true, own, {&tile.psi, &tile.lambda}, 2});
    }
    if (tile.pass == tile.plan->passes) {
        qrl_tile_start_overlaps(&tile, overlaps);
    } else {
        copy_runs(&tile, psi, tile.psi.amplitudes, true);
        copy_runs(&tile, lambda, tile.lambda.amplitudes, true);
    }
}
