#include "circuit/matrix.h"

#include "base/check.h"
#include "base/float_mode.h"
#include "base/memory.h"

#include <math.h>

/* A matrix this close to its kind is kept bit for bit. A repaired one is, so files round-trip. */
static const double EXACT = 1e-10;
/* One this close is repaired. That takes in single precision, and numbers typed to six digits. */
static const double NEAR = 1e-5;

/* Entry (row, other) of U U^H - 1. */
static qrl_complex unitary_defect(const qrl_matrix *matrix, size_t row, size_t other) {
    const size_t n = matrix->dimension;
    qrl_complex defect = row == other ? -1 : 0;
    for (size_t k = 0; k < n; k++) {
        defect += matrix->entries[row * n + k] * conj(matrix->entries[other * n + k]);
    }
    return defect;
}

/* Newton-Schulz steps, U -= (U U^H - 1) U / 2, lead to the unitary of the polar decomposition,
 * which is the nearest. Each squares the defect, whose norm starts below 64 NEAR. */
static qrl_status repair_unitary(qrl_matrix *matrix) {
    enum { STEPS = 3 };
    const size_t n = matrix->dimension;
    qrl_complex *change = NULL;
    QRL_ALLOC(change, n * n);
    for (int step = 0; step < STEPS; step++) {
        for (size_t i = 0; i < n * n; i++) {
            const qrl_complex defect = unitary_defect(matrix, i / n, i % n);
            for (size_t column = 0; column < n; column++) {
                change[i / n * n + column] += defect * matrix->entries[i % n * n + column];
            }
        }
        for (size_t i = 0; i < n * n; i++) {
            matrix->entries[i] -= change[i] / 2;
            change[i] = 0;
        }
    }
    free(change);
    return QRL_OK;
}

static qrl_status make_unitary(qrl_matrix *matrix) {
    bool exact = true;
    for (size_t row = 0; row < matrix->dimension; row++) {
        for (size_t other = 0; other <= row; other++) {
            const double error = cabs(unitary_defect(matrix, row, other));
            if (!(error <= NEAR)) {
                return QRL_FAIL(QRL_ERROR_ARGUMENT,
                                "matrix is not unitary: U U^H is %g from the identity at (%zu, "
                                "%zu), but must be within %g",
                                error, row, other, NEAR);
            }
            exact &= error <= EXACT;
        }
    }
    return exact ? QRL_OK : repair_unitary(matrix);
}

/* The nearest Hermitian matrix is the mean of a matrix and its adjoint. */
static void repair_hermitian(qrl_matrix *matrix) {
    const size_t n = matrix->dimension;
    for (size_t row = 0; row < n; row++) {
        for (size_t column = 0; column <= row; column++) {
            qrl_complex *entry = &matrix->entries[row * n + column];
            qrl_complex *mirror = &matrix->entries[column * n + row];
            const qrl_complex mean = *entry / 2 + conj(*mirror) / 2;
            *mirror = conj(mean);
            *entry = mean;
        }
    }
}

static qrl_status make_hermitian(qrl_matrix *matrix) {
    const size_t n = matrix->dimension;
    double largest = 0;
    for (size_t i = 0; i < n * n; i++) {
        largest = fmax(largest, cabs(matrix->entries[i]));
    }
    bool exact = true;
    for (size_t i = 0; i < n * n; i++) {
        const double error = cabs(matrix->entries[i] - conj(matrix->entries[i % n * n + i / n]));
        if (error > NEAR * largest) {
            return QRL_FAIL(QRL_ERROR_ARGUMENT,
                            "matrix is not Hermitian: entry (%zu, %zu) is %g from the conjugate of "
                            "its mirror image, but must be within %g",
                            i / n, i % n, error, NEAR * largest);
        }
        exact &= error <= EXACT * largest;
    }
    if (!exact) {
        repair_hermitian(matrix);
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
        return make_unitary(matrix);
    }
    QRL_TRY(make_hermitian(matrix));
    QRL_ALLOC(matrix->eigenvalues, n);
    QRL_ALLOC(matrix->eigenvectors, n * n);
    QRL_TRY(qrl_eigh(n, matrix->entries, matrix->eigenvalues, matrix->eigenvectors));
    return qrl_check_real("the spread of the matrix's eigenvalues", qrl_matrix_spread(matrix), 0,
                          INFINITY);
}

qrl_status qrl_matrix_create(qrl_matrix_kind kind, size_t wires, const double *values,
                             size_t length, qrl_matrix **matrix) {
    QRL_USE_DEFAULT_FLOAT_MODE();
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
