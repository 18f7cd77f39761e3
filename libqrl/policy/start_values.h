/* The parameters that a new policy starts from. */
#ifndef QRL_POLICY_START_VALUES_H
#define QRL_POLICY_START_VALUES_H

#include "policy/policy.h"

/* Fills policy->params, as qrl_policy_options describes. */
qrl_status qrl_draw_start_values(qrl_policy *policy, uint64_t seed);

#endif
