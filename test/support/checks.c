#include "support/checks.h"

#include "base/isa.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *forced_isa(void) { return getenv("QRL_ISA") ? getenv("QRL_ISA") : "default"; }

void check_ok(qrl_status status, const char *call, const char *file, int line) {
    if (status != QRL_OK) {
        cr_assert_fail("%s:%d: %s: %s", file, line, call, qrl_last_error());
    }
}

void check_fails(qrl_status status, qrl_status expected, const char *words, const char *call,
                 const char *file, int line) {
    if (status != expected || !strstr(qrl_last_error(), words)) {
        cr_assert_fail("%s:%d: %s gave %s (\"%s\"), not %s with \"%s\"", file, line, call,
                       qrl_status_text(status), qrl_last_error(), qrl_status_text(expected), words);
    }
}

void check_true(bool holds, const char *condition, const char *file, int line) {
    if (!holds) {
        cr_assert_fail("%s:%d: %s is false", file, line, condition);
    }
}

void check_near(const double *actual, const double *expected, size_t length, double tolerance,
                const char *name, const char *file, int line) {
    for (size_t i = 0; i < length; i++) {
        if (!(fabs(actual[i] - expected[i]) <= tolerance)) {
            cr_assert_fail("%s:%d: %s[%zu] is %.17g, not within %g of %.17g (ISA %s)", file, line,
                           name, i, actual[i], tolerance, expected[i], forced_isa());
        }
    }
}

json_t *load_data(const char *name) {
    char path[128];
    snprintf(path, sizeof path, "test/data/%s", name);
    json_error_t error;
    json_t *document = json_load_file(path, 0, &error);
    cr_assert_not_null(document, "%s", error.text);
    return document;
}

double number_at(const json_t *object, const char *key) {
    CHECK(json_is_number(json_object_get(object, key)));
    return json_number_value(json_object_get(object, key));
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is that of our own data files.
static size_t flatten(const json_t *value, double *values, size_t capacity) {
    if (json_is_number(value)) {
        CHECK(capacity > 0);
        *values = json_number_value(value);
        return 1;
    }
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(value); i++) {
        count += flatten(json_array_get(value, i), values + count, capacity - count);
    }
    return count;
}

size_t numbers_at(const json_t *object, const char *key, double *values, size_t capacity) {
    return flatten(json_object_get(object, key), values, capacity);
}

double uniform(qrl_random *stream, double low, double high) {
    return low + (high - low) * qrl_random_uniform(stream);
}

void fill_uniform(qrl_random *stream, double low, double high, double *values, size_t length) {
    for (size_t i = 0; i < length; i++) {
        values[i] = uniform(stream, low, high);
    }
}

#define ISA_NAME(name) #name,

void for_each_isa(void (*body)(const void *context), const void *context) {
    static const char *const names[] = {QRL_EACH_ISA(ISA_NAME)};
    if (getenv("QRL_ISA")) {
        body(context);
        return;
    }
    for (size_t isa = 0; isa < QRL_ISA_COUNT; isa++) {
        if (qrl_cpu_has_isa(isa)) {
            const char *running = NULL;
            setenv("QRL_ISA", names[isa], 1);
            OK(qrl_instruction_set(&running));
            CHECK(strcmp(running, names[isa]) == 0);
            body(context);
        }
    }
    unsetenv("QRL_ISA");
}
