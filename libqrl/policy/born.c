/* The Born head: an action's probability is that of its measurement outcomes. */
#include "base/check.h"
#include "policy/head.h"

static qrl_status check_outcome_map(const qrl_circuit *circuit, const qrl_policy_options *options) {
    QRL_REQUIRE(options->outcome_map);
    QRL_TRY(qrl_check_array("outcome_map", options->outcome_map, options->outcome_map_length,
                            circuit->amplitudes));
    bool reached[QRL_MAX_ACTIONS] = {false};
    for (size_t i = 0; i < circuit->amplitudes; i++) {
        QRL_TRY(qrl_check_choice("an action in outcome_map", options->outcome_map[i], 0,
                                 options->actions - 1));
        reached[options->outcome_map[i]] = true;
    }
    for (uint32_t action = 0; action < options->actions; action++) {
        if (!reached[action]) {
            return QRL_FAIL(QRL_ERROR_ARGUMENT, "outcome_map gives action %u no outcome", action);
        }
    }
    return QRL_OK;
}

static qrl_status adapt(qrl_circuit *circuit, const qrl_policy_options *options) {
    if (qrl_circuit_is_photonic(circuit)) {
        return QRL_FAIL(QRL_ERROR_UNSUPPORTED, "the Born head needs qubits, not modes");
    }
    if (options->outcome_map || options->outcome_map_length > 0) {
        QRL_TRY(check_outcome_map(circuit, options));
    } else if (!qrl_parity_fits(options->actions, circuit->options.qubits)) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT,
                        "actions is %u, but the Born head needs a power of two up to %zu, or an "
                        "outcome map; the softmax head takes any number",
                        options->actions, circuit->amplitudes);
    }
    return qrl_circuit_set_groups(circuit, options->actions, options->outcome_map);
}

static void forward(const qrl_policy *policy, size_t count, const double *outputs,
                    double *probabilities) {
    const size_t length = count * policy->actions;
    for (size_t i = 0; i < length; i++) {
        probabilities[i] = outputs[i] < 1 ? outputs[i] : 1;
    }
}

const qrl_head_table qrl_born_head = {.adapt = adapt, .forward = forward};
