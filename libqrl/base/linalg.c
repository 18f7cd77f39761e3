#include "base/linalg.h"

#include "base/blas.h"
#include "base/check.h"
#include "base/float_mode.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/multiply.h"

#include <math.h>

enum {
    LEAF_COLUMNS = 8, /* of a Cholesky factor, which plain loops work out together */
    ROWS_BETWEEN_POLLS = 64,
};

qrl_status qrl_eigh(size_t n, const qrl_complex *matrix, double *values, qrl_complex *vectors) {
    QRL_USE_DEFAULT_FLOAT_MODE();
    qrl_complex *columns = NULL;
    QRL_ALLOC(columns, n * n + 8 * n);
    for (size_t i = 0; i < n * n; i++) {
        columns[i] = matrix[i % n * n + i / n];
    }
    const qrl_status status = qrl_blas_eigh(n, columns, values, columns + n * n);
    for (size_t i = 0; i < n * n; i++) {
        vectors[i] = columns[i % n * n + i / n];
    }
    free(columns);
    return status;
}

// NOLINTBEGIN(readability-non-const-parameter): the product writes through `c`.
qrl_status qrl_add_gram(size_t rows, size_t columns, const double *a, bool of_rows, double weight,
                        double *gram) {
    QRL_USE_DEFAULT_FLOAT_MODE();
    size_t isa = 0;
    QRL_TRY(qrl_pick_isa(&isa));
    const size_t n = of_rows ? rows : columns;
    const qrl_operand whole = qrl_rows_of(a, columns);
    const qrl_operand left = of_rows ? whole : qrl_transposed(whole);
    return qrl_multiply(isa, &(qrl_multiplication){n, n, of_rows ? columns : rows, weight, left,
                                                   qrl_transposed(left), gram, n, .lower = true});
}
// NOLINTEND(readability-non-const-parameter)

static void add_multiple(double *restrict y, double weight, const double *restrict x,
                         size_t length) {
    for (size_t i = 0; i < length; i++) {
        y[i] += weight * x[i];
    }
}

static qrl_status poll_at(size_t row) {
    return (row + 1) % ROWS_BETWEEN_POLLS == 0 ? qrl_poll_interrupt() : QRL_OK;
}

qrl_status qrl_add_product(size_t rows, size_t columns, const double *a, bool transposed,
                           double weight, const double *x, double *y) {
    QRL_USE_DEFAULT_FLOAT_MODE();
    for (size_t row = 0; row < rows; row++) {
        QRL_TRY(poll_at(row));
        if (transposed) {
            add_multiple(y, weight * x[row], a + row * columns, columns);
        } else {
            y[row] += weight * qrl_dot(a + row * columns, x, columns);
        }
    }
    return QRL_OK;
}

/* Finishes the columns from `first` to `end`, which the earlier ones have been taken out of. Going
 * down each column lets the rows' sums overlap. */
static qrl_status factor_leaf(size_t n, double *matrix, size_t first, size_t end) {
    for (size_t j = first; j < end; j++) {
        double *pivot_row = matrix + j * n;
        const double square =
            pivot_row[j] - qrl_dot(pivot_row + first, pivot_row + first, j - first);
        if (!(square > 0)) {
            return QRL_FAIL(QRL_ERROR_NUMERIC,
                            "the update's linear system is singular; check that the observation "
                            "scale keeps inputs near 1");
        }
        pivot_row[j] = sqrt(square);
        const double inverse = 1 / pivot_row[j];
        for (double *row = pivot_row + n; row < matrix + n * n; row += n) {
            row[j] = (row[j] - qrl_dot(row + first, pivot_row + first, j - first)) * inverse;
        }
    }
    return QRL_OK;
}

/* Replaces the lower triangle with L, where the matrix is L L^T. This is the recursive method laid
 * flat: each finished half of the columns is taken out of the next half by one product. */
static qrl_status factor(size_t isa, size_t n, double *matrix) {
    for (size_t first = 0; first < n; first += LEAF_COLUMNS) {
        const size_t half = first & -first;
        const qrl_operand done = qrl_rows_of(matrix + first * n + first - half, n);
        QRL_TRY(
            qrl_multiply(isa, &(qrl_multiplication){n - first, qrl_min(half, n - first), half, -1,
                                                    done, qrl_transposed(done),
                                                    matrix + first * n + first, n, .lower = true}));
        QRL_TRY(factor_leaf(n, matrix, first, qrl_min(first + LEAF_COLUMNS, n)));
    }
    return QRL_OK;
}

static qrl_status substitute(size_t n, const double *lower, double *x) {
    for (size_t i = 0; i < n; i++) {
        QRL_TRY(poll_at(i));
        x[i] = (x[i] - qrl_dot(lower + i * n, x, i)) / lower[i * n + i];
    }
    for (size_t i = n; i-- > 0;) {
        QRL_TRY(poll_at(i));
        x[i] /= lower[i * n + i];
        add_multiple(x, -x[i], lower + i * n, i);
    }
    return QRL_OK;
}

qrl_status qrl_solve_positive(size_t n, double *matrix, double ridge, double *x) {
    QRL_USE_DEFAULT_FLOAT_MODE();
    size_t isa = 0;
    QRL_TRY(qrl_pick_isa(&isa));
    for (size_t i = 0; i < n; i++) {
        matrix[i * n + i] += ridge;
    }
    QRL_TRY(factor(isa, n, matrix));
    return substitute(n, matrix, x);
}
