/* A host that runs the plant itself, and hands over its recordings. */
#include "runs.h"

/* It acts with the policy in training. The trainer has no environment. */
static qrl_progress serve(run *host) {
    static leak_log log;
    qrl_random stream = {host->options.seed};
    qrl_progress progress = {0};
    host->trainer = trainer_with(host->policy, NULL, &host->options);
    while (!progress.finished) {
        const qrl_episodes *episodes = leak_record(&host->tank, host->policy, &stream, &log);
        OK(qrl_trainer_update(host->trainer, episodes, &progress, sizeof progress));
    }
    return progress;
}

EACH_LEARNER(recordings, learns_from_them_alone) {
    run *host = leak_run(who, (leak){.unit = 8, .origin = 350}, 0);
    AT_MOST(leak_score(&host->tank, host->policy), 0.5);
    const qrl_progress progress = serve(host);
    AT_LEAST(leak_score(&host->tank, host->policy), 0.8);
    CHECK(progress.steps == host->options.total_steps);
    CHECK(progress.episodes == LOG_EPISODES * progress.updates && isnan(progress.regret));
    FAILS(qrl_trainer_step(host->trainer, NULL, 0), QRL_ERROR_ARGUMENT, "no environment");
    free_run(host);
}

EACH_LEARNER(recordings, validates_on_a_model_and_solves) {
    leak model = {.real = who.real};
    run *host = leak_run(who, (leak){0}, 0);
    host->options.validation_env = leak_env(&model);
    host->options.validate_every = QRL_VALIDATE_AUTO;
    host->options.target_return = -1.5;
    host->options.validation_episodes = 100;
    const qrl_progress progress = serve(host);
    CHECK(progress.solved && progress.updates > 0 &&
          progress.validation_steps == model.steps_taken);
    AT_LEAST(evaluate_on(host->policy, host->env, 200, true).mean_return, -1.8);
    free_run(host);
}

Test(recordings, a_host_with_only_a_validation_environment_validates_by_default) {
    qrl_env *model = builtin_env("CartPole-v0");
    qrl_policy *policy = policy_for(model, 0);
    qrl_trainer_options options = options_for(policy, model, QRL_ALGORITHM_AUTO, 0);
    options.validation_env = model;
    qrl_trainer *trainer = trainer_with(policy, NULL, &options);
    const qrl_episodes episode = {.size = sizeof episode,
                                  .count = 1,
                                  .steps = 1,
                                  .lengths = &(uint32_t){1},
                                  .observations = (double[4]){0},
                                  .observations_length = 4,
                                  .actions = &(int32_t){0},
                                  .rewards = &(double){1}};
    qrl_progress progress;
    OK(qrl_trainer_update(trainer, &episode, &progress, sizeof progress));
    CHECK(progress.validation_episodes > 0 && progress.validation_return >= 8);
    qrl_trainer_free(trainer);
    qrl_policy_free(policy);
    qrl_env_free(model);
}

/* The trainer collects from a plant that takes one episode at a time, and a spy writes it down. */
typedef struct {
    leak_log log;
    size_t steps;
} spy;

static int32_t spy_step(void *user, const qrl_env_batch *batch) {
    spy *self = user;
    const size_t t = self->steps++;
    self->log.observations[t] = batch->states[0];
    self->log.actions[t] = batch->action_values[0];
    batch->observations[0] = batch->states[0] += 0.1 * batch->action_values[0] - 0.03;
    self->log.rewards[t] = batch->rewards[0] = -fabs(batch->states[0]);
    self->log.finals[t / LEAK_STEPS] = batch->states[0];
    return 0;
}

EACH_LEARNER(recordings, teach_exactly_what_the_same_episodes_do_when_collected) {
    static spy notes;
    /* This lays out the episodes, whose numbers the spy replaces. */
    const qrl_episodes *episodes = leak_record(&(leak){0}, NULL, &(qrl_random){0}, &notes.log);
    qrl_env_options options = toy_options(spy_step, who.real);
    options.max_steps = LEAK_STEPS;
    options.max_batch = 1;
    options.user = &notes;
    run *collector = quick_run(env_with(&options), who.algorithm, 0);
    run *host = quick_run(env_with(&options), who.algorithm, 0);
    collector->options.batch_episodes = host->options.batch_episodes = LOG_EPISODES;
    for (int i = 0; i < 3; i++) {
        notes.steps = 0;
        take_steps(collector, 1);
        OK(qrl_trainer_update(trainer_of(host), episodes, NULL, 0));
        CHECK(notes.steps == LOG_STEPS && same_trainers(host->trainer, collector->trainer));
    }
    free_run(collector);
    free_run(host);
}
