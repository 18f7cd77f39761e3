#include "train/optimizers/adam.h"

#include <criterion/criterion.h>
#include <math.h>

Test(adam, an_idle_mean_falls_to_zero_and_is_never_subnormal) {
    double steps = 0;
    double mean = 1;
    double mean_square = 1;
    double value = 0;
    const qrl_adam adam = {1, &steps, &mean, &mean_square, NULL};
    for (int step = 0; step < 10000; step++) {
        qrl_adam_step(&adam, &(double){0}, 0.01, &value);
        cr_assert_neq(fpclassify(mean), FP_SUBNORMAL);
    }
    cr_assert_eq(mean, 0);
}
