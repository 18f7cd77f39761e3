#include "io/document.h"

#include "base/check.h"
#include "base/file.h"
#include "io/parse.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const qrl_format *format;
    const void *source;
} writing;

static int append_chunk(const char *chunk, size_t length, void *text) {
    qrl_text_append(text, chunk, length);
    return 0;
}

static qrl_status check_size(size_t bytes) {
    return qrl_check_count("the document's size in bytes", bytes, 0, QRL_MAX_FILE_BYTES);
}

static qrl_status write_document(const void *context, qrl_text *text) {
    const writing *job = context;
    json_t *root = qrl_json_put(json_object(), "format", json_string(job->format->name));
    root = qrl_json_put(root, "version", json_integer(job->format->version));
    root = job->format->write(root, job->source);
    const int outcome = root ? json_dump_callback(root, append_chunk, text, JSON_COMPACT) : -1;
    json_decref(root);
    if (outcome != 0) {
        return QRL_FAIL(QRL_ERROR_MEMORY,
                        "out of memory for the document, or a name in it is not UTF-8");
    }
    qrl_text_append(text, "\n", 1);
    /* Never write what could not be read back. */
    return check_size(text->length);
}

qrl_status qrl_document_to_text(const qrl_format *format, const void *source, char **text) {
    return qrl_text_build(write_document, &(writing){format, source}, text);
}

qrl_status qrl_document_save(const qrl_format *format, const void *source, const char *path) {
    char *text = NULL;
    QRL_TRY(qrl_document_to_text(format, source, &text));
    const qrl_status status = qrl_replace_file(path, text);
    qrl_text_free(text);
    return status;
}

typedef struct {
    const qrl_format *format;
    const char *text;
    size_t length;
    void *target;
} reading;

static qrl_status read_root(const reading *job, const json_t *root) {
    const char *name = NULL;
    int64_t version = 0;
    QRL_TRY(qrl_json_read_string(json_object_get(root, "format"), "format", &name));
    if (strcmp(name, job->format->name) != 0) {
        return QRL_FAIL(QRL_ERROR_FORMAT, "the document is a \"%.40s\", not a \"%s\"", name,
                        job->format->name);
    }
    QRL_TRY(
        qrl_json_read_whole(json_object_get(root, "version"), "version", 1, INT32_MAX, &version));
    if (version > job->format->version) {
        return QRL_FAIL(QRL_ERROR_FORMAT,
                        "the document has version %d, which needs a newer libqrl than %s",
                        (int)version, qrl_version());
    }
    return job->format->read(root, job->target);
}

static qrl_status read_document(void *context) {
    const reading *job = context;
    json_t *root = NULL;
    QRL_TRY(qrl_json_parse(job->text, job->length, &root));
    const qrl_status status = read_root(job, root);
    json_decref(root);
    return status;
}

qrl_status qrl_document_from_text(const qrl_format *format, const char *text, size_t length,
                                  void *target) {
    QRL_REQUIRE(text);
    QRL_TRY(check_size(length));
    return qrl_in_c_locale(read_document, &(reading){format, text, length, target});
}

qrl_status qrl_document_load(const qrl_format *format, const char *path, void *target) {
    qrl_text text = {0};
    qrl_status status = qrl_read_file(path, &text);
    if (status == QRL_OK) {
        status = qrl_document_from_text(format, text.data ? text.data : "", text.length, target);
        if (status != QRL_OK) {
            qrl_set_message("%.100s: %s", path, qrl_last_error());
        }
    }
    free(text.data);
    return status;
}
