/* The only code that names BLAS or LAPACKE. Matrices are row-major. */
#ifndef QRL_BASE_LINALG_H
#define QRL_BASE_LINALG_H

#include "base/status.h"

#include <complex.h>
#include <stdbool.h>

typedef double _Complex qrl_complex;

typedef enum { QRL_AS_IS, QRL_TRANSPOSED, QRL_ADJOINT } qrl_matrix_form;

/* A matrix inside an array, with `stride` elements from one stored row to the next. */
typedef struct {
    const qrl_complex *data;
    size_t stride;
    qrl_matrix_form form;
} qrl_operand;

/* Plain C, for vectors too short to repay a call and for the real-time path. */
static inline double qrl_dot(const double *a, const double *b, size_t length) {
    double sum = 0;
    for (size_t i = 0; i < length; i++) {
        sum += a[i] * b[i];
    }
    return sum;
}

/* c = a b, or c += a b, where c is rows x columns. */
void qrl_zgemm(size_t rows, size_t columns, size_t inner, qrl_operand a, qrl_operand b,
               bool accumulate, qrl_complex *c, size_t c_stride);

/* Decomposes an n x n Hermitian matrix as V diag(values) V^H. The values ascend, and the columns
 * of `vectors` are V's. */
qrl_status qrl_eigh(size_t n, const qrl_complex *matrix, double *values, qrl_complex *vectors);

/* gram += weight * A^T A for a rows x columns A, or weight * A A^T if `of_rows`. Only the lower
 * triangle is kept, which is all that qrl_solve_positive() reads. */
void qrl_add_gram(size_t rows, size_t columns, const double *a, bool of_rows, double weight,
                  double *gram);

/* y += weight * A x for a rows x columns A, or weight * A^T x if `transposed`. */
void qrl_add_product(size_t rows, size_t columns, const double *a, bool transposed, double weight,
                     const double *x, double *y);

/* Replaces x with (matrix + ridge I)^-1 x, and destroys the positive semidefinite n x n matrix. */
qrl_status qrl_solve_positive(size_t n, double *matrix, double ridge, double *x);

#endif
