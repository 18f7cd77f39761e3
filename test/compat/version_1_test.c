/* Files that release 1.0.0 saved, and figures that it gave. Jansson reads what each file holds. */
#include "support/fixtures.h"
#include "train/trainer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NUMBERS = 4096, OLD_SERIES = 5, INPUTS = 4 };

/* Adam divides by a gradient's size, and so magnifies the rounding of one that is nearly 0. */
static const double TRAINED_TOLERANCE = 1e-8;

static json_t *results;
static double observation[INPUTS];

static void load_results(void) {
    results = load_data("v1/results.json");
    CHECK(numbers_at(results, "observation", observation, INPUTS) == INPUTS);
}

static void free_results(void) { json_decref(results); }

TestSuite(version_1, .init = load_results, .fini = free_results);

static const char *path_of(const char *kind, const char *name) {
    static char path[128];
    snprintf(path, sizeof path, "test/data/v1/%s_%s.json", kind, name);
    return path;
}

static json_t *read_json(const char *path) {
    json_t *document = json_load_file(path, JSON_DECODE_INT_AS_REAL, NULL);
    CHECK(document != NULL);
    return document;
}

/* Long counts, NaN and the infinities are strings. */
static double value_of(const json_t *value) {
    CHECK(json_is_number(value) || json_is_string(value));
    return json_is_number(value) ? json_number_value(value)
                                 : strtod(json_string_value(value), NULL);
}

static bool is_same(double actual, const json_t *saved) {
    return actual == value_of(saved) || (isnan(actual) && isnan(value_of(saved)));
}

static void check_numbers(const double *actual, size_t length, const json_t *array,
                          double tolerance) {
    CHECK(json_array_size(array) == length);
    for (size_t i = 0; i < length; i++) {
        NEAR(actual[i], value_of(json_array_get(array, i)), tolerance);
    }
}

static void check_params(const qrl_policy *policy, const json_t *holder, double tolerance) {
    check_numbers(policy->learnt, policy->param_count, json_object_get(holder, "params"),
                  tolerance);
}

/* ---- Circuits and models ---- */

Test(version_1, circuits_give_the_same_expectations) {
    const char *name = NULL;
    json_t *expected = NULL;
    json_object_foreach(json_object_get(results, "circuits"), name, expected) {
        char text[MOST_NUMBERS];
        FILE *file = fopen(path_of("circuit", name), "r");
        const size_t length = fread(text, 1, sizeof text, file);
        fclose(file);
        qrl_circuit *circuit = NULL;
        double outputs[2];
        OK(qrl_circuit_from_json(text, length, &circuit));
        OK(qrl_circuit_expectation(circuit, observation, 2, 1, observation, INPUTS, outputs, 2));
        check_numbers(outputs, 2, expected, 1e-12);
        qrl_circuit_free(circuit);
    }
}

Test(version_1, models_give_the_same_probabilities) {
    const char *name = NULL;
    json_t *expected = NULL;
    json_object_foreach(json_object_get(results, "models"), name, expected) {
        qrl_policy *policy = NULL;
        qrl_policy_info info;
        double probabilities[3];
        OK(qrl_policy_load(path_of("model", name), &policy));
        OK(qrl_policy_get_info(policy, &info, sizeof info));
        OK(qrl_policy_probabilities(policy, 1, observation, INPUTS, probabilities, info.actions));
        check_numbers(probabilities, info.actions, expected,
                      strcmp(name, "float32") == 0 ? 1e-5 : 1e-12);
        CHECK(!info.learns_scale && info.input_limit == INFINITY);
        qrl_policy_free(policy);
    }
}

Test(version_1, a_model_agrees_with_scipy) {
    const double from_scipy[] = {0.3286224985265661, 0.3991289061759359, 0.27224859529749806};
    qrl_policy *policy = NULL;
    double probabilities[3];
    OK(qrl_policy_load("test/data/model_v1.json", &policy));
    OK(qrl_policy_probabilities(policy, 1, &(double){1}, 1, probabilities, 3));
    ALL_NEAR(probabilities, from_scipy, 3, 1e-13);
    qrl_policy_free(policy);
}

static qrl_status load_model(const json_t *document) {
    char *text = json_dumps(document, 0);
    qrl_policy *policy = NULL;
    const qrl_status status = qrl_policy_from_json(text, strlen(text), &policy);
    qrl_policy_free(policy);
    free(text);
    return status;
}

Test(version_1, a_model_may_hold_notes_but_has_no_defaults) {
    json_t *model = read_json("test/data/model_v1.json");
    json_object_set_new(model, "note", json_string("for the second rig"));
    OK(load_model(model));
    json_object_set(model, "scael", json_object_get(model, "scale"));
    json_object_del(model, "scale");
    FAILS(load_model(model), QRL_ERROR_FORMAT, "\"scale\" is missing");
    json_decref(model);
}

/* ---- What a checkpoint holds ---- */

/* Every plain member of `saved` is a field of the record, or else the one named `other`. */
static void check_fields(const qrl_record *record, const void *values, json_t *saved,
                         const char *other) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(saved, key, value) {
        const qrl_field *field = record->fields;
        while (field < record->fields + record->count && strcmp(field->name, key) != 0) {
            field++;
        }
        if (field == record->fields + record->count) {
            CHECK(json_is_array(value) || strcmp(key, other) == 0);
        } else if (field->choices) {
            const size_t choice = (size_t)qrl_field_get(field, values);
            cr_assert_str_eq(field->choices->names[choice], json_string_value(value));
        } else {
            cr_assert(is_same(qrl_field_get(field, values), value), "%s", key);
        }
    }
}

static void check_options(const qrl_trainer *trainer, json_t *saved) {
    qrl_trainer_options options;
    OK(qrl_trainer_get_options(trainer, &options, sizeof options));
    check_fields(&qrl_trainer_options_record, &options, saved, "");
    CHECK(options.seed == strtoull(json_string_value(json_object_get(saved, "seed")), NULL, 10));
    check_numbers(options.lipschitz_weights, options.lipschitz_weights_length,
                  json_object_get(saved, "lipschitz_weights"), 0);
    check_numbers(options.curriculum, options.curriculum_length,
                  json_object_get(saved, "curriculum"), 0);
}

static void check_history(const qrl_trainer *trainer, size_t updates, const json_t *rows) {
    CHECK(json_array_size(rows) == updates * OLD_SERIES);
    for (int32_t series = 0; series < OLD_SERIES; series++) {
        double values[MOST_NUMBERS];
        OK(qrl_trainer_get_history(trainer, series, values, updates));
        for (size_t row = 0; row < updates; row++) {
            CHECK(is_same(values[row], json_array_get(rows, row * OLD_SERIES + (size_t)series)));
        }
    }
}

static void check_stages(const qrl_trainer *trainer, uint32_t passed, const json_t *stages) {
    CHECK(json_array_size(stages) == passed);
    for (uint32_t i = 0; i < passed; i++) {
        const json_t *saved = json_array_get(stages, i);
        qrl_policy *policy = NULL;
        qrl_stage stage;
        OK(qrl_trainer_get_stage(trainer, i, &policy, &stage, sizeof stage));
        CHECK(is_same((double)stage.episodes, json_object_get(saved, "episodes")));
        CHECK(is_same((double)stage.failures, json_object_get(saved, "failures")));
        check_params(policy, saved, 0);
        qrl_policy_free(policy);
    }
}

/* Compares the named state, if the trainer has it, with numbers `stride` apart from `first` on.
 * Returns how many those are. */
static size_t check_state(const qrl_trainer *trainer, const char *name, const double *first,
                          size_t stride) {
    for (size_t i = 0; i < trainer->state.count; i++) {
        const qrl_state_array *array = &trainer->state.arrays[i];
        if (strcmp(array->name, name) == 0) {
            for (size_t j = 0; j < array->length; j++) {
                NEAR(array->values[j], first[j * stride], 0);
            }
            return array->length;
        }
    }
    return 0;
}

/* Walks the block as 1.0's manual lays it out. */
static void check_memory(const qrl_trainer *trainer, const json_t *saved) {
    static double memory[MOST_NUMBERS];
    const double *end = memory + numbers_at(saved, "memory", memory, MOST_NUMBERS);
    const double *at = memory + (trainer->options.loss == QRL_LOSS_ADVANTAGE ? 2 : 0);
    at += check_state(trainer, "critic.weights", at, 1);
    at += check_state(trainer, "critic.moments", at, 1);
    at += check_state(trainer, "critic.gram", at, 1);
    at += check_state(trainer, "bandit.wins", at, 2) +
          check_state(trainer, "bandit.pulls", at + 1, 2);
    check_state(trainer, "actor.adam_steps", &(double){(double)trainer->tally.progress.updates}, 1);
    check_state(trainer, "actor.adam_peak", at + 2, 3);
    check_state(trainer, "actor.adam_mean_square", at + 1, 3);
    at += 3 * check_state(trainer, "actor.adam_mean", at, 3);

    qrl_policy *best = NULL;
    OK(qrl_trainer_get_best_policy(trainer, &best));
    CHECK(at + best->param_count == end);
    if (trainer->tally.progress.best_return > -INFINITY) {
        ALL_NEAR(best->learnt, at, best->param_count, 0);
    }
    qrl_policy_free(best);
}

static qrl_progress check_whole(const qrl_trainer *trainer, const json_t *saved) {
    qrl_progress progress;
    OK(qrl_trainer_get_progress(trainer, &progress, sizeof progress));
    check_options(trainer, json_object_get(saved, "options"));
    json_t *old_progress = json_object_get(saved, "progress");
    check_fields(&qrl_progress_record, &progress, old_progress, "validated");
    CHECK(is_same(trainer->tally.validated, json_object_get(old_progress, "validated")));
    check_history(trainer, progress.updates, json_object_get(saved, "history"));
    check_stages(trainer, progress.stages_passed, json_object_get(saved, "stages"));
    check_params(trainer->actor.policy, json_object_get(saved, "model"), 0);
    check_memory(trainer, saved);
    const char *stream = json_string_value(json_object_get(saved, "action_stream"));
    CHECK(trainer->actor.policy->stream.state == strtoull(stream, NULL, 10));
    return progress;
}

/* ---- How it goes on ---- */

static qrl_env *env_named(const char *name) {
    if (!name || strcmp(name, "bandit") != 0) {
        return name ? builtin_env(name) : NULL;
    }
    double payouts[2 * INPUTS];
    qrl_env *env = NULL;
    OK(qrl_env_create_bandit(INPUTS, 2, payouts,
                             numbers_at(results, "payouts", payouts, QRL_COUNT(payouts)), &env));
    return env;
}

static void advance(qrl_trainer *trainer) {
    qrl_episodes episode;
    OK(qrl_episodes_init(&episode, sizeof episode));
    episode.count = 1;
    episode.steps = 2;
    episode.lengths = &(uint32_t){2};
    episode.observations = (double[]){0.3, -0.1, 0.05, 0.4, 0.1, 0.2, -0.05, 0};
    episode.observations_length = 8;
    episode.actions = (int32_t[]){1, 0};
    episode.rewards = (double[]){1, 0.5};
    OK(trainer->env ? qrl_trainer_step(trainer, NULL, 0)
                    : qrl_trainer_update(trainer, &episode, NULL, 0));
}

static void check_outcome(const qrl_trainer *trainer, json_t *expected) {
    qrl_progress progress;
    OK(qrl_trainer_get_progress(trainer, &progress, sizeof progress));
    check_fields(&qrl_progress_record, &progress, expected, "");
    check_params(trainer->actor.policy, expected, TRAINED_TOLERANCE);
}

/* The upgraded trainer is saved again in today's format, and it is that copy which goes on. */
static qrl_trainer *open_checkpoint(const char *path, qrl_env *env, const json_t *saved) {
    qrl_env *judge = json_is_null(json_object_get(saved, "validation_env")) ? NULL : env;
    qrl_trainer *upgraded = NULL;
    qrl_trainer *trainer = NULL;
    char *text = NULL;
    OK(qrl_trainer_load(path, env, judge, &upgraded));
    check_whole(upgraded, saved);
    OK(qrl_trainer_to_json(upgraded, &text));
    OK(qrl_trainer_from_json(text, strlen(text), env, judge, &trainer));
    qrl_text_free(text);
    qrl_trainer_free(upgraded);
    return trainer;
}

static void check_checkpoint(const char *path, const json_t *expected) {
    json_t *saved = read_json(path);
    json_t *later = json_object_get(expected, "later");
    qrl_env *env = env_named(json_string_value(json_object_get(expected, "env")));
    qrl_trainer *trainer = open_checkpoint(path, env, saved);
    cr_assert(check_whole(trainer, saved).finished == number_at(expected, "finished"), "%s", path);
    for (int i = 0; (later || env) && i < number_at(results, "later_updates"); i++) {
        advance(trainer);
    }
    if (later) {
        check_outcome(trainer, later);
    }
    qrl_trainer_free(trainer);
    qrl_env_free(env);
    json_decref(saved);
}

Test(version_1, checkpoints_open_whole_and_go_on_as_they_did) {
    const char *name = NULL;
    json_t *expected = NULL;
    json_object_foreach(json_object_get(results, "checkpoints"), name, expected) {
        check_checkpoint(path_of("checkpoint", name), expected);
    }
}

/* It holds 4 updates and 2 of 3 stages; the next validation, after update 6, passes the last. */
Test(version_1, a_noisy_curriculum_goes_on_to_its_end) {
    const char *path = "test/data/checkpoint_v1.json";
    json_t *saved = read_json(path);
    qrl_env *env = builtin_env("CartPole-v0");
    OK(qrl_env_set_noise(env, 0.1));
    qrl_trainer *trainer = open_checkpoint(path, env, saved);
    qrl_progress progress;
    OK(qrl_trainer_train(trainer, &progress, sizeof progress));
    CHECK(progress.solved && progress.stages_passed == 3 && progress.updates == 6);
    qrl_trainer_free(trainer);
    qrl_env_free(env);
    json_decref(saved);
}

Test(version_1, a_finished_run_stays_as_it_ended) {
    static const char *const names[] = {"paper_spent", "natural"};
    qrl_env *env = builtin_env("CartPole-v0");
    for (size_t i = 0; i < QRL_COUNT(names); i++) {
        json_t *saved = read_json(path_of("checkpoint", names[i]));
        qrl_trainer *trainer = open_checkpoint(path_of("checkpoint", names[i]), env, saved);
        OK(qrl_trainer_train(trainer, NULL, 0));
        CHECK(check_whole(trainer, saved).finished);
        qrl_trainer_free(trainer);
        json_decref(saved);
    }
    qrl_env_free(env);
}

Test(version_1, a_checkpoint_opens_under_a_corrected_rule_of_failure) {
    qrl_env *env = builtin_env("CartPole-v0");
    env->table.failure = QRL_FAILURE_UNREWARDED;
    qrl_trainer *trainer = NULL;
    OK(qrl_trainer_load(path_of("checkpoint", "regqpg"), env, NULL, &trainer));
    CHECK(trainer->tally.progress.failures == 15);
    qrl_trainer_free(trainer);
    qrl_env_free(env);
}

Test(version_1, a_block_of_the_wrong_length_is_refused) {
    static const char *const blocks[] = {"memory", "history"};
    qrl_env *env = builtin_env("CartPole-v0");
    for (size_t i = 0; i < 2 * QRL_COUNT(blocks); i++) {
        json_t *saved = read_json(path_of("checkpoint", "regqpg"));
        json_t *block = json_object_get(saved, blocks[i / 2]);
        CHECK((i % 2 ? json_array_remove(block, 0) : json_array_append_new(block, json_real(0))) ==
              0);
        char *text = json_dumps(saved, 0);
        qrl_trainer *trainer = NULL;
        FAILS(qrl_trainer_from_json(text, strlen(text), env, NULL, &trainer), QRL_ERROR_FORMAT,
              i % 2 ? "too few numbers" : "too many numbers");
        CHECK(strstr(qrl_last_error(), blocks[i / 2]) != NULL);
        free(text);
        json_decref(saved);
    }
    qrl_env_free(env);
}

static qrl_policy *first_releases_policy(const qrl_env *env, uint64_t seed) {
    qrl_ansatz_options options;
    OK(qrl_ansatz_options_init(&options, sizeof options));
    options.ansatz = QRL_ANSATZ_REGQPG;
    options.seed = seed;
    qrl_policy *policy = NULL;
    OK(qrl_policy_create_for_env(env, &options, &policy));
    return policy;
}

Test(version_1, regqpg_reaches_the_same_parameters_from_a_seed) {
    size_t index = 0;
    json_t *run = NULL;
    json_array_foreach(json_object_get(results, "runs"), index, run) {
        const uint64_t seed = (uint64_t)number_at(run, "seed");
        qrl_env *env = builtin_env(json_string_value(json_object_get(run, "env")));
        qrl_policy *policy = first_releases_policy(env, seed);
        qrl_trainer_options options = options_for(policy, env, QRL_ALGORITHM_REGQPG, seed);
        options.max_episodes = (uint64_t)number_at(run, "max_episodes");
        qrl_trainer *trainer = trainer_with(policy, env, &options);
        OK(qrl_trainer_train(trainer, NULL, 0));
        check_outcome(trainer, json_object_get(run, "outcome"));
        qrl_trainer_free(trainer);
        qrl_policy_free(policy);
        qrl_env_free(env);
    }
    CHECK(index > 0);
}
