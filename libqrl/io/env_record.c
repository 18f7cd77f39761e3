#include "io/env_record.h"

/* Every number is a real, as it is once a document has been read, so that records compare. */
json_t *qrl_env_record(const qrl_env *env) {
    if (!env) {
        return json_null();
    }
    const qrl_env_options *table = &env->table;
    json_t *record = qrl_json_put(json_object(), "name", json_string(env->name));
    record = qrl_json_put(record, "actions", json_real(table->actions));
    record = qrl_json_put(record, "max_steps", json_real(table->max_steps));
    record = qrl_json_put(record, "failure", json_real(table->failure));
    record = qrl_json_put(record, "noise", json_real(env->noise));
    record = qrl_json_put(record, "scale", qrl_json_reals(env->scale, table->observation_size));
    return qrl_json_put(record, "start_ranges",
                        qrl_json_reals(env->start_ranges, 2 * (size_t)table->start_size));
}

/* Writes a value for a message, cut short if need be. */
static const char *quote(const json_t *value, char *text, size_t size) {
    const size_t flags = JSON_ENCODE_ANY | JSON_REAL_PRECISION(12);
    const size_t length = value ? json_dumpb(value, text, size - 1, flags) : 0;
    if (length == 0 || length >= size) {
        return "...";
    }
    text[length] = '\0';
    return text;
}

static qrl_status compare(const json_t *saved, json_t *given, const char *role) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(given, key, value) {
        const json_t *before = json_object_get(saved, key);
        if (!json_equal(before, value)) {
            char texts[2][72];
            return QRL_FAIL(QRL_ERROR_ARGUMENT,
                            "%s does not match the checkpoint: its %s is %s, but was %s", role, key,
                            quote(value, texts[0], sizeof texts[0]),
                            quote(before, texts[1], sizeof texts[1]));
        }
    }
    return QRL_OK;
}

qrl_status qrl_env_match_record(const json_t *checkpoint, const char *key, const qrl_env *env) {
    const json_t *saved = json_object_get(checkpoint, key);
    if (!json_is_null(saved) && !json_is_object(saved)) {
        return QRL_FAIL(QRL_ERROR_FORMAT, "\"%s\" must be an object or null", key);
    }
    if (json_is_null(saved) != !env) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT, "%s is %s, but the checkpoint was saved %s one", key,
                        env ? "given" : "missing", env ? "without" : "with");
    }
    json_t *given = qrl_env_record(env);
    if (!given) {
        return QRL_FAIL(QRL_ERROR_MEMORY, "out of memory for comparing environments");
    }
    const qrl_status status = compare(saved, given, key);
    json_decref(given);
    return status;
}
