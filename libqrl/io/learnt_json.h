/* All that a policy has learnt, as members of an object: its parameters and its input stage. */
#ifndef QRL_IO_LEARNT_JSON_H
#define QRL_IO_LEARNT_JSON_H

#include "io/document.h"
#include "policy/policy.h"

#define QRL_LEARNT_KEYS "params", "centre", "scale", "variance", "input_limit", "readings"

/* `learnt` is laid out as the policy's own. */
void qrl_put_learnt(qrl_text *text, const qrl_policy *policy, const double *learnt);

/* Of the stage, what the object lacks is taken from the policy, whose own `learnt` may be given. */
qrl_status qrl_read_learnt(qrl_json_object *object, const qrl_policy *policy, double *learnt);

#endif
