/* Signed sums over a tile, by a Walsh-Hadamard transform that skips the branches that no mask
 * needs. One mask costs two additions a value, and any number at most the whole transform. */
#include "sim/dense/run.h"

#include <string.h>

static double signed_weight(const qrl_tile *tile, const qrl_parity *parity) {
    return __builtin_parity(parity->mask & tile->origin) ? -parity->weight : parity->weight;
}

/* The levels of the transform that parities[i] does not share with its predecessor. */
static unsigned own_levels(const qrl_tile *tile, const qrl_parity *parities, size_t i) {
    if (i == 0) {
        return tile->plan->tile_bits;
    }
    const uint32_t changed = qrl_place_in_tile(tile->plan, parities[i].mask ^ parities[i - 1].mask);
    return 31 - (unsigned)__builtin_clz(changed | 1);
}

static void transform_level(const qrl_tile *tile, uint32_t place, unsigned level, double *values) {
    tile->plan->arrays->butterfly(values + (place >> (level + 1) << (level + 1)), qrl_bit(level));
}

void qrl_add_parities(const qrl_tile *tile, const qrl_parity *parities, size_t count,
                      double *values, double *sums) {
    for (size_t i = 0; i < count; i++) {
        const uint32_t place = qrl_place_in_tile(tile->plan, parities[i].mask);
        for (unsigned level = own_levels(tile, parities, i); level-- > 0;) {
            transform_level(tile, place, level, values);
        }
        sums[parities[i].slot] += signed_weight(tile, &parities[i]) * values[place];
    }
}

void qrl_spread_parities(const qrl_tile *tile, const qrl_parity *parities, size_t count,
                         const double *d_sums, double *values) {
    memset(values, 0, qrl_tile_size(tile->plan) * sizeof *values);
    for (size_t i = count; i-- > 0;) {
        const uint32_t place = qrl_place_in_tile(tile->plan, parities[i].mask);
        values[place] += signed_weight(tile, &parities[i]) * d_sums[parities[i].slot];
        const unsigned levels = own_levels(tile, parities, i);
        for (unsigned level = 0; level < levels; level++) {
            transform_level(tile, place, level, values);
        }
    }
}
