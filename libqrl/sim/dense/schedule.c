/* Orders the operations into few passes, and those of a pass into few steps. */
#include "base/check.h"
#include "base/memory.h"
#include "sim/dense/plan.h"

#include <string.h>

enum {
    /* How far a pass looks ahead. It keeps compiling linear, and a pass's partial sums small. */
    WINDOW = 1024,
    /* Every tile has the lowest qubits, so that it is made of runs that memory streams well. */
    RUN_BITS = 5,
};

typedef struct {
    qrl_dense_plan *plan;
    qrl_pass *pass;
    qrl_operation *deferred; /* room for a window */
    uint32_t *block_numbers; /* from the order of fusing to that of the steps */
    uint32_t next_block;
    qrl_block_row
        unfinished; /* blocks whose last factor waits to merge with the next row's first */
} scheduler;

typedef bool (*admission)(scheduler *s, const qrl_operation *first, const qrl_operation *next);

static uint32_t wires_of(const qrl_operation *list, size_t count) {
    uint32_t wires = 0;
    for (size_t i = 0; i < count; i++) {
        wires |= list[i].targets | list[i].controls;
    }
    return wires;
}

/* Moves to the front all that is admitted and commutes with what it overtakes, and counts it.
 * Nothing can pass once all the `busy` wires, which include those of the list, are mixed. */
static size_t bring_forward(scheduler *s, qrl_operation *list, size_t count, uint32_t busy,
                            admission admit) {
    uint32_t mixed = 0;
    uint32_t touched = 0;
    size_t taken = 0;
    size_t left = 0;
    for (size_t i = 0; i < count && mixed != busy; i++) {
        const qrl_operation next = list[i];
        if (!(next.targets & touched) && !(next.controls & mixed) && admit(s, list, &list[i])) {
            list[taken++] = next;
        } else {
            s->deferred[left++] = next;
            mixed |= next.targets;
            touched |= next.targets | next.controls;
        }
    }
    memcpy(list + taken, s->deferred, left * sizeof *list);
    return taken;
}

static bool fits_tile(scheduler *s, const qrl_operation *first, const qrl_operation *next) {
    (void)first;
    const uint32_t local = s->pass->local | next->targets;
    const bool fits = (unsigned)__builtin_popcount(local) <= s->plan->tile_bits;
    s->pass->local = fits ? local : s->pass->local;
    return fits;
}

static bool stands_alone(const qrl_operation *operation) {
    return operation->kind == QRL_STEP_MATRIX ||
           (operation->kind == QRL_STEP_ROTATE && operation->controls);
}

static bool merges(scheduler *s, const qrl_operation *first, const qrl_operation *next) {
    (void)s;
    return next == first ||
           (next->kind == first->kind && !stands_alone(first) && !stands_alone(next));
}

/* Fills the tile up with the lowest qubits that it lacks, and numbers the wires. */
static void number_wires(scheduler *s) {
    qrl_pass *pass = s->pass;
    while ((unsigned)__builtin_popcount(pass->local) < s->plan->tile_bits) {
        pass->local |= pass->local + 1;
    }
    unsigned inside = 0;
    unsigned outside = s->plan->tile_bits;
    for (unsigned qubit = 0; qubit < s->plan->qubits; qubit++) {
        pass->wires[qubit] = (uint8_t)(pass->local >> qubit & 1 ? inside++ : outside++);
        pass->qubits[pass->wires[qubit]] = (uint8_t)qubit;
    }
}

static uint32_t renumber(const uint8_t *numbers, uint32_t set) {
    uint32_t image = 0;
    for (; set; set &= set - 1) {
        image |= qrl_bit(numbers[__builtin_ctz(set)]);
    }
    return image;
}

static unsigned lowest(uint32_t wires) { return (unsigned)__builtin_ctz(wires); }
static unsigned highest(uint32_t wires) { return 31 - (unsigned)__builtin_clz(wires); }

static int compare_wires(const void *left, const void *right) {
    const qrl_operation *a = left;
    const qrl_operation *b = right;
    return a->rank != b->rank ? (int)a->rank - (int)b->rank : (int)a->block - (int)b->block;
}

/* Appends the step and gives the blocks of its operations their numbers. */
static qrl_status add_step(scheduler *s, qrl_step *step, const qrl_operation *list, size_t count) {
    qrl_dense_plan *plan = s->plan;
    step->first_block = s->next_block;
    for (size_t i = 0; i < count && list[i].has_block; i++) {
        s->block_numbers[list[i].block] = s->next_block++;
        step->block_count++;
        step->trainable |= list[i].trainable;
    }
    QRL_RESERVE(plan->steps, plan->step_capacity, plan->step_count + 1);
    plan->steps[plan->step_count++] = *step;
    return QRL_OK;
}

static uint32_t targets_of(const qrl_operation *list, size_t count) {
    uint32_t targets = 0;
    for (size_t i = 0; i < count; i++) {
        targets |= list[i].targets;
    }
    return targets;
}

/* Finishes the last row of blocks, and begins one on `wires`. */
static qrl_status add_twist(scheduler *s, uint32_t wires) {
    const qrl_block_row row = {renumber(s->pass->qubits, wires), s->next_block};
    qrl_step step = {QRL_STEP_TWIST, .twist = {s->unfinished, row}};
    s->unfinished = row;
    return add_step(s, &step, NULL, 0);
}

static qrl_status finish_row_on(scheduler *s, uint32_t wires) {
    return renumber(s->pass->wires, s->unfinished.qubits) & wires ? add_twist(s, 0) : QRL_OK;
}

static qrl_status add_row(scheduler *s, qrl_operation *list, size_t count) {
    qsort(list, count, sizeof *list, compare_wires);
    QRL_TRY(add_twist(s, targets_of(list, count)));
    for (size_t done = 0; done < count;) {
        qrl_step step = {QRL_STEP_TILT, .sweep = {0}};
        const size_t first = done;
        for (unsigned strides = 0; done < count && strides < QRL_SWEEP_STRIDES; done++) {
            const unsigned wire = lowest(list[done].targets);
            step.sweep.wires[step.sweep.count++] = (uint8_t)wire;
            strides += wire >= s->plan->sweeps->vector_bits;
        }
        QRL_TRY(add_step(s, &step, list + first, done - first));
    }
    return QRL_OK;
}

static qrl_status add_rotation(scheduler *s, qrl_operation *list, size_t count) {
    qrl_step step = {QRL_STEP_ROTATE, .sweep = {list->controls, 1, {lowest(list->targets)}}};
    return add_step(s, &step, list, count);
}

static qrl_status add_signs(scheduler *s, qrl_operation *list, size_t count) {
    qrl_step step = {QRL_STEP_SIGN, .partners = {0}};
    for (size_t i = 0; i < count; i++) {
        const unsigned low = lowest(list[i].controls);
        const unsigned high = highest(list[i].controls);
        step.partners[low] ^= qrl_bit(high);
        step.partners[high] ^= qrl_bit(low);
    }
    return add_step(s, &step, list, count);
}

static qrl_status add_phases(scheduler *s, qrl_operation *list, size_t count) {
    qrl_dense_plan *plan = s->plan;
    qsort(list, count, sizeof *list, compare_wires);
    qrl_step step = {QRL_STEP_PHASE, .first_parity = (uint32_t)plan->parity_count};
    QRL_RESERVE(plan->parities, plan->parity_capacity, plan->parity_count + count);
    for (uint32_t i = 0; i < count; i++) {
        plan->parities[plan->parity_count++] = (qrl_parity){list[i].controls, 3 * i + 2, 1};
    }
    return add_step(s, &step, list, count);
}

static qrl_status add_permutation(scheduler *s, qrl_operation *list, size_t count) {
    qrl_step step = {QRL_STEP_PERMUTE, .columns = {0}};
    for (unsigned wire = 0; wire < s->plan->tile_bits; wire++) {
        step.columns[wire] = qrl_bit(wire);
    }
    for (size_t i = 0; i < count; i++) {
        const unsigned target = lowest(list[i].targets);
        const uint32_t column = step.columns[target];
        if (list[i].controls) {
            step.columns[lowest(list[i].controls)] ^= column;
        } else {
            step.columns[target] = step.columns[highest(list[i].targets)];
            step.columns[highest(list[i].targets)] = column;
        }
    }
    return add_step(s, &step, list, count);
}

void qrl_raise_wires(const qrl_dense_plan *plan, const uint8_t *wires, unsigned count,
                     uint32_t columns[QRL_MAX_QUBITS]) {
    const unsigned first = plan->tile_bits - count;
    uint32_t others = qrl_bit(plan->qubits) - 1;
    for (unsigned i = 0; i < count; i++) {
        columns[first + i] = qrl_bit(wires[i]);
        others ^= qrl_bit(wires[i]);
    }
    for (unsigned i = 0; others; i++, others &= others - 1) {
        columns[i < first ? i : i + count] = qrl_bit(lowest(others));
    }
}

static qrl_status add_matrix(scheduler *s, qrl_operation *list, size_t count) {
    qrl_step step = {QRL_STEP_MATRIX, .gate = list->gate, .columns = {0}};
    uint8_t wires[QRL_MAX_MATRIX_WIRES];
    for (unsigned i = 0; i < step.gate->wire_count; i++) {
        wires[i] = s->pass->wires[step.gate->wires[i]];
    }
    qrl_raise_wires(s->plan, wires, step.gate->wire_count, step.columns);
    return add_step(s, &step, list, count);
}

static qrl_status add_merged(scheduler *s, qrl_operation *list, size_t count) {
    static qrl_status (*const add[])(scheduler *, qrl_operation *, size_t) = {
        [QRL_STEP_ROTATE] = add_rotation,     [QRL_STEP_SIGN] = add_signs,
        [QRL_STEP_PHASE] = add_phases,        [QRL_STEP_MATRIX] = add_matrix,
        [QRL_STEP_PERMUTE] = add_permutation,
    };
    if (list->kind == QRL_STEP_ROTATE && count > 1) {
        return add_row(s, list, count);
    }
    QRL_TRY(finish_row_on(s, targets_of(list, count)));
    return add[list->kind](s, list, count);
}

static qrl_status add_steps(scheduler *s, qrl_operation *list, size_t count) {
    for (size_t i = 0; i < count; i++) {
        list[i].targets = renumber(s->pass->wires, list[i].targets);
        list[i].controls = renumber(s->pass->wires, list[i].controls);
        list[i].rank = qrl_place_in_tile(s->plan, list[i].targets | list[i].controls);
    }
    const uint32_t busy = wires_of(list, count);
    for (size_t done = 0; done < count;) {
        const size_t merged = bring_forward(s, list + done, count - done, busy, merges);
        QRL_TRY(add_merged(s, list + done, merged));
        done += merged;
    }
    const bool last = list + count == s->plan->operations + s->plan->operation_count;
    return finish_row_on(s, last ? UINT32_MAX : 0);
}

static qrl_status add_passes(scheduler *s) {
    qrl_dense_plan *plan = s->plan;
    const unsigned room = qrl_max(plan->tile_bits, QRL_MAX_MATRIX_WIRES) - QRL_MAX_MATRIX_WIRES;
    size_t done = 0;
    do {
        QRL_RESERVE(plan->passes, plan->pass_capacity, plan->pass_count + 1);
        qrl_pass *pass = s->pass = &plan->passes[plan->pass_count++];
        *pass = (qrl_pass){.local = qrl_bit(qrl_min(RUN_BITS, room)) - 1,
                           .first_step = plan->step_count,
                           .first_block = done == 0 ? 0 : s->next_block};
        qrl_operation *list = plan->operations + done;
        const size_t ahead = qrl_min(plan->operation_count - done, WINDOW);
        const size_t count = bring_forward(s, list, ahead, wires_of(list, ahead), fits_tile);
        number_wires(s);
        QRL_TRY(add_steps(s, list, count));
        pass->step_count = plan->step_count - pass->first_step;
        pass->block_count = s->next_block - pass->first_block;
        done += count;
    } while (done < plan->operation_count);
    return QRL_OK;
}

static qrl_status schedule(scheduler *s) {
    qrl_dense_plan *plan = s->plan;
    QRL_RESERVE(plan->operations, plan->operation_capacity, 1);
    QRL_ALLOC(s->deferred, qrl_min(plan->operation_count, WINDOW));
    QRL_ALLOC(s->block_numbers, plan->block_count);
    QRL_ALLOC(plan->block_has_input, plan->block_count);
    for (; s->next_block < plan->qubits; s->next_block++) {
        s->block_numbers[s->next_block] = s->next_block;
    }
    QRL_TRY(add_passes(s));
    for (size_t i = 0; i < plan->turn_count; i++) {
        qrl_turn *turn = &plan->turns[i];
        turn->block = s->block_numbers[turn->block];
        plan->block_has_input[turn->block] |= turn->has_input;
    }
    return QRL_OK;
}

qrl_status qrl_dense_schedule(qrl_dense_plan *plan) {
    scheduler s = {.plan = plan};
    const qrl_status status = schedule(&s);
    free(s.deferred);
    free(s.block_numbers);
    free(plan->operations);
    plan->operations = NULL;
    return status;
}
