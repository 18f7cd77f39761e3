#include "io/json/write.h"

#include "io/json/base64.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* People read and edit the short arrays. Packing takes half the room and a tenth of the time. */
enum { LONGEST_PLAIN_ARRAY = 1024 };

static void append(qrl_text *text, const char *word) { qrl_text_append(text, word, strlen(word)); }

static void start_value(qrl_text *text, const char *key) {
    const int last = text->length > 0 ? text->data[text->length - 1] : '[';
    if (last != '[' && last != '{') {
        append(text, ",");
    }
    if (key) {
        append(text, "\"");
        append(text, key);
        append(text, "\":");
    }
}

static void put_word(qrl_text *text, const char *key, const char *word) {
    start_value(text, key);
    append(text, word);
}

void qrl_json_begin(qrl_text *text, const char *key, char bracket) {
    put_word(text, key, (const char[]){bracket, '\0'});
}

void qrl_json_end(qrl_text *text, char bracket) { qrl_text_append(text, &bracket, 1); }

/* A million gates hold several million of these, and printf would take most of the time. */
static void put_small_whole(qrl_text *text, const char *key, double value) {
    char digits[16] = "";
    char *first = digits + sizeof digits - 1;
    uint32_t rest = (uint32_t)fabs(value);
    do {
        *--first = (char)('0' + rest % 10);
    } while ((rest /= 10) > 0);
    if (value < 0) {
        *--first = '-';
    }
    put_word(text, key, first);
}

void qrl_json_put_real(qrl_text *text, const char *key, double value) {
    if (!isfinite(value)) {
        const char *infinity = value > 0 ? "inf" : "-inf";
        qrl_json_put_text(text, key, isnan(value) ? "nan" : infinity);
    } else if (value == 0 && signbit(value)) {
        put_word(text, key, "-0.0");
    } else if (fabs(value) <= UINT32_MAX && value == trunc(value)) {
        put_small_whole(text, key, value);
    } else {
        start_value(text, key);
        qrl_text_printf(text, "%.17g", value);
    }
}

void qrl_json_put_long(qrl_text *text, const char *key, uint64_t count) {
    start_value(text, key);
    qrl_text_printf(text, "\"%" PRIu64 "\"", count);
}

void qrl_json_put_text(qrl_text *text, const char *key, const char *string) {
    put_word(text, key, "\"");
    for (; *string; string++) {
        if ((unsigned char)*string < ' ') {
            qrl_text_printf(text, "\\u%04x", *string);
        } else {
            append(text, (const char[]){'\\', *string, '\0'} + (*string != '"' && *string != '\\'));
        }
    }
    append(text, "\"");
}

void qrl_json_put_reals(qrl_text *text, const char *key, const double *values, size_t length) {
    if (length <= LONGEST_PLAIN_ARRAY) {
        qrl_json_begin(text, key, '[');
        for (size_t i = 0; i < length; i++) {
            qrl_json_put_real(text, NULL, values[i]);
        }
        qrl_json_end(text, ']');
        return;
    }
    const size_t letters = qrl_base64_length(length * sizeof *values);
    put_word(text, key, "\"");
    if (qrl_text_reserve(text, letters + 1)) {
        qrl_base64_encode((const unsigned char *)values, length * sizeof *values,
                          text->data + text->length);
        text->length += letters;
    }
    append(text, "\"");
}

void qrl_json_put_copy(qrl_text *text, const char *key, qrl_json value) {
    if (value.start) {
        start_value(text, key);
        qrl_text_append(text, value.start, (size_t)(value.end - value.start));
    }
}

/* A setting of 0.99 should not show as 0.98999999999999999. */
static void put_setting(qrl_text *text, const char *key, double value) {
    char digits[32];
    (void)snprintf(digits, sizeof digits, "%.15g", value);
    if (isnormal(value) && strtod(digits, NULL) == value) {
        put_word(text, key, digits);
    } else {
        qrl_json_put_real(text, key, value);
    }
}

static void put_field(qrl_text *text, const qrl_field *field, const void *values) {
    const double value = qrl_field_get(field, values);
    switch (field->kind) {
    case QRL_FIELD_LONG_COUNT:
        qrl_json_put_long(text, field->name,
                          *(const uint64_t *)((const char *)values + field->offset));
        break;
    case QRL_FIELD_CHOICE:
        qrl_json_put_text(text, field->name, field->choices->names[(size_t)value]);
        break;
    case QRL_FIELD_FLAG:
        put_word(text, field->name, value != 0 ? "true" : "false");
        break;
    case QRL_FIELD_COUNT:
    case QRL_FIELD_REAL:
        if (field->may_be_auto && value == QRL_VALIDATE_AUTO) {
            qrl_json_put_text(text, field->name, "auto");
        } else {
            put_setting(text, field->name, value);
        }
        break;
    case QRL_FIELD_RESERVED:
        break;
    }
}

void qrl_json_put_fields(qrl_text *text, const qrl_record *record, const void *values) {
    for (size_t i = 0; i < record->count; i++) {
        put_field(text, &record->fields[i], values);
    }
}
