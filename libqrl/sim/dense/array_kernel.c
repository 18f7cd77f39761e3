/* Element-wise loops. Arrays shorter than a vector go one element at a time. */
#include "base/check.h"
#include "sim/dense/pairs.h"

static void scale(qrl_complex *out, qrl_complex a, const qrl_complex *x, size_t count) {
    for (size_t i = 0; i < count % PAIRS; i++) {
        out[i] = qrl_times(a, x[i]);
    }
    const multiplier factor = multiplier_for(a);
    for (size_t i = 0; i < count / PAIRS; i++) {
        ((qrl_vector *)out)[i] = times(((const qrl_vector *)x)[i], factor);
    }
}

static void fold(qrl_complex *out, qrl_complex a, qrl_complex b, const qrl_complex *x,
                 size_t count) {
    const qrl_complex *y = x + count;
    for (size_t i = 0; i < count % PAIRS; i++) {
        out[i] = qrl_times(a, x[i]) + qrl_times(b, y[i]);
    }
    const multiplier first = multiplier_for(a);
    const multiplier second = multiplier_for(b);
    for (size_t i = 0; i < count / PAIRS; i++) {
        ((qrl_vector *)out)[i] =
            times(((const qrl_vector *)x)[i], first) + times(((const qrl_vector *)y)[i], second);
    }
}

static void multiply(qrl_complex *x, const qrl_complex *y, size_t count) {
    for (size_t i = 0; i < count % PAIRS; i++) {
        x[i] = qrl_times(x[i], y[i]);
    }
    for (size_t i = 0; i < count / PAIRS; i++) {
        qrl_vector *target = (qrl_vector *)x + i;
        *target = times(*target, multiplier_of(((const qrl_vector *)y)[i]));
    }
}

static void multiply_outer(qrl_complex *tile, const qrl_complex *by_row,
                           const qrl_complex *by_column, size_t count) {
    multiplier columns[QRL_ROW / PAIRS];
    QRL_UNROLLED(size_t j = 0; j < QRL_ROW / PAIRS; j++) {
        columns[j] = multiplier_of(((const qrl_vector *)by_column)[j]);
    }
    for (size_t i = 0; i < count / QRL_ROW; i++) {
        qrl_vector *row = (qrl_vector *)(tile + i * QRL_ROW);
        const multiplier factor = multiplier_for(by_row[i]);
        QRL_UNROLLED(size_t j = 0; j < QRL_ROW / PAIRS; j++) {
            row[j] = times(times(row[j], factor), columns[j]);
        }
    }
}

typedef uint64_t word_vector QRL_VECTOR_OF;

static void negate(qrl_complex *tile, const uint64_t *words, size_t count) {
    const size_t row = qrl_min(count, 1 << QRL_SIGN_WORD_BITS) / PAIRS;
    word_vector *next = (word_vector *)tile;
    for (const word_vector *end = next + count / PAIRS; next < end; words++) {
#define LANE(l) *words >> (l) / 2
        word_vector signs = {EACH_LANE(LANE)};
#undef LANE
        _Pragma("GCC unroll 4") for (size_t i = 0; i < row; i++) {
            *next++ ^= signs << 63;
            signs >>= PAIRS;
        }
    }
}

/* v, or -i v. Callers branch outside their loops and pass a constant: for AVX-512, GCC 12 turns a
 * choice between two vectors by a variable bool into a mask of the first lane alone. */
QRL_INLINE qrl_vector turned(qrl_vector v, bool imaginary) {
    if (imaginary) {
        v = exchange(v, 1) * by_lane(1, 1, -1);
    }
    return v;
}

/* The sum of each pair of lanes, those of `low` first. */
QRL_INLINE qrl_vector add_pairs(qrl_vector low, qrl_vector high) {
#define EVEN(l) ((l) < PAIRS ? low : high)[2 * (l) % QRL_LANES]
#define ODD(l) ((l) < PAIRS ? low : high)[2 * (l) % QRL_LANES + 1]
    return (qrl_vector){EACH_LANE(EVEN)} + (qrl_vector){EACH_LANE(ODD)};
#undef EVEN
#undef ODD
}

QRL_INLINE void correlate_as(bool imaginary, double *out, const qrl_complex *x,
                             const qrl_complex *y, size_t count) {
    const qrl_vector *left = (const qrl_vector *)x;
    const qrl_vector *right = (const qrl_vector *)y;
    for (size_t i = 0; i < count / QRL_LANES; i++) {
        ((qrl_vector *)out)[i] = add_pairs(left[2 * i] * turned(right[2 * i], imaginary),
                                           left[2 * i + 1] * turned(right[2 * i + 1], imaginary));
    }
}

static void correlate(double *out, const qrl_complex *x, const qrl_complex *y, bool imaginary,
                      size_t count) {
    if (imaginary) {
        correlate_as(true, out, x, y, count);
    } else {
        correlate_as(false, out, x, y, count);
    }
}

QRL_INLINE void add_weighted_as(bool imaginary, qrl_complex *out, const double *weights,
                                const qrl_complex *y, size_t count) {
    for (size_t i = 0; i < count / PAIRS; i++) {
#define LANE(l) weights[i * PAIRS + (l) / 2]
        const qrl_vector weight = {EACH_LANE(LANE)};
#undef LANE
        ((qrl_vector *)out)[i] += weight * turned(((const qrl_vector *)y)[i], imaginary);
    }
}

static void add_weighted(qrl_complex *out, const double *weights, const qrl_complex *y,
                         bool imaginary, size_t count) {
    if (imaginary) {
        add_weighted_as(true, out, weights, y, count);
    } else {
        add_weighted_as(false, out, weights, y, count);
    }
}

static void butterfly(double *x, size_t count) {
    double *y = x + count;
    for (size_t i = 0; i < count % QRL_LANES; i++) {
        const double low = x[i];
        x[i] = low + y[i];
        y[i] = low - y[i];
    }
    for (size_t i = 0; i < count / QRL_LANES; i++) {
        const qrl_vector low = ((qrl_vector *)x)[i];
        const qrl_vector high = ((qrl_vector *)y)[i];
        ((qrl_vector *)x)[i] = low + high;
        ((qrl_vector *)y)[i] = low - high;
    }
}

static double sum(const double *x, size_t count) {
    qrl_vector lanes = {0};
    for (size_t i = 0; i < count % QRL_LANES; i++) {
        lanes[0] += x[i];
    }
    for (size_t i = 0; i < count / QRL_LANES; i++) {
        lanes += ((const qrl_vector *)x)[i];
    }
    return lane_total(lanes);
}

const qrl_array_kernels QRL_KERNEL(qrl_array_kernels) = {
    scale,        fold,
    multiply,     multiply_outer,
    negate,       correlate,
    add_weighted, butterfly,
    sum,          QRL_KERNEL(qrl_apply_matrix)};
