/* What the gates' slopes say about a policy: the rates behind its bounds, and its penalty. */
#include "policy/sensitivity.h"
#include "base/memory.h"
#include "circuit/angle.h"

#include <math.h>
#include <string.h>

static double generator_norm(const qrl_gate *gate) {
    if (gate->type->op == QRL_OP_EVOLUTION) {
        return qrl_matrix_norm(gate->matrix);
    }
    return gate->type->op == QRL_OP_PHASE ? 1 : 0.5;
}

static double generator_spread(const qrl_gate *gate) {
    return gate->type->op == QRL_OP_EVOLUTION ? qrl_matrix_spread(gate->matrix) : 1;
}

/* 1, 2 or 3 for a plain rotation about x, y or z by an angle that has an input; otherwise 0. */
static int encoding_axis(const qrl_circuit *circuit, const qrl_gate *gate) {
    const qrl_op op = gate->type->op == QRL_OP_PHASE ? QRL_OP_RZ : gate->type->op;
    const bool rotation = gate->wire_count == 1 && op >= QRL_OP_RX && op <= QRL_OP_RZ;
    return rotation && qrl_angle_has_input(circuit, gate->angles) ? 1 + (int)op - QRL_OP_RX : 0;
}

/* Consecutive rotations about different axes move the state at right angles, so that their rates
 * add in squares. */
static void find_partners(const qrl_circuit *circuit, size_t *partners) {
    int waiting_axis[QRL_MAX_QUBITS] = {0};
    size_t waiting_gate[QRL_MAX_QUBITS] = {0};
    for (size_t i = 0; i < circuit->gate_count; i++) {
        const qrl_gate *gate = &circuit->gates[i];
        const uint8_t first_wire = gate->wires[0];
        int axis = encoding_axis(circuit, gate);
        partners[i] = i;
        if (axis && waiting_axis[first_wire] && waiting_axis[first_wire] != axis) {
            partners[i] = waiting_gate[first_wire];
            partners[partners[i]] = i;
            axis = 0;
        }
        for (size_t k = 0; k < gate->wire_count; k++) {
            waiting_axis[gate->wires[k]] = axis;
            waiting_gate[gate->wires[k]] = i;
        }
    }
}

qrl_status qrl_sensitivity_create(qrl_policy *policy) {
    if (qrl_circuit_is_photonic(policy->circuit)) {
        return QRL_OK;
    }
    QRL_ALLOC(policy->sensitivity, 1);
    qrl_sensitivity *made = policy->sensitivity;
    QRL_ALLOC(made->rates, policy->inputs);
    QRL_ALLOC(made->magnitudes, policy->inputs);
    QRL_ALLOC(made->slopes, policy->inputs);
    QRL_ALLOC(made->partners, policy->circuit->gate_count);
    find_partners(policy->circuit, made->partners);
    return QRL_OK;
}

void qrl_sensitivity_free(qrl_sensitivity *sensitivity) {
    if (sensitivity) {
        free(sensitivity->rates);
        free(sensitivity->magnitudes);
        free(sensitivity->slopes);
        free(sensitivity->partners);
        free(sensitivity);
    }
}

static bool next_input_slope(const qrl_policy *policy, const qrl_gate *gate, qrl_slope *slope) {
    while (qrl_angle_next_slope(policy->circuit, gate->angles, policy->params, slope)) {
        if (slope->input != QRL_NONE) {
            return true;
        }
    }
    return false;
}

/* `gate` and `partner` may be the same. */
static void add_rates(qrl_policy *policy, const qrl_gate *gate, const qrl_gate *partner) {
    qrl_sensitivity *sensitivity = policy->sensitivity;
    for (qrl_slope slope = {0}; partner != gate && next_input_slope(policy, partner, &slope);) {
        sensitivity->slopes[slope.input] = slope.slope;
    }
    for (qrl_slope slope = {0}; next_input_slope(policy, gate, &slope);) {
        sensitivity->rates[slope.input] +=
            generator_spread(gate) * hypot(slope.slope, sensitivity->slopes[slope.input]);
        sensitivity->slopes[slope.input] = 0;
    }
    for (qrl_slope slope = {0}; partner != gate && next_input_slope(policy, partner, &slope);) {
        sensitivity->rates[slope.input] += fabs(sensitivity->slopes[slope.input]);
        sensitivity->slopes[slope.input] = 0;
    }
}

static void add_magnitudes(qrl_policy *policy, const qrl_gate *gate) {
    qrl_sensitivity *sensitivity = policy->sensitivity;
    const qrl_argument *angle = gate->angles;
    /* A sum of n terms rounds n times. */
    const double factor = generator_norm(gate) * (1 + angle->term_count);
    sensitivity->fixed_magnitude += factor * fabs(angle->constant);
    for (size_t i = 0; i < angle->term_count; i++) {
        const qrl_term *term = &policy->circuit->terms[angle->first_term + i];
        double *sum = term->input == QRL_NONE ? &sensitivity->fixed_magnitude
                                              : &sensitivity->magnitudes[term->input];
        *sum += factor * fabs(term->coefficient * qrl_factor_at(policy->params, term->param));
    }
}

void qrl_sensitivity_refresh(qrl_policy *policy) {
    qrl_sensitivity *sensitivity = policy->sensitivity;
    if (!sensitivity) {
        return;
    }
    memset(sensitivity->rates, 0, policy->inputs * sizeof(double));
    memset(sensitivity->magnitudes, 0, policy->inputs * sizeof(double));
    sensitivity->fixed_magnitude = 0;
    const qrl_gate *gates = policy->circuit->gates;
    for (size_t i = 0; i < policy->circuit->gate_count; i++) {
        if (gates[i].type->angles == 0) {
            continue;
        }
        add_magnitudes(policy, &gates[i]);
        if (sensitivity->partners[i] >= i) {
            add_rates(policy, &gates[i], &gates[sensitivity->partners[i]]);
        }
    }
}

double qrl_sum_slope_norms(const qrl_policy *policy) {
    double sum = 0;
    for (size_t i = 0; i < policy->circuit->gate_count; i++) {
        const qrl_gate *gate = &policy->circuit->gates[i];
        double length = 0;
        for (qrl_slope slope = {0}; next_input_slope(policy, gate, &slope);) {
            length = hypot(length, slope.slope);
        }
        sum += length * generator_norm(gate);
    }
    return sum;
}

void qrl_add_penalty_gradient(const qrl_policy *policy, double weight, const double *input_weights,
                              double *gradient) {
    for (size_t i = 0; i < policy->circuit->gate_count; i++) {
        const qrl_gate *gate = &policy->circuit->gates[i];
        const double norm = generator_norm(gate);
        for (qrl_slope slope = {0}; next_input_slope(policy, gate, &slope);) {
            const double d_slope = 2 * weight * (input_weights ? input_weights[slope.input] : 1) *
                                   norm * norm * slope.slope;
            for (const qrl_term *term = slope.first; term < slope.end; term++) {
                if (term->param != QRL_NONE) {
                    gradient[term->param] += d_slope * term->coefficient;
                }
            }
        }
    }
}
