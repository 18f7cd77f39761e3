/* A run that is saved and loaded goes on bit for bit. */
#include "base/choices.h"
#include "samples.h"
#include "support/scratch.h"
#include "train/trainer.h"

#include <stdlib.h>
#include <string.h>

TestSuite(checkpoints, .init = scratch_create, .fini = scratch_remove);

/* Replaces the trainer with one that only its file has told anything. */
static void save_and_load(qrl_trainer **trainer) {
    qrl_trainer *old = *trainer;
    OK(qrl_trainer_save(old, scratch_file));
    OK(qrl_trainer_load(scratch_file, old->env, old->options.validation_env, trainer));
    qrl_trainer_free(old);
}

static void check_same_bits(const double *first, const double *second, size_t length) {
    CHECK(length == 0 || memcmp(first, second, length * sizeof *first) == 0);
}

/* The texts would agree on something that both lacked, so this compares the memory too. */
static void check_same(const qrl_trainer *resumed, const qrl_trainer *whole) {
    const qrl_policy *policy = whole->actor.policy;
    CHECK(same_trainers(resumed, whole));
    check_same_bits(resumed->actor.policy->learnt, policy->learnt, policy->learnt_count);
    CHECK(resumed->actor.policy->stream.state == policy->stream.state);
    for (size_t i = 0; i < whole->state.count; i++) {
        const qrl_state_array *array = &whole->state.arrays[i];
        CHECK(resumed->state.arrays[i].length == array->length);
        check_same_bits(resumed->state.arrays[i].values, array->values, array->length);
    }
}

/* A host explores with the policy's own stream, which must resume too. */
static void update_as_a_host(qrl_trainer *trainer) {
    const double observations[2][4] = {{0.3, -0.1, 0.05, 0.4}, {0.1, 0.2, -0.05, 0}};
    int32_t actions[2];
    for (size_t i = 0; i < 2; i++) {
        OK(qrl_policy_act(trainer->actor.policy, observations[i], 4, 0, &actions[i]));
    }
    qrl_episodes episode;
    OK(qrl_episodes_init(&episode, sizeof episode));
    episode.count = 1;
    episode.steps = 2;
    episode.lengths = &(uint32_t){2};
    episode.observations = (const double *)observations;
    episode.observations_length = 8;
    episode.actions = actions;
    episode.rewards = (double[]){actions[0], 0.5 - actions[1]};
    OK(qrl_trainer_update(trainer, &episode, NULL, 0));
}

static void advance(qrl_trainer *trainer, int steps) {
    for (int i = 0; i < steps; i++) {
        trainer->env ? take_steps(trainer, 1) : update_as_a_host(trainer);
    }
}

/* Takes two trainers that start alike, and frees them. Returns the progress at the save. */
static qrl_progress check_resumes(qrl_trainer *resumed, qrl_trainer *whole) {
    qrl_progress midway;
    advance(resumed, 10);
    save_and_load(&resumed);
    OK(qrl_trainer_get_progress(resumed, &midway, sizeof midway));
    advance(resumed, 10);
    advance(whole, 20);
    check_same(resumed, whole);
    qrl_trainer_free(resumed);
    qrl_trainer_free(whole);
    return midway;
}

static qrl_env *task(int index) {
    qrl_env *env = NULL;
    if (index > PLANTS) {
        OK(qrl_env_create_bandit(2, 2, (double[]){0.1, 0.8, 0.7, 0.2}, 4, &env));
        return env;
    }
    return index < PLANTS ? plant_env(index) : builtin_env("CartPole-v0");
}

#define LISTED(constant, name) constant,

Test(checkpoints, twenty_updates_equal_ten_and_ten_for_every_algorithm_and_optimiser) {
    static const int32_t optimizers[] = {QRL_EACH_OPTIMIZER(LISTED, QRL_SKIP)};
    for (int32_t algorithm = 1; qrl_algorithm_choices.names[algorithm]; algorithm++) {
        int runs = 0;
        for (size_t i = 0; i < (PLANTS + 2) * QRL_COUNT(optimizers); i++) {
            const int32_t optimizer = optimizers[i % QRL_COUNT(optimizers)];
            const model_kind model = (model_kind[]){ON_QUBITS, LAYERED, ON_QUBITS, LINEAR}[i % 4];
            qrl_env *env = task((int)(i / QRL_COUNT(optimizers)));
            qrl_trainer *trainer = quick_trainer(env, algorithm, optimizer, model);
            if (trainer) {
                const qrl_progress midway =
                    check_resumes(trainer, quick_trainer(env, algorithm, optimizer, model));
                CHECK(midway.updates > 0 && isfinite(midway.best_return));
                runs++;
            }
            qrl_env_free(env);
        }
        cr_assert(runs > 0, "no task suits %s", qrl_algorithm_choices.names[algorithm]);
    }
}

typedef void (*adjust_fn)(qrl_trainer_options *options, qrl_env *cartpole);

static qrl_trainer *start(qrl_env *env, int32_t algorithm, model_kind model, adjust_fn adjust) {
    qrl_env *cartpole = builtin_env("CartPole-v0");
    qrl_policy *policy = small_policy(env ? env : cartpole, QRL_HEAD_AUTO, model);
    qrl_trainer_options options = options_for(policy, env, algorithm, 3);
    options.batch_steps = 60;
    options.validation_episodes = 4;
    if (adjust) {
        adjust(&options, cartpole);
    }
    qrl_trainer *trainer = trainer_with(policy, env, &options);
    qrl_policy_free(policy);
    qrl_env_free(cartpole);
    return trainer;
}

static qrl_progress check_run(qrl_env *env, int32_t algorithm, model_kind model, adjust_fn adjust) {
    return check_resumes(start(env, algorithm, model, adjust),
                         start(env, algorithm, model, adjust));
}

Test(checkpoints, the_automatic_schedule_with_annealing_on_every_kind_of_model) {
    qrl_env *env = plant_env(NUMBERED_ACTIONS);
    for (model_kind model = 0; model < MODELS; model++) {
        const qrl_progress midway = check_run(env, QRL_ALGORITHM_AUTO, model, NULL);
        CHECK(midway.validation_steps > 0 && midway.spent > 0);
    }
    qrl_env_free(env);
}

/* Every validation passes a range. */
static void add_curriculum(qrl_trainer_options *options, qrl_env *cartpole) {
    (void)cartpole;
    static const double weights[] = {1, 2, 0.5, 1};
    use_paper_curriculum(options);
    options->target_return = 1;
    options->solved_margin = 0;
    options->validate_every = 7;
    options->lipschitz_weights = weights;
    options->lipschitz_weights_length = QRL_COUNT(weights);
}

Test(checkpoints, in_the_middle_of_a_curriculum) {
    qrl_env *env = builtin_env("CartPole-v0");
    CHECK(check_run(env, QRL_ALGORITHM_REGQPG, ON_QUBITS, add_curriculum).stages_passed == 2);
    CHECK(check_run(env, QRL_ALGORITHM_NATURAL, ON_QUBITS, add_curriculum).stages_passed == 2);
    qrl_env_free(env);
}

static void add_validation_env(qrl_trainer_options *options, qrl_env *cartpole) {
    options->validation_env = cartpole;
    options->validate_every = 3;
}

Test(checkpoints, a_host_without_an_environment) {
    CHECK(check_run(NULL, QRL_ALGORITHM_REGQPG, ON_QUBITS, NULL).validation_episodes == 0);
    CHECK(
        check_run(NULL, QRL_ALGORITHM_NATURAL, ON_QUBITS, add_validation_env).validation_episodes >
        0);
}

/* Steps this long make the last policy no better than an earlier one. */
static void make_reckless(qrl_trainer_options *options, qrl_env *cartpole) {
    (void)cartpole;
    options->keep_best = options->learn_scale = 1;
    options->validate_every = 1;
    options->learning_rate = 3;
    options->max_episodes = 12 * (uint64_t)options->batch_episodes;
}

Test(checkpoints, a_kept_best_takes_over_after_loading) {
    qrl_env *env = plant_env(NUMBERED_ACTIONS);
    qrl_trainer *trainer = start(env, QRL_ALGORITHM_REGQPG, ON_QUBITS, make_reckless);
    qrl_trainer *whole = start(env, QRL_ALGORITHM_REGQPG, ON_QUBITS, make_reckless);
    qrl_policy *best = NULL;
    take_steps(trainer, 11);
    OK(qrl_trainer_get_best_policy(trainer, &best));
    const size_t count = best->learnt_count;
    CHECK(memcmp(best->learnt, trainer->actor.policy->learnt, count * sizeof(double)) != 0);
    save_and_load(&trainer);
    OK(qrl_trainer_train(trainer, NULL, 0));
    OK(qrl_trainer_train(whole, NULL, 0));
    check_same_bits(trainer->actor.policy->learnt, best->learnt, count);
    check_same(trainer, whole);
    qrl_policy_free(best);
    qrl_trainer_free(whole);
    qrl_trainer_free(trainer);
    qrl_env_free(env);
}

/* Whether or not the update is refused, what the trainer then holds must load. */
static void check_extreme_update(int32_t algorithm, double reading, double reward) {
    qrl_policy *policy = policy_from(empty_circuit(1, 0, 1), QRL_HEAD_BORN, 2, NULL, 0);
    qrl_trainer_options options = options_for(policy, NULL, algorithm, 1);
    options.learn_scale = 1;
    qrl_trainer *trainer = trainer_with(policy, NULL, &options);
    const qrl_episodes episodes = {.size = sizeof episodes,
                                   .count = 2,
                                   .steps = 2,
                                   .lengths = (uint32_t[]){1, 1},
                                   .observations = (double[]){reading, -reading / 2},
                                   .observations_length = 2,
                                   .actions = (int32_t[]){0, 1},
                                   .rewards = (double[]){reward, -reward / 2}};
    for (int i = 0; i < 2; i++) {
        const qrl_status status = qrl_trainer_update(trainer, &episodes, NULL, 0);
        CHECK(status == QRL_OK || status == QRL_ERROR_NUMERIC);
        save_and_load(&trainer);
    }
    qrl_trainer_free(trainer);
    qrl_policy_free(policy);
}

Test(checkpoints, extreme_readings_and_rewards_leave_a_run_that_loads) {
    static const double sizes[] = {1e-320, 1e-170, 1, 1e170, 1.7e308};
    for (size_t i = 0; i < QRL_COUNT(sizes) * QRL_COUNT(sizes); i++) {
        const double reading = sizes[i / QRL_COUNT(sizes)];
        check_extreme_update(QRL_ALGORITHM_REGQPG, reading, sizes[i % QRL_COUNT(sizes)]);
        check_extreme_update(QRL_ALGORITHM_NATURAL, reading, sizes[i % QRL_COUNT(sizes)]);
    }
}

Test(checkpoints, the_state_is_saved_under_its_names) {
    qrl_env *env = plant_env(NUMBERED_ACTIONS);
    qrl_trainer *trainer =
        quick_trainer(env, QRL_ALGORITHM_NATURAL, QRL_OPTIMIZER_AMSGRAD, ON_QUBITS);
    take_steps(trainer, 2);
    OK(qrl_trainer_save(trainer, scratch_file));
    json_t *checkpoint = json_load_file(scratch_file, 0, NULL);
    const json_t *state = json_object_get(checkpoint, "state");
    CHECK(json_object_get(state, "critic.weights") && json_object_get(state, "actor.adam_mean"));
    for (size_t i = 0; i < trainer->state.count; i++) {
        const qrl_state_array *array = &trainer->state.arrays[i];
        double saved[1024];
        CHECK(numbers_at(state, array->name, saved, QRL_COUNT(saved)) == array->length);
        ALL_NEAR(saved, array->values, array->length, 0);
    }
    json_decref(checkpoint);
    qrl_trainer_free(trainer);
    qrl_env_free(env);
}

Test(checkpoints, resuming_on_another_environment_is_refused) {
    qrl_env *env = builtin_env("CartPole-v0");
    qrl_env *other = builtin_env("CartPole-v1");
    qrl_trainer *trainer = start(env, QRL_ALGORITHM_NATURAL, ON_QUBITS, NULL);
    OK(qrl_trainer_save(trainer, scratch_file));
    qrl_trainer_free(trainer);
    const int bad = QRL_ERROR_ARGUMENT;
    FAILS(qrl_trainer_load(scratch_file, other, NULL, &trainer), bad,
          "\"CartPole-v1\", but was \"CartPole-v0\"");
    FAILS(qrl_trainer_load(scratch_file, NULL, NULL, &trainer), bad, "env is missing");
    FAILS(qrl_trainer_load(scratch_file, env, env, &trainer), bad, "validation_env is given");
    OK(qrl_env_set_start(env, "pole_angle", -0.05, 0.125));
    FAILS(qrl_trainer_load(scratch_file, env, NULL, &trainer), bad, "[5] is 0.125, but was 0.05");
    OK(qrl_env_set_noise(env, 0.25));
    FAILS(qrl_trainer_load(scratch_file, env, NULL, &trainer), bad, "noise is 0.25");
    qrl_env_free(env);
    qrl_env_free(other);
}
