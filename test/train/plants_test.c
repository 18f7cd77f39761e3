/* Plants that break a trainer's easy assumptions: wild, wide, endless, unstable or brief. */
#include "runs.h"

#include <float.h>

static void check_outlives(learner who, leak tank) {
    run *self = leak_run(who, tank, 0);
    train_to_end(self);
    CHECK(self->tank.steps_taken > tank.glitch_at);
    AT_LEAST(leak_score(&self->tank, self->policy), 0.8);
    free_run(self);
}

/* In the first batch there is no scale yet to judge a reading by. */
EACH_LEARNER(wild, learns_its_scale_in_spite_of_one_such_reading) {
    check_outlives(who, (leak){.glitch = 4294967295, .glitch_at = 17});
    if (!SANITIZED) {
        check_outlives(who, (leak){.glitch = -DBL_MAX, .glitch_at = 1000});
    }
}

/* A given scale cuts no input off. The second reading is the last of its episode. */
EACH_LEARNER(wild, learns_with_a_given_scale_in_spite_of_one_such_reading) {
    check_outlives(who, (leak){.scale = 0.5, .glitch = 4294967295, .glitch_at = 17});
    if (!SANITIZED) {
        check_outlives(who, (leak){.scale = 0.5, .glitch = -65535, .glitch_at = 120});
    }
}

Test(wild, regqpg_learns_in_spite_of_one_such_reading) {
    check_outlives(
        (learner){QRL_ALGORITHM_REGQPG, false},
        (leak){.scale = 0.5, .reward_offset = 0.3, .glitch = 4294967295, .glitch_at = 17});
}

Test(wild, natural_steps_go_on_while_a_sensor_is_stuck) {
    static leak_log log;
    for (uint32_t length = 3; length <= LEAK_STEPS; length += LEAK_STEPS - 3) {
        run *host = leak_run((learner){QRL_ALGORITHM_NATURAL, false}, (leak){.scale = 1}, 0);
        leak_record(&host->tank, NULL, &(qrl_random){0}, &log);
        log.episodes.count = log.episodes.final_observations_length = 1;
        log.episodes.steps = log.episodes.observations_length = log.episodes.action_values_length =
            log.lengths[0] = length;
        for (size_t t = 0; t < length; t++) {
            log.observations[t] = 4294967295;
            log.actions[t] = 1;
        }
        OK(qrl_trainer_update(trainer_of(host), &log.episodes, NULL, 0));
        train_to_end(host);
        AT_LEAST(leak_score(&host->tank, host->policy), 0.8);
        free_run(host);
    }
}

EACH_LEARNER(wild, goes_on_after_one_such_reward) {
    run *self =
        leak_run(who, (leak){.glitch_kind = IN_REWARD, .glitch = -4294967295, .glitch_at = 200}, 0);
    self->options.total_steps = 1200;
    CHECK(train_to_end(self).steps == 1200);
    CHECK(qrl_all_finite(self->policy->learnt, self->policy->param_count));
    free_run(self);
}

EACH_LEARNER(wild, trains_a_photonic_policy_on_readings_far_out_of_scale) {
    run *self = leak_run(who, (leak){.unit = 1000, .glitch = 4294967295, .glitch_at = 100}, 0);
    use_policy(self, photonic_policy_for(self->env, 0));
    qrl_policy *untrained = clone_of(self->policy);
    self->options.total_steps = SANITIZED ? 120 : 300;
    self->options.learn_scale = 0;
    self->options.learning_rate = 0.1;
    train_to_end(self);
    CHECK(self->policy->learnt[0] != untrained->learnt[0]);
    static const double readings[] = {2.5, -2.5, 1e3, -1e20, DBL_MAX};
    for (size_t i = 0; i < QRL_COUNT(readings); i++) {
        double drive = NAN;
        OK(qrl_policy_act_values(self->policy, &readings[i], 1, 1, &drive, 1));
        CHECK(fabs(drive) <= 1);
    }
    qrl_policy_free(untrained);
    free_run(self);
}

/* ---- One decision among many inputs or actions ---- */

typedef struct {
    uint32_t inputs, actions;
    bool tells_sign; /* it pays for the sign of the first input, and not for an even action */
} quiz;

static int32_t ask(void *user, const qrl_env_batch *batch) {
    const quiz *self = user;
    for (size_t i = 0; i < batch->count; i++) {
        double *row = batch->observations + i * self->inputs;
        fill_uniform(&(qrl_random){batch->seeds[i]}, -1, 1, row, self->inputs);
        batch->states[i] = self->tells_sign && row[0] > 0;
    }
    return 0;
}

static int32_t mark(void *user, const qrl_env_batch *batch) {
    (void)user;
    for (size_t i = 0; i < batch->count; i++) {
        batch->rewards[i] = batch->actions[i] % 2 == batch->states[i];
        batch->terminated[i] = 1;
    }
    return 0;
}

static qrl_env *quiz_env(quiz *self) {
    qrl_env_options options = toy_options(mark, false);
    options.observation_size = self->inputs;
    options.actions = self->actions;
    options.max_steps = 1;
    options.reset = ask;
    options.user = self;
    return env_with(&options);
}

static void check_wide(quiz task, int32_t algorithm, uint64_t episodes) {
    run *self = default_run(quiz_env(&task), algorithm, 0);
    self->options.max_episodes = SANITIZED ? 80 : episodes;
    const double before = evaluate_on(self->policy, self->env, 400, false).mean_return;
    CHECK(train_to_end(self).episodes == self->options.max_episodes);
    if (!SANITIZED) {
        AT_LEAST(evaluate_on(self->policy, self->env, 400, false).mean_return, before + 0.1);
    }
    free_run(self);
}

Test(wide, the_defaults_train_500_inputs_and_18_actions) {
    check_wide((quiz){500, 18, false}, QRL_ALGORITHM_AUTO, 2000);
}

Test(wide, the_defaults_train_1000_actions) {
    check_wide((quiz){2, 1000, false}, QRL_ALGORITHM_AUTO, 2400);
}

Test(wide, every_learner_takes_the_default_policy) {
    static const quiz tasks[] = {{500, 18, false}, {2, 1000, false}};
    static const int32_t algorithms[] = {QRL_ALGORITHM_DQN, QRL_ALGORITHM_NATURAL,
                                         QRL_ALGORITHM_REGQPG};
    for (size_t i = 0; i < QRL_COUNT(tasks) * QRL_COUNT(algorithms); i++) {
        quiz task = tasks[i % 2];
        run *self = default_run(quiz_env(&task), algorithms[i / 2], 0);
        self->options.batch_episodes = 16;
        self->options.validate_every = 0;
        const double before = self->policy->learnt[0];
        CHECK(take_steps(self, 2).episodes == 32 && self->policy->learnt[0] != before);
        free_run(self);
    }
}

Test(brief, one_step_episodes_get_large_enough_batches) {
    const int seeds = SANITIZED ? 2 : 10;
    double before = 0;
    double after = 0;
    for (int i = 0; i < seeds; i++) {
        run *self = default_run(quiz_env(&(quiz){4, 2, true}),
                                i % 2 ? QRL_ALGORITHM_NATURAL : QRL_ALGORITHM_AUTO, i);
        self->options.validate_every = 0;
        self->options.max_episodes = 2000;
        before += evaluate_on(self->policy, self->env, 200, true).mean_return / seeds;
        train_to_end(self);
        after += evaluate_on(self->policy, self->env, 200, true).mean_return / seeds;
        free_run(self);
    }
    AT_MOST(before, 0.7);
    AT_LEAST(after, 0.93);
}

/* ---- Episodes without end ---- */

/* It ends at the first positive action, if `user` allows it to end at all. */
static int32_t wander(void *may_end, const qrl_env_batch *batch) {
    for (size_t i = 0; i < batch->count; i++) {
        batch->terminated[i] = may_end && batch->action_values[i] > 0;
        batch->rewards[i] = -1;
    }
    return 0;
}

static run *wandering_run(learner who, void *may_end) {
    qrl_env_options options = toy_options(wander, who.real);
    options.max_batch = 1;
    options.user = may_end;
    run *self = quick_run(env_with(&options), who.algorithm, 0);
    use_policy(self, classical_policy(self->env, NULL, 0));
    return self;
}

EACH_LEARNER(endless, asks_for_max_steps_under_any_budget) {
    for (int budget = 0; budget < 3; budget++) {
        run *self = wandering_run(who, NULL);
        self->options.total_steps = budget == 0 ? 500 : 0;
        self->options.max_episodes = budget == 1 ? 500 : 0;
        self->options.max_seconds = budget == 2 ? 500 : 0;
        FAILS(qrl_trainer_train(trainer_of(self), NULL, 0), QRL_ERROR_LIMIT, "max_steps");
        CHECK(progress_of(self).steps == 0);
        free_run(self);
    }
}

/* As on a cliff: sampled actions soon end an episode, but the greedy ones go round for ever. */
Test(endless, a_greedy_policy_that_never_arrives_cannot_spend_more_than_validations_share) {
    run *self = wandering_run((learner){QRL_ALGORITHM_PPO, false}, &(bool){true});
    OK(qrl_policy_set_params(self->policy, (double[]){0, 1, 0, 0}, 4));
    self->options.learning_rate = 1e-9;
    self->options.validate_every = QRL_VALIDATE_AUTO;
    self->options.target_return = -1000;
    const qrl_progress progress = train_to_end(self);
    CHECK(!progress.solved && progress.best_return == -INFINITY && progress.validation_steps > 0);
    CHECK(4 * progress.validation_steps <= progress.steps);
    free_run(self);
}

/* ---- A state that runs away ---- */

static int32_t run_away(void *user, const qrl_env_batch *batch) {
    (void)user;
    for (size_t i = 0; i < batch->count; i++) {
        const double x = 1.05 * batch->states[i] + 0.3 * (batch->actions[i] - 1);
        batch->observations[i] = batch->states[i] = x;
        batch->rewards[i] = -x * x;
    }
    return 0;
}

Test(unstable, a_plant_that_leaves_its_scale_does_not_make_a_critic_diverge) {
    SKIP_IF_SANITIZED();
    enum { SEEDS = 6 };
    qrl_env_options options = toy_options(run_away, false);
    options.actions = 3;
    options.max_steps = 50;
    int held_before = 0;
    int held = 0;
    for (int i = 0; i < SEEDS; i++) {
        run *self =
            default_run(env_with(&options), i % 2 ? QRL_ALGORITHM_NATURAL : QRL_ALGORITHM_AUTO, i);
        self->options.validate_every = 0;
        self->options.max_episodes = 450;
        held_before += evaluate_on(self->policy, self->env, 100, true).mean_return >= -50;
        train_to_end(self);
        held += evaluate_on(self->policy, self->env, 100, true).mean_return >= -50;
        free_run(self);
    }
    AT_MOST(held_before, 2);
    AT_LEAST(held, 4);
}
