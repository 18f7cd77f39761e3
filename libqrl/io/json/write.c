#include "io/json/write.h"

#include "base/check.h"
#include "io/json/base64.h"
#include "io/json/number.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* People read and edit the short arrays. Packing takes half the room and a tenth of the time. */
enum { LONGEST_PLAIN_ARRAY = 1024 };

static void append(qrl_text *text, const char *word) { qrl_text_append(text, word, strlen(word)); }

static bool needs_escape(char c) { return (unsigned char)c < ' ' || c == '"' || c == '\\'; }

static void append_quoted(qrl_text *text, const char *string) {
    append(text, "\"");
    while (*string) {
        const char *plain = string;
        while (!needs_escape(*string)) {
            string++;
        }
        qrl_text_append(text, plain, (size_t)(string - plain));
        if (*string) {
            qrl_text_printf(text, *string < ' ' ? "\\u%04x" : "\\%c", *string);
            string++;
        }
    }
    append(text, "\"");
}

static void start_value(qrl_text *text, const char *key) {
    const int last = text->length > 0 ? text->data[text->length - 1] : '[';
    if (last != '[' && last != '{') {
        append(text, ",");
    }
    if (key) {
        append_quoted(text, key);
        append(text, ":");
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

void qrl_json_put_real(qrl_text *text, const char *key, double value) {
    if (!isfinite(value)) {
        const char *infinity = value > 0 ? "inf" : "-inf";
        qrl_json_put_text(text, key, isnan(value) ? "nan" : infinity);
        return;
    }
    start_value(text, key);
    if (qrl_text_reserve(text, QRL_SPELT_NUMBER_BYTES)) {
        text->length += qrl_spell_number(value, text->data + text->length);
    }
}

void qrl_json_put_long(qrl_text *text, const char *key, uint64_t count) {
    start_value(text, key);
    qrl_text_printf(text, "\"%" PRIu64 "\"", count);
}

void qrl_json_put_text(qrl_text *text, const char *key, const char *string) {
    start_value(text, key);
    append_quoted(text, string);
}

/* Three doubles make a whole number of letters. */
static void put_packed(qrl_text *text, const char *key, qrl_column column) {
    enum { AT_ONCE = 3 * 64 };
    double values[AT_ONCE];
    put_word(text, key, "\"");
    qrl_text_reserve(text, qrl_base64_length(column.count * sizeof *values) + 1);
    for (size_t first = 0; text->status == QRL_OK && first < column.count; first += AT_ONCE) {
        const size_t count = qrl_min(AT_ONCE, column.count - first);
        for (size_t i = 0; i < count; i++) {
            values[i] = column.values[(first + i) * column.stride];
        }
        qrl_base64_encode((const unsigned char *)values, count * sizeof *values,
                          text->data + text->length);
        text->length += qrl_base64_length(count * sizeof *values);
    }
    append(text, "\"");
}

void qrl_json_put_column(qrl_text *text, const char *key, qrl_column column) {
    if (column.count > LONGEST_PLAIN_ARRAY) {
        put_packed(text, key, column);
        return;
    }
    qrl_json_begin(text, key, '[');
    for (size_t i = 0; i < column.count; i++) {
        qrl_json_put_real(text, NULL, column.values[i * column.stride]);
    }
    qrl_json_end(text, ']');
}

void qrl_json_put_reals(qrl_text *text, const char *key, const double *values, size_t length) {
    qrl_json_put_column(text, key, (qrl_column){values, length, 1});
}

void qrl_json_put_copy(qrl_text *text, const char *key, qrl_json value) {
    if (value.start) {
        start_value(text, key);
        qrl_text_append(text, value.start, (size_t)(value.end - value.start));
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
            qrl_json_put_real(text, field->name, value);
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
