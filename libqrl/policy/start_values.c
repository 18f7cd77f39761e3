#include "policy/start_values.h"

#include "circuit/params.h"

#include <math.h>

qrl_status qrl_draw_start_values(qrl_policy *policy, uint64_t seed) {
    qrl_random stream = qrl_random_keyed(seed, QRL_STREAM_START_VALUES, 0);
    QRL_TRY(qrl_circuit_start_values(policy->circuit, &stream, policy->params));
    /* The head's weights give logits of order 1, however many outputs there are. */
    for (size_t i = policy->circuit->options.params; i < policy->param_count; i++) {
        policy->params[i] = qrl_random_normal(&stream) / sqrt(policy->outputs);
    }
    return QRL_OK;
}
