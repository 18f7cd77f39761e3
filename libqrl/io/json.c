#include "io/json.h"

#include "base/check.h"
#include "base/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static json_t *unless_failed(json_t *container, int outcome) {
    if (outcome != 0) {
        json_decref(container);
        return NULL;
    }
    return container;
}

json_t *qrl_json_put(json_t *object, const char *key, json_t *value) {
    return unless_failed(object, json_object_set_new(object, key, value));
}

json_t *qrl_json_push(json_t *array, json_t *value) {
    return unless_failed(array, json_array_append_new(array, value));
}

json_t *qrl_json_real(double value) {
    if (isinf(value)) {
        return json_string(value > 0 ? "inf" : "-inf");
    }
    return isnan(value) ? json_string("nan") : json_real(value);
}

json_t *qrl_json_reals(const double *values, size_t length) {
    json_t *array = json_array();
    for (size_t i = 0; array && i < length; i++) {
        array = qrl_json_push(array, qrl_json_real(values[i]));
    }
    return array;
}

static qrl_status refuse(const json_t *value, const char *name, const char *expected) {
    return value ? QRL_FAIL(QRL_ERROR_FORMAT, "\"%s\" must hold %s", name, expected)
                 : QRL_FAIL(QRL_ERROR_FORMAT, "\"%s\" is missing", name);
}

static bool is_text(const json_t *value, const char *text) {
    return json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

qrl_status qrl_json_read_real(const json_t *value, const char *name, double *real) {
    if (json_is_number(value)) {
        *real = json_number_value(value);
    } else if (is_text(value, "nan") || is_text(value, "inf") || is_text(value, "-inf")) {
        *real = strtod(json_string_value(value), NULL);
    } else {
        return refuse(value, name, "numbers");
    }
    return QRL_OK;
}

qrl_status qrl_json_read_whole(const json_t *value, const char *name, int64_t least, int64_t most,
                               int64_t *whole) {
    double real = 0;
    QRL_TRY(qrl_json_read_real(value, name, &real));
    if (!(real >= (double)least && real <= (double)most && real == floor(real))) {
        return QRL_FAIL(QRL_ERROR_FORMAT,
                        "\"%s\" holds %.10g, not a whole number from %" PRId64 " to %" PRId64, name,
                        real, least, most);
    }
    *whole = (int64_t)real;
    return QRL_OK;
}

qrl_status qrl_json_read_string(const json_t *value, const char *name, const char **string) {
    *string = json_string_value(value);
    return *string ? QRL_OK : refuse(value, name, "text");
}

qrl_status qrl_json_get_array(const json_t *object, const char *key, const json_t **array) {
    *array = json_object_get(object, key);
    return json_is_array(*array) ? QRL_OK : refuse(*array, key, "an array");
}

qrl_status qrl_json_fill_reals(const json_t *object, const char *key, double *values,
                               size_t length) {
    const json_t *array = NULL;
    QRL_TRY(qrl_json_get_array(object, key, &array));
    if (json_array_size(array) != length) {
        return QRL_FAIL(QRL_ERROR_FORMAT, "\"%s\" has %zu numbers, but must have %zu", key,
                        json_array_size(array), length);
    }
    for (size_t i = 0; i < length; i++) {
        QRL_TRY(qrl_json_read_real(json_array_get(array, i), key, &values[i]));
    }
    return QRL_OK;
}

qrl_status qrl_json_get_reals(const json_t *object, const char *key, qrl_reals *reals) {
    reals->length = json_array_size(json_object_get(object, key));
    QRL_RESERVE(reals->values, reals->capacity, reals->length);
    return qrl_json_fill_reals(object, key, reals->values, reals->length);
}

static json_t *write_field(const qrl_field *field, const void *member) {
    char digits[24];
    switch (field->kind) {
    case QRL_FIELD_UINT32:
        return json_integer(*(const uint32_t *)member);
    case QRL_FIELD_UINT64:
        (void)snprintf(digits, sizeof digits, "%" PRIu64, *(const uint64_t *)member);
        return json_string(digits);
    case QRL_FIELD_REAL:
        return qrl_json_real(*(const double *)member);
    default:
        return json_string(field->names[*(const int32_t *)member]);
    }
}

json_t *qrl_json_put_fields(json_t *object, const qrl_field *fields, const void *record) {
    for (const qrl_field *field = fields; field->key; field++) {
        object = qrl_json_put(object, field->key,
                              write_field(field, (const char *)record + field->offset));
    }
    return object;
}

static qrl_status read_uint64(const json_t *value, const char *name, uint64_t *number) {
    const char *digits = NULL;
    QRL_TRY(qrl_json_read_string(value, name, &digits));
    errno = 0;
    *number = strtoull(digits, NULL, 10);
    const bool valid = *digits && digits[strspn(digits, "0123456789")] == '\0' && errno == 0;
    return valid ? QRL_OK : refuse(value, name, "the digits of a number below 2^64");
}

static qrl_status read_name(const json_t *value, const qrl_field *field, int32_t *index) {
    const char *name = NULL;
    QRL_TRY(qrl_json_read_string(value, field->key, &name));
    for (*index = 0; field->names[*index]; ++*index) {
        if (strcmp(field->names[*index], name) == 0) {
            return QRL_OK;
        }
    }
    return QRL_FAIL(QRL_ERROR_FORMAT, "unknown %s \"%.40s\"", field->key, name);
}

static qrl_status read_field(const json_t *value, const qrl_field *field, void *member) {
    int64_t whole = 0;
    switch (field->kind) {
    case QRL_FIELD_UINT32:
        QRL_TRY(qrl_json_read_whole(value, field->key, 0, UINT32_MAX, &whole));
        *(uint32_t *)member = (uint32_t)whole;
        return QRL_OK;
    case QRL_FIELD_UINT64:
        return read_uint64(value, field->key, member);
    case QRL_FIELD_REAL:
        return qrl_json_read_real(value, field->key, member);
    default:
        return read_name(value, field, member);
    }
}

qrl_status qrl_json_get_fields(const json_t *object, const qrl_field *fields, void *record) {
    for (const qrl_field *field = fields; field->key; field++) {
        QRL_TRY(
            read_field(json_object_get(object, field->key), field, (char *)record + field->offset));
    }
    return QRL_OK;
}
