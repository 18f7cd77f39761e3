/* The fixed parts of an exported C file. In them, @ stands for the policy's name, $ for the real
 * type, and ` for the suffix of that type's math functions. */
#ifndef QRL_EXPORT_C_PARTS_H
#define QRL_EXPORT_C_PARTS_H

#include "circuit/gates.h"

/* Functions that a file holds only if it calls them, since compilers warn of the others. Each may
 * call those before it. */
typedef enum {
    QRL_C_MULTIPLY_ADD,
    QRL_C_APPLY,
    QRL_C_SPREAD,
    QRL_C_TRANSFORM,
    QRL_C_EVOLVE,
    QRL_C_PAULI,
    QRL_C_EXPECT,
    QRL_C_HELPERS
} qrl_c_helper;

typedef struct {
    const char *source;
    unsigned calls; /* a bit for each helper that it needs, directly or not */
} qrl_c_part;

extern const qrl_c_part qrl_c_helpers[QRL_C_HELPERS];

/* The rows of a gate's matrix in terms of c and s, the cosine and sine of its (half) angle. NULL
 * for the fixed one-qubit gates, whose matrices qrl_op_matrix() gives. */
const char *qrl_c_gate_matrix(qrl_op op);

extern const char qrl_c_declarations[], qrl_c_parity_head[], qrl_c_map_head[], qrl_c_softmax_head[],
    qrl_c_entry_points[];

#endif
