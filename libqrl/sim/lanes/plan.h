/* A circuit compiled for the lanes engine. It is the same for every instruction set and precision;
 * docs/lanes.md describes the passes that make it. */
#ifndef QRL_SIM_LANES_PLAN_H
#define QRL_SIM_LANES_PLAN_H

#include "sim/engine.h"
#include "sim/lanes/lower.h"

enum {
    QRL_MOST_LANES = 16,
    /* The most input-dependent angles and steps in a segment, which bound a workspace's tables. */
    QRL_SEGMENT_ANGLES = 512,
    QRL_SEGMENT_STEPS = 256,
};

/* exp(-i angle P / 2). The angle is the constant plus the terms from `first_term` to `end_term`, of
 * which those from `first_slope` on have an input. */
typedef struct {
    double constant;
    uint32_t first_term, first_slope, end_term;
    int16_t slot; /* its place among the segment's input-dependent angles, or QRL_NONE */
    uint8_t axis;
} qrl_rotation;

/* A rotation whose angle depends on the inputs, with what most need to work it out close at hand.
 */
typedef struct {
    uint32_t rotation;
    uint32_t first_slope, end_term;
    uint32_t first_input;
} qrl_varying;

typedef enum {
    QRL_STEP_UNITARY,     /* rotations of one wire, multiplied together */
    QRL_STEP_SIGNS,       /* flips of the sign alone */
    QRL_STEP_PERMUTATION, /* any flips */
} qrl_step_kind;

/* One pass over the state. */
typedef struct {
    uint8_t kind;
    uint8_t wire;
    uint16_t extent;     /* the amplitudes from here on are still 0 afterwards */
    uint32_t first, end; /* its rotations or flips */
    uint32_t *table; /* its flips tabulated, then their inverse; NULL if the plan keeps neither */
} qrl_step;

/* At most one step of flips, then unitaries on distinct wires, all of one extent. The unitaries
 * commute, so the backward pass finds all their derivatives from the state at the layer's end. */
typedef struct {
    uint32_t first_step, first_unitary, end_step;
} qrl_layer;

/* Layers whose input-dependent angles are worked out together. */
typedef struct {
    uint32_t first_layer, end_layer;
    uint32_t first_step, end_step;
    uint32_t first_varying, end_varying;
} qrl_segment;

/* A summand of an observable. It takes amplitude i ^ flips to amplitude i, times the coefficient,
 * times -1 if i & signs has odd parity, and times -i if `imaginary`. */
typedef struct {
    double coefficient;
    uint16_t flips, signs;
    bool imaginary;
} qrl_pauli;

typedef struct {
    const qrl_engine_table *kernel;
    const qrl_circuit *circuit;
    size_t table_length; /* the amplitudes, padded to fill any vector */

    /* The first segments are the prefix, which depends on no input. The others, of which there is
     * at least one, are the body. */
    size_t prefix_segments;
    qrl_segment *segments;
    size_t segment_count, segment_capacity;
    qrl_layer *layers;
    size_t layer_count, layer_capacity;
    qrl_step *steps;
    size_t step_count, step_capacity;
    qrl_rotation *rotations;
    size_t rotation_count, rotation_capacity;
    qrl_varying *varying;
    size_t varying_count, varying_capacity;
    qrl_term *terms;
    size_t term_count, term_capacity;
    qrl_flip *flips;
    size_t flip_count, flip_capacity;

    /* Either one Pauli product for each of the circuit's summands, or its groups: group g has the
     * outcomes from members[group_starts[g]] up to the next group's. */
    qrl_pauli *paulis;
    uint16_t *members;
    uint32_t *group_starts;
} qrl_lanes_plan;

/* These two fill a plan that has its circuit. After a failure it is fit to be freed. */
qrl_status qrl_plan_steps(qrl_lanes_plan *plan);
qrl_status qrl_plan_outputs(qrl_lanes_plan *plan);

/* Entry i is the index of the amplitude that the step moves to i, with QRL_SIGN_BIT if negated. */
static inline void qrl_tabulate_flips(const qrl_lanes_plan *plan, const qrl_step *step,
                                      bool inverse, uint32_t *table) {
    const size_t length = plan->table_length;
    for (size_t i = 0; i < length; i++) {
        table[i] = (uint32_t)i;
    }
    for (size_t f = 0; f < step->end - step->first; f++) {
        const qrl_flip flip = plan->flips[inverse ? step->first + f : step->end - 1 - f];
        for (size_t i = 0; i < length; i++) {
            table[i] ^= (table[i] & flip.controls) == flip.controls ? flip.target : 0;
        }
    }
}

#endif
