#include "policy/policy.h"
#include "support/fixtures.h"
#include "support/naive.h"

#include <math.h>

static int32_t act(qrl_policy *policy, const double *observation, bool greedy) {
    int32_t action = -1;
    OK(qrl_policy_act(policy, observation, policy->inputs, greedy, &action));
    return action;
}

Test(born, decodes_the_top_qubits_and_then_the_parity) {
    const int32_t expected[] = {0, 1, 1, 0, 2, 3, 3, 2};
    for (uint32_t outcome = 0; outcome < 8; outcome++) {
        qrl_circuit *circuit = empty_circuit(3, 0, 0);
        for (uint32_t wire = 0; wire < 3; wire++) {
            OK(qrl_circuit_add(circuit, outcome >> wire & 1 ? "x" : "z", &wire, 1, NULL, 0));
        }
        double state[16];
        OK(qrl_circuit_state(circuit, NULL, 0, NULL, 0, state, 16));
        NEAR(state[2 * (size_t)outcome], 1, 1e-15);
        qrl_policy *policy = policy_from(circuit, QRL_HEAD_BORN, 4, NULL, 0);
        CHECK(act(policy, NULL, true) == expected[outcome]);
        qrl_policy_free(policy);
    }
}

Test(born, sums_mapped_outcomes_of_the_scaled_observation) {
    const int32_t map[] = {2, 0, 1, 1, 0, 2, 2, 2};
    const double scale[] = {2, 0.5, 4, 0.25};
    static sketch plan;
    for (uint64_t seed = 0; seed < 20; seed++) {
        qrl_random stream = {seed};
        sketch_at_random(&stream, 3, 30, &plan);
        qrl_circuit *circuit = sketch_build(&plan, QRL_ENGINE_AUTO, QRL_PRECISION_FLOAT64);
        const qrl_policy_options options = {.size = sizeof options,
                                            .actions = 3,
                                            .scale = scale,
                                            .scale_length = plan.inputs,
                                            .outcome_map = map,
                                            .outcome_map_length = 8};
        qrl_policy *policy = NULL;
        OK(qrl_policy_create(circuit, &options, &policy));
        double complex state[8];
        naive_state(&plan, policy->params, (double[]){0.5, 2, 0.25, 4}, state);
        double expected[3] = {0};
        for (size_t i = 0; i < 8; i++) {
            expected[map[i]] += pow(cabs(state[i]), 2);
        }
        double actual[3];
        OK(qrl_policy_probabilities(policy, 1, (double[]){1, 1, 1, 1}, plan.inputs, actual, 3));
        ALL_NEAR(actual, expected, 3, 1e-13);
        qrl_policy_free(policy);
        qrl_circuit_free(circuit);
    }
}

Test(softmax, weighs_the_expectations) {
    qrl_circuit *circuit = empty_circuit(2, 0, 1);
    add_rotation(circuit, "ry", 1, (qrl_term){1, QRL_NONE, 0});
    /* The outputs are Z0 = 1 and Z1 = cos(s). The first column would overflow a plain exp(). */
    qrl_policy *policy =
        policy_from(circuit, QRL_HEAD_AUTO, 3, (double[]){900, 1, 900, -2, 901, 0}, 6);
    const double odds[] = {exp(cos(0.7)), exp(-2 * cos(0.7)), exp(1)};
    double actual[3];
    OK(qrl_policy_probabilities(policy, 1, &(double){0.7}, 1, actual, 3));
    for (size_t i = 0; i < 3; i++) {
        NEAR(actual[i], odds[i] / (odds[0] + odds[1] + odds[2]), 1e-12);
    }
    qrl_policy_free(policy);
}

Test(proportional, follows_the_photon_numbers) {
    const qrl_circuit_options options = {
        .size = sizeof options, .modes = 2, .cutoff = 14, .inputs = 1, .max_leak = 0.05};
    qrl_circuit *circuit = NULL;
    OK(qrl_circuit_create(&options, &circuit));
    const qrl_angle angles[2] = {{0, &(qrl_term){1, QRL_NONE, 0}, 1}};
    OK(qrl_circuit_add(circuit, "displace", &(uint32_t){1}, 1, angles, 2));
    qrl_policy *policy = policy_from(circuit, QRL_HEAD_AUTO, 2, NULL, 0);
    double actual[2];
    OK(qrl_policy_probabilities(policy, 1, &(double){0.5}, 1, actual, 2));
    ALL_NEAR(actual, ((double[]){0.01 / 0.27, 0.26 / 0.27}), 2, 1e-12);
    FAILS(qrl_policy_probabilities(policy, 1, &(double){5}, 1, actual, 2), QRL_ERROR_LEAK,
          "raise the cutoff");
    qrl_policy_free(policy);
}

enum { BATCH = 3, INPUTS = 2, ACTIONS = 4, MOST_PARAMS = 64 };
static double observations[BATCH * INPUTS] = {0.3, -0.2, 0.1, 0.5, -0.4, 0.2};
static const double weights[BATCH * ACTIONS] = {1, -2, 0.5, 0, 3, 1, -1, 2, 0, 0, 1, -3};

static double weighted_sum(qrl_policy *policy, const double *params) {
    double probabilities[BATCH * ACTIONS];
    OK(qrl_policy_set_params(policy, params, policy->param_count));
    OK(qrl_policy_probabilities(policy, BATCH, observations, QRL_COUNT(observations), probabilities,
                                QRL_COUNT(probabilities)));
    return qrl_dot(probabilities, weights, QRL_COUNT(weights));
}

static double difference(qrl_policy *policy, const double *params, double *variable) {
    const double value = *variable;
    *variable = value + 1e-6;
    const double above = weighted_sum(policy, params);
    *variable = value - 1e-6;
    const double below = weighted_sum(policy, params);
    *variable = value;
    return (above - below) / 2e-6;
}

static void check_gradients(qrl_circuit *circuit, int32_t head) {
    const qrl_policy_options options = {.size = sizeof options,
                                        .actions = ACTIONS,
                                        .head = head,
                                        .scale = (double[]){0.5, 2},
                                        .scale_length = INPUTS};
    qrl_policy *policy = NULL;
    OK(qrl_policy_create(circuit, &options, &policy));
    const size_t count = policy->param_count;
    double params[MOST_PARAMS];
    double d_params[MOST_PARAMS];
    double rows[BATCH * MOST_PARAMS];
    double d_observations[BATCH * INPUTS];
    OK(qrl_policy_get_params(policy, params, count));
    OK(qrl_policy_gradient(policy, BATCH, observations, QRL_COUNT(observations), weights,
                           QRL_COUNT(weights), d_params, count, d_observations,
                           QRL_COUNT(d_observations)));
    OK(qrl_policy_run(policy, &(qrl_policy_job){.count = BATCH,
                                                .observations = observations,
                                                .d_probabilities = weights,
                                                .d_params = rows,
                                                .per_sample = true}));
    for (size_t i = 0; i < count; i++) {
        NEAR(d_params[i], difference(policy, params, &params[i]), 1e-7);
        NEAR(rows[i] + rows[count + i] + rows[2 * count + i], d_params[i], 1e-12);
    }
    for (size_t i = 0; i < QRL_COUNT(observations); i++) {
        NEAR(d_observations[i], difference(policy, params, &observations[i]), 1e-7);
    }
    qrl_policy_free(policy);
}

Test(heads, gradients_match_finite_differences) {
    qrl_circuit_options options = {
        .size = sizeof options, .qubits = 3, .cutoff = 5, .inputs = INPUTS, .max_leak = 0.05};
    qrl_circuit *circuit = NULL;
    OK(qrl_circuit_create_regqpg(&options, 2, &circuit));
    check_gradients(circuit, QRL_HEAD_BORN);
    check_gradients(circuit, QRL_HEAD_SOFTMAX);
    qrl_circuit_free(circuit);
    options.qubits = 0;
    options.modes = ACTIONS;
    OK(qrl_circuit_create_photonic(&options, 1, &circuit));
    check_gradients(circuit, QRL_HEAD_PROPORTIONAL);
    check_gradients(circuit, QRL_HEAD_SOFTMAX);
    qrl_circuit_free(circuit);
}

static qrl_policy *one_rotation(void) {
    qrl_circuit *circuit = empty_circuit(1, 0, 1);
    add_rotation(circuit, "ry", 0, (qrl_term){1, QRL_NONE, 0});
    return policy_from(circuit, QRL_HEAD_BORN, 2, NULL, 0);
}

Test(act, samples_in_proportion_and_never_the_impossible) {
    enum { DRAWS = 20000 };
    qrl_policy *policy = one_rotation();
    double share = 0;
    for (int i = 0; i < DRAWS; i++) {
        CHECK(act(policy, &(double){0}, false) == 0 && act(policy, &(double){M_PI}, false) == 1);
        share += act(policy, &(double){1}, false) / (double)DRAWS;
    }
    NEAR(share, pow(sin(0.5), 2), 0.012);
    qrl_random stream = {0};
    for (int i = 0; i < 100; i++) {
        CHECK(qrl_sample_action((double[]){0, 0.5, 0}, 3, &stream) == 1);
    }
    qrl_policy_free(policy);
}

Test(act, a_seed_repeats_and_a_failure_draws_nothing) {
    qrl_policy *first = one_rotation();
    qrl_policy *second = one_rotation();
    OK(qrl_policy_set_seed(first, 7));
    OK(qrl_policy_set_seed(second, 7));
    for (int i = 0; i < 100; i++) {
        int32_t action = 0;
        FAILS(qrl_policy_act(first, &(double){NAN}, 1, 0, &action), QRL_ERROR_ARGUMENT, "NaN");
        CHECK(action == -1);
        CHECK(act(first, &(double){1.5}, false) == act(second, &(double){1.5}, false));
    }
    qrl_policy_free(first);
    qrl_policy_free(second);
}

Test(policy, start_values_follow_the_recipe) {
    enum { SEEDS = 200 };
    qrl_env *env = builtin_env("CartPole-v0");
    double variance = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        qrl_policy *policy = policy_for(env, seed);
        CHECK(policy->param_count == 56 && policy->head == QRL_HEAD_BORN);
        variance += qrl_dot(policy->params, policy->params, 32) / 32 / SEEDS;
        for (size_t i = 32; i < 56; i++) {
            CHECK(policy->params[i] == 1);
        }
        qrl_policy_free(policy);
    }
    NEAR(sqrt(variance), 0.1, 0.004);
    qrl_env_free(env);
}

Test(policy, heads_that_do_not_fit_are_refused) {
    qrl_circuit *circuit = empty_circuit(2, 0, 1);
    qrl_policy *policy = NULL;
    qrl_policy_options options = {.size = sizeof options, .actions = 3, .head = QRL_HEAD_BORN};
    FAILS(qrl_policy_create(circuit, &options, &policy), QRL_ERROR_ARGUMENT, "power of two");
    options.outcome_map = (int32_t[]){0, 0, 2, 2};
    options.outcome_map_length = 4;
    FAILS(qrl_policy_create(circuit, &options, &policy), QRL_ERROR_ARGUMENT, "action 1 no outcome");
    options =
        (qrl_policy_options){.size = sizeof options, .actions = 2, .head = QRL_HEAD_PROPORTIONAL};
    FAILS(qrl_policy_create(circuit, &options, &policy), QRL_ERROR_UNSUPPORTED, "photonic");
    options.scale = &(double){0};
    options.scale_length = 1;
    FAILS(qrl_policy_create(circuit, &options, &policy), QRL_ERROR_ARGUMENT, "scale[0] is 0");
    qrl_circuit_free(circuit);
    qrl_env *env = NULL;
    OK(qrl_env_create_bandit(1, 9, (double[9]){0}, 9, &env));
    FAILS(qrl_policy_create_photonic(env, NULL, &policy), QRL_ERROR_LIMIT, "is 9");
    qrl_env_free(env);
}
