/* A policy comes back from its model file exactly. */
#include "policy/policy.h"
#include "samples.h"
#include "support/scratch.h"

#include <stdlib.h>
#include <string.h>

TestSuite(models, .init = scratch_create, .fini = scratch_remove);

enum { MOST_SCORES = 8 };

static const double OBSERVATION[PLANT_OBSERVATION] = {1003, -1.5e-3, 1};

static void check_same_space(const qrl_space *loaded, const qrl_space *space) {
    CHECK(loaded->length == space->length);
    for (size_t i = 0; i < space->length; i++) {
        CHECK(loaded->low[i] == space->low[i] && loaded->high[i] == space->high[i] &&
              loaded->discrete[i] == space->discrete[i]);
    }
    CHECK(space->layout ? loaded->layout && strcmp(loaded->layout, space->layout) == 0
                        : !loaded->layout);
}

/* Writes the scores, then a sampled action. */
static void run(qrl_policy *policy, double found[2][MOST_SCORES]) {
    OK(qrl_policy_set_seed(policy, 5));
    OK(qrl_policy_scores(policy, 1, OBSERVATION, PLANT_OBSERVATION, found[0], policy->head.scores));
    OK(qrl_policy_act_values(policy, OBSERVATION, PLANT_OBSERVATION, 0, found[1],
                             policy->actions.length));
}

static qrl_policy *saved_and_loaded(const qrl_policy *policy) {
    qrl_policy *loaded = NULL;
    OK(qrl_policy_save(policy, scratch_file));
    OK(qrl_policy_load(scratch_file, &loaded));
    CHECK(loaded->head_kind == policy->head_kind && loaded->learnt_count == policy->learnt_count);
    CHECK(memcmp(loaded->learnt, policy->learnt, policy->learnt_count * sizeof(double)) == 0);
    check_same_space(&loaded->actions, &policy->actions);
    check_same_space(&loaded->stage.space, &policy->stage.space);
    return loaded;
}

static void check_round_trip(qrl_policy *policy) {
    double found[2][2][MOST_SCORES] = {{{0}}};
    qrl_policy *loaded = saved_and_loaded(policy);
    run(policy, found[0]);
    run(loaded, found[1]);
    ALL_NEAR((double *)found[1], (double *)found[0], (size_t)2 * MOST_SCORES, 0);
    qrl_policy_free(loaded);
}

static void check_before_and_after_training(qrl_policy *policy, qrl_env *env) {
    qrl_policy_free(saved_and_loaded(policy));
    double observations[8][PLANT_OBSERVATION];
    OK(qrl_env_reset(env, 1, 8, (double *)observations, sizeof observations / sizeof(double)));
    qrl_stage_learn(&policy->stage, 8, (double *)observations, 1);
    NEAR(policy->stage.centre[0], 1000, 10);
    NEAR(policy->stage.scale[1], 0, 0.01);
    check_round_trip(policy);
}

Test(models, every_head_with_its_spaces_and_its_learnt_centre_and_scale) {
    for_each_policy(check_before_and_after_training);
}

Test(models, a_given_centre_and_scale_and_an_outcome_map) {
    qrl_circuit *circuit = empty_circuit(2, 1, PLANT_OBSERVATION);
    add_rotation(circuit, "ry", 0, (qrl_term){1, 0, 0});
    add_rotation(circuit, "rx", 1, (qrl_term){1, 0, 1});
    const qrl_policy_options options = {.size = sizeof options,
                                        .actions = 3,
                                        .scale = (double[]){7, 1e-3, 1.0 / 3},
                                        .scale_length = PLANT_OBSERVATION,
                                        .centre = (double[]){1000.1, -2e-3, -0.0},
                                        .centre_length = PLANT_OBSERVATION,
                                        .outcome_map = (int32_t[]){1, 2, 0, 1},
                                        .outcome_map_length = 4};
    qrl_policy *policy = NULL;
    OK(qrl_policy_create(circuit, &options, &policy));
    check_round_trip(policy);
    qrl_policy_free(policy);
    qrl_circuit_free(circuit);
}

Test(models, wide_ones_and_those_with_no_numbers_at_all) {
    for (uint32_t size = 0; size <= 2000; size += 2000) {
        qrl_policy *policy = policy_from(empty_circuit(1, size, size), QRL_HEAD_BORN, 2, NULL, 0);
        qrl_policy_free(saved_and_loaded(policy));
        qrl_policy_free(policy);
    }
}

Test(models, jansson_reads_the_same_text_and_parameters) {
    qrl_env *env = plant_env(TWO_CHOICES);
    qrl_policy *policy = policy_for(env, 1);
    OK(qrl_policy_save(policy, scratch_file));
    json_t *model = json_load_file(scratch_file, 0, NULL);
    const json_t *layout = json_object_get(json_object_get(model, "action_space"), "layout");
    cr_assert_str_eq(json_string_value(layout), AWKWARD_TEXT);
    double params[1024];
    CHECK(numbers_at(model, "params", params, QRL_COUNT(params)) == policy->param_count);
    ALL_NEAR(params, policy->learnt, policy->param_count, 0);
    json_decref(model);
    qrl_policy_free(policy);
    qrl_env_free(env);
}
