/* Rotations of several qubits or with controls, as rotations of one qubit between flips. */
#include "circuit/lower.h"

static qrl_primitive flip(uint32_t controls, uint32_t wire, char letter) {
    qrl_primitive made = {.kind = QRL_FLIP, .controls = controls, .wire = wire};
    qrl_add_letter(&made.product, letter, wire);
    return made;
}

/* A rotation about Z by `factor` times pi. A quarter turn back takes Y to X. */
static qrl_primitive turn_about_z(uint32_t wire, double factor) {
    return (qrl_primitive){
        .kind = QRL_ROTATION, .factor = factor, .product.signs = 1U << wire, .wire = wire};
}

static size_t split_flip(const qrl_primitive *whole, qrl_primitive *pieces) {
    if (qrl_primitive_axis(whole) != QRL_AXIS_Y) {
        pieces[0] = *whole;
        return 1;
    }
    const uint32_t wire = whole->wire;
    pieces[0] = turn_about_z(wire, -0.5);
    pieces[1] = flip(whole->controls, wire, 'X');
    pieces[2] = turn_about_z(wire, 0.5);
    return 3;
}

/* Writes the pieces that take the product to its factor on `pivot`. That is an X or a Y, which
 * spreads to what the pivot controls, or else all are Zs, which spread to the pivot's controls. */
static size_t gather(qrl_pauli_string product, uint32_t pivot, qrl_primitive *pieces) {
    const uint32_t others = qrl_pauli_wires(product) ^ 1U << pivot;
    size_t count = 0;
    for (uint32_t ys = others & product.flips & product.signs; ys; ys &= ys - 1) {
        pieces[count++] = turn_about_z((uint32_t)__builtin_ctz(ys), -0.5);
    }
    for (uint32_t left = others; left; left &= left - 1) {
        const uint32_t wire = (uint32_t)__builtin_ctz(left);
        pieces[count++] = product.flips
                              ? flip(1U << pivot, wire, product.flips >> wire & 1 ? 'X' : 'Z')
                              : flip(1U << wire, pivot, 'X');
    }
    return count;
}

/* Writes the rotation with its factor on that pivot alone. */
static size_t rotate_pivot(const qrl_primitive *whole, qrl_primitive *pieces) {
    const uint32_t pivot = whole->wire;
    pieces[0] = *whole;
    pieces[0].controls = 0;
    pieces[0].product.flips &= 1U << pivot;
    pieces[0].product.signs &= 1U << pivot;
    if (!whole->controls) {
        return 1;
    }
    /* Between two flips that anticommute with it, a rotation runs backward. */
    pieces[0].factor /= 2;
    pieces[2] = pieces[0];
    pieces[2].factor *= -1;
    pieces[1] = pieces[3] = flip(whole->controls, pivot, whole->product.flips ? 'Z' : 'X');
    return 4;
}

static size_t split_rotation(const qrl_primitive *whole, qrl_primitive *pieces) {
    const size_t gathering = gather(whole->product, whole->wire, pieces);
    size_t count = gathering + rotate_pivot(whole, pieces + gathering);
    for (size_t i = gathering; i-- > 0; count++) {
        pieces[count] = pieces[i];
        pieces[count].factor *= -1;
    }
    return count;
}

size_t qrl_split(const qrl_primitive *whole, qrl_primitive pieces[QRL_MAX_PIECES]) {
    switch (whole->kind) {
    case QRL_ROTATION:
        return split_rotation(whole, pieces);
    case QRL_FLIP:
        return split_flip(whole, pieces);
    case QRL_GLOBAL_PHASE:
    case QRL_MATRIX:
    case QRL_PHOTONIC:
        break;
    }
    pieces[0] = *whole;
    return 1;
}
