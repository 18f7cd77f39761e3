/* A curriculum widens the start ranges each time that validation meets the target. */
#include "runs.h"

enum { RANGES = 3 };

static void check_stage(run *self, const qrl_progress *before, const qrl_policy *passed) {
    qrl_policy *kept = NULL;
    qrl_stage stage;
    OK(qrl_trainer_get_stage(self->trainer, before->stages_passed, &kept, &stage, sizeof stage));
    CHECK(same_policies(kept, passed) && stage.index == before->stages_passed);
    CHECK(stage.failures == before->failures && stage.episodes == before->episodes);
    qrl_policy_free(kept);
}

/* Doing nothing returns -1.4 on the first range and -2.9 on the last, where the best gets -0.5. */
static run *staged_run(learner who, uint32_t validate_every) {
    static const double ranges[RANGES][2] = {{-0.7, 0.7}, {-0.85, 0.85}, {-1, 1}};
    run *self = leak_run(who, (leak){0}, 1);
    OK(qrl_env_set_start(self->env, "x", -9, 9));
    self->options.target_return = -1;
    self->options.total_steps = 100000;
    self->options.solved_margin = 0;
    self->options.validation_episodes = 50;
    self->options.validate_every = validate_every;
    OK(qrl_trainer_options_set_curriculum(&self->options, (const double *)ranges, 2UL * RANGES));
    return self;
}

EACH_LEARNER(curriculum, passes_each_range_in_turn_and_keeps_the_policy_that_did) {
    run *self = staged_run(who, 1);
    qrl_progress before = progress_of(self);
    for (qrl_progress after = before; !after.finished; before = after) {
        qrl_policy *validated = clone_of(self->policy);
        after = take_steps(self, 1);
        const bool met = after.validation_return >= self->options.target_return;
        CHECK(after.stages_passed == before.stages_passed + met);
        CHECK(after.solved == (after.stages_passed == RANGES));
        CHECK(self->tank.widest_start <= fmin(0.7 + 0.15 * after.stages_passed, 1) + 1e-12);
        if (met) {
            check_stage(self, &before, validated);
        }
        qrl_policy_free(validated);
    }
    qrl_stage first;
    OK(qrl_trainer_get_stage(self->trainer, 0, NULL, &first, sizeof first));
    CHECK(before.solved && first.episodes > 0 && self->tank.widest_start > 0.85);
    CHECK(env_info_of(self->env).start_ranges[1] == 9);
    FAILS(qrl_trainer_get_stage(self->trainer, RANGES, NULL, &first, sizeof first),
          QRL_ERROR_ARGUMENT, "only 3");
    free_run(self);
}

EACH_LEARNER(curriculum, is_passed_under_the_automatic_schedule_too) {
    run *self = staged_run(who, QRL_VALIDATE_AUTO);
    const qrl_progress progress = train_to_end(self);
    CHECK(progress.outcome == QRL_OUTCOME_SOLVED && progress.stages_passed == RANGES);
    CHECK(4 * progress.validation_steps <= progress.steps);
    AT_LEAST(leak_score(&self->tank, self->policy), 0.6);
    free_run(self);
}

Test(curriculum, natural_passes_the_papers_with_few_failures) {
    SKIP_IF_SANITIZED();
    const int seeds = 4;
    double failures = 0;
    for (int seed = 0; seed < seeds; seed++) {
        run *self = default_run(builtin_env("CartPole-v0"), QRL_ALGORITHM_NATURAL, seed);
        use_paper_curriculum(&self->options);
        self->options.batch_episodes = 5;
        const qrl_progress progress = train_to_end(self);
        AT_LEAST(progress.stages_passed, 4);
        failures += (double)progress.failures / seeds;
        free_run(self);
    }
    /* RegQPG takes 762, and fails on most seeds. */
    AT_MOST(failures, 150);
}
