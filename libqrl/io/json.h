/* Typed access to JSON values.
 *
 * The writers return NULL when memory runs out, and a NULL member makes its container NULL in turn,
 * so one check of the whole document is enough. The readers name the member that is wrong. */
#ifndef QRL_IO_JSON_H
#define QRL_IO_JSON_H

#include "base/status.h"

#include <jansson.h>

/* Both take over the container and the value. */
json_t *qrl_json_put(json_t *object, const char *key, json_t *value);
json_t *qrl_json_push(json_t *array, json_t *value);

/* JSON has no NaN or infinity, so those become the strings "nan", "inf" and "-inf". */
json_t *qrl_json_real(double value);
json_t *qrl_json_reals(const double *values, size_t length);

qrl_status qrl_json_read_real(const json_t *value, const char *name, double *real);
/* A whole number from `least` to `most`. */
qrl_status qrl_json_read_whole(const json_t *value, const char *name, int64_t least, int64_t most,
                               int64_t *whole);
qrl_status qrl_json_read_string(const json_t *value, const char *name, const char **string);
qrl_status qrl_json_get_array(const json_t *object, const char *key, const json_t **array);

/* An array that a reader allocates. Its owner frees `values`, whether or not the reader failed. */
typedef struct {
    double *values;
    size_t length, capacity;
} qrl_reals;

qrl_status qrl_json_get_reals(const json_t *object, const char *key, qrl_reals *reals);
/* Fills `values` from an array of exactly `length` numbers. */
qrl_status qrl_json_fill_reals(const json_t *object, const char *key, double *values,
                               size_t length);

/* A struct's member, which has the same name in the document. */
typedef struct {
    const char *key;
    size_t offset;
    /* A 64-bit count is a string, because most JSON tools would round it. */
    enum { QRL_FIELD_UINT32, QRL_FIELD_UINT64, QRL_FIELD_REAL, QRL_FIELD_NAME } kind;
    const char *const *names; /* for an int32_t enumeration: its values' names, then NULL */
} qrl_field;

#define QRL_FIELD(type, member, kind)                                                              \
    { #member, offsetof(type, member), QRL_FIELD_##kind, NULL }
#define QRL_NAME_FIELD(type, member, ...)                                                          \
    {                                                                                              \
#member, offsetof(type, member), QRL_FIELD_NAME, (const char *const[]) {                   \
            __VA_ARGS__, NULL                                                                      \
        }                                                                                          \
    }

/* A table of fields ends with {0}. */
json_t *qrl_json_put_fields(json_t *object, const qrl_field *fields, const void *record);
qrl_status qrl_json_get_fields(const json_t *object, const qrl_field *fields, void *record);

#endif
