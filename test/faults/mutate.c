#include "mutate.h"

#include "base/check.h"
#include "io/json/base64.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void splice_text(char *text, size_t at, size_t removed, const char *inserted) {
    const size_t length = strlen(inserted);
    memmove(text + at + length, text + at + removed, strlen(text + at + removed) + 1);
    for (size_t i = 0; i < length; i++) {
        text[at + i] = inserted[i];
    }
}

void drop_checksum(char *text) {
    const char *member = strstr(text, ",\"checksum\"");
    if (member) {
        splice_text(text, (size_t)(member - text), strcspn(member, "}"), "");
    }
}

/* Packs the next array if it is short and holds numbers alone, with any bits in one of them. */
static void pack_array(qrl_random *stream, char *text, size_t at) {
    enum { MOST = 20 };
    double values[MOST];
    uint32_t count = 0;
    at += strcspn(text + at, "[");
    char *end = text + at;
    while (count < MOST && *end == (count == 0 ? '[' : ',')) {
        values[count++] = strtod(end + 1, &end);
    }
    if (*end == ']') {
        const uint64_t bits = qrl_random_bits(stream);
        const double odd[] = {values[0], NAN, -INFINITY};
        memcpy(values, bits % 4 < 3 ? (const void *)&odd[bits % 4] : &bits, sizeof bits);
        char packed[MUTATION_ROOM] = "\"";
        qrl_base64_encode((const unsigned char *)values, count * sizeof *values, packed + 1);
        packed[strlen(packed)] = '"';
        splice_text(text, at, (size_t)(end + 1 - text) - at, packed);
    }
}

void mutate_text(qrl_random *stream, char *text) {
    static const char *const values[] = {
        "0",  "1",  "2",    "3",     "-1",     "-2",   "0.5", "31", "1025",    "65537",   "1e9",
        "[]", "{}", "null", "1e308", "-1e308", "true", "64",  "7",  "\"nan\"", "\"inf\"", "5e-324"};
    static const char *const counts[] = {"4294967295", "4294967296", "18446744073709551615"};
    size_t at = qrl_random_below(stream, (uint32_t)strlen(text));
    const uint32_t change = qrl_random_below(stream, 9);
    if (change == 0) {
        text[at] = (char)(1 + qrl_random_below(stream, 255));
    } else if (change == 1) {
        at += strcspn(text + at, ",");
        splice_text(text, at, text[at] ? 1 + strcspn(text + at + 1, ",]}") : 0, "");
    } else if (change == 2) {
        splice_text(text, at + strcspn(text + at, "]"), 0, ",1");
    } else if (change == 8) {
        pack_array(stream, text, at);
    } else {
        static const char number[] = "0123456789.e+-";
        for (at += strcspn(text + at, "0123456789"); at > 0 && strchr(number, text[at - 1]);) {
            at--;
        }
        splice_text(text, at, strspn(text + at, number),
                    change == 3 ? counts[qrl_random_below(stream, QRL_COUNT(counts))]
                                : values[qrl_random_below(stream, QRL_COUNT(values))]);
    }
}
