/* Checking that text is JSON, and the checksum of what it means.
 *
 * The reader builds no tree: once the text is known to be sound, a value is just its stretch of the
 * text. So a document takes no memory beyond itself, and no host's locale can reach it. */
#ifndef QRL_IO_JSON_SCAN_H
#define QRL_IO_JSON_SCAN_H

#include "base/text.h"

typedef struct {
    const char *start, *end; /* NULL for a value that is absent */
    bool lenient;            /* its objects may have keys that nobody reads */
} qrl_json;

/* Checks the syntax and the nesting. A byte-order mark is skipped. */
qrl_status qrl_json_scan(const char *text, size_t length, qrl_json *root);

/* Ignores what an editor may change: white space, the order of keys, and how numbers and characters
 * are spelt. The root's own "checksum" is left out. Call it in the "C" locale. */
qrl_status qrl_json_checksum(qrl_json root, uint64_t *checksum);

/* ---- For the reader, on sound text ---- */

static inline const char *qrl_json_skip_blanks(const char *at, const char *end) {
    while (at < end && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')) {
        at++;
    }
    return at;
}

double qrl_json_number(qrl_json value);

/* Gives a string's bytes: in place if it has no escapes, and otherwise in `buffer`. */
qrl_status qrl_json_unquote(qrl_json value, qrl_text *buffer, const char **bytes, size_t *length);

#endif
