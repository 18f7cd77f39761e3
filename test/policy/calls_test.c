/* The public calls, on every head, kind of model and kind of action. */
#include "policy/policy.h"
#include "support/policies.h"

#include <string.h>

enum { BATCH = 3, OBSERVED = BATCH * PLANT_OBSERVATION };

static bool is_real(const qrl_policy *policy) { return !policy->actions.discrete[0]; }

/* ---- Gradients ---- */

typedef struct {
    qrl_policy *policy;
    qrl_status (*call)(qrl_policy *, size_t, const double *, size_t, double *, size_t);
    double observations[OBSERVED], weights[BATCH * PLANT_SCORES], params[PLANT_PARAMS];
} objective;

static void pose(objective *o, qrl_policy *policy) {
    qrl_random stream = {1};
    o->policy = policy;
    mimic_training(policy, &stream);
    draw_plant_observations(&stream, BATCH, o->observations);
    o->observations[PLANT_OBSERVATION] = 2000; /* it is cut off */
    fill_uniform(&stream, -2, 2, o->weights, QRL_COUNT(o->weights));
    OK(qrl_policy_get_params(policy, o->params, policy->param_count));
}

static double weighted_sum(const objective *o) {
    const size_t length = BATCH * (size_t)o->policy->head.scores;
    double values[BATCH * PLANT_SCORES];
    OK(qrl_policy_set_params(o->policy, o->params, o->policy->param_count));
    OK(o->call(o->policy, BATCH, o->observations, OBSERVED, values, length));
    return qrl_dot(values, o->weights, length);
}

/* The slope by one of the objective's own numbers, for a change of `unit` in it. */
static double difference(const objective *o, double *variable, double unit) {
    const double value = *variable;
    *variable = value + 1e-5 * unit;
    const double above = weighted_sum(o);
    *variable = value - 1e-5 * unit;
    const double below = weighted_sum(o);
    *variable = value;
    return (above - below) / 2e-5;
}

static void check_gradient_of_probabilities(qrl_policy *policy, qrl_env *env) {
    (void)env;
    objective o = {.call = qrl_policy_probabilities};
    double d_params[PLANT_PARAMS];
    double d_observations[OBSERVED];
    pose(&o, policy);
    const qrl_status status = qrl_policy_gradient(
        policy, BATCH, o.observations, OBSERVED, o.weights, BATCH * (size_t)policy->head.scores,
        d_params, policy->param_count, d_observations, OBSERVED);
    if (is_real(policy)) {
        FAILS(status, QRL_ERROR_UNSUPPORTED, "real actions have no probabilities");
        return;
    }
    OK(status);
    for (size_t i = 0; i < policy->param_count; i++) {
        NEAR(d_params[i], difference(&o, &o.params[i], 1), 1e-7);
    }
    for (size_t i = 0; i < OBSERVED; i++) {
        const double scale = policy->stage.scale[i % PLANT_OBSERVATION];
        const bool discrete = policy->stage.space.discrete[i % PLANT_OBSERVATION];
        NEAR(d_observations[i] * scale, discrete ? 0 : difference(&o, &o.observations[i], scale),
             1e-6);
    }
}

Test(calls, the_gradient_of_the_probabilities_equals_finite_differences) {
    for_each_policy(check_gradient_of_probabilities);
}

/* Leaves each sample's row in `rows`, or their sum in the first. */
static void differentiate_scores(const objective *o, bool per_sample, double *rows) {
    double memory[BATCH * 32];
    CHECK(qrl_pass_width(o->policy) <= 32);
    const qrl_pass pass = qrl_pass_in(o->policy, memory, BATCH);
    qrl_stage_encode(&o->policy->stage, BATCH, o->observations, pass.inputs);
    OK(qrl_policy_forward(o->policy, &pass));
    memset(rows, 0xff, BATCH * o->policy->param_count * sizeof *rows);
    OK(qrl_policy_backward(
        o->policy, &pass,
        &(qrl_cotangents){o->weights, .d_params = rows, .per_sample = per_sample}));
}

static void check_gradient_of_scores(qrl_policy *policy, qrl_env *env) {
    (void)env;
    objective o = {.call = qrl_policy_scores};
    const size_t count = policy->param_count;
    double summed[BATCH * PLANT_PARAMS];
    double rows[BATCH * PLANT_PARAMS];
    pose(&o, policy);
    differentiate_scores(&o, false, summed);
    differentiate_scores(&o, true, rows);
    /* With only the last sample weighed, differences give the last row. */
    memset(o.weights, 0, sizeof(double) * (BATCH - 1) * policy->head.scores);
    for (size_t i = 0; i < count; i++) {
        NEAR(rows[i] + rows[count + i] + rows[2 * count + i], summed[i], 1e-12);
        NEAR(rows[2 * count + i], difference(&o, &o.params[i], 1), 1e-7);
    }
}

Test(calls, each_sample_gets_its_own_gradient_of_the_scores) {
    for_each_policy(check_gradient_of_scores);
}

Test(calls, a_gradient_that_overflows_is_refused) {
    qrl_env *env = plant_env(NUMBERED_ACTIONS);
    qrl_policy *policy = classical_policy(env, NULL, 0);
    double d_params[12];
    scramble(policy, &(qrl_random){1}, 0);
    FAILS(qrl_policy_gradient(policy, 1, (double[]){1e300, 0, 0}, 3, (double[]){1e300, 0}, 2,
                              d_params, 12, NULL, 0),
          QRL_ERROR_NUMERIC, "overflowed");
    qrl_policy_free(policy);
    qrl_env_free(env);
}

/* ---- Acting ---- */

static qrl_status act(qrl_policy *policy, const double *observation, bool greedy, double *action) {
    return qrl_policy_act_values(policy, observation, PLANT_OBSERVATION, greedy, action,
                                 policy->actions.length);
}

static void check_within_space(const qrl_space *space, const double *action) {
    for (size_t i = 0; i < space->length; i++) {
        CHECK(action[i] >= space->low[i] && action[i] <= space->high[i]);
        CHECK(!space->discrete[i] || action[i] == round(action[i]));
    }
}

static void check_wild_parameters(qrl_policy *policy, qrl_env *env) {
    (void)env;
    static const double sizes[] = {0, 1, 1e3, 1e150, 1.7e308};
    qrl_random stream = {2};
    int acted = 0;
    for (size_t i = 0; i < 8 * QRL_COUNT(sizes); i++) {
        const double observation[] = {sizes[i % 4] * uniform(&stream, -1, 1), -sizes[i % 3], 1};
        double action[PLANT_ACTION];
        scramble(policy, &stream, sizes[i % QRL_COUNT(sizes)]);
        const qrl_status status = act(policy, observation, i % 2, action);
        if (status == QRL_OK) {
            check_within_space(&policy->actions, action);
            acted++;
        } else {
            CHECK(status == QRL_ERROR_NUMERIC || status == QRL_ERROR_LEAK);
            CHECK(isnan(action[0]) && isnan(action[policy->actions.length - 1]));
        }
    }
    CHECK(acted >= 8);
}

Test(calls, an_action_lies_in_its_space_or_is_nan_however_wild_the_parameters) {
    for_each_policy(check_wild_parameters);
}

static void check_greedy_action(qrl_policy *policy, qrl_env *env) {
    (void)env;
    const qrl_space *space = &policy->actions;
    qrl_random stream = {3};
    mimic_training(policy, &stream);
    for (int trial = 0; !is_real(policy) && trial < 10; trial++) {
        double observation[PLANT_OBSERVATION];
        double action[PLANT_ACTION];
        double probabilities[PLANT_SCORES];
        draw_plant_observations(&stream, 1, observation);
        OK(act(policy, observation, true, action));
        OK(qrl_policy_probabilities(policy, 1, observation, PLANT_OBSERVATION, probabilities,
                                    policy->head.scores));
        const double *own = probabilities;
        for (size_t i = 0; i < space->length; own += qrl_space_values(space, i++)) {
            double total = 0;
            for (size_t value = 0; value < qrl_space_values(space, i); value++) {
                CHECK(own[value] <= own[(size_t)(action[i] - space->low[i])]);
                total += own[value];
            }
            NEAR(total, 1, 1e-14);
        }
    }
}

Test(calls, each_number_of_the_greedy_action_is_its_most_probable_value) {
    for_each_policy(check_greedy_action);
}

static void check_whole_number_calls(qrl_policy *policy, qrl_env *env) {
    (void)env;
    const double observation[] = {0.1, 0.2, 0};
    int32_t index = 0;
    if (!qrl_space_is_index(&policy->actions)) {
        FAILS(qrl_policy_act(policy, observation, 3, 1, &index), QRL_ERROR_UNSUPPORTED,
              "qrl_policy_act_values");
        return;
    }
    for (uint64_t seed = 0; seed < 20; seed++) {
        double value = NAN;
        OK(qrl_policy_set_seed(policy, seed));
        OK(act(policy, observation, false, &value));
        OK(qrl_policy_set_seed(policy, seed));
        FAILS(qrl_policy_act(policy, (double[]){NAN, 0, 0}, 3, 0, &index), QRL_ERROR_ARGUMENT,
              "NaN");
        CHECK(index == (policy->actions.low[0] == -2 ? -3 : -1));
        OK(qrl_policy_act(policy, observation, 3, 0, &index));
        CHECK(index == value);
    }
}

Test(calls, act_agrees_with_act_values_and_a_failure_draws_nothing_and_gives_no_action) {
    for_each_policy(check_whole_number_calls);
}

Test(calls, an_action_of_the_wrong_length_becomes_nan) {
    qrl_env *env = plant_env(REAL_ACTIONS);
    qrl_policy *policy = policy_for(env, 0);
    double action[2] = {0};
    FAILS(qrl_policy_act_values(policy, (double[3]){0}, 3, 1, action, 1), QRL_ERROR_ARGUMENT,
          "length 1, but must have 2");
    CHECK(isnan(action[0]) && action[1] == 0);
    qrl_policy_free(policy);
    qrl_env_free(env);
}

/* ---- Copies ---- */

static void check_acts_alike(qrl_policy *first, qrl_policy *second) {
    qrl_random stream = {4};
    for (int trial = 0; trial < 20; trial++) {
        double observation[PLANT_OBSERVATION];
        double found[2][PLANT_SCORES + PLANT_ACTION] = {{0}};
        draw_plant_observations(&stream, 1, observation);
        observation[0] *= 1 + trial % 2;
        for (size_t i = 0; i < 2; i++) {
            OK(act(i ? second : first, observation, false, found[i]));
            OK(qrl_policy_scores(i ? second : first, 1, observation, PLANT_OBSERVATION,
                                 found[i] + PLANT_ACTION, first->head.scores));
        }
        ALL_NEAR(found[0], found[1], QRL_COUNT(found[0]), 0);
    }
}

static void check_copies(qrl_policy *source, qrl_env *env) {
    (void)env;
    qrl_policy *early = NULL;
    qrl_policy *late = NULL;
    OK(qrl_policy_clone(source, &early));
    mimic_training(source, &(qrl_random){5});
    CHECK(early->stage.centre[0] == 0 && early->learnt[0] != source->learnt[0]);
    OK(qrl_policy_update_from(early, source));
    check_acts_alike(early, source);
    OK(qrl_policy_clone(early, &late));
    qrl_policy_free(early);
    check_acts_alike(late, source);
    qrl_policy_free(late);
}

Test(calls, a_clone_is_independent_and_update_from_brings_it_all_that_was_learnt) {
    for_each_policy(check_copies);
}

Test(calls, update_from_refuses_another_model_with_as_many_parameters) {
    qrl_env *env = builtin_env("CartPole-v0");
    qrl_ansatz_options options;
    OK(qrl_ansatz_options_init(&options, sizeof options));
    options.entangle = 0;
    qrl_policy *pairs[] = {classical_policy(env, (uint32_t[]){2, 3, 4}, 3),
                           classical_policy(env, (uint32_t[]){3, 2, 4}, 3), policy_for(env, 0),
                           NULL};
    OK(qrl_policy_create_for_env(env, &options, &pairs[3]));
    for (size_t i = 0; i < 4; i += 2) {
        CHECK(pairs[i]->param_count == pairs[i + 1]->param_count);
        FAILS(qrl_policy_update_from(pairs[i], pairs[i + 1]), QRL_ERROR_ARGUMENT, "same spaces");
        qrl_policy_free(pairs[i]);
        qrl_policy_free(pairs[i + 1]);
    }
    qrl_env_free(env);
}

/* So many actions make the parts of a batch on one thread shorter than those on two. */
Test(calls, the_parts_of_a_long_batch_change_no_bit) {
    enum { ROWS = 133, ACTIONS = 1000 };
    static double observations[ROWS];
    static double found[2][ROWS * ACTIONS];
    qrl_circuit *circuit = empty_circuit(3, 0, 1);
    for (uint32_t wire = 0; wire < 3; wire++) {
        add_rotation(circuit, "ry", wire, (qrl_term){1 + wire, QRL_NONE, 0});
    }
    qrl_policy *policy = policy_from(circuit, QRL_HEAD_SOFTMAX, ACTIONS, NULL, 0);
    fill_uniform(&(qrl_random){6}, -2, 2, observations, ROWS);
    CHECK(policy->scratch_rows < ROWS && policy->model->grain > ROWS);
    for (size_t rows = ROWS - 4; rows <= ROWS; rows++) {
        for (uint32_t i = 0; i < 2; i++) {
            OK(qrl_policy_set_threads(policy, 1 + i));
            OK(qrl_policy_probabilities(policy, rows, observations, rows, found[i],
                                        rows * ACTIONS));
        }
        ALL_NEAR(found[0], found[1], rows * ACTIONS, 0);
    }
    qrl_policy_free(policy);
}
