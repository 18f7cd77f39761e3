#include "base/statistics.h"
#include "support/checks.h"

#include <math.h>

Test(statistics, a_column_takes_every_stride_and_keeps_the_digits_of_an_offset) {
    const double values[] = {1e15 + 100, 7, 1e15 + 300, 7, 1e15 + 800, 7};
    const qrl_moments moments = qrl_moments_of((qrl_column){values, 3, 2});
    NEAR(moments.mean, 1e15 + 400, 0);
    NEAR(moments.variance, (300 * 300 + 100 * 100 + 400 * 400) / 3.0, 1e-9);
    CHECK(qrl_moments_of((qrl_column){values + 1, 3, 2}).variance == 0);
    CHECK(qrl_moments_of((qrl_column){NULL, 0, 1}).mean == 0);
    CHECK(qrl_moments_of((qrl_column){(double[]){0.1 + 0.2, 0.3}, 2, 1}).variance == 0);
}

Test(statistics, a_mixture_has_the_moments_of_its_parts_together) {
    double values[50];
    fill_uniform(&(qrl_random){1}, -3, 1, values, 20);
    fill_uniform(&(qrl_random){2}, 5, 15, values + 20, 30);
    const qrl_moments whole = qrl_moments_of((qrl_column){values, 50, 1});
    const qrl_moments mixed =
        qrl_moments_mix(qrl_moments_of((qrl_column){values, 20, 1}),
                        qrl_moments_of((qrl_column){values + 20, 30, 1}), 0.6);
    NEAR(mixed.mean, whole.mean, 1e-14);
    NEAR(mixed.variance, whole.variance, 1e-13);
}

Test(statistics, a_rare_reward_is_measured_whole) {
    double values[1000] = {[500] = 1e6};
    qrl_moments moments = {0, 0};
    qrl_moments_blend(&moments, (qrl_column){values, 1000, 1}, 1);
    NEAR(moments.mean, 1e3, 1e-9);
    NEAR(moments.variance, 1e9 - 1e6, 1e-3);
}

Test(statistics, stay_finite_whatever_they_start_from_and_are_given) {
    static const double sizes[] = {0, 1e-320, 1, 1e149, 1e160, 1e300, 1.7e308};
    const size_t count = QRL_COUNT(sizes);
    for (size_t i = 0; i < count * count * count; i++) {
        const double size = sizes[i % count];
        qrl_moments moments = {-sizes[i / count % count], sizes[i / count / count]};
        for (int sign = 1; sign >= -1; sign -= 2) {
            const double values[] = {size, size * 0.999, size * 0.998, size * 0.997, sign * size};
            qrl_moments_blend(&moments, (qrl_column){values, 5, 1}, 0.5);
            CHECK(isfinite(moments.mean) && isfinite(moments.variance) && moments.variance >= 0);
        }
    }
}
