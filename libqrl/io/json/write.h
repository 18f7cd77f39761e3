/* Writing JSON straight into text, in the "C" locale. A value in an array has a NULL key. As with
 * all text, the first failure sticks. */
#ifndef QRL_IO_JSON_WRITE_H
#define QRL_IO_JSON_WRITE_H

#include "base/schema.h"
#include "base/statistics.h"
#include "io/json/scan.h"

/* `bracket` is { or [, and then } or ]. */
void qrl_json_begin(qrl_text *text, const char *key, char bracket);
void qrl_json_end(qrl_text *text, char bracket);

void qrl_json_put_real(qrl_text *text, const char *key, double value);
void qrl_json_put_long(qrl_text *text, const char *key, uint64_t count);
void qrl_json_put_text(qrl_text *text, const char *key, const char *string);
/* These pack a long array. */
void qrl_json_put_column(qrl_text *text, const char *key, qrl_column column);
void qrl_json_put_reals(qrl_text *text, const char *key, const double *values, size_t length);
/* Copies a value as it is spelt, unless it is absent. */
void qrl_json_put_copy(qrl_text *text, const char *key, qrl_json value);

/* Adds the record's fields to the open object. */
void qrl_json_put_fields(qrl_text *text, const qrl_record *record, const void *values);

#endif
