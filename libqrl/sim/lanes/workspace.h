/* A workspace, and the angles of the rotations that it holds. */
#ifndef QRL_SIM_LANES_WORKSPACE_H
#define QRL_SIM_LANES_WORKSPACE_H

#include "base/memory.h"
#include "circuit/angle.h"
#include "sim/lanes/plan.h"
#include "sim/lanes/sincos.h"

enum {
    /* Past this size, a state with a sample in each lane outgrows the cache: samples run spread. */
    LARGEST_PACKED_STATE_BYTES = 32768,
    /* The backward pass keeps the state after each of the body's first layers, as far as this goes,
     * and recovers the later ones by running their gates in reverse. */
    CHECKPOINT_BYTES = 1 << 19,
};

/* Angles, with the sines and cosines of their halves. */
typedef struct {
    qrl_vector *angles, *sines, *cosines;
} angle_table;

typedef struct {
    const qrl_lanes_plan *plan; /* first, for engine.c */
    size_t amplitudes;
    bool packs_samples;

    /* Set by bind. */
    const double *params;
    angle_table bound;      /* a number for each rotation: its angle with all inputs 0 */
    qrl_real *slopes;       /* each of the plan's slopes, without its input */
    complex_vector *prefix; /* the spread state after the prefix */

    /* Set for each pack. */
    qrl_vector *inputs;
    angle_table varying;   /* by slot: a vector an angle, or a number if spread */
    quaternion *unitaries; /* for each of a segment's steps */
    complex_vector *state, *spare;
    qrl_vector *diagonal; /* for each vector of the state, its probabilities or their cotangents */
    uint32_t *table;      /* for a step that keeps none */
    qrl_real *parities;   /* -1 at an index of odd parity, otherwise 1 */

    /* For the backward pass alone. */
    complex_vector *cotangent, *summed_cotangent;
    complex_vector *checkpoints;
    size_t first_checkpoint, end_checkpoint; /* the layers that have one */
    qrl_vector *d_angles;                    /* for each of a segment's rotations */
    qrl_vector *d_outputs, *d_params, *d_inputs;

    void *forward_memory, *backward_memory;
} workspace;

/* Hands out the parts of one allocation. With no memory yet, it only counts their bytes. */
typedef struct {
    char *memory;
    size_t used;
} arena;

static void *take(arena *from, size_t count, size_t size) {
    void *part = from->memory ? from->memory + from->used : NULL;
    from->used += (count * size + QRL_ALIGNMENT - 1) / QRL_ALIGNMENT * QRL_ALIGNMENT;
    return part;
}

#define TAKE(from, pointer, count) ((pointer) = take((from), (count), sizeof *(pointer)))

static void take_angles(arena *from, angle_table *table, size_t vectors) {
    TAKE(from, table->angles, vectors + SINCOS_BLOCK);
    TAKE(from, table->sines, vectors + SINCOS_BLOCK);
    TAKE(from, table->cosines, vectors + SINCOS_BLOCK);
}

static size_t state_room(const workspace *w) {
    return vectors_for(w->amplitudes, !w->packs_samples);
}

static void lay_out_forward(workspace *w, arena *from) {
    const qrl_lanes_plan *plan = w->plan;
    take_angles(from, &w->bound, vectors_for(plan->rotation_count, true));
    TAKE(from, w->slopes, plan->slopes.count);
    TAKE(from, w->prefix, vectors_for(w->amplitudes, true));
    TAKE(from, w->inputs, plan->circuit->options.inputs);
    take_angles(from, &w->varying, qrl_min(plan->varying_count, QRL_SEGMENT_ROTATIONS));
    TAKE(from, w->unitaries, qrl_min(plan->step_count, QRL_SEGMENT_STEPS));
    TAKE(from, w->state, state_room(w));
    TAKE(from, w->spare, state_room(w));
    TAKE(from, w->diagonal, state_room(w));
    TAKE(from, w->table, plan->table_length);
    TAKE(from, w->parities, plan->table_length);
}

static void lay_out_backward(workspace *w, arena *from) {
    const qrl_circuit *circuit = w->plan->circuit;
    TAKE(from, w->checkpoints, (w->end_checkpoint - w->first_checkpoint) * state_room(w));
    TAKE(from, w->cotangent, state_room(w));
    TAKE(from, w->summed_cotangent, state_room(w));
    TAKE(from, w->d_angles, qrl_min(w->plan->rotation_count, QRL_SEGMENT_ROTATIONS));
    TAKE(from, w->d_outputs, qrl_circuit_outputs(circuit));
    TAKE(from, w->d_params, circuit->options.params);
    TAKE(from, w->d_inputs, circuit->options.inputs);
}

static qrl_status allocate(workspace *w, void (*lay_out)(workspace *, arena *), void **memory) {
    arena counted = {0};
    lay_out(w, &counted);
    *memory = qrl_alloc(counted.used, 1);
    lay_out(w, &(arena){.memory = *memory});
    return *memory ? QRL_OK : QRL_ERROR_MEMORY;
}

/* The last layer needs none, since the forward pass ends in its state. */
static void choose_checkpoints(workspace *w) {
    const qrl_lanes_plan *plan = w->plan;
    const size_t affordable = CHECKPOINT_BYTES / (state_room(w) * sizeof *w->state);
    w->first_checkpoint = plan->segments[plan->prefix_segments].first_layer;
    const size_t layers = qrl_max(plan->layer_count - w->first_checkpoint, 1);
    w->end_checkpoint = w->first_checkpoint + qrl_min(layers - 1, affordable);
}

static qrl_status create_workspace(const void *plan, void **handle) {
    workspace *w = NULL;
    QRL_ALLOC(w, 1);
    w->plan = plan;
    w->amplitudes = w->plan->circuit->amplitudes;
    w->packs_samples = w->amplitudes * sizeof(complex_vector) <= LARGEST_PACKED_STATE_BYTES;
    choose_checkpoints(w);
    if (allocate(w, lay_out_forward, &w->forward_memory) != QRL_OK) {
        free(w);
        return QRL_ERROR_MEMORY;
    }
    for (unsigned i = 0; i < w->plan->table_length; i++) {
        w->parities[i] = __builtin_parity(i) ? -1 : 1;
    }
    *handle = w;
    return QRL_OK;
}

static void free_workspace(void *handle) {
    workspace *w = handle;
    free(w->forward_memory);
    free(w->backward_memory);
    free(w);
}

static void bind_angles(workspace *w) {
    const qrl_lanes_plan *plan = w->plan;
    const double *params = w->params;
    qrl_real *angles = (qrl_real *)w->bound.angles;
    for (size_t r = 0; r < plan->rotation_count; r++) {
        angles[r] = (qrl_real)plan->rotations[r].constant;
    }
    for (size_t t = 0; t < plan->offsets.count; t++) {
        const qrl_rotation_term *offset = &plan->offsets.items[t];
        angles[offset->rotation] +=
            (qrl_real)(offset->term.coefficient * params[offset->term.param]);
    }
    for (size_t t = 0; t < plan->slopes.count; t++) {
        const qrl_term *slope = &plan->slopes.items[t].term;
        w->slopes[t] = (qrl_real)(slope->coefficient * qrl_factor_at(params, slope->param));
    }
    half_sincos(w->bound.angles, vectors_for(plan->rotation_count, true), w->bound.sines,
                w->bound.cosines);
}

QRL_INLINE qrl_vector sum_slopes(const workspace *w, size_t first, size_t end) {
    relay sums = {0};
    for (size_t t = first; t < end; t++) {
        sums = relay_add(sums, w->slopes[t] * w->inputs[w->plan->slopes.items[t].term.input]);
    }
    return sums.older + sums.newer;
}

/* Works out the segment's input-dependent angles for the pack whose inputs are loaded. */
QRL_INLINE void vary_angles(const workspace *w, const qrl_segment *segment, bool spread) {
    const size_t count = segment[1].first_varying - segment->first_varying;
    if (count == 0) {
        return;
    }
    const qrl_varying *varying = w->plan->varying + segment->first_varying;
    const qrl_real *offsets = (const qrl_real *)w->bound.angles;
    const qrl_real *slopes = w->slopes;
    const qrl_vector *inputs = w->inputs;
    qrl_vector *angles = w->varying.angles;
    for (size_t slot = 0; slot < count; slot++) {
        const qrl_varying v = varying[slot];
        qrl_vector angle = offsets[v.rotation] + slopes[v.first_slope] * inputs[v.first_input];
        if (__builtin_expect(v.first_slope + 1 < v.end_slope, false)) {
            angle += sum_slopes(w, v.first_slope + 1, v.end_slope);
        }
        if (spread) {
            ((qrl_real *)angles)[slot] = angle[0];
        } else {
            angles[slot] = angle;
        }
    }
    half_sincos(angles, vectors_for(count, spread), w->varying.sines, w->varying.cosines);
}

typedef struct {
    qrl_vector sine, cosine;
} phasor;

QRL_INLINE phasor splat_phasor(const angle_table *table, size_t index) {
    return (phasor){qrl_splat(((const qrl_real *)table->sines)[index]),
                    qrl_splat(((const qrl_real *)table->cosines)[index])};
}

/* Of half the rotation's angle. */
QRL_INLINE phasor phasor_of(const workspace *w, size_t index, int slot, bool spread) {
    if (slot == QRL_NONE) {
        return splat_phasor(&w->bound, index);
    }
    return spread ? splat_phasor(&w->varying, (size_t)slot)
                  : (phasor){w->varying.sines[slot], w->varying.cosines[slot]};
}

#endif
