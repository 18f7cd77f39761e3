#include "runs.h"

#include <stdlib.h>
#include <string.h>

void check_range(double value, double low, double high, const char *name, const char *file,
                 int line) {
    if (!(value >= low && value <= high)) {
        cr_assert_fail("%s:%d: %s is %g, outside %g to %g", file, line, name, value, low, high);
    }
}

static run *new_run(void) {
    run *self = calloc(1, sizeof *self);
    if (!self) {
        abort();
    }
    return self;
}

static run *furnish(run *self, qrl_env *env, int32_t algorithm, uint64_t seed) {
    self->env = env;
    self->policy = policy_for(env, seed);
    self->options = options_for(self->policy, env, algorithm, seed);
    return self;
}

static run *make_quick(run *self) {
    qrl_trainer_options *options = &self->options;
    options->validate_every = 0;
    options->validation_episodes = 20;
    options->total_steps = 9000;
    options->batch_steps = 120;
    options->minibatch = 32;
    options->critic_units = 16;
    options->epochs = 4;
    options->replay_ratio = 0.125;
    options->lookahead = 2;
    options->gamma = 0.9;
    options->gae_lambda = 0.8;
    options->learning_rate = 0.005;
    options->input_learning_rate = options->head_learning_rate = 0;
    options->critic_learning_rate = 0.01;
    options->target_rate = 0.05;
    options->entropy = 0.05;
    options->curiosity = 1;
    return self;
}

run *default_run(qrl_env *env, int32_t algorithm, uint64_t seed) {
    return furnish(new_run(), env, algorithm, seed);
}

run *quick_run(qrl_env *env, int32_t algorithm, uint64_t seed) {
    return make_quick(default_run(env, algorithm, seed));
}

run *leak_run(learner who, leak tank, uint64_t seed) {
    run *self = new_run();
    self->tank = tank;
    self->tank.real = who.real;
    return make_quick(furnish(self, leak_env(&self->tank), who.algorithm, seed));
}

void use_policy(run *self, qrl_policy *policy) {
    qrl_policy_free(self->policy);
    self->policy = policy;
}

void free_run(run *self) {
    qrl_trainer_free(self->trainer);
    qrl_policy_free(self->policy);
    qrl_env_free(self->options.validation_env);
    qrl_env_free(self->env);
    free(self);
}

qrl_trainer *trainer_of(run *self) {
    if (!self->trainer) {
        self->trainer = trainer_with(self->policy, self->env, &self->options);
    }
    return self->trainer;
}

qrl_progress progress_of(run *self) {
    qrl_progress progress;
    OK(qrl_trainer_get_progress(trainer_of(self), &progress, sizeof progress));
    return progress;
}

qrl_progress take_steps(run *self, int steps) {
    for (int i = 0; i < steps; i++) {
        OK(qrl_trainer_step(trainer_of(self), NULL, 0));
    }
    return progress_of(self);
}

qrl_progress train_to_end(run *self) {
    qrl_progress progress;
    OK(qrl_trainer_train(trainer_of(self), &progress, sizeof progress));
    CHECK(progress.finished);
    return progress;
}

bool same_policies(const qrl_policy *first, const qrl_policy *second) {
    return first->learnt_count == second->learnt_count &&
           memcmp(first->learnt, second->learnt, first->learnt_count * sizeof(double)) == 0;
}

qrl_policy *clone_of(const qrl_policy *policy) {
    qrl_policy *copy = NULL;
    OK(qrl_policy_clone(policy, &copy));
    return copy;
}

const double *state_of(const qrl_trainer *trainer, const char *name) {
    size_t i = 0;
    while (strcmp(trainer->state.arrays[i].name, name) != 0) {
        CHECK(++i < trainer->state.count);
    }
    return trainer->state.arrays[i].values;
}

static int32_t show_start(void *user, const qrl_env_batch *batch) {
    (void)user;
    for (size_t i = 0; i < batch->count; i++) {
        batch->observations[i] = batch->states[i] = batch->starts[i];
    }
    return 0;
}

qrl_env_options toy_options(qrl_env_fn step, bool real) {
    static const char *const names[] = {"x"};
    static const double range[] = {-1, 1};
    static const qrl_space drive = {sizeof drive, 1, range, range + 1, NULL, NULL};
    qrl_env_options options;
    OK(qrl_env_options_init(&options, sizeof options));
    options.observation_size = options.state_size = options.start_size = 1;
    options.actions = real ? 0 : 2;
    options.action_space = real ? &drive : NULL;
    options.start_names = names;
    options.start_ranges = range;
    options.max_batch = 128;
    options.reset = show_start;
    options.step = step;
    return options;
}

qrl_env *env_with(const qrl_env_options *options) {
    qrl_env *env = NULL;
    OK(qrl_env_create_custom(options, &env));
    return env;
}
