/* The states between steps. Truncated gates cannot be undone, so the backward pass needs each one
 * again. Those that do not fit the tape's budget are recomputed from checkpoints. */
#ifndef QRL_SIM_FOCK_TAPE_H
#define QRL_SIM_FOCK_TAPE_H

#include "sim/fock/step.h"

/* A stack of states by rising position, above the vacuum at position 0. */
typedef struct {
    qrl_complex *vacuum, *states;
    size_t *positions; /* of the vacuum and each state */
    size_t capacity, height;
} qrl_fock_tape;

/* The states that a backward pass should have room for. */
size_t qrl_fock_tape_wanted(const qrl_fock_plan *plan);

/* Makes room for `capacity` states, at least 1. A tape that grows forgets what it held. */
qrl_status qrl_fock_tape_reserve(qrl_fock_tape *tape, const qrl_fock_plan *plan, size_t capacity);
void qrl_fock_tape_release(qrl_fock_tape *tape);

static inline void qrl_fock_tape_clear(qrl_fock_tape *tape) { tape->height = 0; }

/* The state after `position` steps, valid until the next call. If `record` is set, the states on
 * the way are kept for seeking back through them. Clear the tape after a failure. */
qrl_status qrl_fock_tape_seek(qrl_fock_tape *tape, qrl_fock_stepper *stepper, size_t position,
                              bool record, qrl_complex **state);

#endif
