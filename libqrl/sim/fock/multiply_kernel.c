/* Small blocks. Each pair of lanes holds one fiber's amplitude, so that any modes vectorise alike,
 * and the matrix is real, so that it scales both halves of a pair alike. */
#include "base/check.h"
#include "base/simd.h"
#include "sim/fock/multiply.h"

enum { PAIRS = QRL_LANES / 2, GROUP = 2 * PAIRS };

typedef double pair __attribute__((vector_size(16), may_alias));
typedef qrl_vector unaligned __attribute__((aligned(16)));

#if QRL_LANES == 2
#define EACH_PAIR(X) X(0)
#elif QRL_LANES == 4
#define EACH_PAIR(X) X(0) X(1)
#else
#define EACH_PAIR(X) X(0) X(1) X(2) X(3)
#endif
#define UNROLLED _Pragma("GCC unroll 8")

/* One amplitude of GROUP fibers. Two vectors share each matrix element that is loaded. */
typedef struct {
    qrl_vector low, high;
} group;

/* GCC moves a pair in one instruction only as a 128-bit integer or a union's member. */
QRL_INLINE qrl_vector load_pairs(const qrl_complex *state, const size_t *offsets) {
#if QRL_LANES > 2 && defined(__SIZEOF_INT128__)
    __extension__ typedef __int128 bits __attribute__((may_alias));
    typedef bits all_bits __attribute__((vector_size(QRL_VECTOR_BYTES)));
#define LOAD(p) *(const bits *)(state + offsets[p]),
    return (qrl_vector)(all_bits){EACH_PAIR(LOAD)};
#else
#define LOAD(p) creal(state[offsets[p]]), cimag(state[offsets[p]]),
    return (qrl_vector){EACH_PAIR(LOAD)};
#endif
}

QRL_INLINE void store_pairs(qrl_complex *state, const size_t *offsets, qrl_vector v) {
    const union {
        qrl_vector whole;
        pair pairs[PAIRS];
    } split = {v};
#define STORE(p) *(pair *)(state + offsets[p]) = split.pairs[p];
    EACH_PAIR(STORE)
}

QRL_INLINE qrl_vector swap_halves(qrl_vector v) {
#define SWAP(p) v[2 * (p) + 1], v[2 * (p)],
    return (qrl_vector){EACH_PAIR(SWAP)};
}

/* Negates the real halves. */
QRL_INLINE qrl_vector alternate(qrl_vector v) {
#define SIGNS(p) -1, 1,
    return v * (qrl_vector){EACH_PAIR(SIGNS)};
}

QRL_INLINE double sum_lanes(qrl_vector v) {
    pair sum = {0};
#define ADD(p) sum += (pair){v[2 * (p)], v[2 * (p) + 1]};
    EACH_PAIR(ADD)
    return sum[0] + sum[1];
}

/* Where a group's fibers are. If each vector's are adjacent, it moves as a whole. */
typedef struct {
    size_t offsets[GROUP];
    bool adjacent;
} places;

QRL_INLINE places places_from(const qrl_fock_fibers *fibers, size_t first) {
    places at = {.adjacent = fibers->run % PAIRS == 0};
    UNROLLED for (size_t i = 0; i < GROUP; i++) { at.offsets[i] = fibers->offsets[first + i]; }
    return at;
}

/* Counts back from a vector's last fiber, which is right for the repeats at the end too. */
#define WHOLE(state, at, half)                                                                     \
    (*(unaligned *)((state) + (at)->offsets[(half)*PAIRS + PAIRS - 1] - (PAIRS - 1)))

QRL_INLINE group load(const qrl_complex *state, const places *at) {
    if (at->adjacent) {
        return (group){WHOLE(state, at, 0), WHOLE(state, at, 1)};
    }
    return (group){load_pairs(state, at->offsets), load_pairs(state, at->offsets + PAIRS)};
}

QRL_INLINE void store(qrl_complex *state, const places *at, group x) {
    if (at->adjacent) {
        WHOLE(state, at, 0) = x.low;
        WHOLE(state, at, 1) = x.high;
    } else {
        store_pairs(state, at->offsets, x.low);
        store_pairs(state, at->offsets + PAIRS, x.high);
    }
}

/* A complex factor, spread for turn(). */
typedef struct {
    qrl_vector real, imaginary;
} factor;

QRL_INLINE factor spread(qrl_complex z) {
    return (factor){qrl_splat(creal(z)), alternate(qrl_splat(cimag(z)))};
}

QRL_INLINE group turn(group x, const factor *z) {
    return (group){x.low * z->real + swap_halves(x.low) * z->imaginary,
                   x.high * z->real + swap_halves(x.high) * z->imaginary};
}

QRL_INLINE group combine(size_t size, const double *weights, size_t stride, const group *x) {
    group sum = {x[0].low * weights[0], x[0].high * weights[0]};
    UNROLLED for (size_t j = 1; j < size; j++) {
        sum.low += x[j].low * weights[j * stride];
        sum.high += x[j].high * weights[j * stride];
    }
    return sum;
}

QRL_INLINE qrl_vector dot(group a, group b) { return a.low * b.low + a.high * b.high; }

QRL_INLINE void forward_sized(size_t size, const qrl_fock_block *block,
                              const qrl_fock_fibers *fibers, const qrl_complex *in,
                              qrl_complex *out) {
    const ptrdiff_t stride = block->stride;
    const double *matrix = block->matrix;
    const size_t count = fibers->count;
    in += block->first;
    out += block->first;
    factor phases[QRL_FOCK_KERNEL_SIZE];
    for (size_t i = 0; i < size; i++) {
        phases[i] = spread(block->phases[i]);
    }
    for (size_t fiber = 0; fiber < count; fiber += GROUP) {
        const places at = places_from(fibers, fiber);
        group x[QRL_FOCK_KERNEL_SIZE];
        UNROLLED for (size_t j = 0; j < size; j++) { x[j] = load(in + (ptrdiff_t)j * stride, &at); }
        for (size_t i = 0; i < size; i++) {
            const group y = combine(size, matrix + i * (size + 2) + 1, 1, x);
            store(out + (ptrdiff_t)i * stride, &at, turn(y, &phases[i]));
        }
    }
}

/* Loads a group of which only `count` fibers are distinct, with zeros for the repeats. */
QRL_INLINE group load_distinct(const qrl_complex *state, const places *at, size_t count) {
    group x = load(state, at);
    if (__builtin_expect(count < GROUP, 0)) {
#define PLACE(p) p, p,
        const qrl_vector order = {EACH_PAIR(PLACE)};
        x.low = (qrl_vector)((qrl_vector_bits)x.low & (order < (double)(int)count));
        x.high = (qrl_vector)((qrl_vector_bits)x.high & (order < (double)((int)count - PAIRS)));
    }
    return x;
}

QRL_INLINE double backward_sized(size_t size, const qrl_fock_block *block,
                                 const qrl_fock_fibers *fibers, const double *couplings,
                                 const qrl_complex *in, qrl_complex *cotangent, double *d_phases) {
    const ptrdiff_t stride = block->stride;
    const double *matrix = block->matrix;
    const size_t count = fibers->count;
    const bool cut_below = couplings[0] != 0;
    const bool cut_above = couplings[size] != 0;
    in += block->first;
    cotangent += block->first;
    factor phases[QRL_FOCK_KERNEL_SIZE];
    qrl_vector phase_sums[QRL_FOCK_KERNEL_SIZE];
    qrl_vector strength_sum = {0};
    UNROLLED for (size_t i = 0; i < size; i++) {
        phases[i] = spread(conj(block->phases[i]));
        phase_sums[i] = (qrl_vector){0};
    }
    for (size_t fiber = 0; fiber < count; fiber += GROUP) {
        const places at = places_from(fibers, fiber);
        group after[QRL_FOCK_KERNEL_SIZE];
        UNROLLED for (size_t i = 0; i < size; i++) {
            after[i] = turn(load(cotangent + (ptrdiff_t)i * stride, &at), &phases[i]);
        }
        group last_x = {0};
        group last_before = cut_below ? combine(size, matrix, size + 2, after) : last_x;
        for (size_t j = 0; j < size; j++) {
            const group before = combine(size, matrix + j + 1, size + 2, after);
            const group x = load_distinct(in + (ptrdiff_t)j * stride, &at, count - fiber);
            store(cotangent + (ptrdiff_t)j * stride, &at, before);
            phase_sums[j] += dot(before, (group){swap_halves(x.low), swap_halves(x.high)});
            strength_sum += couplings[j] * (dot(before, last_x) - dot(last_before, x));
            last_x = x;
            last_before = before;
        }
        if (cut_above) {
            const group beyond = combine(size, matrix + size + 1, size + 2, after);
            strength_sum += couplings[size] * dot(beyond, last_x);
        }
    }
    for (size_t j = 0; j < size; j++) {
        d_phases[j] = sum_lanes(alternate(phase_sums[j]));
    }
    return sum_lanes(strength_sum);
}

/* A constant size keeps a block's amplitudes in registers. */
#define EACH_SIZE(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8)

/* Shows the compiler that the size is none of those. */
QRL_INLINE size_t large_size(const qrl_fock_block *block) { return qrl_max(block->size, 9); }

static qrl_status forward(const qrl_fock_block *block, const qrl_fock_fibers *fibers,
                          const qrl_complex *in, qrl_complex *out) {
#define FORWARD(size)                                                                              \
    case size:                                                                                     \
        forward_sized(size, block, fibers, in, out);                                               \
        break;
    switch (block->size) {
        EACH_SIZE(FORWARD)
    default:
        forward_sized(large_size(block), block, fibers, in, out);
    }
    return QRL_OK;
}

static qrl_status backward(const qrl_fock_block *block, const qrl_fock_fibers *fibers,
                           const double *couplings, const qrl_complex *in, qrl_complex *cotangent,
                           double *d_phases, double *d_strength) {
#define BACKWARD(size)                                                                             \
    case size:                                                                                     \
        *d_strength += backward_sized(size, block, fibers, couplings, in, cotangent, d_phases);    \
        break;
    switch (block->size) {
        EACH_SIZE(BACKWARD)
    default:
        *d_strength +=
            backward_sized(large_size(block), block, fibers, couplings, in, cotangent, d_phases);
    }
    return QRL_OK;
}

const qrl_fock_multiplier QRL_KERNEL(qrl_fock_kernel) = {forward, backward};
