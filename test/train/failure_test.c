/* A step that fails changes nothing, and the run then goes on as if it had not been tried. */
#include "runs.h"

/* A step validates, passes a range, overwrites replayed steps and learns the scale. */
static run *fragile_run(learner who, int steps) {
    static const double ranges[] = {-1, 1, -2, 2, -3, 3, -4, 4, -5, 5, -6, 6};
    run *self = leak_run(who, (leak){0}, 0);
    OK(qrl_trainer_options_set_curriculum(&self->options, ranges, QRL_COUNT(ranges)));
    self->options.target_return = -1e6;
    self->options.validate_every = 1;
    self->options.batch_episodes = self->options.validation_episodes = self->options.epochs = 2;
    self->options.max_episodes = 6;
    self->options.replay_steps = 100;
    take_steps(self, steps);
    return self;
}

enum { STEPS_OF_A_PHASE = 2 * LEAK_STEPS, UPDATES = 3 };

static void check_goes_on_alike(run *tried, run *untouched) {
    CHECK(same_policies(tried->policy, untouched->policy));
    CHECK(same_trainers(tried->trainer, untouched->trainer));
    take_steps(tried, 1);
    take_steps(untouched, 1);
    CHECK(same_trainers(tried->trainer, untouched->trainer));
    free_run(tried);
    free_run(untouched);
}

/* The last step has a third phase: it validates again, after its update. */
EACH_LEARNER(failure, of_the_environment_in_any_phase_changes_nothing) {
    for (int done = 0; done < UPDATES; done++) {
        run *tried = fragile_run(who, done);
        for (uint64_t phase = 0; phase < (done + 1 < UPDATES ? 2 : 3); phase++) {
            for (int kind = IN_READING; kind <= IN_CALLBACK; kind++) {
                tried->tank.glitch_kind = kind;
                tried->tank.glitch = kind == IN_READING ? NAN : INFINITY;
                tried->tank.glitch_at = tried->tank.steps_taken + phase * STEPS_OF_A_PHASE + 41;
                FAILS(qrl_trainer_step(tried->trainer, NULL, 0), QRL_ERROR_CALLBACK,
                      kind == IN_CALLBACK ? "code 42" : "leak");
            }
        }
        check_goes_on_alike(tried, fragile_run(who, done));
    }
}

static int32_t count_down(void *polls) { return --*(long *)polls == 0; }

/* Every poll asks the hook in this suite. */
static long count_polls(learner who, int done) {
    run *self = fragile_run(who, done);
    long polls = 0;
    qrl_set_interrupt(count_down, &polls);
    take_steps(self, 1);
    qrl_set_interrupt(NULL, NULL);
    free_run(self);
    return -polls;
}

EACH_LEARNER(failure, by_an_interrupt_at_any_moment_changes_nothing) {
    for (int done = 0; done < UPDATES; done++) {
        const long total = count_polls(who, done);
        CHECK(total > 2L * LEAK_STEPS);
        run *tried = fragile_run(who, done);
        for (long stop = total; stop > 0; stop -= SANITIZED ? 7 : 1) {
            long polls = stop;
            qrl_set_interrupt(count_down, &polls);
            FAILS(qrl_trainer_step(tried->trainer, NULL, 0), QRL_ERROR_INTERRUPTED, "interrupt");
            qrl_set_interrupt(NULL, NULL);
        }
        check_goes_on_alike(tried, fragile_run(who, done));
    }
}

EACH_LEARNER(failure, in_the_middle_of_training_keeps_the_updates_before_it) {
    run *tried = fragile_run(who, 0);
    tried->tank.glitch_kind = IN_CALLBACK;
    tried->tank.glitch_at = 5 * STEPS_OF_A_PHASE + 1;
    FAILS(qrl_trainer_train(tried->trainer, NULL, 0), QRL_ERROR_CALLBACK, "code 42");
    check_goes_on_alike(tried, fragile_run(who, 2));
}

EACH_LEARNER(failure, of_a_recording_is_named_and_changes_nothing) {
    static leak_log log;
    run *tried = fragile_run(who, 1);
    const qrl_episodes *episodes = leak_record(&tried->tank, NULL, &(qrl_random){1}, &log);
    const qrl_status bad = QRL_ERROR_ARGUMENT;
    log.episodes.final_observations = NULL;
    log.episodes.final_observations_length = 0;
    FAILS(qrl_trainer_update(tried->trainer, episodes, NULL, 0), bad, "final_observations");
    log.actions[5] = 2;
    FAILS(qrl_trainer_update(tried->trainer, episodes, NULL, 0), bad, "action_values");
    log.observations[6] = NAN;
    FAILS(qrl_trainer_update(tried->trainer, episodes, NULL, 0), bad, "observations[6]");
    log.rewards[7] = INFINITY;
    FAILS(qrl_trainer_update(tried->trainer, episodes, NULL, 0), bad, "rewards[7]");
    log.lengths[0]--;
    FAILS(qrl_trainer_update(tried->trainer, episodes, NULL, 0), bad, "add up to 119");
    check_goes_on_alike(tried, fragile_run(who, 1));
}

/* Whether they overflow depends on the steps that a learner draws. */
EACH_LEARNER(failure, on_huge_rewards_stays_finite_or_changes_nothing) {
    static leak_log log;
    run *tried = fragile_run(who, 1);
    const qrl_episodes *episodes = leak_record(&tried->tank, NULL, &(qrl_random){1}, &log);
    log.rewards[3] = log.rewards[4] = 1e308;
    const qrl_status status = qrl_trainer_update(tried->trainer, episodes, NULL, 0);
    if (status == QRL_OK) {
        CHECK(qrl_all_finite(tried->policy->learnt, tried->policy->param_count));
        free_run(tried);
        return;
    }
    FAILS(status, QRL_ERROR_NUMERIC, "overflowed");
    check_goes_on_alike(tried, fragile_run(who, 1));
}
