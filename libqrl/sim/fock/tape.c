#include "sim/fock/tape.h"

#include "base/check.h"
#include "base/memory.h"

static const size_t TAPE_BUDGET_BYTES = (size_t)64 << 20;

size_t qrl_fock_tape_wanted(const qrl_fock_plan *plan) {
    /* With log4(steps) checkpoints, each step is repeated about as many times. */
    size_t least = 1;
    for (size_t steps = plan->step_count; steps > 0; steps /= 4) {
        least++;
    }
    const size_t affordable = TAPE_BUDGET_BYTES / sizeof(qrl_complex) / plan->circuit->amplitudes;
    return qrl_min(qrl_max(affordable, least), plan->step_count);
}

qrl_status qrl_fock_tape_reserve(qrl_fock_tape *tape, const qrl_fock_plan *plan, size_t capacity) {
    if (capacity <= tape->capacity) {
        return QRL_OK;
    }
    qrl_fock_tape_release(tape);
    QRL_ALLOC(tape->states, qrl_product(capacity, plan->circuit->amplitudes));
    QRL_ALLOC(tape->positions, capacity + 1);
    QRL_ALLOC(tape->vacuum, plan->steps[0].amplitudes);
    tape->vacuum[0] = 1;
    tape->capacity = capacity;
    return QRL_OK;
}

void qrl_fock_tape_release(qrl_fock_tape *tape) {
    free(tape->vacuum);
    free(tape->states);
    free(tape->positions);
    *tape = (qrl_fock_tape){0};
}

/* How far to go before the next checkpoint, by Griewank's rule: `room` checkpoints and t passes can
 * play C(room + t, t) states backward, of which C(room - 1 + t, t) lie past the first of them. */
static size_t checkpoint_spacing(size_t distance, size_t room) {
    size_t reach = room + 1;
    size_t reach_beyond = room;
    for (size_t passes = 2; reach <= distance; passes++) {
        reach_beyond = reach_beyond * (room - 1 + passes) / passes;
        reach += reach_beyond;
    }
    return reach_beyond > distance ? 1 : distance + 1 - reach_beyond;
}

static qrl_complex *top_state(const qrl_fock_tape *tape, const qrl_fock_plan *plan) {
    return tape->height ? tape->states + (tape->height - 1) * plan->circuit->amplitudes
                        : tape->vacuum;
}

qrl_status qrl_fock_tape_seek(qrl_fock_tape *tape, qrl_fock_stepper *stepper, size_t position,
                              bool record, qrl_complex **state) {
    const qrl_fock_plan *plan = stepper->plan;
    while (tape->positions[tape->height] > position) {
        tape->height--;
    }
    for (size_t at = tape->positions[tape->height]; at < position;) {
        const size_t room = tape->capacity - tape->height;
        const size_t stop = record ? at + checkpoint_spacing(position - at, room) : position;
        qrl_complex *in = top_state(tape, plan);
        tape->positions[++tape->height] = stop;
        for (qrl_complex *out = top_state(tape, plan); at < stop; at++, in = out) {
            QRL_TRY(qrl_fock_step_forward(stepper, &plan->steps[at], in, out));
        }
    }
    *state = top_state(tape, plan);
    return QRL_OK;
}
