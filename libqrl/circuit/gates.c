#include "circuit/gates.h"

#include "base/check.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

const qrl_gate_type qrl_unitary_type = {"unitary", QRL_OP_UNITARY, 0, 0, 0, false};
const qrl_gate_type qrl_evolution_type = {"evolution", QRL_OP_EVOLUTION, 0, 0, 1, false};

static const qrl_gate_type types[] = {
    /* name, operation, controls, targets, angles, photonic */
    {"h", QRL_OP_H, 0, 1, 0, false},
    {"x", QRL_OP_X, 0, 1, 0, false},
    {"y", QRL_OP_Y, 0, 1, 0, false},
    {"z", QRL_OP_Z, 0, 1, 0, false},
    {"s", QRL_OP_S, 0, 1, 0, false},
    {"sdg", QRL_OP_SDG, 0, 1, 0, false},
    {"t", QRL_OP_T, 0, 1, 0, false},
    {"tdg", QRL_OP_TDG, 0, 1, 0, false},
    {"sx", QRL_OP_SX, 0, 1, 0, false},
    {"cx", QRL_OP_X, 1, 1, 0, false},
    {"cy", QRL_OP_Y, 1, 1, 0, false},
    {"cz", QRL_OP_Z, 1, 1, 0, false},
    {"ccx", QRL_OP_X, 2, 1, 0, false},
    {"swap", QRL_OP_SWAP, 0, 2, 0, false},
    {"rx", QRL_OP_RX, 0, 1, 1, false},
    {"ry", QRL_OP_RY, 0, 1, 1, false},
    {"rz", QRL_OP_RZ, 0, 1, 1, false},
    {"p", QRL_OP_PHASE, 0, 1, 1, false},
    {"crx", QRL_OP_RX, 1, 1, 1, false},
    {"cry", QRL_OP_RY, 1, 1, 1, false},
    {"crz", QRL_OP_RZ, 1, 1, 1, false},
    {"cp", QRL_OP_PHASE, 1, 1, 1, false},
    {"rxx", QRL_OP_RXX, 0, 2, 1, false},
    {"ryy", QRL_OP_RYY, 0, 2, 1, false},
    {"rzz", QRL_OP_RZZ, 0, 2, 1, false},
    {"displace", QRL_OP_DISPLACE, 0, 1, 2, true},
    {"squeeze", QRL_OP_SQUEEZE, 0, 1, 2, true},
    {"rotate", QRL_OP_ROTATE, 0, 1, 1, true},
    {"kerr", QRL_OP_KERR, 0, 1, 1, true},
    {"beamsplitter", QRL_OP_BEAMSPLITTER, 0, 2, 2, true},
    {"cross_kerr", QRL_OP_CROSS_KERR, 0, 2, 1, true},
};

const qrl_gate_type *qrl_gate_type_named(const char *name) {
    for (size_t i = 0; i < QRL_COUNT(types); i++) {
        if (strcmp(types[i].name, name) == 0) {
            return &types[i];
        }
    }
    return NULL;
}

void qrl_list_gate_names(bool photonic, char *list, size_t size) {
    size_t used = 0;
    for (size_t i = 0; i < QRL_COUNT(types) && used < size; i++) {
        if (types[i].photonic == photonic) {
            used += (size_t)snprintf(list + used, size - used, " %s", types[i].name);
        }
    }
}

#define HALF_ROOT 0.70710678118654752440

static const qrl_complex fixed_matrices[][4] = {
    [QRL_OP_H] = {HALF_ROOT, HALF_ROOT, HALF_ROOT, -HALF_ROOT},
    [QRL_OP_X] = {0, 1, 1, 0},
    [QRL_OP_Y] = {0, -I, I, 0},
    [QRL_OP_Z] = {1, 0, 0, -1},
    [QRL_OP_S] = {1, 0, 0, I},
    [QRL_OP_SDG] = {1, 0, 0, -I},
    [QRL_OP_T] = {1, 0, 0, (1 + I) * HALF_ROOT},
    [QRL_OP_TDG] = {1, 0, 0, (1 - I) * HALF_ROOT},
    [QRL_OP_SX] = {(1 + I) * 0.5, (1 - I) * 0.5, (1 - I) * 0.5, (1 + I) * 0.5},
};

void qrl_op_matrix(qrl_op op, double angle, qrl_complex matrix[4]) {
    if (op < QRL_COUNT(fixed_matrices)) {
        memcpy(matrix, fixed_matrices[op], sizeof fixed_matrices[op]);
    } else if (op == QRL_OP_PHASE) {
        matrix[0] = 1;
        matrix[1] = matrix[2] = 0;
        matrix[3] = cos(angle) + I * sin(angle);
    } else {
        const qrl_complex *pauli = fixed_matrices[QRL_OP_X + (op - QRL_OP_RX)];
        const double cosine = cos(angle / 2);
        const double sine = sin(angle / 2);
        for (int i = 0; i < 4; i++) {
            matrix[i] = (i % 3 == 0 ? cosine : 0) + sine * (cimag(pauli[i]) - I * creal(pauli[i]));
        }
    }
}
