#include "io/learnt_json.h"

#include "base/check.h"

#include <string.h>

enum { STAGE_PARTS = 5 };

typedef struct {
    const char *key;
    size_t offset;
    bool is_array;
} part;

static void list_parts(const qrl_policy *policy, part parts[STAGE_PARTS]) {
    const qrl_input_stage *stage = &policy->stage;
    parts[0] = (part){"centre", (size_t)(stage->centre - policy->learnt), true};
    parts[1] = (part){"scale", (size_t)(stage->scale - policy->learnt), true};
    parts[2] = (part){"variance", (size_t)(stage->variance - policy->learnt), true};
    parts[3] = (part){"input_limit", (size_t)(stage->limit - policy->learnt), false};
    parts[4] = (part){"readings", (size_t)(stage->readings - policy->learnt), false};
}

void qrl_put_learnt(qrl_text *text, const qrl_policy *policy, const double *learnt) {
    part parts[STAGE_PARTS];
    list_parts(policy, parts);
    for (const part *p = parts; p < parts + STAGE_PARTS; p++) {
        if (p->is_array) {
            qrl_json_put_reals(text, p->key, learnt + p->offset, policy->stage.space.length);
        } else {
            qrl_json_put_real(text, p->key, learnt[p->offset]);
        }
    }
    qrl_json_put_reals(text, "params", learnt, policy->param_count);
}

qrl_status qrl_read_learnt(qrl_json_object *object, const qrl_policy *policy, double *learnt) {
    const size_t params = policy->param_count;
    memmove(learnt, policy->learnt, policy->learnt_count * sizeof *learnt);
    QRL_TRY(qrl_json_fill_reals(qrl_json_get(object, "params"), "params", learnt, params));
    QRL_TRY(qrl_check_numbers("params", learnt, params, params));
    part parts[STAGE_PARTS];
    list_parts(policy, parts);
    for (const part *p = parts; p < parts + STAGE_PARTS; p++) {
        const qrl_json value = qrl_json_get(object, p->key);
        if (value.start) {
            QRL_TRY(p->is_array ? qrl_json_fill_reals(value, p->key, learnt + p->offset,
                                                      policy->stage.space.length)
                                : qrl_json_read_real(value, p->key, learnt + p->offset));
        }
    }
    return qrl_stage_check(&policy->stage, learnt + params);
}
