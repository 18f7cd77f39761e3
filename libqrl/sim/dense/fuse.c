/* Rewrites the gates as turns and operations, so that each run on a wire becomes one block. */
#include "base/memory.h"
#include "base/random.h"
#include "circuit/angle.h"
#include "sim/dense/plan.h"

#include <math.h>

typedef enum { AXIS_X, AXIS_Y, AXIS_Z } axis;

typedef struct {
    uint32_t block;
    bool open;      /* the block takes further turns */
    bool mixes;     /* it is not diagonal */
    bool trainable; /* it has an angle that is not constant */
    axis frame;     /* the axis that has been turned onto Z, to make RXX and RYY diagonal */
} wire_state;

typedef struct {
    qrl_dense_plan *plan;
    wire_state wires[QRL_MAX_QUBITS];
} fuser;

static qrl_turn fixed_turn(const qrl_complex matrix[4]) {
    const qrl_complex phase = csqrt(matrix[0] * matrix[3] - matrix[1] * matrix[2]);
    const qrl_complex a = matrix[0] * conj(phase);
    const qrl_complex b = matrix[2] * conj(phase);
    return (qrl_turn){.fixed = {creal(a), {-cimag(b), creal(b), -cimag(a)}, phase}};
}

static qrl_turn named_turn(qrl_op op, double angle) {
    qrl_complex matrix[4];
    qrl_op_matrix(op, angle, matrix);
    return fixed_turn(matrix);
}

static qrl_turn turn_about(const qrl_gate *gate, axis about, double rate, double shift) {
    qrl_turn turn = {.angle = gate->angles, .shift = shift, .rate = rate};
    turn.axis[about] = 1;
    return turn;
}

static qrl_turn evolution_turn(const qrl_gate *gate) {
    const qrl_complex *h = gate->matrix->entries;
    const double field[] = {creal(h[2]), cimag(h[2]), creal(h[0]) / 2 - creal(h[3]) / 2};
    const double rate = hypot(hypot(field[0], field[1]), field[2]);
    qrl_turn turn = turn_about(gate, AXIS_Z, rate, creal(h[0]) / 2 + creal(h[3]) / 2);
    for (int i = 0; rate > 0 && i < 3; i++) {
        turn.axis[i] = field[i] / rate;
    }
    return turn;
}

/* What a gate with one target does to it. */
static qrl_turn turn_of(const qrl_gate *gate) {
    const qrl_op op = gate->type->op;
    switch (op) {
    case QRL_OP_RX:
    case QRL_OP_RY:
    case QRL_OP_RZ:
        return turn_about(gate, (axis)(op - QRL_OP_RX), 0.5, 0);
    case QRL_OP_PHASE:
        return turn_about(gate, AXIS_Z, 0.5, -0.5);
    case QRL_OP_UNITARY:
        return fixed_turn(gate->matrix->entries);
    case QRL_OP_EVOLUTION:
        return evolution_turn(gate);
    default:
        return named_turn(op, 0);
    }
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

static qrl_status turn_wire(fuser *f, unsigned wire, qrl_turn turn) {
    wire_state *state = &f->wires[wire];
    if (!state->open) {
        *state = (wire_state){f->plan->block_count++, .open = true, .frame = state->frame};
    }
    const double *direction = turn.angle ? turn.axis : turn.fixed.v;
    state->mixes |= direction[AXIS_X] != 0 || direction[AXIS_Y] != 0;
    state->trainable |= is_trainable(&turn);
    return add_turn(f->plan, turn, state->block);
}

/* The quarter turn that takes `frame`, which is X or Y, to Z or back. */
static qrl_turn frame_turn(axis frame, double direction) {
    return frame == AXIS_X ? named_turn(QRL_OP_RY, -direction * QRL_PI / 2)
                           : named_turn(QRL_OP_RX, direction * QRL_PI / 2);
}

static qrl_status set_frame(fuser *f, unsigned wire, axis frame) {
    const axis old = f->wires[wire].frame;
    f->wires[wire].frame = frame;
    if (old != frame && old != AXIS_Z) {
        QRL_TRY(turn_wire(f, wire, frame_turn(old, -1)));
    }
    return old != frame && frame != AXIS_Z ? turn_wire(f, wire, frame_turn(frame, 1)) : QRL_OK;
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

/* Adds an operation on the gate's wires, with a block of its own if there is a `turn`. */
static qrl_status join_wires(fuser *f, const qrl_gate *gate, qrl_step_kind kind, unsigned controls,
                             const qrl_turn *turn) {
    qrl_operation operation = {.kind = kind, .gate = gate};
    for (unsigned i = 0; i < gate->wire_count; i++) {
        QRL_TRY(close_block(f, gate->wires[i], i < controls));
        *(i < controls ? &operation.controls : &operation.targets) |= qrl_bit(gate->wires[i]);
    }
    if (turn) {
        operation.block = f->plan->block_count++;
        operation.has_block = true;
        operation.trainable = is_trainable(turn);
        QRL_TRY(add_turn(f->plan, *turn, operation.block));
    }
    return add_operation(f->plan, operation);
}

static qrl_status couple(fuser *f, const qrl_gate *gate, double rate) {
    const qrl_turn turn = turn_about(gate, AXIS_Z, rate, 0);
    return join_wires(f, gate, QRL_STEP_PHASE, 2, &turn);
}

/* CRZ's generator is (1 - Z_c) Z_t / 4, and CP's is that less (1 - Z_c) / 4. */
static qrl_status add_controlled_phase(fuser *f, const qrl_gate *gate) {
    if (gate->type->op == QRL_OP_PHASE) {
        QRL_TRY(turn_wire(f, gate->wires[0], turn_about(gate, AXIS_Z, 0.25, -0.25)));
    }
    QRL_TRY(turn_wire(f, gate->wires[1], turn_about(gate, AXIS_Z, 0.25, 0)));
    return couple(f, gate, -0.25);
}

static qrl_status add_joint_gate(fuser *f, const qrl_gate *gate) {
    const qrl_op op = gate->type->op;
    const unsigned controls = gate->type->controls;
    if (op == QRL_OP_SWAP || (op == QRL_OP_X && controls == 1)) {
        return join_wires(f, gate, QRL_STEP_PERMUTE, controls, NULL);
    }
    if (op == QRL_OP_Z) {
        return join_wires(f, gate, QRL_STEP_SIGN, 2, NULL);
    }
    if (op == QRL_OP_RZ || op == QRL_OP_PHASE) {
        return add_controlled_phase(f, gate);
    }
    if (controls > 0) {
        const qrl_turn turn = turn_of(gate);
        return join_wires(f, gate, QRL_STEP_ROTATE, controls, &turn);
    }
    if (gate->matrix) {
        const qrl_turn turn = turn_about(gate, AXIS_Z, 1, 0);
        return join_wires(f, gate, QRL_STEP_MATRIX, 0, op == QRL_OP_EVOLUTION ? &turn : NULL);
    }
    return couple(f, gate, 0.5);
}

static qrl_status add_gate(fuser *f, const qrl_gate *gate) {
    const qrl_op op = gate->type->op;
    const axis frame = op == QRL_OP_RXX || op == QRL_OP_RYY ? (axis)(op - QRL_OP_RXX) : AXIS_Z;
    for (unsigned i = 0; i < gate->wire_count; i++) {
        QRL_TRY(set_frame(f, gate->wires[i], frame));
    }
    return gate->wire_count == 1 ? turn_wire(f, gate->wires[0], turn_of(gate))
                                 : add_joint_gate(f, gate);
}

qrl_status qrl_dense_fuse(qrl_dense_plan *plan) {
    fuser f = {.plan = plan};
    for (unsigned wire = 0; wire < QRL_MAX_QUBITS; wire++) {
        f.wires[wire] = (wire_state){wire, .open = true, .frame = AXIS_Z};
    }
    plan->block_count = plan->qubits;
    for (size_t i = 0; i < plan->circuit->gate_count; i++) {
        QRL_TRY(add_gate(&f, &plan->circuit->gates[i]));
    }
    for (unsigned wire = 0; wire < plan->qubits; wire++) {
        QRL_TRY(set_frame(&f, wire, AXIS_Z));
        QRL_TRY(close_block(&f, wire, false));
    }
    return QRL_OK;
}
