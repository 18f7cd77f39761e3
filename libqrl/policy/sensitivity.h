/* How fast a qubit policy can change with its inputs. docs/bounds.md has the proofs. */
#ifndef QRL_POLICY_SENSITIVITY_H
#define QRL_POLICY_SENSITIVITY_H

#include "policy/policy.h"

struct qrl_sensitivity {
    /* A change d of the scaled inputs turns the state by at most sum(rates * |d|) / 2. */
    double *rates;
    /* The angles' terms add up, in magnitude, to at most fixed_magnitude + sum(magnitudes * |s|),
     * which bounds their rounding errors. */
    double *magnitudes;
    double fixed_magnitude;

    size_t *partners; /* for each gate, the one that shares its rate, or itself */
    double *slopes;   /* scratch, all 0 between uses */
};

/* Sets policy->sensitivity, unless the policy is photonic. */
qrl_status qrl_sensitivity_create(qrl_policy *policy);
void qrl_sensitivity_free(qrl_sensitivity *sensitivity);
/* Follows a change of the parameters, without allocating. */
void qrl_sensitivity_refresh(qrl_policy *policy);

/* The sum over gates of |slope[gate]| * |generator|. */
double qrl_sum_slope_norms(const qrl_policy *policy);

/* Adds the gradient of weight * sum(input_weights[i] * slope[gate][i]^2 * |generator|^2), where
 * NULL input weights mean 1. */
void qrl_add_penalty_gradient(const qrl_policy *policy, double weight, const double *input_weights,
                              double *gradient);

#endif
