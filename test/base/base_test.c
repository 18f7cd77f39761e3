#include "base/parallel.h"
#include "support/checks.h"

#include <float.h>
#include <math.h>
#include <stdatomic.h>

Test(random, matches_the_published_splitmix64_sequence) {
    qrl_random stream = {1234567};
    CHECK(qrl_random_bits(&stream) == UINT64_C(6457827717110365317));
    CHECK(qrl_random_bits(&stream) == UINT64_C(3203168211198807973));
}

Test(random, neighbouring_keys_give_independent_standard_normals) {
    enum { DRAWS = 100000 };
    double sums[4] = {0};
    double previous = 0;
    for (uint64_t key = 0; key < DRAWS; key++) {
        qrl_random stream = qrl_random_keyed(0, QRL_STREAM_TRAINING, key);
        const double x = qrl_random_normal(&stream);
        sums[0] += x / DRAWS;
        sums[1] += x * x / DRAWS;
        sums[2] += x * previous / DRAWS;
        sums[3] += (x < 1) / (double)DRAWS;
        previous = x;
    }
    ALL_NEAR(sums, ((double[]){0, 1, 0, erfc(-1 / sqrt(2)) / 2}), 4, 0.015);
}

Test(check, finds_any_value_that_is_not_finite) {
    const double bad[] = {NAN, -NAN, INFINITY, -INFINITY};
    for (size_t i = 0; i < 9 * QRL_COUNT(bad); i++) {
        double values[9] = {DBL_MAX, -DBL_MAX, DBL_TRUE_MIN, -0.0};
        CHECK(qrl_all_finite(values, 9));
        values[i % 9] = bad[i / 9];
        CHECK(!qrl_all_finite(values, 9));
    }
}

static qrl_status count_until_task_70(void *visits, size_t task, size_t worker) {
    (void)worker;
    atomic_fetch_add((atomic_int *)visits + task, 1);
    return task >= 70 ? QRL_FAIL(QRL_ERROR_NUMERIC, "task %zu.", task) : QRL_OK;
}

Test(parallel, runs_each_task_once_and_reports_the_first_failure) {
    static atomic_int visits[100];
    OK(qrl_parallel_for(70, 4, count_until_task_70, visits));
    for (size_t task = 0; task < 100; task++) {
        CHECK(visits[task] == (task < 70));
    }
    FAILS(qrl_parallel_for(100, 4, count_until_task_70, visits), QRL_ERROR_NUMERIC, "task 70.");
}
