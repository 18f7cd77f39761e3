/* Every gate in terms of two primitives: a rotation of one qubit, and a controlled flip. */
#ifndef QRL_SIM_LANES_LOWER_H
#define QRL_SIM_LANES_LOWER_H

#include "circuit/circuit.h"

typedef enum { QRL_AXIS_X, QRL_AXIS_Y, QRL_AXIS_Z } qrl_axis;

/* Above the bits of an amplitude's index, this one stands for its sign. */
#define QRL_SIGN_BIT (UINT32_C(1) << 31)

/* Where an index has all the bits of `controls`, toggles `target`: a qubit's bit or the sign. */
typedef struct {
    uint32_t controls, target;
} qrl_flip;

/* The flip, if it has a target. Otherwise a rotation by eighths * pi / 4 + share * angle. */
typedef struct {
    qrl_flip flip;
    qrl_axis axis;
    uint32_t wire;
    int eighths;
    double share;
    const qrl_argument *angle; /* NULL if the share is 0 */
} qrl_primitive;

enum { QRL_MAX_PRIMITIVES = 5 };

/* Writes primitives that equal the gate up to a global phase, and returns how many. */
size_t qrl_lower_gate(const qrl_gate *gate, qrl_primitive primitives[QRL_MAX_PRIMITIVES]);

/* The phase that lowering takes out of the whole circuit. */
qrl_complex qrl_lowered_phase(const qrl_circuit *circuit, const double *params,
                              const double *inputs);

#endif
