/* Lipschitz bounds and certified radii. docs/bounds.md has the proofs. */
#include "base/check.h"
#include "circuit/sensitivity.h"
#include "policy/policy.h"

#include <float.h>
#include <math.h>

/* Covers the rounding of the few sums and quotients that make up a bound or a radius. */
static const double SLACK = 1e-9;

static qrl_status require_qubits(const qrl_policy *policy) {
    QRL_REQUIRE(policy);
    if (!policy->sensitivity) {
        return QRL_FAIL(QRL_ERROR_UNSUPPORTED,
                        "a photonic policy has no bound, because its generators are unbounded");
    }
    return QRL_OK;
}

/* The half spread of the difference of two logits, and the norms of the two together. */
static qrl_extent logit_extent(const qrl_policy *policy, size_t first, size_t second) {
    const double *a = qrl_policy_weights(policy) + first * policy->outputs;
    const double *b = qrl_policy_weights(policy) + second * policy->outputs;
    qrl_extent sum = {0, 0};
    for (size_t k = 0; k < policy->outputs; k++) {
        const qrl_extent part =
            qrl_observable_extent(policy->circuit, &policy->circuit->observables[k]);
        sum.half_spread += fabs(a[k] - b[k]) * part.half_spread;
        sum.norm += (fabs(a[k]) + fabs(b[k])) * part.norm;
    }
    return sum;
}

static double tight_bound(const qrl_policy *policy) {
    const double *rates = qrl_sensitivity_rates(policy->sensitivity);
    double length = 0;
    for (size_t i = 0; i < policy->inputs; i++) {
        length = hypot(length, rates[i]);
    }
    double gain = 1;
    if (policy->head == QRL_HEAD_SOFTMAX) {
        gain = 0;
        for (size_t first = 1; first < policy->actions; first++) {
            for (size_t second = 0; second < first; second++) {
                gain = fmax(gain, logit_extent(policy, first, second).half_spread / 2);
            }
        }
    }
    return gain * length / sqrt(2) * (1 + 64 * DBL_EPSILON);
}

qrl_status qrl_policy_lipschitz(const qrl_policy *policy, int32_t kind, double *bound) {
    QRL_TRY(require_qubits(policy));
    QRL_REQUIRE(bound);
    QRL_TRY(qrl_check_choice("kind", kind, QRL_BOUND_TIGHT, QRL_BOUND_PAPER));
    if (kind == QRL_BOUND_PAPER && policy->head != QRL_HEAD_BORN) {
        return QRL_FAIL(QRL_ERROR_UNSUPPORTED, "the paper's bound holds for the Born head only");
    }
    *bound = kind == QRL_BOUND_PAPER
                 ? 2.0 * policy->actions * qrl_sum_slope_norms(policy->sensitivity, policy->params)
                 : tight_bound(policy);
    return isfinite(*bound)
               ? QRL_OK
               : QRL_FAIL(QRL_ERROR_NUMERIC, "the bound overflowed: a parameter is too large");
}

/* How large sum(rates * |change|) may grow before another action can overtake `best`. The error
 * counts four times: for two actions, at the observation and at its neighbour. */
static double born_margin(const qrl_policy *policy, size_t best, double error) {
    const double *probabilities = policy->action_scratch;
    double runner_up = 0;
    for (size_t action = 0; action < policy->actions; action++) {
        runner_up = action == best ? runner_up : fmax(runner_up, probabilities[action]);
    }
    const double lead = sqrt(probabilities[best]) - sqrt(runner_up) - 4 * error;
    return lead > 0 ? 2 * asin(lead / sqrt(2)) : 0;
}

static double softmax_margin(const qrl_policy *policy, const double *outputs, size_t best,
                             double error) {
    const size_t width = policy->outputs;
    const double *weights = qrl_policy_weights(policy);
    const double best_logit = qrl_dot(weights + best * width, outputs, width);
    double margin = INFINITY;
    for (size_t action = 0; action < policy->actions; action++) {
        if (action != best) {
            const qrl_extent pair = logit_extent(policy, best, action);
            const double lead = best_logit - qrl_dot(weights + action * width, outputs, width) -
                                4 * error * (1 + pair.norm);
            margin = lead > 0 ? fmin(margin, lead / pair.half_spread) : 0;
        }
    }
    return margin;
}

qrl_status qrl_policy_certified_radius(qrl_policy *policy, const double *observation,
                                       size_t observation_length, double *radii,
                                       size_t radii_length) {
    QRL_TRY(require_qubits(policy));
    QRL_TRY(qrl_check_numbers("observation", observation, observation_length, policy->inputs));
    QRL_TRY(qrl_check_array("radii", radii, radii_length, policy->inputs));
    const double *outputs = NULL;
    QRL_TRY(qrl_policy_run_one(policy, observation, &outputs));
    const size_t best = (size_t)qrl_greedy_action(policy->action_scratch, policy->actions);
    /* The run has left the scaled inputs at the start of the scratch. */
    const double error = qrl_sensitivity_state_error(policy->sensitivity, policy->scratch);
    const double margin = policy->head == QRL_HEAD_BORN
                              ? born_margin(policy, best, error)
                              : softmax_margin(policy, outputs, best, error);
    const double *rates = qrl_sensitivity_rates(policy->sensitivity);
    size_t used = 0;
    for (size_t i = 0; i < policy->inputs; i++) {
        used += rates[i] > 0;
    }
    /* Equal shares of the margin make the box of the largest volume. */
    for (size_t i = 0; i < policy->inputs; i++) {
        radii[i] = rates[i] > 0 ? margin / (double)used / rates[i] * policy->scale[i] * (1 - SLACK)
                                : INFINITY;
    }
    return QRL_OK;
}
