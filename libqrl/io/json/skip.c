/* A value is crossed once for every level above it, so this takes eight bytes at a time. A word
 * holds a count in each byte, and multiplying by ONES makes those counts running totals. */
#include "io/json/skip.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's first byte is its lowest");

typedef uint8_t eight_bytes __attribute__((vector_size(8)));

static const uint64_t ONES = 0x0101010101010101;

static uint64_t ones_at(eight_bytes bytes, uint8_t wanted) {
    return (uint64_t)(bytes == wanted) & ONES;
}

static size_t first_of(uint64_t ones) { return (size_t)__builtin_ctzll(ones) / 8; }

static eight_bytes load(const char *at, const char *end) {
    eight_bytes bytes = {0};
    if (end - at >= 8) {
        memcpy(&bytes, at, sizeof bytes);
        return bytes;
    }
    char last[sizeof bytes] = "";
    memcpy(last, at, (size_t)(end - at));
    memcpy(&bytes, last, sizeof bytes);
    return bytes;
}

/* It ends with the first byte that leaves no bracket and no string open. */
static const char *end_of_enclosed(const char *at, const char *end) {
    for (uint64_t depths = 0, in_string = 0;; depths >>= 56, in_string >>= 56) {
        const eight_bytes bytes = load(at, end);
        const eight_bytes braces = bytes | ('{' - '['); /* with square brackets as curly ones */
        const uint64_t escapes = ones_at(bytes, '\\');
        const uint64_t before_escape = (escapes - 1) & ~escapes & ONES;
        in_string = (in_string + (ones_at(bytes, '"') & before_escape)) * ONES & ONES;
        const uint64_t marks = before_escape & ~in_string;
        depths = (depths + (ones_at(braces, '{') & marks) - (ones_at(braces, '}') & marks)) * ONES;
        const uint64_t closed = ones_at((eight_bytes)(depths | in_string), 0);
        if (closed) {
            return at + first_of(closed) + 1;
        }
        if (__builtin_expect(escapes != 0, 0)) {
            at += first_of(escapes) + 2;
        } else {
            at += sizeof bytes;
        }
    }
}

qrl_json qrl_json_value_at(const char *at, const char *end) {
    const char *start = at = qrl_json_skip_blanks(at, end);
    if (*at == '"' || *at == '[' || *at == '{') {
        return (qrl_json){start, end_of_enclosed(start, end)};
    }
    while (*at != ',' && *at != ']' && *at != '}' && *at > ' ') {
        at++;
    }
    return (qrl_json){start, at};
}
