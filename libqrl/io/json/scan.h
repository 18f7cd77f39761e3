/* Checking that text is JSON, and the checksum of what it means.
 *
 * The reader builds no tree: once the text is known to be sound, a value is just its stretch of the
 * text. So a document takes no memory beyond itself. Call these in the "C" locale. */
#ifndef QRL_IO_JSON_SCAN_H
#define QRL_IO_JSON_SCAN_H

#include "base/text.h"

typedef struct {
    const char *start, *end; /* NULL for a value that is absent */
} qrl_json;

/* Checks the syntax and the nesting, after any byte-order mark. The checksum ignores what an editor
 * may change: white space, the order of keys, and how numbers and characters are spelt. It leaves
 * out the root's own "checksum". */
qrl_status qrl_json_scan(const char *text, size_t length, qrl_json *root, uint64_t *checksum);

/* Refuses text that nothing after it could make sound. */
qrl_status qrl_json_scan_opening(const char *text, size_t length);

/* ---- For the reader, on sound text ---- */

static inline const char *qrl_json_skip_blanks(const char *at, const char *end) {
    while (at < end && *at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')) {
        at++;
    }
    return at;
}

/* Writes as many of a string's bytes as fit in `room`, then a terminator, and returns how many. */
size_t qrl_json_decode(qrl_json string, char *bytes, size_t room);

/* Gives a string's bytes: in place if it has no escapes, and otherwise in `buffer`. */
qrl_status qrl_json_unquote(qrl_json string, qrl_text *buffer, const char **bytes, size_t *length);

#endif
