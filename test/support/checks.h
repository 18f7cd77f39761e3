/* Assertions and fixtures that every suite shares. Tests run from the repository's root. */
#ifndef TEST_SUPPORT_CHECKS_H
#define TEST_SUPPORT_CHECKS_H

#include "base/check.h"
#include "base/random.h"
#include "qrl.h"

#include <criterion/criterion.h>
#include <jansson.h>

/* The call succeeds. */
#define OK(call) check_ok((call), #call, __FILE__, __LINE__)
/* The call fails with `status`, and its message contains `words`. */
#define FAILS(call, status, words) check_fails((call), (status), (words), #call, __FILE__, __LINE__)
#define CHECK(condition) check_true((condition), #condition, __FILE__, __LINE__)
#define NEAR(actual, expected, tolerance)                                                          \
    ALL_NEAR(&(double){actual}, &(double){expected}, 1, tolerance)
/* A tolerance of 0 asks for equality. */
#define ALL_NEAR(actual, expected, length, tolerance)                                              \
    check_near((actual), (expected), (length), (tolerance), #actual, __FILE__, __LINE__)

/* These talk to Criterion only on failure, so they are cheap in loops. */
void check_ok(qrl_status status, const char *call, const char *file, int line);
void check_fails(qrl_status status, qrl_status expected, const char *words, const char *call,
                 const char *file, int line);
void check_true(bool holds, const char *condition, const char *file, int line);
void check_near(const double *actual, const double *expected, size_t length, double tolerance,
                const char *name, const char *file, int line);

/* A file of test/data. */
json_t *load_data(const char *name);
double number_at(const json_t *object, const char *key);
/* Writes the numbers of a member, flattening nested arrays, and returns how many there are. */
size_t numbers_at(const json_t *object, const char *key, double *values, size_t capacity);

double uniform(qrl_random *stream, double low, double high);
void fill_uniform(qrl_random *stream, double low, double high, double *values, size_t length);

/* Runs `body` with QRL_ISA set to each instruction set that this CPU has, and fails if the
 * self-check rejects one. If QRL_ISA is set already, only that one runs. */
void for_each_isa(void (*body)(const void *context), const void *context);

#endif
