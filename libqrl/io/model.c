/* The model file: a policy's circuit, head, scale and parameters. */
#include "base/check.h"
#include "base/memory.h"
#include "io/document.h"
#include "policy/policy.h"

static const qrl_field head_fields[] = {
    QRL_NAME_FIELD(qrl_policy_options, head, "auto", "born", "softmax", "proportional"),
    QRL_FIELD(qrl_policy_options, actions, UINT32),
    {0},
};

static json_t *write_outcome_map(const qrl_circuit *circuit) {
    if (!circuit->outcome_map) {
        return json_null();
    }
    json_t *array = json_array();
    for (size_t i = 0; array && i < circuit->amplitudes; i++) {
        array = qrl_json_push(array, json_integer(circuit->outcome_map[i]));
    }
    return array;
}

static json_t *write_model(json_t *object, const void *source) {
    const qrl_policy *policy = source;
    const qrl_policy_options head = {.head = policy->head, .actions = policy->actions};
    object = qrl_json_put_fields(object, head_fields, &head);
    object = qrl_json_put(object, "outcome_map", write_outcome_map(policy->circuit));
    object = qrl_json_put(object, "scale", qrl_json_reals(policy->scale, policy->inputs));
    object = qrl_json_put(object, "params", qrl_json_reals(policy->params, policy->param_count));
    return qrl_json_put(object, "circuit",
                        qrl_circuit_format.write(json_object(), policy->circuit));
}

typedef struct {
    qrl_circuit *circuit;
    qrl_reals scale, params;
    int32_t *outcome_map;
    size_t outcomes;
} model_parts;

static qrl_status read_outcome_map(const json_t *object, model_parts *parts) {
    if (json_is_null(json_object_get(object, "outcome_map"))) {
        return QRL_OK;
    }
    const json_t *array = NULL;
    QRL_TRY(qrl_json_get_array(object, "outcome_map", &array));
    parts->outcomes = json_array_size(array);
    QRL_ALLOC(parts->outcome_map, parts->outcomes);
    for (size_t i = 0; i < parts->outcomes; i++) {
        int64_t action = 0;
        QRL_TRY(
            qrl_json_read_whole(json_array_get(array, i), "outcome_map", 0, INT32_MAX, &action));
        parts->outcome_map[i] = (int32_t)action;
    }
    return QRL_OK;
}

static qrl_status assemble(const json_t *object, model_parts *parts, qrl_policy **policy) {
    qrl_policy_options options = {.size = sizeof options};
    QRL_TRY(qrl_json_get_fields(object, head_fields, &options));
    QRL_TRY(qrl_json_get_reals(object, "scale", &parts->scale));
    QRL_TRY(qrl_json_get_reals(object, "params", &parts->params));
    QRL_TRY(read_outcome_map(object, parts));
    QRL_TRY(qrl_circuit_format.read(json_object_get(object, "circuit"), &parts->circuit));
    options.scale = parts->scale.values;
    options.scale_length = parts->scale.length;
    options.params = parts->params.values;
    options.params_length = parts->params.length;
    options.outcome_map = parts->outcome_map;
    options.outcome_map_length = parts->outcomes;
    return qrl_policy_create(parts->circuit, &options, policy);
}

static qrl_status read_model(const json_t *object, void *target) {
    model_parts parts = {0};
    const qrl_status status = assemble(object, &parts, target);
    qrl_circuit_free(parts.circuit);
    free(parts.scale.values);
    free(parts.params.values);
    free(parts.outcome_map);
    return qrl_as_damage(status);
}

const qrl_format qrl_model_format = {"libqrl-model", 1, write_model, read_model};

qrl_status qrl_policy_save(const qrl_policy *policy, const char *path) {
    QRL_REQUIRE(policy);
    return qrl_document_save(&qrl_model_format, policy, path);
}

qrl_status qrl_policy_load(const char *path, qrl_policy **policy) {
    QRL_REQUIRE(policy);
    return qrl_document_load(&qrl_model_format, path, policy);
}

qrl_status qrl_policy_to_json(const qrl_policy *policy, char **text) {
    QRL_REQUIRE(policy);
    return qrl_document_to_text(&qrl_model_format, policy, text);
}

qrl_status qrl_policy_from_json(const char *text, size_t text_length, qrl_policy **policy) {
    QRL_REQUIRE(policy);
    return qrl_document_from_text(&qrl_model_format, text, text_length, policy);
}
