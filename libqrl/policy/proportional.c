/* The proportional head: an action's probability follows its mode's mean photon number. */
#include "policy/head.h"

/* Keeps every action possible, and the vacuum well defined. */
static const double FLOOR = 0.01;

static bool counts_photons(const qrl_circuit *circuit) {
    bool counts = true;
    for (size_t i = 0; i < circuit->summand_count; i++) {
        counts &= circuit->summands[i].coefficient >= 0;
    }
    for (size_t i = 0; i < circuit->factor_count; i++) {
        counts &= circuit->factors[i].letter == 'n';
    }
    return counts;
}

static qrl_status adapt(qrl_circuit *circuit, const qrl_policy_options *options) {
    if (!qrl_circuit_is_photonic(circuit) || !counts_photons(circuit)) {
        return QRL_FAIL(QRL_ERROR_UNSUPPORTED,
                        "the proportional head needs a photonic circuit that observes photon "
                        "numbers with no negative coefficient");
    }
    if (circuit->observable_count == 0 && options->actions <= circuit->options.modes) {
        return qrl_circuit_observe_wires(circuit, options->actions);
    }
    if (circuit->observable_count != options->actions) {
        return QRL_FAIL(
            QRL_ERROR_ARGUMENT,
            "the proportional head needs exactly %u observables, one an action, or none and at "
            "least as many modes; the circuit has %zu observables and %u modes",
            options->actions, circuit->observable_count, circuit->options.modes);
    }
    return QRL_OK;
}

static double total_weight(const qrl_policy *policy, const double *outputs) {
    double total = 0;
    for (size_t action = 0; action < policy->actions; action++) {
        total += outputs[action] + FLOOR;
    }
    return total;
}

static void forward(const qrl_policy *policy, size_t count, const double *outputs,
                    double *probabilities) {
    for (size_t first = 0; first < count * policy->actions; first += policy->actions) {
        const double total = total_weight(policy, outputs + first);
        for (size_t i = first; i < first + policy->actions; i++) {
            probabilities[i] = (outputs[i] + FLOOR) / total;
        }
    }
}

static void backward(const qrl_policy *policy, const qrl_head_sample *sample) {
    const double total = total_weight(policy, sample->outputs);
    const double mean = qrl_dot(sample->probabilities, sample->d_probabilities, policy->actions);
    for (size_t action = 0; action < policy->actions; action++) {
        sample->d_outputs[action] = (sample->d_probabilities[action] - mean) / total;
    }
}

const qrl_head_table qrl_proportional_head = {adapt, forward, backward, .has_weights = false};
