#include "io/document.h"

#include "base/check.h"
#include "base/file.h"
#include "io/upgrade.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* How every document begins when the library has written it. */
static const char SIGNATURE[] = "{\"format\":\"libqrl-";

enum { CHECKSUM_BYTES = 17, OPENING_BYTES = 1 << 16 };

static qrl_status scan(const char *text, size_t length, qrl_json *root,
                       char digits[CHECKSUM_BYTES]) {
    uint64_t checksum = 0;
    QRL_TRY(qrl_json_scan(text, length, root, &checksum));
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
    QRL_TRY(scan(text->data, text->length, &(qrl_json){0}, digits));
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
    QRL_TRY(qrl_json_require(value, key));
    qrl_json_object object;
    QRL_TRY(qrl_json_open(value, key, &object));
    return format->read(&object, target);
}

typedef struct {
    const qrl_format *format;
    const char *path;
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

static qrl_status verify(qrl_json claimed, const char *digits) {
    char saved[QRL_NAME_BYTES];
    QRL_TRY(qrl_json_read_name(claimed, "checksum", saved));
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
    QRL_TRY(qrl_json_open((qrl_json){text->data, text->data + text->length}, object->name, object));
    return job->format->read(object, job->target);
}

static qrl_status read_document(void *context) {
    const reading *job = context;
    qrl_json root;
    qrl_json_object object;
    int64_t version = 0;
    char digits[CHECKSUM_BYTES];
    QRL_TRY(scan(job->text, job->length, &root, digits));
    QRL_TRY(qrl_json_open(root, job->format->name, &object));
    QRL_TRY(read_version(job->format, &object, &version));
    const qrl_json checksum = qrl_json_get(&object, "checksum");
    QRL_TRY(qrl_json_is_none(checksum) ? QRL_OK : verify(checksum, digits));
    QRL_TRY(version == 1 ? qrl_check_old_keys(job->format, &object) : QRL_OK);
    if (version == QRL_FORMAT_VERSION || !job->format->upgrade) {
        return job->format->read(&object, job->target);
    }
    qrl_text upgraded = {0};
    const qrl_status status = upgrade_and_read(job, &object, &upgraded);
    free(upgraded.data);
    return status;
}

/* Whatever could be saved must load, so the library's own text is limited by memory alone, unless
 * it comes from a stream that may never end. `size` is 0 for a stream. */
static qrl_status check_bytes(const char *text, size_t start, size_t length, size_t size) {
    const size_t signature = strlen(SIGNATURE);
    if (size < length || length < signature || memcmp(text, SIGNATURE, signature) != 0) {
        QRL_TRY(qrl_check_count("the document's size in bytes", qrl_max(size, length), 0,
                                QRL_MAX_FILE_BYTES));
    }
    return memchr(text + start, 0, length - start)
               ? QRL_FAIL(QRL_ERROR_FORMAT, "the document must be JSON in UTF-8, but it has zero "
                                            "bytes, as UTF-16 or a damaged file would")
               : QRL_OK;
}

qrl_status qrl_document_from_text(const qrl_format *format, const char *text, size_t length,
                                  void *target) {
    QRL_REQUIRE(text);
    QRL_TRY(check_bytes(text, 0, length, length));
    return qrl_in_c_locale(read_document, &(reading){format, NULL, text, length, target});
}

static qrl_status check_chunk(const qrl_text *text, size_t start, size_t size) {
    QRL_TRY(check_bytes(text->data, start, text->length, size));
    const bool has_opening = start < OPENING_BYTES && text->length >= OPENING_BYTES;
    return has_opening ? qrl_json_scan_opening(text->data, text->length) : QRL_OK;
}

static qrl_status read_file(void *context) {
    reading *job = context;
    qrl_text text = {0};
    qrl_status status = qrl_read_file(job->path, check_chunk, &text);
    job->text = text.data;
    job->length = text.length;
    status = status == QRL_OK ? read_document(job) : status;
    free(text.data);
    return status;
}

qrl_status qrl_document_load(const qrl_format *format, const char *path, void *target) {
    QRL_REQUIRE(path);
    const qrl_status status =
        qrl_in_c_locale(read_file, &(reading){format, path, .target = target});
    return status == QRL_OK || status == QRL_ERROR_IO
               ? status
               : QRL_FAIL(status, "%.100s: %s", path, qrl_last_error());
}
