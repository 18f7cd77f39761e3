/* Prints the schema, each algorithm's defaults and the gate table as JSON, for the generator. */
#include "circuit/gates.h"
#include "io/json/write.h"
#include "train/trainer.h"

#include <stdio.h>

static const char *const KINDS[] = {
    [QRL_FIELD_COUNT] = "count", [QRL_FIELD_LONG_COUNT] = "count",
    [QRL_FIELD_FLAG] = "flag",   [QRL_FIELD_CHOICE] = "choice",
    [QRL_FIELD_REAL] = "real",   [QRL_FIELD_RESERVED] = "reserved",
};

static void put_record(qrl_text *text, const qrl_record *record) {
    qrl_json_begin(text, record->name, '{');
    for (const qrl_field *field = record->fields; field < record->fields + record->count; field++) {
        qrl_json_begin(text, field->name, '{');
        qrl_json_put_text(text, "kind", KINDS[field->kind]);
        qrl_json_put_text(text, "enum", field->choices ? field->choices->type : "");
        qrl_json_put_real(text, "least", field->least);
        qrl_json_put_real(text, "most", field->most);
        qrl_json_put_real(text, "usual", field->usual);
        qrl_json_put_real(text, "above_least", field->above_least);
        qrl_json_put_real(text, "may_be_none", field->may_be_none);
        qrl_json_put_real(text, "may_be_auto", field->may_be_auto);
        qrl_json_put_real(text, "since", field->since);
        qrl_json_end(text, '}');
    }
    qrl_json_end(text, '}');
}

static qrl_status put_algorithms(qrl_text *text, const qrl_policy *policy) {
    const qrl_record *record = &qrl_trainer_options_record;
    qrl_json_begin(text, "algorithms", '{');
    for (int32_t algorithm = 1; qrl_algorithm_choices.names[algorithm]; algorithm++) {
        qrl_trainer_options options;
        QRL_TRY(qrl_trainer_defaults(policy, NULL, algorithm, &options));
        qrl_json_begin(text, qrl_algorithm_choices.names[algorithm], '{');
        for (size_t i = 0; i < record->count; i++) {
            qrl_json_put_real(text, record->fields[i].name,
                              qrl_field_get(&record->fields[i], &options));
        }
        qrl_json_put_long(text, "default_steps", qrl_learner_for(&options)->default_steps);
        qrl_json_end(text, '}');
    }
    qrl_json_end(text, '}');
    return QRL_OK;
}

static void put_gates(qrl_text *text) {
    qrl_json_begin(text, "gates", '[');
    for (const qrl_gate_type *gate = qrl_gate_types; gate < qrl_gate_types + qrl_gate_type_count;
         gate++) {
        qrl_json_begin(text, NULL, '{');
        qrl_json_put_text(text, "name", gate->name);
        qrl_json_put_text(text, "description", gate->description);
        qrl_json_put_real(text, "wires", gate->controls + gate->targets);
        qrl_json_put_real(text, "photonic", gate->photonic);
        qrl_json_begin(text, "angles", '[');
        for (size_t i = 0; i < gate->angles; i++) {
            qrl_json_put_text(text, NULL, gate->angle_types[i].name);
        }
        qrl_json_end(text, ']');
        qrl_json_end(text, '}');
    }
    qrl_json_end(text, ']');
}

#define PUT_RECORD(name) put_record(text, &qrl_##name##_record);

static qrl_status put_schema(const void *policy, qrl_text *text) {
    qrl_json_begin(text, NULL, '{');
    qrl_json_begin(text, "records", '{');
    QRL_EACH_RECORD(PUT_RECORD)
    qrl_json_end(text, '}');
    QRL_TRY(put_algorithms(text, policy));
    put_gates(text);
    qrl_json_end(text, '}');
    return QRL_OK;
}

int main(void) {
    qrl_env *env = NULL;
    qrl_policy *policy = NULL;
    char *text = NULL;
    const bool failed = qrl_env_create("CartPole-v1", &env) ||
                        qrl_policy_create_for_env(env, NULL, &policy) ||
                        qrl_text_build(put_schema, policy, &text);
    (void)fputs(failed ? qrl_last_error() : text, failed ? stderr : stdout);
    qrl_text_free(text);
    qrl_policy_free(policy);
    qrl_env_free(env);
    return failed;
}
