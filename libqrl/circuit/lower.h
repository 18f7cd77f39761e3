/* A gate's recipe, laid on the circuit's wires and angles. Engines, exports and bounds read gates
 * through this alone. */
#ifndef QRL_CIRCUIT_LOWER_H
#define QRL_CIRCUIT_LOWER_H

#include "circuit/circuit.h"

/* Its amount is `factor` times the angle, or times pi if that is NULL. */
typedef struct {
    qrl_primitive_kind kind;
    qrl_op op;
    const qrl_argument *angle;
    double factor;

    /* Of a rotation or a flip. The product has at least one qubit, and none of the controls. */
    qrl_pauli_string product;
    uint32_t controls;
    uint32_t wire; /* its target; of several, the first with an X or a Y, or else the last */

    /* Of a matrix or a photonic operation, whose wires have an order. */
    uint32_t wire_count;
    const uint8_t *wires;
    const qrl_matrix *matrix;
} qrl_primitive;

/* `index` is below gate->type->parts. */
qrl_primitive qrl_lower(const qrl_circuit *circuit, const qrl_gate *gate, size_t index);

static inline uint32_t qrl_primitive_targets(const qrl_primitive *primitive) {
    return qrl_pauli_wires(primitive->product);
}

static inline qrl_axis qrl_primitive_axis(const qrl_primitive *primitive) {
    return qrl_axis_on(primitive->product, primitive->wire);
}

/* Whether it has one target and no control. */
static inline bool qrl_primitive_is_local(const qrl_primitive *primitive) {
    const uint32_t targets = qrl_primitive_targets(primitive);
    return !primitive->controls && !(targets & (targets - 1));
}

enum { QRL_MAX_PIECES = 4 * QRL_MAX_QUBITS };

/* For readers that know only rotations of one qubit without controls, and flips about X and Z.
 * Writes such pieces whose product is exactly the rotation or flip, and returns how many. Any other
 * primitive is its own piece. */
size_t qrl_split(const qrl_primitive *whole, qrl_primitive pieces[QRL_MAX_PIECES]);

/* The failure of a reader that has no meaning for one of the gate's primitives. */
qrl_status qrl_refuse_gate(const char *reader, const qrl_circuit *circuit, const qrl_gate *gate);

/* exp(i pi x), which is exact on the axes. */
qrl_complex qrl_half_turns(double x);

/* The product of all the circuit's global phases, for readers that leave them out. */
qrl_complex qrl_lowered_phase(const qrl_circuit *circuit, const double *params,
                              const double *inputs);

#endif
