#include "io/json/scan.h"

#include "base/check.h"
#include "base/hash.h"
#include "base/interrupt.h"

#include <ctype.h>
#include <stdlib.h>

enum { LONGEST_NUMBER = 400, MOST_EXACT_DIGITS = 15, VALUES_PER_POLL = 1 << 16 };

double qrl_json_number(qrl_json value) {
    /* Most numbers in a circuit are small whole ones. */
    const bool negative = *value.start == '-';
    const char *at = value.start + negative;
    double whole = 0;
    for (; at < value.end && at - value.start < MOST_EXACT_DIGITS && isdigit(*at); at++) {
        whole = 10 * whole + (*at - '0');
    }
    if (at == value.end) {
        return negative ? -whole : whole;
    }
    char digits[LONGEST_NUMBER + 1];
    memcpy(digits, value.start, (size_t)(value.end - value.start));
    digits[value.end - value.start] = '\0';
    return strtod(digits, NULL);
}

static const char ESCAPES[] = "\"\\/bfnrt";

static uint32_t read_code_unit(const char *escape) {
    const char digits[] = {escape[2], escape[3], escape[4], escape[5], '\0'};
    return (uint32_t)strtoul(digits, NULL, 16);
}

/* Appends \uXXXX, or a surrogate pair of them, as UTF-8, and returns what follows. */
static const char *append_character(qrl_text *text, const char *at) {
    uint32_t code = read_code_unit(at);
    at += 6;
    if (code >> 10 == 0x36 && at[0] == '\\' && at[1] == 'u' && read_code_unit(at) >> 10 == 0x37) {
        code = 0x10000 + ((code & 0x3ff) << 10 | (read_code_unit(at) & 0x3ff));
        at += 6;
    }
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    const size_t tail = (size_t)(code > 0x7f) + (code > 0x7ff) + (code > 0xffff);
    char bytes[4] = {(char)(leads[tail] | code >> 6 * tail)};
    for (size_t i = 1; i <= tail; i++) {
        bytes[i] = (char)(0x80 | (code >> 6 * (tail - i) & 0x3f));
    }
    qrl_text_append(text, bytes, tail + 1);
    return at;
}

qrl_status qrl_json_unquote(qrl_json value, qrl_text *buffer, const char **bytes, size_t *length) {
    const char *at = value.start + 1;
    const char *end = value.end - 1;
    const char *escape = memchr(at, '\\', (size_t)(end - at));
    *bytes = at;
    *length = (size_t)(end - at);
    if (!escape) {
        return QRL_OK;
    }
    for (buffer->length = 0; escape; escape = memchr(at, '\\', (size_t)(end - at))) {
        qrl_text_append(buffer, at, (size_t)(escape - at));
        if (escape[1] == 'u') {
            at = append_character(buffer, escape);
        } else {
            qrl_text_append(buffer, &"\"\\/\b\f\n\r\t"[strchr(ESCAPES, escape[1]) - ESCAPES], 1);
            at = escape + 2;
        }
    }
    qrl_text_append(buffer, at, (size_t)(end - at));
    *bytes = buffer->data;
    *length = buffer->length;
    return buffer->status;
}

/* One walk serves both purposes. Hashing converts every number, so it waits until it is needed. */
typedef struct {
    const char *start, *at, *end;
    size_t depth, values;
    bool hashing;
    qrl_text buffer;
} scanner;

static qrl_status expected(const scanner *s, const char *what) {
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
    while (peek(s) >= '0' && peek(s) <= '9') {
        s->at++;
    }
    return s->at > first;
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
    if (!sound || s->at - start > LONGEST_NUMBER) {
        return expected(s, sound ? "a shorter number" : "a value");
    }
    /* Adding 0 drops the sign of a zero, as some tools do. */
    const double value = s->hashing ? qrl_json_number((qrl_json){start, s->at, false}) + 0.0 : 0;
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

static qrl_status scan_string(scanner *s, uint64_t *hash) {
    if (!take_mark(s, '"')) {
        return expected(s, "a key in double quotes");
    }
    const char *start = s->at - 1;
    while (!take(s, '"')) {
        if (peek(s) < ' ' || (*s->at++ == '\\' && !take_escape(s))) {
            return expected(s, "the rest of a string");
        }
    }
    if (s->hashing) {
        const char *bytes = NULL;
        size_t length = 0;
        QRL_TRY(qrl_json_unquote((qrl_json){start, s->at, false}, &s->buffer, &bytes, &length));
        *hash = hash_bytes(bytes, length);
    }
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

qrl_status qrl_json_scan(const char *text, size_t length, qrl_json *root) {
    const size_t mark = length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    scanner s = {.start = text + mark, .at = text + mark, .end = text + length};
    uint64_t unused = 0;
    QRL_TRY(scan_value(&s, &unused));
    *root = (qrl_json){qrl_json_skip_blanks(s.start, s.end), s.at, false};
    s.at = qrl_json_skip_blanks(s.at, s.end);
    return s.at == s.end ? QRL_OK : expected(&s, "nothing after the one JSON value");
}

qrl_status qrl_json_checksum(qrl_json root, uint64_t *checksum) {
    scanner s = {.start = root.start, .at = root.start, .end = root.end, .hashing = true};
    const qrl_status status = scan_value(&s, checksum);
    free(s.buffer.data);
    return status;
}
