/* The gate set: one table that every layer reads. */
#ifndef QRL_CIRCUIT_GATES_H
#define QRL_CIRCUIT_GATES_H

#include "base/linalg.h"

/* What a gate does to its targets once its controls are all 1. */
typedef enum {
    QRL_OP_H,
    QRL_OP_X,
    QRL_OP_Y,
    QRL_OP_Z,
    QRL_OP_S,
    QRL_OP_SDG,
    QRL_OP_T,
    QRL_OP_TDG,
    QRL_OP_SX,
    QRL_OP_RX,
    QRL_OP_RY,
    QRL_OP_RZ,
    QRL_OP_PHASE,
    QRL_OP_SWAP,
    QRL_OP_RXX,
    QRL_OP_RYY,
    QRL_OP_RZZ,
    QRL_OP_UNITARY,
    QRL_OP_EVOLUTION,
    QRL_OP_DISPLACE,
    QRL_OP_SQUEEZE,
    QRL_OP_ROTATE,
    QRL_OP_KERR,
    QRL_OP_BEAMSPLITTER,
    QRL_OP_CROSS_KERR,
} qrl_op;

typedef struct {
    const char *name;
    qrl_op op;
    uint8_t controls;
    uint8_t targets; /* 0 for a matrix gate, whose matrix decides */
    uint8_t angles;
    bool photonic;
} qrl_gate_type;

extern const qrl_gate_type qrl_unitary_type, qrl_evolution_type;

/* A gate that qrl_circuit_add() takes, or NULL. */
const qrl_gate_type *qrl_gate_type_named(const char *name);

/* Writes the names of the photonic or the qubit gates, each after a space. */
void qrl_list_gate_names(bool photonic, char *list, size_t size);

/* The row-major 2 x 2 matrix of a one-target qubit operation. Fixed ones ignore `angle`. */
void qrl_op_matrix(qrl_op op, double angle, qrl_complex matrix[4]);

#endif
