#include "base/text.h"

#include "base/check.h"
#include "base/memory.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Makes room for `length` more bytes and the terminator. */
static bool make_room(qrl_text *text, size_t length) {
    if (text->status == QRL_OK) {
        text->status = qrl_reserve(&text->data, &text->capacity, text->length + length + 1, 1);
    }
    return text->status == QRL_OK;
}

void qrl_text_append(qrl_text *text, const char *bytes, size_t length) {
    if (make_room(text, length)) {
        memcpy(text->data + text->length, bytes, length);
        text->length += length;
        text->data[text->length] = '\0';
    }
}

void qrl_text_printf(qrl_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0) {
        text->status = QRL_FAIL(QRL_ERROR_MEMORY, "out of memory for formatting text");
    } else if (make_room(text, (size_t)length)) {
        va_start(arguments, format);
        (void)vsnprintf(text->data + text->length, (size_t)length + 1, format, arguments);
        va_end(arguments);
        text->length += (size_t)length;
    }
}

qrl_status qrl_in_c_locale(qrl_status (*action)(void *context), void *context) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) {
        return QRL_FAIL(QRL_ERROR_MEMORY, "out of memory for the C locale");
    }
    locale_t previous = uselocale(plain);
    const qrl_status status = action(context);
    uselocale(previous);
    freelocale(plain);
    return status;
}

typedef struct {
    qrl_writer_fn write;
    const void *source;
    qrl_text text;
} writing;

static qrl_status run_writer(void *context) {
    writing *job = context;
    qrl_text_append(&job->text, "", 0);
    QRL_TRY(job->write(job->source, &job->text));
    return job->text.status;
}

qrl_status qrl_text_build(qrl_writer_fn write, const void *source, char **text) {
    QRL_REQUIRE(text);
    writing job = {.write = write, .source = source};
    const qrl_status status = qrl_in_c_locale(run_writer, &job);
    if (status != QRL_OK) {
        free(job.text.data);
        return status;
    }
    *text = job.text.data;
    return QRL_OK;
}

void qrl_text_free(char *text) { free(text); }
