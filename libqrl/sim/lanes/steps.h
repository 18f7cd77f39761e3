/* Runs a segment's steps forward, and backward by the adjoint method. */
#ifndef QRL_SIM_LANES_STEPS_H
#define QRL_SIM_LANES_STEPS_H

#include "sim/lanes/amplitudes.h"
#include "sim/lanes/workspace.h"

#include <string.h>

/* Multiplies u + iv by the phasor. */
QRL_INLINE void turn(qrl_vector *u, qrl_vector *v, phasor by) {
    const qrl_vector old_u = *u;
    *u = by.cosine * old_u - by.sine * *v;
    *v = by.cosine * *v + by.sine * old_u;
}

/* The product of the step's rotations. */
QRL_INLINE quaternion compose(const workspace *w, const qrl_step *step, bool spread) {
    const qrl_rotation *rotations = w->plan->rotations;
    size_t r = step->first;
    phasor half = phasor_of(w, r, rotations[r].slot, spread);
    quaternion q = {.w = half.cosine};
    if (rotations[r].axis == QRL_AXIS_X) {
        q.x = half.sine;
    } else if (rotations[r].axis == QRL_AXIS_Y) {
        q.y = half.sine;
    } else {
        q.z = half.sine;
    }
    while (++r < step->end) {
        half = phasor_of(w, r, rotations[r].slot, spread);
        if (rotations[r].axis == QRL_AXIS_X) {
            turn(&q.w, &q.x, half);
            turn(&q.y, &q.z, half);
        } else if (rotations[r].axis == QRL_AXIS_Y) {
            turn(&q.w, &q.y, half);
            turn(&q.z, &q.x, half);
        } else {
            turn(&q.w, &q.z, half);
            turn(&q.x, &q.y, half);
        }
    }
    return q;
}

/* Works out the segment's unitaries again, as the forward pass left them. */
QRL_INLINE void recompose(const workspace *w, const qrl_segment *segment, bool spread) {
    vary_angles(w, segment, spread);
    const qrl_step *steps = w->plan->steps;
    const size_t end = segment[1].first_step;
    quaternion *unitary = w->unitaries;
    for (size_t i = segment->first_step; i < end; i++, unitary++) {
        if (steps[i].kind == QRL_STEP_UNITARY) {
            *unitary = compose(w, &steps[i], spread);
        }
    }
}

QRL_INLINE const uint32_t *table_of(const workspace *w, const qrl_step *step, bool inverse) {
    if (!step->table) {
        qrl_tabulate_flips(w->plan, step, inverse, w->table);
        return w->table;
    }
    return step->table + (inverse ? w->plan->table_length : 0);
}

/* A permutation leaves the result in the spare state, so the two trade places. */
QRL_INLINE void apply_flips(workspace *w, complex_vector **state, const qrl_step *step,
                            bool inverse, bool spread) {
    const uint32_t *table = table_of(w, step, inverse);
    const size_t vectors = vectors_for(step->extent, spread);
    complex_vector *from = *state;
    if (step->kind == QRL_STEP_SIGNS) {
        flip_signs(from, vectors, table, spread);
        return;
    }
    permute(w->spare, from, vectors, table, spread);
    *state = w->spare;
    w->spare = from;
}

QRL_INLINE bool has_checkpoint(const workspace *w, size_t layer) {
    return layer >= w->first_checkpoint && layer < w->end_checkpoint;
}

QRL_INLINE complex_vector *checkpoint_of(const workspace *w, size_t layer, bool spread) {
    return w->checkpoints + (layer - w->first_checkpoint) * vectors_for(w->amplitudes, spread);
}

QRL_INLINE void run_layers(workspace *w, const qrl_segment *segment, bool spread, bool keep) {
    const qrl_step *steps = w->plan->steps;
    vary_angles(w, segment, spread);
    for (size_t l = segment->first_layer; l < segment[1].first_layer; l++) {
        const qrl_layer layer = w->plan->layers[l];
        const qrl_step *first = &steps[layer.first_step];
        if (layer.first_step < layer.first_unitary) {
            apply_flips(w, &w->state, first, false, spread);
        }
        for (size_t i = layer.first_unitary; i < layer.end_step; i++) {
            const quaternion q = compose(w, &steps[i], spread);
            if (keep) {
                w->unitaries[i - segment->first_step] = q;
            }
            rotate(w->state, &steps[i], spread, q);
        }
        if (keep && has_checkpoint(w, l)) {
            memcpy(checkpoint_of(w, l, spread), w->state,
                   vectors_for(first->extent, spread) * sizeof *w->state);
        }
    }
}

/* The chain rule from the segment's angles to the parameters, and perhaps the inputs. */
static void credit_terms(const workspace *w, const qrl_segment *segment, bool to_inputs) {
    const qrl_segment first = segment[0];
    const qrl_segment end = segment[1];
    const qrl_rotation_term *offsets = w->plan->offsets.items;
    const qrl_rotation_term *slopes = w->plan->slopes.items;
    const qrl_vector *d_angles = w->d_angles;
    const qrl_vector *inputs = w->inputs;
    qrl_vector *d_params = w->d_params;
    for (size_t t = first.first_offset; t < end.first_offset; t++) {
        const qrl_vector d_angle = d_angles[offsets[t].rotation - first.first_rotation];
        d_params[offsets[t].term.param] += (qrl_real)offsets[t].term.coefficient * d_angle;
    }
    for (size_t t = first.first_slope; t < end.first_slope; t++) {
        const qrl_vector d_angle = d_angles[slopes[t].rotation - first.first_rotation];
        const qrl_term term = slopes[t].term;
        if (term.param != QRL_NONE) {
            d_params[term.param] += (qrl_real)term.coefficient * inputs[term.input] * d_angle;
        }
        if (to_inputs) {
            w->d_inputs[term.input] += w->slopes[t] * d_angle;
        }
    }
}

/* The torque before a rotation, from the one after it. */
QRL_INLINE torque turn_back(torque m, qrl_axis axis, phasor half) {
    const qrl_vector twice_sine = half.sine + half.sine;
    const phasor whole = {twice_sine * half.cosine, 1 - twice_sine * half.sine};
    if (axis == QRL_AXIS_X) {
        turn(&m.z, &m.y, whole);
    } else if (axis == QRL_AXIS_Y) {
        turn(&m.x, &m.z, whole);
    } else {
        turn(&m.y, &m.x, whole);
    }
    return m;
}

QRL_INLINE qrl_vector torque_about(torque m, qrl_axis axis) {
    if (axis == QRL_AXIS_X) {
        return m.x;
    }
    if (axis == QRL_AXIS_Y) {
        return m.y;
    }
    return m.z;
}

/* Carries the torque at the step's end back through its rotations, each of which takes its part. */
QRL_INLINE void credit_rotations(const workspace *w, const qrl_segment *segment,
                                 const qrl_step *step, torque m, bool spread) {
    const qrl_rotation *rotations = w->plan->rotations;
    const size_t first = step->first;
    qrl_vector *d_angle = w->d_angles + (step->end - segment->first_rotation);
    for (size_t r = step->end - 1;; r--) {
        const qrl_rotation rotation = rotations[r];
        *--d_angle = torque_about(m, rotation.axis);
        if (r == first) {
            return;
        }
        m = turn_back(m, rotation.axis, phasor_of(w, r, rotation.slot, spread));
    }
}

QRL_INLINE void undo_layer(workspace *w, complex_vector **state, const qrl_segment *segment,
                           qrl_layer layer, bool spread) {
    const qrl_step *steps = w->plan->steps;
    for (size_t i = layer.first_unitary; i < layer.end_step; i++) {
        const quaternion q = w->unitaries[i - segment->first_step];
        rotate(*state, &steps[i], spread, (quaternion){q.w, -q.x, -q.y, -q.z});
    }
    if (layer.first_step < layer.first_unitary) {
        apply_flips(w, state, &steps[layer.first_step], true, spread);
    }
}

/* Carries the cotangent back through the segment, and credits each rotation on the way. */
QRL_INLINE void undo_layers(workspace *w, const qrl_segment *segment, bool spread) {
    const qrl_step *steps = w->plan->steps;
    for (size_t l = segment[1].first_layer; l-- > segment->first_layer;) {
        const qrl_layer layer = w->plan->layers[l];
        const complex_vector *state = has_checkpoint(w, l) ? checkpoint_of(w, l, spread) : w->state;
        for (size_t i = layer.first_unitary; i < layer.end_step; i++) {
            const torque m = torque_on(w->cotangent, state, &steps[i], spread);
            credit_rotations(w, segment, &steps[i], m, spread);
        }
        if (l > 0) {
            undo_layer(w, &w->cotangent, segment, layer, spread);
        }
        /* The state before the body's first layer is the prefix's, which is kept too. */
        if (l > 0 && l != w->first_checkpoint && !has_checkpoint(w, l - 1)) {
            undo_layer(w, &w->state, segment, layer, spread);
        }
    }
}

#endif
