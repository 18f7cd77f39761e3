/* Rollouts and the training loop's bookkeeping. */
#include "support/fixtures.h"
#include "train/rollout.h"

#include <math.h>
#include <time.h>

/* Episodes end after 2 and 3 steps in turn. Step t of episode e shows 10 e + t and pays one more.
 */
typedef struct {
    int started, calls, fail_at_call, destroyed;
    bool running[4];
} counter;

static int32_t counter_reset(void *user, const qrl_env_batch *batch) {
    counter *self = user;
    for (size_t i = 0; i < batch->count; i++) {
        CHECK(!self->running[batch->slots[i]]);
        self->running[batch->slots[i]] = true;
        batch->observations[i] = batch->states[i] = 10 * self->started++;
    }
    return 0;
}

static int32_t counter_step(void *user, const qrl_env_batch *batch) {
    counter *self = user;
    for (size_t i = 0; i < batch->count; i++) {
        const int shown = (int)++batch->states[i];
        batch->observations[i] = batch->rewards[i] = shown;
        batch->terminated[i] = shown % 10 == 2 + shown / 10 % 2;
        self->running[batch->slots[i]] = !batch->terminated[i];
    }
    return ++self->calls == self->fail_at_call ? 42 : 0;
}

static void counter_destroy(void *user) { ((counter *)user)->destroyed++; }

static qrl_env *counting_env(counter *self, uint32_t max_batch) {
    qrl_env_options options;
    OK(qrl_env_options_init(&options, sizeof options));
    options.observation_size = options.state_size = 1;
    options.actions = 2;
    options.max_batch = max_batch;
    options.scale = &(double){100};
    options.reset = counter_reset;
    options.step = counter_step;
    options.destroy = counter_destroy;
    options.user = self;
    qrl_env *env = NULL;
    OK(qrl_env_create_custom(&options, &env));
    return env;
}

Test(rollout, no_step_or_reward_crosses_episodes) {
    for (uint32_t max_batch = 1; max_batch <= 4; max_batch++) {
        counter state = {0};
        qrl_env *env = counting_env(&state, max_batch);
        const qrl_rollout_plan plan = {
            .policy = policy_for(env, 0), .env = env, .episodes = 9, .record = true, .threads = 4};
        qrl_rollout rollout = {0};
        OK(qrl_rollout_run(&plan, &rollout));
        for (size_t episode = 0, step = 0; episode < 9; episode++) {
            CHECK(rollout.lengths[episode] == 2 + episode % 2);
            for (size_t t = 0; t < rollout.lengths[episode]; t++, step++) {
                CHECK(rollout.observations[step] == (double)(10 * episode + t));
                CHECK(rollout.rewards[step] == rollout.observations[step] + 1);
            }
            CHECK(rollout.final_observations[episode] == rollout.rewards[step - 1]);
        }
        qrl_rollout_destroy(&rollout);
        qrl_policy_free(plan.policy);
        qrl_env_free(env);
    }
}

Test(loop, a_failing_callback_changes_nothing_and_handles_free_in_any_order) {
    counter state = {.fail_at_call = 6};
    qrl_env *env = counting_env(&state, 1);
    qrl_policy *policies[] = {policy_for(env, 0), policy_for(env, 0)};
    qrl_trainer_options options = options_for(policies[0], env, QRL_ALGORITHM_NATURAL, 0);
    options.validation_episodes = 1;
    qrl_trainer *trainer = trainer_with(policies[0], env, &options);
    qrl_trainer *untouched = trainer_with(policies[1], env, &options);
    qrl_env_free(env);
    qrl_policy_free(policies[0]);
    qrl_policy_free(policies[1]);
    FAILS(qrl_trainer_step(trainer, NULL, 0), QRL_ERROR_CALLBACK, "code 42");
    CHECK(same_trainers(trainer, untouched));
    state.running[0] = false;
    OK(qrl_trainer_step(trainer, NULL, 0));
    qrl_trainer_free(untouched);
    CHECK(state.destroyed == 0);
    qrl_trainer_free(trainer);
    CHECK(state.destroyed == 1);
}

Test(loop, counts_validation_apart_and_runs_none_when_it_is_off) {
    counter plant = {0};
    counter model = {0};
    qrl_env *env = counting_env(&plant, 1);
    qrl_policy *policy = policy_for(env, 0);
    qrl_trainer_options options = options_for(policy, env, QRL_ALGORITHM_NATURAL, 0);
    options.validation_env = counting_env(&model, 4);
    options.batch_episodes = 3;
    options.max_episodes = 10;
    options.validate_every = 2;
    options.validation_episodes = 5;
    qrl_progress progress = train_with(policy, env, &options);
    CHECK(progress.finished && !progress.solved && progress.updates == 4 && progress.steps == 25);
    CHECK(progress.episodes == 10 && progress.failures == 10 && plant.started == 10);
    CHECK(progress.validation_episodes == 15 && progress.validation_failures == 15 &&
          model.started == 15);
    options.validate_every = 0;
    options.max_failures = 5;
    progress = train_with(policy, env, &options);
    CHECK(progress.failures == 6 && plant.started == 16 && model.started == 15);
    qrl_env_free(options.validation_env);
    qrl_env_free(env);
    qrl_policy_free(policy);
}

Test(loop, recorded_episodes_are_validated_on_the_validation_env_alone) {
    counter plant = {0};
    counter model = {0};
    qrl_env *env = counting_env(&plant, 1);
    qrl_policy *policy = policy_for(env, 0);
    qrl_trainer_options options = options_for(policy, env, QRL_ALGORITHM_NATURAL, 0);
    const qrl_episodes episodes = {.size = sizeof episodes,
                                   .count = 1,
                                   .steps = 1,
                                   .lengths = &(uint32_t){1},
                                   .observations = &(double){0},
                                   .observations_length = 1,
                                   .actions = &(int32_t){0},
                                   .rewards = &(double){1}};
    for (int lent = 0; lent < 2; lent++) {
        options.validation_env = lent ? counting_env(&model, 4) : NULL;
        qrl_trainer *trainer = trainer_with(policy, env, &options);
        qrl_progress progress;
        OK(qrl_trainer_update(trainer, &episodes, &progress, sizeof progress));
        CHECK(progress.failures == 1 && plant.started == 0 && model.started == 100 * lent);
        qrl_trainer_free(trainer);
    }
    qrl_trainer *trainer = NULL;
    options.max_failures = 1;
    FAILS(qrl_trainer_create(policy, NULL, &options, &trainer), QRL_ERROR_ARGUMENT, "max_failures");
    qrl_env_free(options.validation_env);
    qrl_env_free(env);
    qrl_policy_free(policy);
}

Test(loop, ends_with_the_best_validated_policy) {
    /* Steps so wild that the last policy is seldom the best, and validation with no randomness. */
    qrl_env *env = builtin_env("CartPole-v0");
    for (size_t i = 0; i < 4; i++) {
        OK(qrl_env_set_start(env, env->start_names[i], 0.02, 0.02));
    }
    for (uint64_t seed = 0; seed < 10; seed++) {
        qrl_policy *policy = policy_for(env, seed);
        qrl_trainer_options options = options_for(policy, env, QRL_ALGORITHM_NATURAL, seed);
        options.learning_rate = 5;
        options.target_return = INFINITY;
        options.validation_episodes = options.validate_every = options.batch_episodes = 1;
        options.max_episodes = 20;
        qrl_trainer *trainer = trainer_with(policy, env, &options);
        qrl_progress progress;
        double validations[20];
        OK(qrl_trainer_train(trainer, &progress, sizeof progress));
        OK(qrl_trainer_get_history(trainer, QRL_SERIES_VALIDATION_RETURN, validations, 20));
        double best = progress.validation_return;
        for (size_t i = 0; i < 20; i++) {
            best = fmax(best, validations[i]);
        }
        NEAR(evaluate_on(policy, env, 1, true).mean_return, best, 0);
        NEAR(progress.best_return, best, 0);
        qrl_trainer_free(trainer);
        qrl_policy_free(policy);
    }
    qrl_env_free(env);
}

Test(loop, a_seed_repeats_with_any_threads_and_with_trainers_interleaved) {
    qrl_env *env = builtin_env("CartPole-v0");
    OK(qrl_env_set_noise(env, 0.1));
    qrl_policy *policies[3];
    qrl_trainer *trainers[3];
    for (uint32_t i = 0; i < 3; i++) {
        policies[i] = policy_for(env, 0);
        qrl_trainer_options options = options_for(policies[i], env, QRL_ALGORITHM_NATURAL, i / 2);
        options.batch_episodes = options.validation_episodes = 300;
        options.threads = 1 + 3 * i;
        trainers[i] = trainer_with(policies[i], env, &options);
    }
    for (size_t i = 0; i < 9; i++) {
        OK(qrl_trainer_step(trainers[i % 3], NULL, 0));
    }
    ALL_NEAR(policies[1]->params, policies[0]->params, 56, 0);
    CHECK(policies[2]->params[0] != policies[0]->params[0]);
    for (size_t i = 0; i < 3; i++) {
        qrl_trainer_free(trainers[i]);
        qrl_policy_free(policies[i]);
    }
    qrl_env_free(env);
}

static int32_t always_stop(void *asked) { return ++*(int *)asked; }

Test(loop, the_interrupt_hook_stops_a_step_and_leaves_the_trainer_usable) {
    qrl_env *env = builtin_env("CartPole-v0");
    qrl_policy *policy = policy_for(env, 0);
    qrl_trainer *trainer = trainer_with(policy, env, NULL);
    int asked = 0;
    qrl_set_interrupt(always_stop, &asked);
    nanosleep(&(struct timespec){.tv_nsec = 60000000}, NULL);
    FAILS(qrl_trainer_train(trainer, NULL, 0), QRL_ERROR_INTERRUPTED, "interrupt");
    qrl_set_interrupt(NULL, NULL);
    qrl_progress progress;
    OK(qrl_trainer_train(trainer, &progress, sizeof progress));
    CHECK(asked == 1 && progress.solved);
    qrl_trainer_free(trainer);
    qrl_policy_free(policy);
    qrl_env_free(env);
}

Test(loop, bad_options_are_named) {
    qrl_env *env = builtin_env("CartPole-v0");
    qrl_env *other = builtin_env("Acrobot-v1");
    qrl_policy *policy = photonic_policy_for(env, 0);
    qrl_trainer *trainer = NULL;
    FAILS(qrl_trainer_create(policy, other, NULL, &trainer), QRL_ERROR_ARGUMENT, "has 6 and 3");
    const qrl_trainer_options good = options_for(policy, env, QRL_ALGORITHM_REGQPG, 0);
    qrl_trainer_options options = good;
    options.lipschitz = 0.1;
    FAILS(qrl_trainer_create(policy, env, &options, &trainer), QRL_ERROR_UNSUPPORTED, "photonic");
    options = good;
    options.gamma = 1.5;
    FAILS(qrl_trainer_create(policy, env, &options, &trainer), QRL_ERROR_ARGUMENT,
          "gamma is 1.5, but must be from 0 to 1");
    options = good;
    use_paper_curriculum(&options);
    options.curriculum_length--;
    FAILS(qrl_trainer_create(policy, env, &options, &trainer), QRL_ERROR_ARGUMENT, "length 31");
    options.target_return = INFINITY;
    FAILS(qrl_trainer_create(policy, env, &options, &trainer), QRL_ERROR_ARGUMENT, "target_return");
    options = options_for(policy, env, QRL_ALGORITHM_BANDIT, 0);
    FAILS(qrl_trainer_create(policy, env, &options, &trainer), QRL_ERROR_ARGUMENT,
          "needs a bandit");
    qrl_policy_free(policy);
    qrl_env_free(env);
    qrl_env_free(other);
}
