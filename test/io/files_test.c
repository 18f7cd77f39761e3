#include "support/fixtures.h"
#include "support/sketch.h"
#include "train/trainer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[] = "/tmp/qrl-test-XXXXXX";
static char path[64];

static void make_folder(void) {
    CHECK(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/saved.json", folder);
}

static void remove_folder(void) {
    unlink(path);
    CHECK(rmdir(folder) == 0); /* no temporary file is left */
}

TestSuite(files, .init = make_folder, .fini = remove_folder);

static void check_same_policy(qrl_policy *policy, qrl_policy *loaded) {
    const double observation[] = {0.3, -0.1, 0.2, 0.4};
    double probabilities[2][4];
    ALL_NEAR(loaded->params, policy->params, policy->param_count, 0);
    OK(qrl_policy_probabilities(policy, 1, observation, policy->inputs, probabilities[0],
                                policy->actions));
    OK(qrl_policy_probabilities(loaded, 1, observation, policy->inputs, probabilities[1],
                                policy->actions));
    ALL_NEAR(probabilities[1], probabilities[0], policy->actions, 0);
    qrl_policy_free(loaded);
}

static void check_round_trip(qrl_policy *policy) {
    char *text = NULL;
    qrl_policy *loaded = NULL;
    OK(qrl_policy_to_json(policy, &text));
    OK(qrl_policy_from_json(text, strlen(text), &loaded));
    check_same_policy(policy, loaded);
    /* As another tool might save it again. */
    json_t *document = json_loads(text, 0, NULL);
    CHECK(json_dump_file(document, path, JSON_INDENT(3) | JSON_SORT_KEYS) == 0);
    OK(qrl_policy_load(path, &loaded));
    check_same_policy(policy, loaded);
    json_decref(document);
    qrl_text_free(text);
    qrl_policy_free(policy);
}

static void add_matrices(qrl_circuit *circuit) {
    const double hermitian[] = {0.1, 0, 0.2, -0.3, 0.2, 0.3, -0.7, 0};
    OK(qrl_circuit_add_unitary(circuit, &(uint32_t){1}, 1,
                               (double[]){0.6, 0, 0, 0.8, 0, 0.8, 0.6, 0}, 8));
    OK(qrl_circuit_add_evolution(circuit, &(uint32_t){0}, 1, hermitian, 8,
                                 &(qrl_angle){.constant = 2}));
    OK(qrl_circuit_observe_matrix(circuit, &(uint32_t){1}, 1, hermitian, 8));
}

Test(files, random_models_round_trip_bit_for_bit) {
    static sketch plan;
    for (uint64_t seed = 0; seed < 60; seed++) {
        sketch_at_random(&(qrl_random){seed}, 2, 25, &plan);
        qrl_circuit *circuit = sketch_build(&plan, QRL_ENGINE_AUTO, seed % 5 == 1);
        if (seed % 5 == 0) {
            add_matrices(circuit);
        }
        qrl_policy_options options = {.size = sizeof options,
                                      .actions = seed % 3 ? 3 : 4,
                                      .scale = (double[]){0.1, 1.0 / 3, 7, 1e-3},
                                      .scale_length = plan.inputs};
        if (seed % 3 == 1) {
            static const int32_t map[] = {1, 2, 0, 1};
            options.outcome_map = map;
            options.outcome_map_length = 4;
        }
        qrl_policy *policy = NULL;
        OK(qrl_policy_create(circuit, &options, &policy));
        qrl_circuit_free(circuit);
        check_round_trip(policy);
    }
    qrl_env *env = builtin_env("CartPole-v0");
    check_round_trip(photonic_policy_for(env, 0));
    qrl_env_free(env);
}

static qrl_status load_text(const char *text) {
    qrl_policy *policy = NULL;
    return qrl_policy_from_json(text, strlen(text), &policy);
}

Test(files, foreign_and_damaged_documents_are_named) {
    const int bad = QRL_ERROR_FORMAT;
    qrl_policy *policy = NULL;
    FAILS(qrl_policy_load(path, &policy), QRL_ERROR_IO, "No such file");
    FAILS(qrl_policy_load(folder, &policy), QRL_ERROR_IO, "directory");
    FAILS(load_text("{\n\"format\":"), bad, "line 2");
    FAILS(load_text("[]"), bad, "\"format\" is missing");
    FAILS(load_text("{\"format\":\"libqrl-checkpoint\"}"), bad, "not a \"libqrl-model\"");
    FAILS(load_text("{\"format\":\"libqrl-model\",\"version\":2}"), bad, "newer libqrl");
    FAILS(load_text("{\"format\":\"libqrl-model\",\"version\":1,\"head\":\"x\"}"), bad,
          "unknown head");
    FAILS(load_text("[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]"), QRL_ERROR_LIMIT, "nesting");
}

Test(files, saving_keeps_permissions_and_links) {
    qrl_policy *policy = policy_from(empty_circuit(1, 0, 0), QRL_HEAD_BORN, 2, NULL, 0);
    char link_path[64];
    snprintf(link_path, sizeof link_path, "%s/link", folder);
    OK(qrl_policy_save(policy, path));
    CHECK(chmod(path, 0640) == 0 && symlink(path, link_path) == 0);
    OK(qrl_policy_save(policy, link_path));
    struct stat status;
    CHECK(lstat(link_path, &status) == 0 && S_ISLNK(status.st_mode));
    CHECK(stat(path, &status) == 0 && (status.st_mode & 0777) == 0640);
    FAILS(qrl_policy_save(policy, folder), QRL_ERROR_IO, "not a regular file");
    unlink(link_path);
    qrl_policy_free(policy);
}

static qrl_trainer *start_training(qrl_env *env, int32_t algorithm) {
    const bool bandit = algorithm == QRL_ALGORITHM_BANDIT;
    qrl_policy *policy = bandit ? photonic_policy_for(env, 1) : policy_for(env, 1);
    qrl_trainer_options options = options_for(policy, env, algorithm, UINT64_MAX - 1);
    if (!bandit) {
        use_paper_curriculum(&options);
        /* Every validation passes a range, so the save falls in the middle of the curriculum. */
        options.target_return = 1;
        options.validate_every = 7;
        options.validation_episodes = 20;
        static const double weights[] = {1, 2, 0.5, 1};
        options.lipschitz_weights = weights;
        options.lipschitz_weights_length = 4;
    }
    qrl_trainer *trainer = trainer_with(policy, env, &options);
    qrl_policy_free(policy);
    return trainer;
}

static qrl_progress advance(qrl_trainer *trainer, int steps) {
    qrl_progress progress;
    for (int i = 0; i < steps; i++) {
        OK(qrl_trainer_step(trainer, &progress, sizeof progress));
        /* The policy's own stream must resume too. */
        int32_t action = 0;
        OK(qrl_policy_act(trainer->policy, (double[4]){0}, trainer->policy->inputs, 0, &action));
    }
    return progress;
}

/* Another process makes the first ten updates, so only the file can carry them. */
static void check_resume(qrl_env *env, int32_t algorithm) {
    const pid_t child = fork();
    if (child == 0) {
        qrl_trainer *first_half = start_training(env, algorithm);
        advance(first_half, 10);
        _exit(qrl_trainer_save(first_half, path));
    }
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    qrl_trainer *resumed = NULL;
    OK(qrl_trainer_load(path, env, NULL, &resumed));
    const qrl_progress midway = advance(resumed, 1);
    CHECK(algorithm == QRL_ALGORITHM_BANDIT ||
          (midway.stages_passed > 0 && midway.stages_passed < 4));
    advance(resumed, 9);
    qrl_trainer *whole = start_training(env, algorithm);
    advance(whole, 20);
    CHECK(same_trainers(resumed, whole));
    qrl_trainer_free(resumed);
    qrl_trainer_free(whole);
}

Test(files, twenty_updates_equal_ten_and_ten) {
    qrl_env *env = builtin_env("CartPole-v0");
    check_resume(env, QRL_ALGORITHM_REGQPG);
    check_resume(env, QRL_ALGORITHM_NATURAL);
    qrl_env_free(env);
    OK(qrl_env_create_bandit(2, 2, (double[]){0.1, 0.8, 0.7, 0.2}, 4, &env));
    check_resume(env, QRL_ALGORITHM_BANDIT);
    qrl_env_free(env);
}

Test(files, resuming_on_another_environment_is_refused) {
    qrl_env *env = builtin_env("CartPole-v0");
    qrl_env *other = builtin_env("CartPole-v1");
    qrl_trainer *trainer = start_training(env, QRL_ALGORITHM_NATURAL);
    OK(qrl_trainer_save(trainer, path));
    qrl_trainer_free(trainer);
    const int bad = QRL_ERROR_ARGUMENT;
    FAILS(qrl_trainer_load(path, other, NULL, &trainer), bad,
          "\"CartPole-v1\", but was \"CartPole-v0\"");
    FAILS(qrl_trainer_load(path, NULL, NULL, &trainer), bad, "env is missing");
    FAILS(qrl_trainer_load(path, env, env, &trainer), bad, "validation_env is given");
    OK(qrl_env_set_noise(env, 0.25));
    FAILS(qrl_trainer_load(path, env, NULL, &trainer), bad, "noise is 0.25");
    qrl_env_free(env);
    qrl_env_free(other);
}
