/* A seed decides every bit of a run: threads, other trainers and checkpoints change none. */
#include "runs.h"

#include <string.h>

/* Batches so large that threads share both the episodes and the gradients. */
static run *wide_run(learner who, uint64_t seed, uint32_t threads) {
    run *self = quick_run(builtin_env(who.real ? "Pendulum-v1" : "CartPole-v0"), who.algorithm, 0);
    OK(qrl_env_set_noise(self->env, 0.1));
    self->options.seed = seed;
    self->options.threads = threads;
    self->options.batch_episodes = self->options.validation_episodes = who.real ? 40 : 300;
    self->options.validate_every = 2;
    self->options.target_return = INFINITY;
    self->options.total_steps = 1000000;
    self->options.minibatch = 8192;
    self->options.epochs = 1;
    self->options.replay_ratio = 1e-4;
    return self;
}

EACH_LEARNER(repeat, with_any_threads_and_with_trainers_interleaved) {
    run *runs[] = {wide_run(who, 0, 1), wide_run(who, 0, 5), wide_run(who, 1, 2)};
    for (size_t i = 0; i < 6; i++) {
        take_steps(runs[i % 3], 1);
    }
    CHECK(same_policies(runs[0]->policy, runs[1]->policy));
    CHECK(!same_policies(runs[0]->policy, runs[2]->policy));
    /* The option itself is in the checkpoint. */
    runs[1]->trainer->options.threads = 1;
    CHECK(same_trainers(runs[0]->trainer, runs[1]->trainer));
    for (size_t i = 0; i < 3; i++) {
        free_run(runs[i]);
    }
}

static run *busy_run(learner who, uint32_t max_batch) {
    static const double ranges[] = {-0.1, 0.1, -0.2, 0.2, -5, 5};
    run *self = leak_run(who, (leak){.unit = 50, .origin = 300, .max_batch = max_batch}, 3);
    self->options.total_steps = 1500;
    self->options.validate_every = QRL_VALIDATE_AUTO;
    self->options.validation_episodes = 2;
    self->options.solved_margin = 0;
    self->options.target_return = -60;
    self->options.replay_steps = 100;
    self->options.lipschitz = 0.01;
    OK(qrl_trainer_options_set_curriculum(&self->options, ranges, QRL_COUNT(ranges)));
    return self;
}

/* Real actions round differently in batches of another size. */
EACH_LEARNER(repeat, on_one_plant_as_on_many_at_once) {
    run *runs[] = {busy_run(who, 1), busy_run(who, 256)};
    for (size_t i = 0; i < 2; i++) {
        runs[i]->options.batch_episodes = 5;
        CHECK(take_steps(runs[i], 2).episodes == 10);
    }
    ALL_NEAR(runs[0]->policy->learnt, runs[1]->policy->learnt, runs[0]->policy->param_count, 1e-6);
    free_run(runs[0]);
    free_run(runs[1]);
}

static void reload(run *self) {
    char *text = NULL;
    OK(qrl_trainer_to_json(trainer_of(self), &text));
    qrl_trainer_free(self->trainer);
    qrl_policy_free(self->policy);
    OK(qrl_trainer_from_json(text, strlen(text), self->env, NULL, &self->trainer));
    OK(qrl_trainer_get_policy(self->trainer, &self->policy));
    qrl_text_free(text);
}

/* Annealing, the automatic schedule, a curriculum and a learnt scale are all under way. */
EACH_LEARNER(repeat, when_reloaded_after_every_step_of_a_whole_run) {
    run *whole = busy_run(who, 0);
    run *resumed = busy_run(who, 0);
    const qrl_progress expected = train_to_end(whole);
    do {
        reload(resumed);
    } while (!take_steps(resumed, 1).finished);
    CHECK(expected.stages_passed >= 2 && expected.updates > 10);
    CHECK(same_policies(resumed->policy, whole->policy));
    CHECK(same_trainers(resumed->trainer, whole->trainer));
    free_run(whole);
    free_run(resumed);
}
