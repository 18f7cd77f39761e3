/* Jansson's parser needs two guards. It recurses 2,048 deep, which could overflow a small thread's
 * stack. And when its buffer for a token cannot grow, it drops the character and goes on, so that a
 * number silently changes or an assertion ends the process.
 *
 * So it reads `["   ",` DOCUMENT `]`, where the blanks outnumber the bytes of any token. The buffer
 * then does all its growing before the document starts, and we can stop if that failed. */
#include "io/parse.h"

#include "base/check.h"

#include <errno.h>
#include <string.h>

typedef struct {
    size_t longest_token;
    bool closed; /* the text does not break off inside a string or a bracket */
} outline;

static qrl_status scan(const char *text, size_t length, outline *found) {
    size_t depth = 0;
    size_t token_start = 0;
    bool in_string = false;
    for (size_t i = 0; i < length; i++) {
        found->longest_token = qrl_max(found->longest_token, i + 1 - token_start);
        if (in_string) {
            in_string = text[i] != '"';
            i += text[i] == '\\';
        } else if (text[i] == '[' || text[i] == '{') {
            QRL_TRY(qrl_check_count("the document's nesting", ++depth, 0, QRL_MAX_FILE_NESTING));
        } else {
            in_string = text[i] == '"';
            depth -= depth > 0 && (text[i] == ']' || text[i] == '}');
            token_start = text[i] == ',' || text[i] == ' ' ? i : token_start;
        }
    }
    found->closed = length > 0 && depth == 0 && !in_string;
    return QRL_OK;
}

/* The buffer doubles from 16 bytes, so the closing quote falls midway between two growths. */
static size_t blanks_for(size_t longest_token) {
    size_t blanks = 24;
    while (blanks < longest_token) {
        blanks *= 2;
    }
    return blanks;
}

enum { OPENING, BLANKS, SEPARATOR, DOCUMENT, CLOSING, PIECES };

typedef struct {
    struct piece {
        const char *bytes; /* NULL for blanks */
        size_t length;
    } pieces[PIECES];
    size_t current;
} feed;

/* Jansson asks for more only once it has taken in all that it was given. */
static size_t supply(void *buffer, size_t room, void *context) {
    feed *input = context;
    while (input->current < CLOSING && input->pieces[input->current].length == 0) {
        input->current++;
    }
    if (input->current <= SEPARATOR && errno == ENOMEM) {
        return 0;
    }
    struct piece *piece = &input->pieces[input->current];
    const size_t length = qrl_min(room, piece->length);
    if (piece->bytes) {
        memcpy(buffer, piece->bytes, length);
        piece->bytes += length;
    } else {
        memset(buffer, ' ', length);
    }
    piece->length -= length;
    return length;
}

qrl_status qrl_json_parse(const char *text, size_t length, json_t **root) {
    outline found = {0};
    QRL_TRY(scan(text, length, &found));
    feed input = {.pieces = {[OPENING] = {"[\"", 2},
                             [BLANKS] = {NULL, blanks_for(found.longest_token)},
                             [SEPARATOR] = {"\",\n", 3},
                             [DOCUMENT] = {text, length},
                             [CLOSING] = {"]", found.closed}}};
    json_error_t error;
    errno = 0;
    /* Other tools write 1.0 as 1, and 1e20 with all its digits. */
    json_t *pair = json_load_callback(supply, &input,
                                      JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &error);
    if (!pair && errno == ENOMEM) {
        return QRL_FAIL(QRL_ERROR_MEMORY, "out of memory for reading the document");
    }
    if (!pair) {
        return QRL_FAIL(QRL_ERROR_FORMAT,
                        "the document must be JSON, in UTF-8 without a byte-order mark; at line "
                        "%d, column %d: %s",
                        error.line - 1, error.column, error.text);
    }
    *root = json_array_size(pair) == 2 ? json_incref(json_array_get(pair, 1)) : NULL;
    json_decref(pair);
    return *root ? QRL_OK : QRL_FAIL(QRL_ERROR_FORMAT, "the document must be one JSON value");
}
