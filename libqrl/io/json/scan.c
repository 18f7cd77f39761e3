#include "io/json/scan.h"

#include "base/check.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "io/json/number.h"

#include <ctype.h>
#include <stdlib.h>

enum { VALUES_PER_POLL = 1 << 16, LONGEST_CHARACTER = 4 };

static const char ESCAPES[] = "\"\\/bfnrt";

static uint32_t read_code_unit(const char *escape) {
    const char digits[] = {escape[2], escape[3], escape[4], escape[5], '\0'};
    return (uint32_t)strtoul(digits, NULL, 16);
}

/* Reads an escape, or a surrogate pair of them, and moves past it. */
static uint32_t read_escape(const char **escape) {
    const char *at = *escape;
    if (at[1] != 'u') {
        *escape += 2;
        return (uint32_t) "\"\\/\b\f\n\r\t"[strchr(ESCAPES, at[1]) - ESCAPES];
    }
    const uint32_t code = read_code_unit(at);
    const bool paired =
        code >> 10 == 0x36 && at[6] == '\\' && at[7] == 'u' && read_code_unit(at + 6) >> 10 == 0x37;
    *escape += paired ? 12 : 6;
    return paired ? 0x10000 + ((code & 0x3ff) << 10 | (read_code_unit(at + 6) & 0x3ff)) : code;
}

static size_t write_utf8(uint32_t code, char *bytes) {
    static const uint8_t leads[LONGEST_CHARACTER] = {0, 0xc0, 0xe0, 0xf0};
    const size_t tail = (size_t)(code > 0x7f) + (code > 0x7ff) + (code > 0xffff);
    bytes[0] = (char)(leads[tail] | code >> 6 * tail);
    for (size_t i = 1; i <= tail; i++) {
        bytes[i] = (char)(0x80 | (code >> 6 * (tail - i) & 0x3f));
    }
    return tail + 1;
}

size_t qrl_json_decode(qrl_json string, char *bytes, size_t room) {
    size_t length = 0;
    for (const char *at = string.start + 1; *at != '"' && length + LONGEST_CHARACTER < room;) {
        if (*at == '\\') {
            length += write_utf8(read_escape(&at), bytes + length);
        } else {
            bytes[length++] = *at++;
        }
    }
    bytes[length] = '\0';
    return length;
}

qrl_status qrl_json_unquote(qrl_json string, qrl_text *buffer, const char **bytes, size_t *length) {
    *bytes = string.start + 1;
    *length = (size_t)(string.end - string.start) - 2;
    if (memchr(*bytes, '\\', *length) && qrl_text_reserve(buffer, *length + LONGEST_CHARACTER)) {
        *bytes = buffer->data;
        *length = qrl_json_decode(string, buffer->data, buffer->capacity);
    }
    return buffer->status;
}

typedef struct {
    const char *start, *at, *end;
    size_t depth, values;
    bool more_follows;
    qrl_text buffer;
} scanner;

static bool has_run_dry(const scanner *s) { return s->more_follows && s->at == s->end; }

static qrl_status expected(const scanner *s, const char *what) {
    if (has_run_dry(s)) {
        return QRL_ERROR_FORMAT;
    }
    size_t line = 1;
    const char *line_start = s->start;
    for (const char *at = s->start; at < s->at; at++) {
        line += *at == '\n';
        line_start = *at == '\n' ? at + 1 : line_start;
    }
    return QRL_FAIL(QRL_ERROR_FORMAT,
                    "the document must be JSON in UTF-8; at line %zu, column %zu%s: expected %s",
                    line, (size_t)(s->at - line_start) + 1,
                    s->at == s->end ? ", the end of the file" : "", what);
}

static int peek(const scanner *s) { return s->at < s->end ? (unsigned char)*s->at : -1; }

static bool take(scanner *s, char wanted) {
    const bool found = peek(s) == wanted;
    s->at += found;
    return found;
}

static bool take_mark(scanner *s, char mark) {
    s->at = qrl_json_skip_blanks(s->at, s->end);
    return take(s, mark);
}

static bool take_digits(scanner *s) {
    const char *first = s->at;
    const char *at = first;
    while (at < s->end && *at >= '0' && *at <= '9') {
        at++;
    }
    s->at = at;
    return at > first;
}

static qrl_status scan_number(scanner *s, uint64_t *hash) {
    const char *start = s->at;
    take(s, '-');
    bool sound = take(s, '0') || take_digits(s);
    sound = sound && (!take(s, '.') || take_digits(s));
    if (sound && (take(s, 'e') || take(s, 'E'))) {
        (void)(take(s, '+') || take(s, '-'));
        sound = take_digits(s);
    }
    if (!sound || s->at - start > QRL_LONGEST_NUMBER) {
        return expected(s, sound ? "a shorter number" : "a value");
    }
    /* Adding 0 drops the sign of a zero, as some tools do. */
    const double value = qrl_parse_number(start, s->at) + 0.0;
    *hash = qrl_hash_reals('0', &value, 1);
    return QRL_OK;
}

static bool take_escape(scanner *s) {
    if (!take(s, 'u')) {
        return peek(s) > 0 && strchr(ESCAPES, *s->at++);
    }
    const char *first = s->at;
    while (s->at - first < 4 && peek(s) > 0 && isxdigit(peek(s))) {
        s->at++;
    }
    return s->at - first == 4 && memcmp(first, "0000", 4) != 0;
}

static uint64_t hash_bytes(const char *bytes, size_t length) {
    uint64_t hash = qrl_hash_word('"', length);
    for (size_t i = 0; i < length; i += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, bytes + i, qrl_min(sizeof word, length - i));
        hash = qrl_hash_word(hash, word);
    }
    return hash;
}

static void take_plain_characters(scanner *s) {
    const char *at = s->at;
    while (at < s->end && (unsigned char)*at >= ' ' && *at != '"' && *at != '\\') {
        at++;
    }
    s->at = at;
}

static qrl_status scan_string(scanner *s, uint64_t *hash) {
    if (!take_mark(s, '"')) {
        return expected(s, "a key in double quotes");
    }
    const char *start = s->at - 1;
    bool escaped = false;
    for (take_plain_characters(s); !take(s, '"'); take_plain_characters(s)) {
        escaped = take(s, '\\') && take_escape(s);
        if (!escaped) {
            return expected(s, "the rest of a string");
        }
    }
    const char *bytes = start + 1;
    size_t length = (size_t)(s->at - bytes) - 1;
    QRL_TRY(escaped ? qrl_json_unquote((qrl_json){start, s->at}, &s->buffer, &bytes, &length)
                    : QRL_OK);
    *hash = hash_bytes(bytes, length);
    return QRL_OK;
}

static qrl_status scan_word(scanner *s, const char *word, uint64_t *hash) {
    *hash = (uint64_t)*word;
    while (*word && take(s, *word)) {
        word++;
    }
    return *word ? expected(s, "a value") : QRL_OK;
}

// NOLINTBEGIN(misc-no-recursion): QRL_MAX_FILE_NESTING bounds the depth.
static qrl_status scan_value(scanner *s, uint64_t *hash);

/* An object's hash is a sum over its members, so that their order does not matter. */
static qrl_status scan_member(scanner *s, uint64_t *sum) {
    uint64_t key = 0;
    uint64_t value = 0;
    QRL_TRY(scan_string(s, &key));
    if (!take_mark(s, ':')) {
        return expected(s, "a colon");
    }
    QRL_TRY(scan_value(s, &value));
    if (s->depth > 1 || key != hash_bytes("checksum", strlen("checksum"))) {
        *sum += qrl_hash_word(qrl_hash_word(key, value), 0);
    }
    return QRL_OK;
}

static qrl_status scan_element(scanner *s, uint64_t *hash) {
    uint64_t element = 0;
    QRL_TRY(scan_value(s, &element));
    *hash = qrl_hash_word(*hash, element);
    return QRL_OK;
}

static qrl_status scan_container(scanner *s, char closing, uint64_t *hash) {
    QRL_TRY(qrl_check_count("the document's nesting", ++s->depth, 0, QRL_MAX_FILE_NESTING));
    s->at++;
    *hash = (uint64_t)closing;
    for (bool first = true; !take_mark(s, closing); first = false) {
        if (!first && !take(s, ',')) {
            return expected(s, "a comma or a closing bracket");
        }
        QRL_TRY(closing == '}' ? scan_member(s, hash) : scan_element(s, hash));
    }
    s->depth--;
    *hash = qrl_hash_word(*hash, 0);
    return QRL_OK;
}

static qrl_status scan_value(scanner *s, uint64_t *hash) {
    QRL_TRY(++s->values % VALUES_PER_POLL == 0 ? qrl_poll_interrupt() : QRL_OK);
    s->at = qrl_json_skip_blanks(s->at, s->end);
    switch (peek(s)) {
    case '{':
        return scan_container(s, '}', hash);
    case '[':
        return scan_container(s, ']', hash);
    case '"':
        return scan_string(s, hash);
    case 't':
        return scan_word(s, "true", hash);
    case 'f':
        return scan_word(s, "false", hash);
    case 'n':
        return scan_word(s, "null", hash);
    default:
        return scan_number(s, hash);
    }
}
// NOLINTEND(misc-no-recursion)

static scanner scanner_of(const char *text, size_t length) {
    const size_t mark = length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    return (scanner){.start = text + mark, .at = text + mark, .end = text + length};
}

static qrl_status scan_root(scanner *s, qrl_json *root, uint64_t *checksum) {
    const qrl_status status = scan_value(s, checksum);
    free(s->buffer.data);
    QRL_TRY(status);
    *root = (qrl_json){qrl_json_skip_blanks(s->start, s->end), s->at};
    s->at = qrl_json_skip_blanks(s->at, s->end);
    return s->at == s->end ? QRL_OK : expected(s, "nothing after the one JSON value");
}

qrl_status qrl_json_scan(const char *text, size_t length, qrl_json *root, uint64_t *checksum) {
    scanner s = scanner_of(text, length);
    return scan_root(&s, root, checksum);
}

qrl_status qrl_json_scan_opening(const char *text, size_t length) {
    scanner s = scanner_of(text, length);
    s.more_follows = true;
    const qrl_status status = scan_root(&s, &(qrl_json){0}, &(uint64_t){0});
    return status == QRL_ERROR_FORMAT && has_run_dry(&s) ? QRL_OK : status;
}
