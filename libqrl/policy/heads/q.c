/* The Q head: each action's value is a weighted sum of the outputs, plus a bias. Its probabilities
 * are the softmax of those values. */
#include "policy/heads/softmax.h"

static qrl_status adapt(qrl_circuit *circuit, const qrl_space *space,
                        const qrl_policy_options *options) {
    (void)space;
    (void)options;
    return qrl_observe_features(circuit, true);
}

const qrl_head_table qrl_q_head = {QRL_SOFTMAX_PARTS, .gives_values = true, .adapt = adapt};
