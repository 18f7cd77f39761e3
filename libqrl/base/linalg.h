/* Linear algebra on row-major matrices. Any call can fail by an interrupt or for lack of memory,
 * and then leaves what it writes part-way. */
#ifndef QRL_BASE_LINALG_H
#define QRL_BASE_LINALG_H

#include "base/status.h"

#include <complex.h>
#include <stdbool.h>

typedef double _Complex qrl_complex;

typedef enum { QRL_AS_IS, QRL_ADJOINT } qrl_matrix_form;

/* The plain product, without the `*` operator's rescue of infinities. */
static inline qrl_complex qrl_times(qrl_complex a, qrl_complex b) {
    return __builtin_complex(creal(a) * creal(b) - cimag(a) * cimag(b),
                             creal(a) * cimag(b) + cimag(a) * creal(b));
}

/* Plain C, for vectors too short to repay a call and for the real-time path. */
static inline double qrl_dot(const double *a, const double *b, size_t length) {
    double sum = 0;
    for (size_t i = 0; i < length; i++) {
        sum += a[i] * b[i];
    }
    return sum;
}

/* Decomposes an n x n Hermitian matrix as V diag(values) V^H. The values ascend, and the columns
 * of `vectors` are V's. It always enters BLAS. */
qrl_status qrl_eigh(size_t n, const qrl_complex *matrix, double *values, qrl_complex *vectors);

/* gram += weight * A^T A for a rows x columns A, or weight * A A^T if `of_rows`. Only the lower
 * triangle is kept, which is all that qrl_solve_positive() reads. */
qrl_status qrl_add_gram(size_t rows, size_t columns, const double *a, bool of_rows, double weight,
                        double *gram);

/* y += weight * A x for a rows x columns A, or weight * A^T x if `transposed`. */
qrl_status qrl_add_product(size_t rows, size_t columns, const double *a, bool transposed,
                           double weight, const double *x, double *y);

/* Replaces x with (matrix + ridge I)^-1 x, and destroys the positive semidefinite n x n matrix. */
qrl_status qrl_solve_positive(size_t n, double *matrix, double ridge, double *x);

#endif
