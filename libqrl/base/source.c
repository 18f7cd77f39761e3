#include "base/source.h"

#include "base/check.h"
#include "base/memory.h"

#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_NAME = 64, REALS_A_LINE = 4, INTEGERS_A_LINE = 16 };

static bool is_keyword(const char *name) {
    static const char keywords[] =
        " auto break case char const continue default do double else enum extern float for goto if"
        " inline int long register restrict return short signed sizeof static struct switch typedef"
        " union unsigned void volatile while ";
    char word[LONGEST_NAME + 3];
    (void)snprintf(word, sizeof word, " %s ", name);
    return strstr(keywords, word) != NULL;
}

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

qrl_status qrl_check_source_name(const char *name) {
    const size_t length = strspn(name, CAPITALS "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (length > 0) {
        QRL_TRY(qrl_check_count("the length of name", length, 1, LONGEST_NAME));
    }
    if (length == 0 || name[length] != '\0' || strchr("0123456789", name[0]) || is_keyword(name)) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT, "name is \"%.64s\", but must be a C identifier", name);
    }
    /* strchr() finds the terminator too, as it should: "_" would make "__act". */
    if (name[0] == '_' && strchr(CAPITALS "_", name[1])) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT, "name is \"%s\", an identifier that C reserves", name);
    }
    return QRL_OK;
}

void qrl_emit(const qrl_source *source, const char *pattern) {
    static const char marks[] = "@$`";
    const char *const expansions[] = {source->name, source->single ? "float" : "double",
                                      source->single ? "f" : ""};
    while (*pattern) {
        const size_t plain = strcspn(pattern, marks);
        qrl_text_append(source->text, pattern, plain);
        pattern += plain;
        if (*pattern) {
            const char *expansion = expansions[strchr(marks, *pattern++) - marks];
            qrl_text_append(source->text, expansion, strlen(expansion));
        }
    }
}

static qrl_status append_formatted(qrl_text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    const int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (length < 0) {
        return QRL_FAIL(QRL_ERROR_MEMORY, "out of memory for formatting text");
    }
    char *line = NULL;
    QRL_ALLOC(line, (size_t)length + 1);
    (void)vsnprintf(line, (size_t)length + 1, format, arguments);
    qrl_text_append(text, line, (size_t)length);
    free(line);
    return text->status;
}

/* No expansion holds a %, so the marks can be expanded before the arguments come in. */
void qrl_emitf(const qrl_source *source, const char *pattern, ...) {
    qrl_text format = {.status = source->text->status};
    qrl_text_append(&format, "", 0);
    qrl_emit(&(qrl_source){&format, source->name, source->single}, pattern);
    va_list arguments;
    va_start(arguments, pattern);
    source->text->status = format.status == QRL_OK
                               ? append_formatted(source->text, format.data, arguments)
                               : format.status;
    va_end(arguments);
    free(format.data);
}

void qrl_emit_real(const qrl_source *source, double value) {
    if (source->text->status != QRL_OK) {
        return;
    }
    if (!(fabs(value) <= (source->single ? FLT_MAX : DBL_MAX))) {
        source->text->status =
            QRL_FAIL(QRL_ERROR_NUMERIC, "the export needs the number %g, which no %s holds", value,
                     source->single ? "float" : "double");
        return;
    }
    /* Rounding first turns what a compiler would warn of as an underflow into 0. */
    const double rounded = (source->single ? (float)value : value) + 0.0;
    const char *suffix = source->single ? "f" : "";
    const int digits = source->single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    if (rounded == trunc(rounded) && fabs(rounded) < pow(10, digits)) {
        qrl_text_printf(source->text, "%.1f%s", rounded, suffix);
    } else {
        qrl_text_printf(source->text, "%.*g%s", digits, rounded, suffix);
    }
}

static void start_entry(const qrl_source *source, size_t index, size_t a_line) {
    qrl_emit(source, index == 0 ? " = {" : ",");
    qrl_emit(source, index % a_line == 0 ? "\n    " : " ");
}

static void end_table(const qrl_source *source) { qrl_emit(source, ",\n};\n"); }

void qrl_emit_reals(const qrl_source *source, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        start_entry(source, i, REALS_A_LINE);
        qrl_emit_real(source, values[i]);
    }
    end_table(source);
}

void qrl_emit_pairs(const qrl_source *source, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        start_entry(source, i, REALS_A_LINE / 2);
        qrl_emit(source, "{");
        qrl_emit_real(source, values[2 * i]);
        qrl_emit(source, ", ");
        qrl_emit_real(source, values[2 * i + 1]);
        qrl_emit(source, "}");
    }
    end_table(source);
}

void qrl_emit_integers(const qrl_source *source, const int32_t *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        start_entry(source, i, INTEGERS_A_LINE);
        qrl_text_printf(source->text, "%d", values[i]);
    }
    end_table(source);
}
