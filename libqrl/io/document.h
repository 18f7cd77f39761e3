/* Versioned JSON documents, as text and as files. docs/formats.md describes them. */
#ifndef QRL_IO_DOCUMENT_H
#define QRL_IO_DOCUMENT_H

#include "io/json.h"

typedef struct {
    const char *name;
    int version;
    /* Adds the source's members to `object`, in the manner of qrl_json_put(). */
    json_t *(*write)(json_t *object, const void *source);
    /* Builds `target` from an object's members. */
    qrl_status (*read)(const json_t *object, void *target);
} qrl_format;

/* A model holds a circuit, and a checkpoint a model. The targets are the addresses of handles. */
extern const qrl_format qrl_circuit_format, qrl_model_format;

qrl_status qrl_document_to_text(const qrl_format *format, const void *source, char **text);
qrl_status qrl_document_from_text(const qrl_format *format, const char *text, size_t length,
                                  void *target);
qrl_status qrl_document_save(const qrl_format *format, const void *source, const char *path);
qrl_status qrl_document_load(const qrl_format *format, const char *path, void *target);

/* Passes `status` on, with a bad argument blamed on the document that supplied it. */
static inline qrl_status qrl_as_damage(qrl_status status) {
    return status == QRL_ERROR_ARGUMENT ? QRL_ERROR_FORMAT : status;
}

#endif
