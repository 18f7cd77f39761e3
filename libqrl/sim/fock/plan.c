#include "sim/fock/plan.h"

#include "base/isa.h"
#include "base/memory.h"
#include "circuit/angle.h"
#include "circuit/lower.h"
#include "sim/fock/blocks.h"

#include <math.h>

/* What a workspace may spend on keeping gate matrices and phases between samples. */
static const size_t TABLE_BUDGET_BYTES = (size_t)64 << 20;

typedef struct {
    qrl_fock_plan *plan;
    /* The list of phases after each mode's latest step; NULL until the mode joins the state. */
    const qrl_fock_phase **latest[QRL_MAX_MODES];
    size_t done[QRL_MAX_MODES]; /* a mode's gates before this index have been added */
    size_t axes, amplitudes;
} builder;

static void add_phase(builder *b, size_t mode, const qrl_argument *angle, double weight,
                      bool kerr) {
    /* Phases do nothing to the vacuum. */
    if (b->latest[mode] && (angle->term_count > 0 || angle->constant != 0)) {
        qrl_fock_phase *phase = &b->plan->phases[b->plan->phase_count++];
        *phase = (qrl_fock_phase){angle, weight, kerr, *b->latest[mode]};
        *b->latest[mode] = phase;
    }
}

static void add_step(builder *b, qrl_op op, const qrl_argument *strength, const uint8_t *wires,
                     size_t wire_count) {
    qrl_fock_plan *plan = b->plan;
    qrl_fock_step *step = &plan->steps[plan->step_count++];
    *step = (qrl_fock_step){.op = op, .strength = strength, .wire_count = wire_count};
    step->amplitudes_before = b->amplitudes;
    for (size_t i = 0; i < wire_count; i++) {
        const uint8_t mode = wires[i];
        if (b->latest[mode]) {
            step->before[i] = *b->latest[mode];
        } else {
            plan->axis_modes[b->axes++] = mode;
            plan->strides[mode] = b->amplitudes;
            b->amplitudes *= plan->cutoff;
        }
        b->latest[mode] = &step->after[i];
        step->strides[i] = plan->strides[mode];
    }
    step->amplitudes = b->amplitudes;
}

static void add_operation(builder *b, const qrl_primitive *part) {
    switch (part->op) {
    case QRL_OP_ROTATE:
    case QRL_OP_KERR:
        add_phase(b, part->wires[0], part->angle, part->factor, part->op == QRL_OP_KERR);
        break;
    case QRL_OP_DISPLACE:
    case QRL_OP_SQUEEZE:
    case QRL_OP_BEAMSPLITTER:
    case QRL_OP_CROSS_KERR:
        add_step(b, part->op, part->angle, part->wires, part->wire_count);
        break;
    }
}

static void add_gate(builder *b, const qrl_gate *gate) {
    for (size_t i = 0; i < gate->type->parts; i++) {
        const qrl_primitive part = qrl_lower(b->plan->circuit, gate, i);
        switch (part.kind) {
        case QRL_PHOTONIC:
            add_operation(b, &part);
            break;
        case QRL_ROTATION: /* Only qubit gates have these. */
        case QRL_FLIP:
        case QRL_GLOBAL_PHASE:
        case QRL_MATRIX:
            break;
        }
    }
}

static uint32_t modes_of(const qrl_gate *gate) {
    return UINT32_C(1) << gate->wires[0] | UINT32_C(1) << gate->wires[gate->wire_count - 1];
}

/* Adds the gates that can run on the `open` modes alone. Returns the modes that the earliest
 * waiting two-mode gate needs, or 0 if there is none. */
static uint32_t add_ready_gates(builder *b, uint32_t open) {
    const qrl_circuit *circuit = b->plan->circuit;
    uint32_t needed = 0;
    for (size_t i = 0; i < circuit->gate_count; i++) {
        const qrl_gate *gate = &circuit->gates[i];
        if (i < b->done[gate->wires[0]]) {
            continue;
        }
        if (modes_of(gate) & ~open) {
            open &= ~modes_of(gate);
            needed = needed == 0 && gate->wire_count == 2 ? modes_of(gate) : needed;
        } else {
            add_gate(b, gate);
            b->done[gate->wires[0]] = b->done[gate->wires[gate->wire_count - 1]] = i + 1;
        }
    }
    return needed;
}

/* A mode joins the state only when nothing else can run, so the state stays small for longer. */
static void add_gates(builder *b) {
    uint32_t open = 0;
    for (uint32_t needed; (needed = add_ready_gates(b, open));) {
        open |= needed;
    }
    for (size_t mode = 0; mode < b->plan->circuit->options.modes; mode++) {
        add_ready_gates(b, open |= UINT32_C(1) << mode);
    }
}

/* Empty steps bring in the idle modes, and measure the last phases where a quadrature sees them. */
static void add_closing_steps(builder *b) {
    const qrl_circuit *circuit = b->plan->circuit;
    bool has_quadrature[QRL_MAX_MODES] = {false};
    for (size_t i = 0; i < circuit->factor_count; i++) {
        has_quadrature[circuit->factors[i].wire] |= circuit->factors[i].letter != 'n';
    }
    for (size_t mode = 0; mode < circuit->options.modes; mode++) {
        if (!b->latest[mode] || (has_quadrature[mode] && *b->latest[mode])) {
            add_step(b, QRL_OP_ROTATE, NULL, &(uint8_t){(uint8_t)mode}, 1);
        }
    }
}

static void mark_input_dependence(const qrl_circuit *circuit, qrl_fock_step *step) {
    const bool strength_varies = step->strength && qrl_angle_has_input(circuit, step->strength);
    step->matrices_vary = strength_varies;
    step->phases_vary = strength_varies && step->op == QRL_OP_CROSS_KERR;
    for (size_t i = 0; i < step->wire_count; i++) {
        for (const qrl_fock_phase *phase = step->after[i]; phase; phase = phase->next) {
            step->phases_vary |= qrl_angle_has_input(circuit, phase->angle);
        }
    }
}

static size_t keep(size_t *kept, size_t elements, size_t element_bytes, size_t *budget) {
    if (elements > *budget / element_bytes) {
        return QRL_FOCK_NOT_KEPT;
    }
    *budget -= elements * element_bytes;
    *kept += elements;
    return *kept - elements;
}

static void place_tables(qrl_fock_plan *plan) {
    size_t budget = TABLE_BUDGET_BYTES;
    for (size_t i = 0; i < plan->step_count; i++) {
        qrl_fock_step *step = &plan->steps[i];
        const size_t levels = step->wire_count == 2 ? plan->cutoff * plan->cutoff : plan->cutoff;
        const size_t entries = qrl_fock_matrix_entries(step->op, plan->cutoff);
        step->phases_at = keep(&plan->kept_phases, levels, sizeof(qrl_complex), &budget);
        step->matrices_at = keep(&plan->kept_matrices, entries, sizeof(double), &budget);
        mark_input_dependence(plan->circuit, step);
    }
}

#define KERNEL_ADDRESS(isa) &qrl_fock_kernel_##isa,

qrl_status qrl_fock_plan_build(qrl_fock_plan *plan, const qrl_circuit *circuit) {
    static const qrl_fock_multiplier *const kernels[] = {QRL_EACH_ISA(KERNEL_ADDRESS)};
    QRL_TRY(qrl_pick_isa(&plan->isa));
    plan->kernel = kernels[plan->isa];
    plan->circuit = circuit;
    plan->cutoff = circuit->options.cutoff;
    QRL_ALLOC(plan->steps, circuit->gate_count + circuit->options.modes);
    QRL_ALLOC(plan->phases, 2 * circuit->gate_count);
    QRL_ALLOC(plan->roots, 2 * plan->cutoff + 3);
    for (size_t n = 0; n <= 2 * plan->cutoff + 2; n++) {
        plan->roots[n] = sqrt((double)n);
    }
    builder b = {.plan = plan, .amplitudes = 1};
    add_gates(&b);
    add_closing_steps(&b);
    place_tables(plan);
    return QRL_OK;
}

void qrl_fock_plan_release(qrl_fock_plan *plan) {
    free(plan->steps);
    free(plan->phases);
    free(plan->roots);
}
