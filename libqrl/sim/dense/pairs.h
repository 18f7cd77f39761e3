/* Vectors of complex numbers, as (real, imaginary) pairs. */
#ifndef QRL_SIM_DENSE_PAIRS_H
#define QRL_SIM_DENSE_PAIRS_H

#include "base/simd.h"
#include "sim/dense/kernels.h"

/* EACH_LANE(F) lists F(0), F(1) and so on. Compilers reduce a list of lanes to one shuffle. */
#if QRL_LANES == 2
#define EACH_LANE(F) F(0), F(1)
enum { VECTOR_BITS = 0 };
#elif QRL_LANES == 4
#define EACH_LANE(F) F(0), F(1), F(2), F(3)
enum { VECTOR_BITS = 1 };
#else
#define EACH_LANE(F) F(0), F(1), F(2), F(3), F(4), F(5), F(6), F(7)
enum { VECTOR_BITS = 2 };
#endif

enum { PAIRS = QRL_LANES / 2 };

/* Lane l takes the value of lane l ^ mask. */
QRL_INLINE qrl_vector exchange(qrl_vector v, unsigned mask) {
#define LANE(l) v[((l) ^ mask) % QRL_LANES]
    return (qrl_vector){EACH_LANE(LANE)};
#undef LANE
}

/* `set` in the lanes whose number has all the bits of `mask`, and `clear` in the others. */
QRL_INLINE qrl_vector by_lane(unsigned mask, double clear, double set) {
#define LANE(l) (((l)&mask) == mask ? set : clear)
    return (qrl_vector){EACH_LANE(LANE)};
#undef LANE
}

QRL_INLINE qrl_vector repeat(qrl_complex z) { return by_lane(1, creal(z), cimag(z)); }

QRL_INLINE double lane_total(qrl_vector v) {
    QRL_UNROLLED(unsigned mask = PAIRS; mask > 0; mask /= 2) { v += exchange(v, mask); }
    return v[0];
}

/* Complex factors, laid out so that a product takes one shuffle and two multiplications. */
typedef struct {
    qrl_vector real, imaginary;
} multiplier;

QRL_INLINE multiplier multiplier_of(qrl_vector v) {
#define REAL(l) v[(l) & ~1]
#define IMAGINARY(l) v[(l) | 1]
    return (multiplier){{EACH_LANE(REAL)}, (qrl_vector){EACH_LANE(IMAGINARY)} * by_lane(1, -1, 1)};
#undef REAL
#undef IMAGINARY
}

QRL_INLINE multiplier multiplier_for(qrl_complex z) {
    return (multiplier){qrl_splat(creal(z)), cimag(z) * by_lane(1, -1, 1)};
}

QRL_INLINE qrl_vector times(qrl_vector v, multiplier m) {
    return v * m.real + exchange(v, 1) * m.imaginary;
}

#endif
