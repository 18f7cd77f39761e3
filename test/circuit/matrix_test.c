/* Matrices that are nearly unitary or nearly Hermitian. */
#include "circuit/matrix.h"
#include "support/checks.h"

#include <math.h>
#include <string.h>

enum { MOST_ENTRIES = 1 << (2 * QRL_MAX_MATRIX_WIRES) };

/* Also checks that taking the result again changes no bit. */
static qrl_matrix *take(qrl_matrix_kind kind, size_t wires, const double complex *entries) {
    const size_t length = (size_t)2 << (2 * wires);
    qrl_matrix *matrix = NULL;
    qrl_matrix *again = NULL;
    OK(qrl_matrix_create(kind, wires, (const double *)entries, length, &matrix));
    OK(qrl_matrix_create(kind, wires, (const double *)matrix->entries, length, &again));
    CHECK(memcmp(matrix->entries, again->entries, length * sizeof(double)) == 0);
    qrl_matrix_release(again);
    return matrix;
}

static void check_taken_as(qrl_matrix_kind kind, size_t wires, const double complex *given,
                           const double complex *expected, double tolerance) {
    qrl_matrix *matrix = take(kind, wires, given);
    ALL_NEAR((double *)matrix->entries, (const double *)expected, (size_t)2 << (2 * wires),
             tolerance);
    qrl_matrix_release(matrix);
}

Test(matrix, a_rounded_hadamard_is_hadamard) {
    const double exact = sqrt(0.5);
    const double roots[] = {(float)exact, 0.70710678, 0.707107};
    for (size_t i = 0; i < QRL_COUNT(roots); i++) {
        check_taken_as(QRL_MATRIX_UNITARY, 1,
                       (double complex[]){roots[i], roots[i], roots[i], -roots[i]},
                       (double complex[]){exact, exact, exact, -exact}, 3e-16);
    }
}

/* Its parts are uniform within `size`. With a sign of -1, it is anti-Hermitian. */
static void draw_hermitian(qrl_random *stream, size_t n, double size, double sign,
                           double complex *h) {
    fill_uniform(stream, -size, size, (double *)h, 2 * n * n);
    for (size_t row = 0; row < n; row++) {
        for (size_t column = 0; column < row; column++) {
            h[column * n + row] = sign * conj(h[row * n + column]);
        }
        h[row * n + row] = creal(h[row * n + row]) * (sign > 0 ? 1 : I);
    }
}

/* The unitary nearest to U (1 + H) is U, for any small Hermitian H. */
Test(matrix, a_distorted_unitary_becomes_the_nearest) {
    static double complex fourier[MOST_ENTRIES];
    static double complex h[MOST_ENTRIES];
    static double complex given[MOST_ENTRIES];
    qrl_random stream = {1};
    for (size_t wires = 1; wires <= QRL_MAX_MATRIX_WIRES; wires++) {
        const size_t n = (size_t)1 << wires;
        for (size_t i = 0; i < n * n; i++) {
            fourier[i] =
                cexp(2 * M_PI * I * (double)(i / n * (i % n) % n) / (double)n) / sqrt((double)n);
        }
        draw_hermitian(&stream, n, 1e-6, 1, h);
        for (size_t i = 0; i < n * n; i++) {
            given[i] = fourier[i];
            for (size_t k = 0; k < n; k++) {
                given[i] += fourier[i / n * n + k] * h[k * n + i % n];
            }
        }
        check_taken_as(QRL_MATRIX_UNITARY, wires, given, fourier, 2e-15);
    }
}

Test(matrix, a_distorted_hermitian_becomes_the_nearest) {
    double complex h[64];
    double complex given[64];
    qrl_random stream = {2};
    draw_hermitian(&stream, 8, 1000, 1, h);
    draw_hermitian(&stream, 8, 1e-3, -1, given);
    for (size_t i = 0; i < QRL_COUNT(h); i++) {
        given[i] += h[i];
    }
    check_taken_as(QRL_MATRIX_HERMITIAN, 3, given, h, 1e-12);
}

Test(matrix, one_within_rounding_keeps_its_bits_and_one_far_off_is_refused) {
    const qrl_matrix_kind kinds[] = {QRL_MATRIX_UNITARY, QRL_MATRIX_HERMITIAN};
    for (size_t i = 0; i < QRL_COUNT(kinds); i++) {
        const double complex close[] = {1, 9e-11, 0, -1};
        check_taken_as(kinds[i], 1, close, close, 0);
        qrl_matrix *matrix = NULL;
        FAILS(qrl_matrix_create(kinds[i], 1, (double *)(double complex[]){1, 2e-5, 0, -1}, 8,
                                &matrix),
              QRL_ERROR_ARGUMENT, "must be within 1e-05");
    }
}
