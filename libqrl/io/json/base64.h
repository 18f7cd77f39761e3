/* Base64 of RFC 4648, with padding, for the packed arrays of a document. */
#ifndef QRL_IO_JSON_BASE64_H
#define QRL_IO_JSON_BASE64_H

#include <stdbool.h>
#include <stddef.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "packed arrays are little-endian");

static inline size_t qrl_base64_length(size_t bytes) { return (bytes + 2) / 3 * 4; }

void qrl_base64_encode(const unsigned char *bytes, size_t count, char *letters);
/* Returns whether every letter was one of the alphabet, and the padding right. */
bool qrl_base64_decode(const char *letters, unsigned char *bytes, size_t count);

#endif
