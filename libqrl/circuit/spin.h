/* One-qubit unitaries as quaternions, the form in which runs of gates are fused. */
#ifndef QRL_CIRCUIT_SPIN_H
#define QRL_CIRCUIT_SPIN_H

#include "base/linalg.h"
#include "circuit/product.h"

/* phase (w - i v . sigma), where (w, v) is a unit quaternion. */
typedef struct {
    double w, v[3];
    qrl_complex phase;
} qrl_spin;

#define QRL_IDENTITY_SPIN ((qrl_spin){.w = 1, .phase = 1})

/* The rotation about an axis by twice the argument of `half`. */
static inline qrl_spin qrl_spin_about(qrl_axis axis, qrl_complex half) {
    qrl_spin spin = {.w = creal(half), .phase = 1};
    spin.v[axis] = cimag(half);
    return spin;
}

/* Of a row-major 2 x 2 unitary. */
static inline qrl_spin qrl_spin_of_matrix(const qrl_complex matrix[4]) {
    const qrl_complex phase = csqrt(matrix[0] * matrix[3] - matrix[1] * matrix[2]);
    const qrl_complex a = matrix[0] * conj(phase);
    const qrl_complex b = matrix[2] * conj(phase);
    return (qrl_spin){creal(a), {-cimag(b), creal(b), -cimag(a)}, phase};
}

static inline bool qrl_spin_is_diagonal(const qrl_spin *spin) {
    return spin->v[QRL_AXIS_X] == 0 && spin->v[QRL_AXIS_Y] == 0;
}

/* product = next product */
static inline void qrl_append_spin(const qrl_spin *next, qrl_spin *product) {
    const qrl_spin a = *next;
    const qrl_spin b = *product;
    *product = (qrl_spin){a.w * b.w - (a.v[0] * b.v[0] + a.v[1] * b.v[1] + a.v[2] * b.v[2]),
                          {a.w * b.v[0] + b.w * a.v[0] + (a.v[1] * b.v[2] - a.v[2] * b.v[1]),
                           a.w * b.v[1] + b.w * a.v[1] + (a.v[2] * b.v[0] - a.v[0] * b.v[2]),
                           a.w * b.v[2] + b.w * a.v[2] + (a.v[0] * b.v[1] - a.v[1] * b.v[0])},
                          qrl_times(a.phase, b.phase)};
}

#endif
