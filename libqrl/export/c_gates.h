/* Gates as few statements of exported C. Whatever depends on no input is worked out here, in double
 * precision. */
#ifndef QRL_EXPORT_C_GATES_H
#define QRL_EXPORT_C_GATES_H

#include "circuit/spin.h"
#include "export/c_flips.h"

/* The gates on a qubit that have not reached the state: those in its spin in the exported code, and
 * then some fixed ones that have not reached that either. */
typedef struct {
    bool has_spin, has_fixed;
    bool mixes; /* they are not all diagonal */
    qrl_spin fixed;
} qrl_waiting_gates;

/* Start from {model}. The circuit so far is the model's body, then the run, then what waits. */
typedef struct {
    qrl_c_model *model;
    qrl_flip_run run;
    qrl_waiting_gates wires[QRL_MAX_QUBITS];
} qrl_c_fuser;

qrl_status qrl_c_add_gate(qrl_c_fuser *fuser, const qrl_gate *gate);

/* Writes out all that has yet to act on `wires`. */
void qrl_c_settle(qrl_c_fuser *fuser, uint32_t wires);

#endif
