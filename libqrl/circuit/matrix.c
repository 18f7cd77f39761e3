#include "circuit/matrix.h"

#include "base/check.h"
#include "base/memory.h"

#include <math.h>

static const double TOLERANCE = 1e-10;

static qrl_status check_unitary(const qrl_matrix *matrix) {
    const size_t n = matrix->dimension;
    for (size_t row = 0; row < n; row++) {
        for (size_t other = 0; other <= row; other++) {
            qrl_complex error = row == other ? -1 : 0;
            for (size_t k = 0; k < n; k++) {
                error += matrix->entries[row * n + k] * conj(matrix->entries[other * n + k]);
            }
            if (!(cabs(error) <= TOLERANCE)) {
                return QRL_FAIL(QRL_ERROR_ARGUMENT,
                                "matrix is not unitary: U U^H is %g from the identity at (%zu, "
                                "%zu), but must be within %g",
                                cabs(error), row, other, TOLERANCE);
            }
        }
    }
    return QRL_OK;
}

static qrl_status check_hermitian(const qrl_matrix *matrix) {
    const size_t n = matrix->dimension;
    double largest = 0;
    for (size_t i = 0; i < n * n; i++) {
        largest = fmax(largest, cabs(matrix->entries[i]));
    }
    for (size_t i = 0; i < n * n; i++) {
        const double error = cabs(matrix->entries[i] - conj(matrix->entries[i % n * n + i / n]));
        if (error > TOLERANCE * largest) {
            return QRL_FAIL(QRL_ERROR_ARGUMENT,
                            "matrix is not Hermitian: entry (%zu, %zu) is %g from the conjugate of "
                            "its mirror image",
                            i / n, i % n, error);
        }
    }
    return QRL_OK;
}

static qrl_status fill(qrl_matrix *matrix, qrl_matrix_kind kind, const double *values) {
    const size_t n = matrix->dimension;
    matrix->entries = qrl_duplicate(values, n * n, sizeof *matrix->entries);
    if (!matrix->entries) {
        return QRL_ERROR_MEMORY;
    }
    if (kind == QRL_MATRIX_UNITARY) {
        return check_unitary(matrix);
    }
    QRL_TRY(check_hermitian(matrix));
    QRL_ALLOC(matrix->eigenvalues, n);
    QRL_ALLOC(matrix->eigenvectors, n * n);
    QRL_TRY(qrl_eigh(n, matrix->entries, matrix->eigenvalues, matrix->eigenvectors));
    return qrl_check_real("the spread of the matrix's eigenvalues", qrl_matrix_spread(matrix), 0,
                          INFINITY);
}

qrl_status qrl_matrix_create(qrl_matrix_kind kind, size_t wires, const double *values,
                             size_t length, qrl_matrix **matrix) {
    const size_t n = (size_t)1 << wires;
    QRL_TRY(qrl_check_numbers("matrix", values, length, 2 * n * n));
    qrl_matrix *made = NULL;
    QRL_ALLOC(made, 1);
    atomic_init(&made->references, 1);
    made->dimension = n;
    const qrl_status status = fill(made, kind, values);
    if (status != QRL_OK) {
        qrl_matrix_release(made);
        return status;
    }
    *matrix = made;
    return QRL_OK;
}

void qrl_matrix_retain(qrl_matrix *matrix) {
    if (matrix) {
        atomic_fetch_add(&matrix->references, 1);
    }
}

void qrl_matrix_release(qrl_matrix *matrix) {
    if (matrix && atomic_fetch_sub(&matrix->references, 1) == 1) {
        free(matrix->entries);
        free(matrix->eigenvalues);
        free(matrix->eigenvectors);
        free(matrix);
    }
}

double qrl_matrix_spread(const qrl_matrix *matrix) {
    return matrix->eigenvalues[matrix->dimension - 1] - matrix->eigenvalues[0];
}

double qrl_matrix_norm(const qrl_matrix *matrix) {
    return fmax(fabs(matrix->eigenvalues[0]), fabs(matrix->eigenvalues[matrix->dimension - 1]));
}
