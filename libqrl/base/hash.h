/* A 64-bit hash against accidents, not attackers. Files depend on its values. */
#ifndef QRL_BASE_HASH_H
#define QRL_BASE_HASH_H

#include "base/random.h"

#include <string.h>

/* Start from 0, and end with a word of 0. */
static inline uint64_t qrl_hash_word(uint64_t hash, uint64_t word) {
    return qrl_random_bits(&(qrl_random){hash}) ^ word;
}

static inline uint64_t qrl_hash_reals(uint64_t hash, const double *values, size_t length) {
    for (size_t i = 0; i < length; i++) {
        uint64_t bits = 0;
        memcpy(&bits, &values[i], sizeof bits);
        hash = qrl_hash_word(hash, bits);
    }
    return hash;
}

#endif
