/* Products and solves beside plain loops, at sizes on both sides of each change of method. */
#include "base/linalg.h"
#include "base/memory.h"
#include "base/multiply.h"
#include "support/checks.h"

#include <math.h>

static double *random_numbers(size_t count) {
    double *numbers = qrl_alloc(count, sizeof *numbers);
    fill_uniform(&(qrl_random){count}, -1, 1, numbers, count);
    return numbers;
}

static qrl_operand laid_out(const double *data, size_t rows, size_t columns, bool by_columns) {
    return by_columns ? qrl_transposed(qrl_rows_of(data, rows)) : qrl_rows_of(data, columns);
}

/* The low three bits of `form` transpose a, transpose b, and ask for the lower triangle. */
static void check_product(size_t rows, size_t columns, size_t inner, unsigned form) {
    const size_t stride = columns + 3;
    double *a = random_numbers(rows * inner);
    double *b = random_numbers(inner * columns + 1);
    double *found = random_numbers(rows * stride);
    double *expected = random_numbers(rows * stride);
    const qrl_multiplication job = {rows,
                                    columns,
                                    inner,
                                    -0.5,
                                    laid_out(a, rows, inner, form & 1),
                                    laid_out(b + 1, inner, columns, form & 2),
                                    found,
                                    stride,
                                    form & 4};
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < (job.lower ? qrl_min(i + 1, columns) : columns); j++) {
            for (size_t k = 0; k < inner; k++) {
                expected[i * stride + j] -= 0.5 * a[form & 1 ? k * rows + i : i * inner + k] *
                                            b[1 + (form & 2 ? j * inner + k : k * columns + j)];
            }
        }
    }
    size_t isa = 0;
    OK(qrl_pick_isa(&isa));
    OK(qrl_multiply(isa, &job));
    ALL_NEAR(found, expected, rows * stride, 1e-12);
    free(a);
    free(b);
    free(found);
    free(expected);
}

static void check_small_products(const void *unused) {
    (void)unused;
    qrl_random stream = {1};
    for (unsigned i = 0; i < 400; i++) {
        const size_t rows = qrl_random_below(&stream, 40);
        const size_t columns = qrl_random_below(&stream, 40);
        check_product(rows, columns, qrl_random_below(&stream, 140), i % 8);
    }
    check_product(3, 520, 530, 0);
    check_product(530, 520, 3, 4);
}

Test(linalg, small_products_of_every_shape) { for_each_isa(check_small_products, NULL); }

Test(linalg, large_products_in_pieces) {
    check_product(513, 130, 128, 1);
    check_product(128, 515, 129, 2);
    check_product(530, 514, 128, 7);
}

/* Solves (A^T A + ridge) x = y for a y made from a known x. */
static void check_solve(size_t rows, size_t n) {
    const double ridge = 0.5;
    double *a = random_numbers(rows * n);
    double *x = random_numbers(n);
    double *y = qrl_alloc(n, sizeof *y);
    double *gram = qrl_alloc(n * n, sizeof *gram);
    for (size_t row = 0; row < rows; row++) {
        const double image = qrl_dot(a + row * n, x, n);
        for (size_t i = 0; i < n; i++) {
            y[i] += a[row * n + i] * image + (row == 0 ? ridge * x[i] : 0);
        }
    }
    OK(qrl_add_gram(rows, n, a, false, 1, gram));
    OK(qrl_solve_positive(n, gram, ridge, y));
    ALL_NEAR(y, x, n, 1e-9);
    free(a);
    free(x);
    free(y);
    free(gram);
}

static void check_small_solves(const void *unused) {
    (void)unused;
    for (size_t n = 1; n < 70; n++) {
        check_solve(30, n);
    }
}

Test(linalg, small_solves_of_every_size) { for_each_isa(check_small_solves, NULL); }

Test(linalg, a_large_solve) { check_solve(130, 777); }

Test(linalg, a_gram_matrix_of_rows_and_products_with_a_vector) {
    const double a[] = {1, 0, 1, 1, 0, 2};
    double gram[9] = {0};
    double image[] = {1, 1, 1};
    double back[] = {0, 0};
    OK(qrl_add_gram(3, 2, a, true, 2, gram));
    OK(qrl_add_product(3, 2, a, false, 2, (double[]){3, 4}, image));
    OK(qrl_add_product(3, 2, a, true, -1, image, back));
    ALL_NEAR(gram, ((double[]){2, 0, 0, 2, 4, 0, 0, 4, 8}), 9, 0);
    ALL_NEAR(image, ((double[]){7, 15, 17}), 3, 0);
    ALL_NEAR(back, ((double[]){-22, -49}), 2, 0);
}

Test(linalg, a_system_that_is_not_positive_is_an_error) {
    double x[] = {1, 1};
    FAILS(qrl_solve_positive(2, (double[]){1, 0, 2, 1}, 0, x), QRL_ERROR_NUMERIC, "singular");
    FAILS(qrl_solve_positive(2, (double[]){1, 0, NAN, 1}, 0, x), QRL_ERROR_NUMERIC, "singular");
}
