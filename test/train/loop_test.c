/* Rollouts and the training loop's bookkeeping. */
#include "runs.h"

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
    return env_with(&options);
}

Test(rollout, no_step_or_reward_crosses_episodes) {
    for (uint32_t max_batch = 1; max_batch <= 4; max_batch++) {
        counter state = {0};
        qrl_env *env = counting_env(&state, max_batch);
        const qrl_rollout_plan plan = {
            .policy = policy_for(env, 0), .env = env, .episodes = 9, .record = true, .threads = 4};
        qrl_transitions rollout = {0};
        OK(qrl_rollout_run(&plan, &rollout));
        for (size_t episode = 0, step = 0; episode < 9; episode++) {
            CHECK(rollout.lengths[episode] == 2 + episode % 2);
            for (size_t t = 0; t < rollout.lengths[episode]; t++, step++) {
                CHECK(rollout.observations[step] == (double)(10 * episode + t));
                CHECK(rollout.rewards[step] == rollout.observations[step] + 1);
            }
            CHECK(rollout.final_observations[episode] == rollout.rewards[step - 1]);
        }
        qrl_transitions_release(&rollout);
        qrl_policy_free(plan.policy);
        qrl_env_free(env);
    }
}

Test(loop, a_failing_callback_changes_nothing_and_handles_free_in_any_order) {
    counter state = {.fail_at_call = 6};
    qrl_env *env = counting_env(&state, 1);
    qrl_policy *policies[] = {policy_for(env, 0), policy_for(env, 0)};
    qrl_trainer_options options = options_for(policies[0], env, QRL_ALGORITHM_NATURAL, 0);
    options.validate_every = options.validation_episodes = 1;
    options.batch_episodes = 5;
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
    counter rig = {0};
    counter model = {0};
    qrl_env *env = counting_env(&rig, 1);
    qrl_policy *policy = policy_for(env, 0);
    qrl_trainer_options options = options_for(policy, env, QRL_ALGORITHM_NATURAL, 0);
    options.validation_env = counting_env(&model, 4);
    options.batch_episodes = 3;
    options.max_episodes = 10;
    options.validate_every = 2;
    options.validation_episodes = 5;
    qrl_progress progress = train_with(policy, env, &options);
    CHECK(progress.finished && !progress.solved && progress.updates == 4 && progress.steps == 25);
    CHECK(progress.episodes == 10 && progress.failures == 10 && rig.started == 10);
    CHECK(progress.validation_episodes == 15 && progress.validation_failures == 15 &&
          model.started == 15);
    options.validate_every = 0;
    options.max_failures = 5;
    progress = train_with(policy, env, &options);
    CHECK(progress.failures == 6 && rig.started == 16 && model.started == 15);
    qrl_env_free(options.validation_env);
    qrl_env_free(env);
    qrl_policy_free(policy);
}

Test(loop, recorded_episodes_are_validated_on_the_validation_env_alone) {
    counter rig = {0};
    counter model = {0};
    qrl_env *env = counting_env(&rig, 1);
    qrl_policy *policy = policy_for(env, 0);
    qrl_trainer_options options = options_for(policy, env, QRL_ALGORITHM_NATURAL, 0);
    options.validate_every = 1;
    options.validation_episodes = 7;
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
        CHECK(progress.failures == 1 && rig.started == 0 && model.started == 7 * lent);
        qrl_trainer_free(trainer);
    }
    qrl_env_free(options.validation_env);
    qrl_env_free(env);
    qrl_policy_free(policy);
}

Test(loop, the_history_has_a_row_for_each_update) {
    counter rig = {0};
    run *self = quick_run(counting_env(&rig, 1), QRL_ALGORITHM_PPO, 0);
    self->options.batch_episodes = self->options.validate_every = 2;
    self->options.validation_episodes = 1;
    self->options.total_steps = 0;
    self->options.max_episodes = 100;
    take_steps(self, 3);
    /* Episodes 0 and 5 validate. An even episode e returns 20 e + 3, and an odd one 30 e + 6. */
    static const double expected[QRL_SERIES_COUNT][3] = {
        [QRL_SERIES_MEAN_RETURN] = {(36 + 43) / 2.0, (96 + 83) / 2.0, (123 + 216) / 2.0},
        [QRL_SERIES_VALIDATION_RETURN] = {3, NAN, 156},
        [QRL_SERIES_EPISODES] = {2, 4, 6},
        [QRL_SERIES_FAILURES] = {2, 4, 6},
        [QRL_SERIES_REGRET] = {NAN, NAN, NAN},
        [QRL_SERIES_STEPS] = {5, 10, 15},
        [QRL_SERIES_VALIDATION_STEPS] = {2, 2, 5}};
    double column[3];
    for (int32_t series = 0; series < QRL_SERIES_COUNT; series++) {
        OK(qrl_trainer_get_history(self->trainer, series, column, 3));
        for (size_t i = 0; i < 3; i++) {
            CHECK(isnan(expected[series][i]) ? isnan(column[i]) : column[i] == expected[series][i]);
        }
    }
    FAILS(qrl_trainer_get_history(self->trainer, 0, column, 2), QRL_ERROR_ARGUMENT, "values");
    free_run(self);
}

static qrl_transitions explore_leak(bool real, qrl_behaviour behaviour) {
    leak tank = {.real = real};
    qrl_env *env = leak_env(&tank);
    qrl_policy *policy = classical_policy(env, NULL, 0);
    /* The greedy action is the lowest, or the draws are standard normal. */
    OK(qrl_policy_set_params(policy, (double[6]){0}, policy->param_count));
    const qrl_rollout_plan plan = {.policy = policy,
                                   .env = env,
                                   .source.start_ranges = (double[]){-1, 1},
                                   .episodes = 500,
                                   .behaviour = behaviour,
                                   .record = true,
                                   .threads = 1};
    qrl_transitions batch = {0};
    OK(qrl_rollout_run(&plan, &batch));
    qrl_policy_free(policy);
    qrl_env_free(env);
    return batch;
}

Test(rollout, epsilon_is_the_share_of_uniform_actions) {
    qrl_transitions batch = explore_leak(false, (qrl_behaviour){.greedy = true, .epsilon = 0.3});
    double shares[3] = {0};
    for (size_t t = 0; t < batch.steps; t++) {
        shares[(int)batch.actions[t] + 1] += 1 / (double)batch.steps;
    }
    ALL_NEAR(shares, ((double[]){0.8, 0.1, 0.1}), 3, 0.015);
    qrl_transitions_release(&batch);
}

Test(rollout, correlated_noise_keeps_its_size_and_starts_anew_in_each_episode) {
    qrl_transitions batch = explore_leak(true, (qrl_behaviour){.correlation = 0.7});
    double square = 0;
    double within = 0;
    double across = 0;
    for (size_t t = 1; t < batch.steps; t++) {
        const double draw = atanh(batch.actions[t]);
        square += draw * draw;
        *(t % LEAK_STEPS ? &within : &across) += draw * atanh(batch.actions[t - 1]);
    }
    NEAR(square / (double)batch.steps, 1, 0.08);
    NEAR(within / (double)(batch.steps - batch.episodes), 0.7, 0.08);
    NEAR(across / (double)batch.episodes, 0, 0.2);
    qrl_transitions_release(&batch);
}
