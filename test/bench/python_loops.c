/* Loops of plain C calls. bench_python.py loads them, so that it can take turns between the two
 * languages on one policy and one core. */
#include <qrl.h>

qrl_status repeat_act(qrl_policy *policy, const double *observation, size_t length, int32_t *action,
                      size_t calls);
qrl_status repeat_probabilities(qrl_policy *policy, size_t batch, const double *observations,
                                size_t observations_length, double *probabilities,
                                size_t probabilities_length, size_t calls);

qrl_status repeat_act(qrl_policy *policy, const double *observation, size_t length, int32_t *action,
                      size_t calls) {
    qrl_status status = QRL_OK;
    for (size_t i = 0; i < calls && status == QRL_OK; i++) {
        status = qrl_policy_act(policy, observation, length, 1, action);
    }
    return status;
}

qrl_status repeat_probabilities(qrl_policy *policy, size_t batch, const double *observations,
                                size_t observations_length, double *probabilities,
                                size_t probabilities_length, size_t calls) {
    qrl_status status = QRL_OK;
    for (size_t i = 0; i < calls && status == QRL_OK; i++) {
        status = qrl_policy_probabilities(policy, batch, observations, observations_length,
                                          probabilities, probabilities_length);
    }
    return status;
}
