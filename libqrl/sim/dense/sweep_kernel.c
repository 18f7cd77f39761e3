/* Several one-qubit gates in one visit to memory, and the overlaps that give their gradients. */
#include "sim/dense/pairs.h"

enum { GROUP = 1 << QRL_SWEEP_STRIDES };

/* A sweep visits groups of 2^strides vectors, which differ only in its wires. */
typedef struct {
    unsigned inner;   /* wires inside a vector; they come first */
    unsigned strides; /* the other wires */
    size_t offsets[GROUP];
    size_t fixed_bits, end;
    qrl_vector active; /* 1 in the lanes that the controls inside a vector select */
} walk;

QRL_INLINE void plan_walk(unsigned bits, const qrl_sweep *sweep, walk *w) {
    w->inner = 0;
    while (w->inner < sweep->count && sweep->wires[w->inner] + 1 <= VECTOR_BITS) {
        w->inner++;
    }
    w->strides = sweep->count - w->inner;
    w->end = (size_t)1 << (bits - VECTOR_BITS);
    w->offsets[0] = (sweep->controls >> VECTOR_BITS) & (w->end - 1);
    for (unsigned k = 0; k < w->strides; k++) {
        for (unsigned j = 0; j < 1U << k; j++) {
            w->offsets[j + (1U << k)] =
                w->offsets[j] | (size_t)1 << (sweep->wires[w->inner + k] - VECTOR_BITS);
        }
    }
    w->fixed_bits = w->offsets[(1U << w->strides) - 1];
    w->active = by_lane(2 * (sweep->controls % PAIRS), 0, 1);
}

QRL_INLINE size_t next_group(size_t i, size_t fixed_bits) {
    return ((i | fixed_bits) + 1) & ~fixed_bits;
}

/* Calls function(strides, inner, ...) with those two as constants, so that its loops unroll. */
#define WITH_STRIDES(strides, w, function, ...)                                                    \
    case strides:                                                                                  \
        if (VECTOR_BITS > 0 && (w).inner > 0) {                                                    \
            function(strides, VECTOR_BITS, __VA_ARGS__);                                           \
        } else {                                                                                   \
            function(strides, 0, __VA_ARGS__);                                                     \
        }                                                                                          \
        break;
#define SPECIALISED(w, ...)                                                                        \
    switch ((w).strides) {                                                                         \
        WITH_STRIDES(0, w, __VA_ARGS__)                                                            \
        WITH_STRIDES(1, w, __VA_ARGS__)                                                            \
        WITH_STRIDES(2, w, __VA_ARGS__)                                                            \
    default:                                                                                       \
        WITH_STRIDES(3, w, __VA_ARGS__)                                                            \
    }

/* A matrix entry for each lane: `low` or `high` by the bit `mask` of its number, or the identity's
 * entry where the controls do not select it. */
QRL_INLINE multiplier lane_entries(const walk *w, unsigned mask, qrl_complex low, qrl_complex high,
                                   double identity) {
    const qrl_vector set = by_lane(mask, 0, 1);
    const qrl_vector entries = repeat(low) * (1 - set) + repeat(high) * set;
    return multiplier_of(entries * w->active + repeat(identity) * (1 - w->active));
}

QRL_INLINE void rotate_within(walk w, unsigned mask, qrl_complex m[2][2], qrl_vector *tile) {
    const multiplier own = lane_entries(&w, mask, m[0][0], m[1][1], 1);
    const multiplier other = lane_entries(&w, mask, m[0][1], m[1][0], 0);
    for (size_t i = 0; i < w.end; i = next_group(i, w.fixed_bits)) {
        qrl_vector *v = tile + i + w.offsets[0];
        *v = times(*v, own) + times(exchange(*v, mask), other);
    }
}

QRL_INLINE void rotate_across(walk w, qrl_complex m[2][2], qrl_vector *tile) {
    multiplier entries[4];
    QRL_UNROLLED(unsigned j = 0; j < 4; j++) {
        entries[j] = lane_entries(&w, 0, 0, m[j / 2][j % 2], j / 2 == j % 2);
    }
    for (size_t i = 0; i < w.end; i = next_group(i, w.fixed_bits)) {
        const qrl_vector low = tile[i + w.offsets[0]];
        const qrl_vector high = tile[i + w.offsets[1]];
        tile[i + w.offsets[0]] = times(low, entries[0]) + times(high, entries[1]);
        tile[i + w.offsets[1]] = times(low, entries[2]) + times(high, entries[3]);
    }
}

static void rotate(qrl_complex *tile, unsigned bits, const qrl_sweep *sweep,
                   const qrl_rotation *rotation, bool inverse) {
    walk w = {0};
    plan_walk(bits, sweep, &w);
    qrl_complex m[2][2];
    for (unsigned j = 0; j < 4; j++) {
        m[j / 2][j % 2] =
            inverse ? conj(rotation->matrix[j % 2][j / 2]) : rotation->matrix[j / 2][j % 2];
    }
    if (w.strides > 0) {
        rotate_across(w, m, (qrl_vector *)tile);
    }
    QRL_UNROLLED(int k = 0; k < VECTOR_BITS; k++) {
        if (sweep->wires[0] == k) {
            rotate_within(w, 2U << k, m, (qrl_vector *)tile);
        }
    }
}

typedef struct {
    qrl_vector across[QRL_SWEEP_STRIDES], within[VECTOR_BITS + 1];
    qrl_vector cosines; /* their product */
} tangents;

QRL_INLINE void tilt_group(unsigned strides, unsigned inner, const tangents *t,
                           const size_t *offsets, qrl_vector *group) {
    qrl_vector v[GROUP];
    QRL_UNROLLED(unsigned j = 0; j < 1U << strides; j++) {
        v[j] = group[offsets[j]] * t->cosines;
        QRL_UNROLLED(unsigned k = 0; k < inner; k++) {
            v[j] += t->within[k] * exchange(v[j], 2U << k);
        }
    }
    QRL_UNROLLED(unsigned k = 0; k < strides; k++) {
        QRL_UNROLLED(unsigned j = 0; j < 1U << strides; j++) {
            if (j >> k & 1) {
                const qrl_vector low = v[j ^ 1U << k];
                v[j ^ 1U << k] -= t->across[k] * v[j];
                v[j] += t->across[k] * low;
            }
        }
    }
    QRL_UNROLLED(unsigned j = 0; j < 1U << strides; j++) { group[offsets[j]] = v[j]; }
}

QRL_INLINE void tilt_groups(unsigned strides, unsigned inner, walk w, tangents t,
                            qrl_vector *tile) {
    for (size_t i = 0; i < w.end; i = next_group(i, w.fixed_bits)) {
        tilt_group(strides, inner, &t, w.offsets, tile + i);
    }
}

static void tilt(qrl_complex *tile, unsigned bits, const qrl_sweep *sweep,
                 const qrl_rotation *rotations, bool inverse) {
    walk w = {0};
    plan_walk(bits, sweep, &w);
    tangents t = {.cosines = qrl_splat(1)};
    for (unsigned k = 0; k < sweep->count; k++) {
        const double tangent = inverse ? -rotations[k].tangent : rotations[k].tangent;
        t.cosines *= rotations[k].cosine;
        if (k < w.inner) {
            t.within[sweep->wires[k]] = by_lane(2U << sweep->wires[k], -tangent, tangent);
        } else {
            t.across[k - w.inner] = qrl_splat(tangent);
        }
    }
    SPECIALISED(w, tilt_groups, w, t, (qrl_vector *)tile)
}

/* Sums by lane. Those for X and Z still need the signs of an imaginary part. */
typedef struct {
    qrl_vector x, y;
    qrl_vector ones; /* the diagonal terms in which the wire is 1 */
} wire_sums;

typedef struct {
    wire_sums across[QRL_SWEEP_STRIDES], within[VECTOR_BITS + 1];
    qrl_vector diagonal;
} overlap_sums;

QRL_INLINE void overlap_group(unsigned strides, unsigned inner, const size_t *offsets,
                              const qrl_vector *lambda, const qrl_vector *psi, overlap_sums *sums) {
    QRL_UNROLLED(unsigned j = 0; j < 1U << strides; j++) {
        /* Makes the compiler read psi again, where it would spill the sums to keep it. */
        __asm__ volatile("" ::: "memory");
        const qrl_vector plain = lambda[offsets[j]];
        const qrl_vector swapped = exchange(plain, 1);
        const qrl_vector diagonal = swapped * psi[offsets[j]];
        sums->diagonal += diagonal;
        QRL_UNROLLED(unsigned k = 0; k < strides; k++) {
            const qrl_vector partner = psi[offsets[j ^ 1U << k]];
            sums->across[k].x += swapped * partner;
            if (j >> k & 1) {
                sums->across[k].y += plain * partner;
                sums->across[k].ones += diagonal;
            } else {
                sums->across[k].y -= plain * partner;
            }
        }
        QRL_UNROLLED(unsigned k = 0; k < inner; k++) {
            const qrl_vector partner = exchange(psi[offsets[j]], 2U << k);
            sums->within[k].x += swapped * partner;
            sums->within[k].y += plain * partner;
        }
    }
}

QRL_INLINE void overlap_groups(unsigned strides, unsigned inner, walk w, const qrl_vector *lambda,
                               const qrl_vector *psi, overlap_sums *result) {
    overlap_sums sums = {0};
    for (size_t i = 0; i < w.end; i = next_group(i, w.fixed_bits)) {
        overlap_group(strides, inner, w.offsets, lambda + i, psi + i, &sums);
    }
    *result = sums;
}

static void overlap(const qrl_complex *lambda, const qrl_complex *psi, unsigned bits,
                    const qrl_sweep *sweep, double *sums) {
    walk w = {0};
    plan_walk(bits, sweep, &w);
    overlap_sums lanes;
    SPECIALISED(w, overlap_groups, w, (const qrl_vector *)lambda, (const qrl_vector *)psi, &lanes)
    const qrl_vector imaginary = w.active * by_lane(1, -1, 1);
    for (size_t k = 0; k < sweep->count; k++) {
        wire_sums wire = k < w.inner ? lanes.within[sweep->wires[k]] : lanes.across[k - w.inner];
        if (k < w.inner) {
            wire.y *= by_lane(2U << sweep->wires[k], -1, 1);
            wire.ones = lanes.diagonal * by_lane(2U << sweep->wires[k], 0, 1);
        }
        sums[3 * k] += lane_total(wire.x * imaginary);
        sums[3 * k + 1] += lane_total(wire.y * w.active);
        sums[3 * k + 2] += lane_total((lanes.diagonal - 2 * wire.ones) * imaginary);
    }
}

const qrl_sweep_kernels QRL_KERNEL(qrl_sweep_kernels) = {VECTOR_BITS, rotate, tilt, overlap};
