/* The softmax head of Jerbi et al. (2021): logits are weighted sums of the expectations. */
#include "policy/head.h"

#include <math.h>
#include <string.h>

static qrl_status adapt(qrl_circuit *circuit, const qrl_policy_options *options) {
    (void)options;
    return circuit->observable_count > 0
               ? QRL_OK
               : qrl_circuit_observe_wires(circuit, qrl_circuit_wires(circuit));
}

static void forward_one(const qrl_policy *policy, const double *outputs, double *probabilities) {
    const double *weights = qrl_policy_weights(policy);
    double largest = -INFINITY;
    for (size_t action = 0; action < policy->actions; action++) {
        probabilities[action] =
            qrl_dot(weights + action * policy->outputs, outputs, policy->outputs);
        largest = probabilities[action] > largest ? probabilities[action] : largest;
    }
    double total = 0;
    for (size_t action = 0; action < policy->actions; action++) {
        probabilities[action] = exp(probabilities[action] - largest);
        total += probabilities[action];
    }
    for (size_t action = 0; action < policy->actions; action++) {
        probabilities[action] /= total;
    }
}

static void forward(const qrl_policy *policy, size_t count, const double *outputs,
                    double *probabilities) {
    for (size_t i = 0; i < count; i++) {
        forward_one(policy, outputs + i * policy->outputs, probabilities + i * policy->actions);
    }
}

static void backward(const qrl_policy *policy, const qrl_head_sample *sample) {
    const size_t outputs = policy->outputs;
    const double mean = qrl_dot(sample->probabilities, sample->d_probabilities, policy->actions);
    memset(sample->d_outputs, 0, outputs * sizeof *sample->d_outputs);
    for (size_t action = 0; action < policy->actions; action++) {
        const double d_logit =
            sample->probabilities[action] * (sample->d_probabilities[action] - mean);
        const double *weights = qrl_policy_weights(policy) + action * outputs;
        for (size_t k = 0; k < outputs; k++) {
            sample->d_outputs[k] += d_logit * weights[k];
        }
        for (size_t k = 0; sample->d_weights && k < outputs; k++) {
            sample->d_weights[action * outputs + k] += d_logit * sample->outputs[k];
        }
    }
}

const qrl_head_table qrl_softmax_head = {adapt, forward, backward, .has_weights = true};
