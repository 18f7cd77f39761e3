#include "io/json/base64.h"

#include <stdint.h>
#include <string.h>

enum { NO_LETTER = 64 };

static const char ALPHABET[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void qrl_base64_encode(const unsigned char *bytes, size_t count, char *letters) {
    for (size_t at = 0; at < count; at += 3) {
        const size_t left = count - at;
        const uint32_t bits = (uint32_t)bytes[at] << 16 | (left > 1 ? bytes[at + 1] << 8 : 0) |
                              (left > 2 ? bytes[at + 2] : 0);
        for (size_t i = 0; i < 4; i++) {
            *letters++ = (char)(i <= left ? ALPHABET[bits >> (18 - 6 * i) & 63] : '=');
        }
    }
}

bool qrl_base64_decode(const char *letters, unsigned char *bytes, size_t count) {
    uint8_t values[256];
    memset(values, NO_LETTER, sizeof values);
    for (uint8_t i = 0; i < 64; i++) {
        values[(unsigned char)ALPHABET[i]] = i;
    }
    unsigned seen = 0;
    for (size_t at = 0; at < count; at += 3, letters += 4) {
        const size_t left = count - at;
        uint32_t bits = 0;
        for (size_t i = 0; i < 4; i++) {
            const uint8_t padding = letters[i] == '=' ? 0 : NO_LETTER;
            const uint8_t value = i <= left ? values[(unsigned char)letters[i]] : padding;
            seen |= value;
            bits = bits << 6 | value;
        }
        for (size_t i = 0; i < 3 && i < left; i++) {
            bytes[at + i] = (unsigned char)(bits >> (16 - 8 * i));
        }
    }
    return seen < NO_LETTER;
}
