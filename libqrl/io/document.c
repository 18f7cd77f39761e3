#include "io/document.h"

#include "base/check.h"
#include "base/file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* How every document begins when the library has written it. */
static const char SIGNATURE[] = "{\"format\":\"libqrl-";

enum { CHECKSUM_BYTES = 17 };

static qrl_status spell_checksum(qrl_json root, char digits[CHECKSUM_BYTES]) {
    uint64_t checksum = 0;
    QRL_TRY(qrl_json_checksum(root, &checksum));
    (void)snprintf(digits, CHECKSUM_BYTES, "%016" PRIx64, checksum);
    return QRL_OK;
}

typedef struct {
    const qrl_format *format;
    const void *source;
} writing;

static qrl_status write_document(const void *context, qrl_text *text) {
    const writing *job = context;
    qrl_json_begin(text, NULL, '{');
    qrl_json_put_text(text, "format", job->format->name);
    qrl_json_put_real(text, "version", QRL_FORMAT_VERSION);
    job->format->write(text, job->source);
    qrl_json_end(text, '}');
    QRL_TRY(text->status);
    char digits[CHECKSUM_BYTES];
    QRL_TRY(spell_checksum((qrl_json){text->data, text->data + text->length, false}, digits));
    text->length--;
    qrl_json_put_text(text, "checksum", digits);
    qrl_text_append(text, "}\n", 2);
    return QRL_OK;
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

void qrl_document_put(qrl_text *text, const char *key, const qrl_format *format,
                      const void *source) {
    qrl_json_begin(text, key, '{');
    format->write(text, source);
    qrl_json_end(text, '}');
}

qrl_status qrl_document_get(qrl_json_object *parent, const char *key, const qrl_format *format,
                            void *target) {
    const qrl_json value = qrl_json_get(parent, key);
    if (qrl_json_is_none(value)) {
        return QRL_FAIL(QRL_ERROR_FORMAT, "\"%s\" is missing", key);
    }
    qrl_json_object object;
    QRL_TRY(qrl_json_open(value, key, &object));
    return format->read(&object, target);
}

typedef struct {
    const qrl_format *format;
    const char *text;
    size_t length;
    void *target;
} reading;

static qrl_status read_version(const qrl_format *format, qrl_json_object *root, int64_t *version) {
    char name[QRL_NAME_BYTES];
    QRL_TRY(qrl_json_read_name(qrl_json_get(root, "format"), "format", name));
    if (strcmp(name, format->name) != 0) {
        return QRL_FAIL(QRL_ERROR_FORMAT, "the document is a \"%.40s\", not a \"%s\"", name,
                        format->name);
    }
    QRL_TRY(qrl_json_read_whole(qrl_json_get(root, "version"), "version", 1, INT32_MAX, version));
    if (*version > QRL_FORMAT_VERSION) {
        return QRL_FAIL(QRL_ERROR_FORMAT,
                        "the document has version %d, which needs a newer libqrl than %s",
                        (int)*version, qrl_version());
    }
    return QRL_OK;
}

static qrl_status verify(qrl_json root, qrl_json claimed) {
    char saved[QRL_NAME_BYTES];
    char digits[CHECKSUM_BYTES];
    QRL_TRY(qrl_json_read_name(claimed, "checksum", saved));
    QRL_TRY(spell_checksum(root, digits));
    return strcmp(saved, digits) == 0
               ? QRL_OK
               : QRL_FAIL(QRL_ERROR_FORMAT,
                          "the document does not match its checksum, so it is damaged; if you "
                          "edited it on purpose, delete the key \"checksum\"");
}

static qrl_status upgrade_and_read(const reading *job, qrl_json_object *object, qrl_text *text) {
    qrl_json_begin(text, NULL, '{');
    QRL_TRY(job->format->upgrade(object, text));
    qrl_json_end(text, '}');
    QRL_TRY(text->status);
    QRL_TRY(qrl_json_open((qrl_json){text->data, text->data + text->length, true}, object->name,
                          object));
    return job->format->read(object, job->target);
}

static qrl_status read_document(void *context) {
    const reading *job = context;
    qrl_json root;
    qrl_json_object object;
    int64_t version = 0;
    QRL_TRY(qrl_json_scan(job->text, job->length, &root));
    QRL_TRY(qrl_json_open(root, "the document", &object));
    QRL_TRY(read_version(job->format, &object, &version));
    const qrl_json checksum = qrl_json_get(&object, "checksum");
    QRL_TRY(qrl_json_is_none(checksum) ? QRL_OK : verify(root, checksum));
    /* Version 1 ignored the keys that it did not know. */
    object.lenient = version == 1;
    if (version == QRL_FORMAT_VERSION || !job->format->upgrade) {
        return job->format->read(&object, job->target);
    }
    qrl_text upgraded = {0};
    const qrl_status status = upgrade_and_read(job, &object, &upgraded);
    free(upgraded.data);
    return status;
}

/* Whatever could be saved must load, so the library's own text is limited by memory alone. */
static qrl_status check_size(const char *text, size_t length, size_t size) {
    const bool ours =
        length >= strlen(SIGNATURE) && memcmp(text, SIGNATURE, strlen(SIGNATURE)) == 0;
    return ours ? QRL_OK
                : qrl_check_count("the document's size in bytes", size, 0, QRL_MAX_FILE_BYTES);
}

qrl_status qrl_document_from_text(const qrl_format *format, const char *text, size_t length,
                                  void *target) {
    QRL_REQUIRE(text);
    QRL_TRY(check_size(text, length, length));
    return qrl_in_c_locale(read_document, &(reading){format, text, length, target});
}

static qrl_status check_chunk(const qrl_text *text, size_t start, size_t size) {
    QRL_TRY(check_size(text->data, text->length, size));
    return memchr(text->data + start, 0, text->length - start)
               ? QRL_FAIL(QRL_ERROR_FORMAT, "the document must be JSON in UTF-8, but it has zero "
                                            "bytes, as UTF-16 or a damaged file would")
               : QRL_OK;
}

qrl_status qrl_document_load(const qrl_format *format, const char *path, void *target) {
    qrl_text text = {0};
    qrl_status status = qrl_read_file(path, check_chunk, &text);
    if (status == QRL_OK) {
        status = qrl_document_from_text(format, text.data, text.length, target);
    }
    if (status != QRL_OK && status != QRL_ERROR_IO && path) {
        qrl_set_message("%.100s: %s", path, qrl_last_error());
    }
    free(text.data);
    return status;
}
