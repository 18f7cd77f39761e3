/* From angles to blocks, and from the blocks' overlaps back to the angles' derivatives. */
#include "circuit/angle.h"
#include "sim/dense/run.h"

#include <math.h>

/* Stands in for a cosine of 0, so that the tangent is finite. It is far below rounding error, and
 * its power for the wires of a sweep is far from overflow. */
static const double LEAST_MAGNITUDE = 1e-20;

static void evaluate(const qrl_turn *turn, double angle, qrl_spin *spin) {
    const double sine = sin(angle * turn->rate);
    spin->w = cos(angle * turn->rate);
    for (int i = 0; i < 3; i++) {
        spin->v[i] = sine * turn->axis[i];
    }
    spin->phase = turn->shift == 0 ? 1 : cexp(-I * (angle * turn->shift));
}

static inline double dot(const double *a, const double *b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

typedef struct {
    double at[3];
} triple;

static inline triple cross(const double *a, const double *b) {
    return (triple){
        {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]}};
}

/* Returns |z| and leaves z / |z|. */
static double split_polar(qrl_complex *z) {
    const double magnitude = sqrt(creal(*z) * creal(*z) + cimag(*z) * cimag(*z));
    if (magnitude < LEAST_MAGNITUDE) {
        *z = 1;
        return 0;
    }
    *z *= 1 / magnitude;
    return magnitude;
}

/* The block is phase [a -conj(b); b conj(a)]. */
static qrl_rotation factorise(const qrl_spin *block) {
    qrl_complex a = __builtin_complex(block->w, -block->v[2]);
    qrl_complex b = __builtin_complex(block->v[1], -block->v[0]);
    const qrl_complex phase = block->phase;
    qrl_rotation rotation = {.matrix = {{qrl_times(phase, a), -qrl_times(phase, conj(b))},
                                        {qrl_times(phase, b), qrl_times(phase, conj(a))}}};
    rotation.cosine = split_polar(&a) + LEAST_MAGNITUDE;
    rotation.tangent = split_polar(&b) / rotation.cosine;
    rotation.before = conj(qrl_times(a, b));
    rotation.after[0] = qrl_times(phase, a);
    rotation.after[1] = qrl_times(phase, b);
    return rotation;
}

void qrl_bind_turns(const qrl_dense_plan *plan, bool of_inputs, qrl_binding *binding) {
    for (size_t i = 0; i < plan->block_count; i++) {
        binding->blocks[i] = QRL_IDENTITY_SPIN;
    }
    for (size_t i = 0; i < plan->turn_count; i++) {
        const qrl_turn *turn = &plan->turns[i];
        if (turn->angle && turn->has_input == of_inputs) {
            const double angle =
                qrl_angle_value(plan->circuit, turn->angle, binding->params, binding->inputs);
            evaluate(turn, angle, &binding->turns[i]);
        } else if (!turn->angle) {
            binding->turns[i] = turn->fixed;
        }
        if (plan->block_has_input[turn->block] == of_inputs) {
            qrl_append_spin(&binding->turns[i], &binding->blocks[turn->block]);
        }
    }
    for (size_t i = 0; i < plan->block_count; i++) {
        if (plan->block_has_input[i] == of_inputs) {
            binding->rotations[i] = factorise(&binding->blocks[i]);
        }
    }
}

/* Overlaps pass through a turn as a Bloch vector does. */
static void carry(const qrl_spin *turn, double *overlaps) {
    const triple once = cross(turn->v, overlaps);
    const triple twice = cross(turn->v, once.at);
    for (int i = 0; i < 3; i++) {
        overlaps[i] += 2 * (turn->w * once.at[i] + twice.at[i]);
    }
}

/* A turn's shift is a global phase, which no output feels. */
void qrl_differentiate_turns(const qrl_dense_plan *plan, qrl_binding *binding, double *d_params,
                             double *d_inputs) {
    for (size_t i = 0; i < plan->turn_count; i++) {
        const qrl_turn *turn = &plan->turns[i];
        double *overlaps = binding->overlaps + 3 * (size_t)turn->block;
        if (turn->angle) {
            qrl_angle_backward(plan->circuit, turn->angle, binding->params, binding->inputs,
                               2 * turn->rate * dot(turn->axis, overlaps), d_params, d_inputs);
        }
        carry(&binding->turns[i], overlaps);
    }
}
