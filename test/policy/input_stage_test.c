/* From observations to inputs, and how the centre and the scale are learnt. */
#include "policy/policy.h"
#include "support/policies.h"

#include <string.h>

enum { READINGS = 2000, BATCHES = 5 };

/* A stage for one real number, with the memory that a policy would give it. */
typedef struct {
    qrl_input_stage stage;
    double numbers[5];
} sensor;

static void start(sensor *s) {
    static const uint8_t real = 0;
    *s = (sensor){.stage.space = {.length = 1, .discrete = &real}};
    qrl_stage_init(&s->stage, s->numbers);
}

static double input_for(const sensor *s, double reading) {
    double input = NAN;
    qrl_stage_encode(&s->stage, 1, &reading, &input);
    return input;
}

static double readings[BATCHES * READINGS];

static void learn_batches(sensor *s) {
    start(s);
    for (size_t batch = 0; batch < BATCHES; batch++) {
        qrl_stage_learn(&s->stage, READINGS, readings + batch * READINGS, 1);
    }
    OK(qrl_stage_check(&s->stage, s->numbers));
}

static void check_plain_moments(const sensor *s, size_t count, double tolerance) {
    long double mean = 0;
    long double variance = 0;
    for (size_t i = 0; i < count; i++) {
        mean += readings[i] / (long double)count;
    }
    for (size_t i = 0; i < count; i++) {
        variance += (readings[i] - mean) * (readings[i] - mean) / count;
    }
    const double deviation = sqrt((double)variance);
    NEAR(*s->stage.centre, (double)mean, tolerance * deviation);
    NEAR(*s->stage.scale, 2 * deviation, tolerance * deviation);
}

Test(input_stage, centres_scales_and_cuts_off_reals_and_spreads_out_discrete_numbers) {
    qrl_env *env = plant_env(NUMBERED_ACTIONS);
    qrl_policy *policy = classical_policy(env, NULL, 0);
    qrl_input_stage *stage = &policy->stage;
    const double observations[] = {1004, -0.5, -1, 900, 2, 1};
    double inputs[10];
    qrl_stage_encode(stage, 2, observations, inputs);
    ALL_NEAR(inputs, ((double[]){1004, -0.5, 1, 0, 0, 900, 2, 0, 0, 1}), 10, 0);

    memcpy(stage->centre, (double[]){1000, -1, 70}, 3 * sizeof(double));
    memcpy(stage->scale, (double[]){8, 0.25, 70}, 3 * sizeof(double));
    *stage->limit = 5;
    qrl_stage_encode(stage, 2, observations, inputs);
    ALL_NEAR(inputs, ((double[]){0.5, 2, 1, 0, 0, -5, 5, 0, 0, 1}), 10, 0);
    double slopes[6];
    qrl_stage_backward(stage, 2, inputs, (double[]){1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, slopes);
    ALL_NEAR(slopes, ((double[]){0.125, 8, 0, 0, 0, 0}), 6, 0);
    qrl_policy_free(policy);
    qrl_env_free(env);
}

Test(input_stage, refuses_a_discrete_number_that_is_not_among_its_values) {
    static const double wrong[] = {-2, 2, 0.5, 1e-300, 4294967296};
    qrl_env *env = plant_env(NUMBERED_ACTIONS);
    qrl_policy *policy = policy_for(env, 0);
    for (size_t i = 0; i < QRL_COUNT(wrong); i++) {
        FAILS(qrl_policy_probabilities(policy, 2, (double[]){0, 0, 1, 0, 0, wrong[i]}, 6,
                                       (double[4]){0}, 4),
              QRL_ERROR_ARGUMENT, "observations[5] must be a whole number from -1 to 1");
    }
    qrl_policy_free(policy);
    qrl_env_free(env);
}

Test(input_stage, learns_the_plain_mean_and_deviation_of_all_its_batches) {
    static const double places[][2] = {{0, 1}, {1e5, 1}, {-3e-9, 1e-12}, {1e12, 1e9}};
    for (size_t i = 0; i < QRL_COUNT(places); i++) {
        qrl_random stream = {i};
        sensor s;
        start(&s);
        /* The batches grow, and drift. */
        for (size_t count = 20, seen = 0; count < READINGS; seen += count, count *= 3) {
            for (size_t k = seen; k < seen + count; k++) {
                const double z = qrl_random_normal(&stream) + log((double)count) / 2;
                readings[k] = places[i][0] + places[i][1] * z;
            }
            qrl_stage_learn(&s.stage, count, readings + seen, 1);
            check_plain_moments(&s, seen + count, 1e-9);
        }
        CHECK(input_for(&s, 1e300) == 5 && input_for(&s, -1.7e308) == -5);
    }
}

Test(input_stage, a_weight_counts_each_reading_for_so_much) {
    sensor s;
    start(&s);
    qrl_stage_learn(&s.stage, 2, (double[]){0, 2}, 1);
    qrl_stage_learn(&s.stage, 4, (double[]){3, 3, 7, 7}, 0.5);
    qrl_stage_learn(&s.stage, 2, (double[]){9, 9}, 0);
    memcpy(readings, (double[]){0, 2, 3, 7}, 4 * sizeof(double));
    check_plain_moments(&s, 4, 1e-14);
}

Test(input_stage, a_number_that_does_not_move_becomes_zero_and_keeps_its_scale) {
    sensor s;
    for (size_t i = 0; i < QRL_COUNT(readings); i++) {
        readings[i] = i / READINGS % 2 ? 0.1 + 0.2 : 0.3;
    }
    learn_batches(&s);
    CHECK(*s.stage.scale == 1);
    NEAR(input_for(&s, 0.3), 0, 1e-16);

    fill_uniform(&(qrl_random){1}, -500, 700, readings + READINGS, QRL_COUNT(readings) - READINGS);
    learn_batches(&s);
    check_plain_moments(&s, QRL_COUNT(readings), 1e-12);
}

Test(input_stage, one_wild_reading_hardly_moves_it) {
    static const double wild[] = {4294967295, 1e300, -1.7e308};
    static const size_t places[] = {0, 1, READINGS - 1, READINGS, 4 * READINGS + 7};
    for (size_t i = 0; i < QRL_COUNT(wild) * QRL_COUNT(places); i++) {
        sensor s;
        fill_uniform(&(qrl_random){i}, 1e5 - 1, 1e5 + 1, readings, QRL_COUNT(readings));
        readings[places[i % QRL_COUNT(places)]] = wild[i / QRL_COUNT(places)];
        learn_batches(&s);
        NEAR(*s.stage.centre, 1e5, 0.03);
        NEAR(*s.stage.scale, 2 / sqrt(3), 0.1);
    }
}

Test(input_stage, one_wild_reading_of_a_sensor_at_rest_does_not_deafen_it) {
    for (size_t place = 7; place < 2 * (size_t)READINGS; place += READINGS) {
        sensor s;
        fill_uniform(&(qrl_random){1}, -1, 1, readings, QRL_COUNT(readings));
        memset(readings, 0, 2 * sizeof(double) * READINGS);
        readings[place] = 4294967295;
        learn_batches(&s);
        NEAR(*s.stage.scale, 2 * sqrt(3.0 / 5 / 3), 0.1);
    }
}

Test(input_stage, episodes_that_all_start_alike_do_not_hide_the_rest) {
    for (size_t length = 2; length <= 16; length++) {
        sensor s;
        start(&s);
        for (size_t i = 0; i < 256 * length; i++) {
            readings[i] = 1e4 * (double)(i % length);
        }
        qrl_stage_learn(&s.stage, 256 * length, readings, 1);
        check_plain_moments(&s, 256 * length, 1e-12);
    }
}

static qrl_policy_info info_of(const qrl_policy *policy) {
    qrl_policy_info info;
    OK(qrl_policy_get_info(policy, &info, sizeof info));
    return info;
}

Test(input_stage, a_given_centre_or_scale_is_final) {
    qrl_circuit *circuit = empty_circuit(1, 0, 1);
    for (uint64_t given = 0; given < 3; given++) {
        const qrl_policy_options options = {.size = sizeof options,
                                            .actions = 2,
                                            .scale = given == 1 ? &(double){4} : NULL,
                                            .scale_length = given == 1,
                                            .centre = given == 2 ? &(double){-3} : NULL,
                                            .centre_length = given == 2};
        qrl_policy *policy = NULL;
        OK(qrl_policy_create(circuit, &options, &policy));
        qrl_stage_learn(&policy->stage, 2, (double[]){8, 12}, 1);
        const qrl_policy_info info = info_of(policy);
        const double expected[][2] = {{10, 4}, {0, 4}, {-3, 1}};
        CHECK(*info.centre == expected[given][0] && *info.scale == expected[given][1]);
        CHECK(info.learns_scale == !given && info.input_limit == (given ? INFINITY : 5));
        qrl_policy_free(policy);
    }
    qrl_circuit_free(circuit);
}
