/* Learning where observations are discrete or still, and actions are several and far from 0. */
#include "runs.h"

enum { GEARS = 3 };

/* The action to take in the gears -1, 0 and 1, with discrete actions and with real ones. */
static const double WANTED[2][GEARS][2] = {{{11, -2}, {13, -1}, {12, -2}},
                                           {{11.4, -1.8}, {12.6, -1.2}, {12, -1.7}}};
static const double LOW[] = {11, -2};
static const double HIGH[] = {13, -1};
static const double STILL_READING = 7e4;

static double miss(bool real, int gear, const double *action) {
    const double *wanted = WANTED[real][gear + 1];
    return fabs(action[0] - wanted[0]) / 2 + fabs(action[1] - wanted[1]);
}

static int32_t shift(void *real, const qrl_env_batch *batch) {
    (void)real;
    for (size_t i = 0; i < batch->count; i++) {
        batch->observations[2 * i] = batch->states[i] = (double)(batch->seeds[i] % GEARS) - 1;
        batch->observations[2 * i + 1] = STILL_READING;
    }
    return 0;
}

static int32_t drive(void *real, const qrl_env_batch *batch) {
    for (size_t i = 0; i < 2 * (size_t)batch->count; i++) {
        const double number = batch->action_values[i];
        CHECK(number >= LOW[i % 2] && number <= HIGH[i % 2]);
    }
    for (size_t i = 0; i < batch->count; i++) {
        batch->rewards[i] =
            -miss(*(bool *)real, (int)batch->states[i], batch->action_values + 2 * i);
        batch->terminated[i] = 1;
    }
    return shift(real, batch);
}

static double mean_miss(qrl_policy *policy, bool real) {
    double mean = 0;
    for (int gear = -1; gear <= 1; gear++) {
        double action[2];
        OK(qrl_policy_act_values(policy, (double[]){gear, STILL_READING}, 2, 1, action, 2));
        mean += miss(real, gear, action) / GEARS;
    }
    return mean;
}

EACH_LEARNER(spaces, learns_an_action_of_two_numbers_for_each_gear) {
    const uint8_t discrete[] = {!who.real, !who.real};
    qrl_env_options options = toy_options(drive, true);
    options.observation_size = 0;
    options.observation_space = &(qrl_space){
        sizeof(qrl_space), 2, (double[]){-1, 0}, (double[]){1, 1}, (uint8_t[]){1, 0}, NULL};
    options.action_space = &(qrl_space){sizeof(qrl_space), 2, LOW, HIGH, discrete, NULL};
    options.max_steps = 1;
    options.reset = shift;
    options.user = &who.real;
    const int seeds = SANITIZED ? 1 : 2;
    for (int seed = 0; seed < seeds; seed++) {
        run *self = quick_run(env_with(&options), who.algorithm, seed);
        self->options.total_steps = 6000;
        AT_LEAST(mean_miss(self->policy, who.real), 0.3);
        train_to_end(self);
        AT_MOST(mean_miss(self->policy, who.real), 0.15);
        free_run(self);
    }
}
