#include "policy/start_values.h"

#include "base/memory.h"
#include "circuit/angle.h"

#include <math.h>

typedef struct {
    /* A parameter with several uses takes the last of these that applies. */
    enum { ROTATION, PHOTONIC_ANGLE, PHOTONIC_STRENGTH, SCALING } kind;
    uint32_t summed_inputs;
} role;

static bool is_strength(const qrl_gate *gate, size_t argument) {
    const qrl_op op = gate->type->op;
    return argument == 0 && op != QRL_OP_ROTATE && op != QRL_OP_BEAMSPLITTER;
}

static uint32_t count_inputs(const qrl_policy *policy, const qrl_argument *angle) {
    uint32_t count = 0;
    for (qrl_slope slope = {0};
         qrl_angle_next_slope(policy->circuit, angle, policy->params, &slope);) {
        count += slope.input != QRL_NONE;
    }
    return count;
}

static void note_roles(const qrl_policy *policy, const qrl_gate *gate, size_t argument,
                       role *roles) {
    const qrl_argument *angle = &gate->angles[argument];
    role plain = {ROTATION, 0};
    if (gate->type->photonic) {
        plain.kind = is_strength(gate, argument) ? PHOTONIC_STRENGTH : PHOTONIC_ANGLE;
    }
    const role scaling = {SCALING, count_inputs(policy, angle)};
    for (size_t i = 0; i < angle->term_count; i++) {
        const qrl_term *term = &policy->circuit->terms[angle->first_term + i];
        const role use = term->input == QRL_NONE ? plain : scaling;
        if (term->param != QRL_NONE && use.kind > roles[term->param].kind) {
            roles[term->param] = use;
        }
    }
}

static double draw(role use, qrl_random *stream) {
    switch (use.kind) {
    case PHOTONIC_ANGLE:
        return 2 * QRL_PI * qrl_random_uniform(stream);
    case PHOTONIC_STRENGTH:
        return 0.05 * qrl_random_normal(stream);
    case SCALING:
        return use.summed_inputs == 1 ? 1 : qrl_random_normal(stream) / sqrt(use.summed_inputs);
    default:
        return 0.1 * qrl_random_normal(stream);
    }
}

qrl_status qrl_draw_start_values(qrl_policy *policy, uint64_t seed) {
    const qrl_circuit *circuit = policy->circuit;
    role *roles = NULL;
    QRL_ALLOC(roles, circuit->options.params);
    for (size_t i = 0; i < circuit->gate_count; i++) {
        for (size_t argument = 0; argument < circuit->gates[i].type->angles; argument++) {
            note_roles(policy, &circuit->gates[i], argument, roles);
        }
    }
    qrl_random stream = qrl_random_keyed(seed, QRL_STREAM_START_VALUES, 0);
    for (size_t i = 0; i < circuit->options.params; i++) {
        policy->params[i] = draw(roles[i], &stream);
    }
    /* The head's weights give logits of order 1, however many outputs there are. */
    for (size_t i = circuit->options.params; i < policy->param_count; i++) {
        policy->params[i] = qrl_random_normal(&stream) / sqrt(policy->outputs);
    }
    free(roles);
    return QRL_OK;
}
