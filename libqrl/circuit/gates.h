/* The gate set: one table, whose rows say all that any layer knows about a gate. */
#ifndef QRL_CIRCUIT_GATES_H
#define QRL_CIRCUIT_GATES_H

#include "base/linalg.h"

/* Whatever reads gates must handle every primitive, whichever flags the build has. */
#pragma GCC diagnostic error "-Wswitch"

enum { QRL_MAX_GATE_ANGLES = 4 };

/* What recipes are made of. Each has an amount a. */
typedef enum {
    QRL_ROTATION,     /* exp(-i a P / 2) for a Pauli string P, where its controls are all 1 */
    QRL_FLIP,         /* X, Y or Z on one qubit, where its controls are all 1; it ignores a */
    QRL_GLOBAL_PHASE, /* exp(i a) */
    QRL_MATRIX,       /* the gate's own unitary, or exp(-i a H) for its own Hermitian H */
    QRL_PHOTONIC,     /* a qrl_op of strength a */
} qrl_primitive_kind;

/* Strawberry Fields' gates of these names, with any second argument 0. In a recipe each takes one
 * of the gate's angles, and only the rotation and the Kerr gate take a factor other than 1. */
typedef enum {
    QRL_OP_DISPLACE,
    QRL_OP_SQUEEZE,
    QRL_OP_ROTATE,
    QRL_OP_KERR,
    QRL_OP_BEAMSPLITTER,
    QRL_OP_CROSS_KERR,
} qrl_op;

/* A primitive in a recipe. Its amount is `factor` times one of the gate's angles, or times pi. */
typedef struct {
    qrl_primitive_kind kind;
    /* A letter for each of the gate's wires: X, Y or Z, C for a control, M for a mode, or I. */
    char letters[QRL_MAX_MATRIX_WIRES + 1];
    int8_t angle; /* its index, or QRL_NONE for pi */
    double factor;
    qrl_op op;
} qrl_part;

/* It decides how a parameter starts. */
typedef enum { QRL_QUBIT_ANGLE, QRL_OPTICAL_ANGLE, QRL_OPTICAL_STRENGTH } qrl_role;

/* One of a gate's angles. Its generator is i (dU / d angle) U^H. */
typedef struct {
    const char *name;
    qrl_role role;
    /* The generator's norm, and its largest eigenvalue less its smallest; infinite on modes. */
    double norm, spread;
    /* Adding 2 pi to the angle changes at most the global phase. */
    bool periodic;
} qrl_angle_type;

typedef struct {
    const char *name;
    const char *description; /* one line, for the reference */
    uint8_t controls;        /* they come first among the wires */
    uint8_t targets;         /* 0 where a matrix or a product decides */
    uint8_t angles;
    bool photonic;
    qrl_angle_type angle_types[QRL_MAX_GATE_ANGLES];
    const char *symbol;     /* drawn on every target; NULL to draw the name on the first */
    const qrl_part *recipe; /* in the order of time, and exact in the global phase */
    size_t parts;
} qrl_gate_type;

/* The gates that qrl_circuit_add() takes. */
extern const qrl_gate_type qrl_gate_types[];
extern const size_t qrl_gate_type_count;

/* The gates that carry a matrix or a product, and so have calls of their own. */
extern const qrl_gate_type qrl_unitary_type, qrl_evolution_type, qrl_pauli_rotation_type;

/* One of qrl_gate_types, or NULL. */
const qrl_gate_type *qrl_gate_type_named(const char *name);

#endif
