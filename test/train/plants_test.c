/* The defaults learn on tasks unlike CartPole. */
#include "support/fixtures.h"

#include <math.h>
#include <string.h>

static int32_t reset(void *size, const qrl_env_batch *batch) {
    const size_t bytes = batch->count * *(const size_t *)size * sizeof(double);
    memcpy(batch->states, batch->starts, bytes);
    memcpy(batch->observations, batch->starts, bytes);
    return 0;
}

/* Left alone, the state runs away far past its scale. */
static int32_t step_unstable(void *size, const qrl_env_batch *batch) {
    (void)size;
    for (size_t i = 0; i < batch->count; i++) {
        const double x = 1.05 * batch->states[i] + 0.3 * (batch->actions[i] - 1);
        batch->observations[i] = batch->states[i] = x;
        batch->rewards[i] = -x * x;
    }
    return 0;
}

/* One decision: tell the sign of the first input. */
static int32_t step_sign(void *size, const qrl_env_batch *batch) {
    for (size_t i = 0; i < batch->count; i++) {
        batch->rewards[i] = (batch->states[i * *(const size_t *)size] > 0) == batch->actions[i];
        batch->terminated[i] = 1;
    }
    return 0;
}

/* The number of seeds whose last policy, with no validation to pick it, reaches `target`. */
static int count_successes(qrl_env_fn step, size_t inputs, uint32_t actions, uint64_t episodes,
                           double target) {
    const qrl_env_options table = {.size = sizeof table,
                                   .observation_size = (uint32_t)inputs,
                                   .actions = actions,
                                   .state_size = (uint32_t)inputs,
                                   .start_size = (uint32_t)inputs,
                                   .max_steps = 50,
                                   .max_batch = 128,
                                   .target_return = INFINITY,
                                   .name = "plant",
                                   .start_names = (const char *[]){"a", "b", "c", "d"},
                                   .start_ranges = (double[]){-1, 1, -1, 1, -1, 1, -1, 1},
                                   .reset = reset,
                                   .step = step,
                                   .user = &inputs};
    qrl_env *env = NULL;
    OK(qrl_env_create_custom(&table, &env));
    int successes = 0;
    for (uint64_t seed = 0; seed < 20; seed++) {
        qrl_policy *policy = policy_for(env, seed);
        qrl_trainer_options options = options_for(policy, env, QRL_ALGORITHM_AUTO, seed);
        options.validate_every = 0;
        options.max_episodes = episodes;
        train_with(policy, env, &options);
        successes += evaluate_on(policy, env, 200, true).mean_return >= target;
        qrl_policy_free(policy);
    }
    qrl_env_free(env);
    return successes;
}

Test(plants, an_unstable_plant_does_not_make_the_critic_diverge) {
    CHECK(count_successes(step_unstable, 1, 3, 450, -50) >= 14);
}

Test(plants, one_step_episodes_get_large_enough_batches) {
    CHECK(count_successes(step_sign, 4, 2, 2000, 0.93) >= 17);
}

Test(plants, a_photonic_policy_survives_noisy_observations) {
    qrl_env *env = builtin_env("CartPole-v0");
    OK(qrl_env_set_noise(env, 0.5));
    for (uint64_t seed = 0; seed < 4; seed++) {
        qrl_policy *policy = photonic_policy_for(env, seed);
        qrl_trainer_options options = options_for(policy, env, QRL_ALGORITHM_AUTO, seed);
        options.validate_every = 0;
        options.max_episodes = 30;
        CHECK(train_with(policy, env, &options).episodes == 30);
        qrl_policy_free(policy);
    }
    qrl_env_free(env);
}
