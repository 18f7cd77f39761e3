#include "export/c_flips.h"

/* An index of the run as one of the state. */
static uint32_t spread(const qrl_flip_run *run, size_t index) {
    uint32_t bits = 0;
    for (size_t j = 0; j < run->wire_count; j++) {
        bits |= (uint32_t)(index >> j & 1) << run->wires[j];
    }
    return bits;
}

/* The reverse of spread(). */
static uint32_t squeeze(const qrl_flip_run *run, uint32_t bits) {
    uint32_t index = 0;
    for (size_t j = 0; j < run->wire_count; j++) {
        index |= (bits >> run->wires[j] & 1) << j;
    }
    return index;
}

/* The flips so far do the same for either value of the new wire. */
static void add_wire(qrl_flip_run *run, uint8_t wire) {
    const size_t size = (size_t)1 << run->wire_count;
    for (size_t i = 0; i < size; i++) {
        run->places[size + i] = run->places[i];
        run->places[size + i].from |= size;
    }
    run->wires[run->wire_count++] = wire;
    run->mask |= 1U << wire;
}

void qrl_c_add_flip(qrl_c_model *model, qrl_flip_run *run, const qrl_primitive *flip) {
    const uint32_t wires = flip->controls | qrl_primitive_targets(flip);
    if (__builtin_popcount(run->mask | wires) > QRL_RUN_WIRES) {
        qrl_c_end_flips_on(model, run, run->mask);
    }
    for (uint32_t fresh = wires & ~run->mask; fresh; fresh &= fresh - 1) {
        add_wire(run, (uint8_t)__builtin_ctz(fresh));
    }
    const qrl_flip_run before = *run;
    const uint32_t controls = squeeze(run, flip->controls | flip->product.signs);
    const uint32_t target = squeeze(run, flip->product.flips);
    for (uint32_t i = 0; i < 1U << run->wire_count; i++) {
        if ((i & controls) == controls) {
            run->places[i] = before.places[i ^ target];
            run->places[i].negated ^= !target;
        }
    }
}

/* Lists the exchanges that bring each amplitude to its place, with the negations among them. */
static size_t list_pairs(const qrl_flip_run *run, int32_t *pairs) {
    size_t length = 0;
    for (size_t i = 0; i < (size_t)1 << run->wire_count; i++) {
        /* What lay at an earlier place has been exchanged away from there. */
        size_t from = run->places[i].from;
        while (from < i) {
            from = run->places[from].from;
        }
        if (from != i) {
            pairs[length++] = (int32_t)spread(run, i);
            pairs[length++] = (int32_t)spread(run, from);
        }
        if (run->places[i].negated) {
            pairs[length++] = (int32_t)spread(run, i);
            pairs[length++] = (int32_t)spread(run, i);
        }
    }
    return length;
}

void qrl_c_end_flips_on(qrl_c_model *model, qrl_flip_run *run, uint32_t wires) {
    if (!(run->mask & wires)) {
        return;
    }
    int32_t pairs[4 << QRL_RUN_WIRES];
    const size_t length = list_pairs(run, pairs);
    if (length > 0) {
        qrl_c_use(model, QRL_C_PERMUTE);
        qrl_emitf(&model->body, "    @_permute(state, 0x%x, @_table%zu, %zu);\n", run->mask,
                  qrl_c_index_table(model, pairs, length), length / 2);
    }
    *run = (qrl_flip_run){0};
}
