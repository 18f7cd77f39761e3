/* Rewrites the gates as turns and operations, so that each run on a wire becomes one block. */
#include "base/memory.h"
#include "circuit/angle.h"
#include "circuit/lower.h"
#include "sim/dense/plan.h"

#include <math.h>

static const size_t NO_TURN = SIZE_MAX;

typedef struct {
    uint32_t block;
    bool open;        /* the block takes further turns */
    bool mixes;       /* it is not diagonal */
    bool trainable;   /* it has an angle that is not constant */
    qrl_axis frame;   /* the axis that has been turned onto Z, to make a coupling diagonal */
    size_t last_turn; /* of the block */
} wire_state;

typedef struct {
    qrl_dense_plan *plan;
    wire_state wires[QRL_MAX_QUBITS];
    size_t last_plain_turn; /* the last in a wire's own block, where a phase is a global one */
    double fixed_phase;     /* over pi */
} fuser;

/* The rotation by `factor` times the angle, or times pi if that is NULL. */
static qrl_turn turn_about(qrl_axis axis, const qrl_argument *angle, double factor) {
    if (!angle) {
        return (qrl_turn){.fixed = qrl_spin_about(axis, qrl_half_turns(factor / 2))};
    }
    qrl_turn turn = {.angle = angle, .rate = factor / 2};
    turn.axis[axis] = 1;
    return turn;
}

static qrl_turn pauli_turn(qrl_axis axis) {
    qrl_turn turn = {.fixed.phase = I};
    turn.fixed.v[axis] = 1;
    return turn;
}

static qrl_turn evolution_turn(const qrl_complex h[4], const qrl_argument *angle) {
    const double field[] = {creal(h[2]), cimag(h[2]), creal(h[0]) / 2 - creal(h[3]) / 2};
    qrl_turn turn = {.angle = angle,
                     .shift = creal(h[0]) / 2 + creal(h[3]) / 2,
                     .rate = hypot(hypot(field[0], field[1]), field[2])};
    for (int i = 0; turn.rate > 0 && i < 3; i++) {
        turn.axis[i] = field[i] / turn.rate;
    }
    return turn;
}

static bool is_trainable(const qrl_turn *turn) { return turn->angle && turn->angle->term_count; }

static qrl_status add_turn(qrl_dense_plan *plan, qrl_turn turn, uint32_t block) {
    QRL_RESERVE(plan->turns, plan->turn_capacity, plan->turn_count + 1);
    turn.block = block;
    turn.has_input = turn.angle && qrl_angle_has_input(plan->circuit, turn.angle);
    plan->turns[plan->turn_count++] = turn;
    return QRL_OK;
}

static qrl_status add_operation(qrl_dense_plan *plan, qrl_operation operation) {
    QRL_RESERVE(plan->operations, plan->operation_capacity, plan->operation_count + 1);
    plan->operations[plan->operation_count++] = operation;
    return QRL_OK;
}

static wire_state open_block(uint32_t block, qrl_axis frame) {
    return (wire_state){block, .open = true, .frame = frame, .last_turn = NO_TURN};
}

static qrl_status turn_wire(fuser *f, unsigned wire, qrl_turn turn) {
    wire_state *state = &f->wires[wire];
    if (!state->open) {
        *state = open_block(f->plan->block_count++, state->frame);
    }
    const double *direction = turn.angle ? turn.axis : turn.fixed.v;
    state->mixes |= direction[QRL_AXIS_X] != 0 || direction[QRL_AXIS_Y] != 0;
    state->trainable |= is_trainable(&turn);
    if (!turn.angle && state->last_turn != NO_TURN && !f->plan->turns[state->last_turn].angle) {
        qrl_append_spin(&turn.fixed, &f->plan->turns[state->last_turn].fixed);
        return QRL_OK;
    }
    state->last_turn = f->last_plain_turn = f->plan->turn_count;
    return add_turn(f->plan, turn, state->block);
}

/* The quarter turn that takes `frame`, which is X or Y, to Z or back. */
static qrl_turn frame_turn(qrl_axis frame, double direction) {
    return frame == QRL_AXIS_X ? turn_about(QRL_AXIS_Y, NULL, -direction / 2)
                               : turn_about(QRL_AXIS_X, NULL, direction / 2);
}

/* Makes the product diagonal on `wires`. An empty one gives them their own frame back. */
static qrl_status set_frames(fuser *f, uint32_t wires, qrl_pauli_string product) {
    for (; wires; wires &= wires - 1) {
        const unsigned wire = (unsigned)__builtin_ctz(wires);
        const qrl_axis old = f->wires[wire].frame;
        const qrl_axis frame = f->wires[wire].frame = qrl_axis_on(product, wire);
        if (old != frame && old != QRL_AXIS_Z) {
            QRL_TRY(turn_wire(f, wire, frame_turn(old, -1)));
        }
        if (old != frame && frame != QRL_AXIS_Z) {
            QRL_TRY(turn_wire(f, wire, frame_turn(frame, 1)));
        }
    }
    return QRL_OK;
}

static qrl_status reset_frames(fuser *f, uint32_t wires) {
    return set_frames(f, wires, (qrl_pauli_string){0, 0});
}

/* Ends the wire's block. A diagonal one can wait while only controls pass, and so merge with the
 * next; a starting one cannot, since it must stay in the product state. */
static qrl_status close_block(fuser *f, unsigned wire, bool only_controls) {
    wire_state *state = &f->wires[wire];
    const bool starting = state->block < f->plan->qubits;
    if (!state->open || (only_controls && !state->mixes && !starting)) {
        return QRL_OK;
    }
    state->open = false;
    const qrl_operation rotation = {QRL_STEP_ROTATE, qrl_bit(wire), .block = state->block,
                                    .has_block = true, .trainable = state->trainable};
    return starting ? QRL_OK : add_operation(f->plan, rotation);
}

/* Adds an operation on several wires, with a block of its own if there is a `turn`. */
static qrl_status join_wires(fuser *f, qrl_operation operation, const qrl_turn *turn) {
    for (uint32_t wires = operation.targets | operation.controls; wires; wires &= wires - 1) {
        const unsigned wire = (unsigned)__builtin_ctz(wires);
        QRL_TRY(close_block(f, wire, operation.controls >> wire & 1));
    }
    if (turn) {
        operation.block = f->plan->block_count++;
        operation.has_block = true;
        operation.trainable = is_trainable(turn);
        QRL_TRY(add_turn(f->plan, *turn, operation.block));
    }
    return add_operation(f->plan, operation);
}

static qrl_status turn_target(fuser *f, uint32_t controls, unsigned wire, qrl_turn turn) {
    QRL_TRY(reset_frames(f, controls | qrl_bit(wire)));
    const qrl_operation rotation = {QRL_STEP_ROTATE, qrl_bit(wire), .controls = controls};
    return controls ? join_wires(f, rotation, &turn) : turn_wire(f, wire, turn);
}

/* In its own frame the product is one of Zs, and a control multiplies it by (1 - Z) / 2. So each
 * subset of the controls gives a coupling. */
static qrl_status add_couplings(fuser *f, const qrl_primitive *part) {
    const uint32_t targets = qrl_primitive_targets(part);
    QRL_TRY(set_frames(f, targets | part->controls, part->product));
    const double factor = part->factor / qrl_bit((unsigned)__builtin_popcount(part->controls));
    uint32_t subset = 0;
    do {
        const uint32_t wires = targets | subset;
        const qrl_turn turn =
            turn_about(QRL_AXIS_Z, part->angle, __builtin_parity(subset) ? -factor : factor);
        QRL_TRY(wires & (wires - 1)
                    ? join_wires(f, (qrl_operation){QRL_STEP_PHASE, .controls = wires}, &turn)
                    : turn_wire(f, part->wire, turn));
        subset = (subset - part->controls) & part->controls;
    } while (subset);
    return QRL_OK;
}

static qrl_status add_rotation(fuser *f, const qrl_primitive *part) {
    const qrl_axis axis = qrl_primitive_axis(part);
    if (axis == QRL_AXIS_Z || __builtin_popcount(qrl_primitive_targets(part)) > 1) {
        return add_couplings(f, part);
    }
    return turn_target(f, part->controls, part->wire, turn_about(axis, part->angle, part->factor));
}

/* Adds an operation that has no block. */
static qrl_status add_fixed(fuser *f, qrl_step_kind kind, uint32_t targets, uint32_t controls) {
    QRL_TRY(reset_frames(f, targets | controls));
    return join_wires(f, (qrl_operation){kind, targets, .controls = controls}, NULL);
}

static bool is_cx(const qrl_primitive *part) {
    return part->kind == QRL_FLIP && !part->product.signs &&
           __builtin_popcount(part->controls) == 1;
}

static qrl_status add_flip(fuser *f, const qrl_primitive *part) {
    if (is_cx(part)) {
        return add_fixed(f, QRL_STEP_PERMUTE, part->product.flips, part->controls);
    }
    if (!part->product.flips && __builtin_popcount(part->controls) == 1) {
        return add_fixed(f, QRL_STEP_SIGN, 0, part->controls | part->product.signs);
    }
    return turn_target(f, part->controls, part->wire, pauli_turn(qrl_primitive_axis(part)));
}

/* It joins the turn before it if that has the same angle, and otherwise the first block. */
static qrl_status add_global_phase(fuser *f, const qrl_primitive *part) {
    if (!part->angle) {
        f->fixed_phase += part->factor;
        return QRL_OK;
    }
    if (f->last_plain_turn != NO_TURN && f->plan->turns[f->last_plain_turn].angle == part->angle) {
        f->plan->turns[f->last_plain_turn].shift -= part->factor;
        return QRL_OK;
    }
    return add_turn(f->plan, (qrl_turn){part->angle, .shift = -part->factor}, 0);
}

static qrl_status add_matrix(fuser *f, const qrl_gate *gate, const qrl_primitive *part) {
    const qrl_complex *entries = part->matrix->entries;
    if (part->wire_count == 1) {
        const qrl_turn turn = part->angle ? evolution_turn(entries, part->angle)
                                          : (qrl_turn){.fixed = qrl_spin_of_matrix(entries)};
        return turn_target(f, 0, part->wires[0], turn);
    }
    const qrl_operation operation = {QRL_STEP_MATRIX, qrl_gate_wires(gate), .gate = gate};
    const qrl_turn turn = turn_about(QRL_AXIS_Z, part->angle, 2);
    QRL_TRY(reset_frames(f, operation.targets));
    return join_wires(f, operation, part->angle ? &turn : NULL);
}

static qrl_status add_primitive(fuser *f, const qrl_gate *gate, const qrl_primitive *part) {
    switch (part->kind) {
    case QRL_ROTATION:
        return add_rotation(f, part);
    case QRL_FLIP:
        return add_flip(f, part);
    case QRL_GLOBAL_PHASE:
        return add_global_phase(f, part);
    case QRL_MATRIX:
        return add_matrix(f, gate, part);
    case QRL_PHOTONIC:
        break;
    }
    return qrl_refuse_gate("the dense engine", f->plan->circuit, gate);
}

/* Whether the recipe has three alternating CX from `first` on. As one exchange, they cannot be
 * parted by a pass's end or by a waiting block. */
static bool starts_exchange(const qrl_circuit *circuit, const qrl_gate *gate, size_t first) {
    if (first + 3 > gate->type->parts) {
        return false;
    }
    qrl_primitive last = qrl_lower(circuit, gate, first);
    for (size_t i = 1; i < 3; i++) {
        const qrl_primitive next = qrl_lower(circuit, gate, first + i);
        if (!is_cx(&last) || !is_cx(&next) || next.controls != last.product.flips ||
            last.controls != next.product.flips) {
            return false;
        }
        last = next;
    }
    return true;
}

static qrl_status add_gate(fuser *f, const qrl_gate *gate) {
    for (size_t i = 0; i < gate->type->parts; i++) {
        const qrl_primitive part = qrl_lower(f->plan->circuit, gate, i);
        if (part.kind == QRL_FLIP && starts_exchange(f->plan->circuit, gate, i)) {
            QRL_TRY(add_fixed(f, QRL_STEP_PERMUTE, part.controls | part.product.flips, 0));
            i += 2;
        } else {
            QRL_TRY(add_primitive(f, gate, &part));
        }
    }
    return QRL_OK;
}

qrl_status qrl_dense_fuse(qrl_dense_plan *plan) {
    fuser f = {.plan = plan, .last_plain_turn = NO_TURN};
    for (unsigned wire = 0; wire < QRL_MAX_QUBITS; wire++) {
        f.wires[wire] = open_block(wire, QRL_AXIS_Z);
    }
    plan->block_count = plan->qubits;
    for (size_t i = 0; i < plan->circuit->gate_count; i++) {
        QRL_TRY(add_gate(&f, &plan->circuit->gates[i]));
    }
    for (unsigned wire = 0; wire < plan->qubits; wire++) {
        QRL_TRY(reset_frames(&f, qrl_bit(wire)));
        QRL_TRY(close_block(&f, wire, false));
    }
    const qrl_turn phase = {.fixed = {.w = 1, .phase = qrl_half_turns(f.fixed_phase)}};
    return add_turn(plan, phase, 0);
}
