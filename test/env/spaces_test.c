#include "support/policies.h"

#include <math.h>
#include <string.h>

/* Shows whatever `user` points to. */
static int32_t show(void *user, const qrl_env_batch *batch) {
    batch->observations[0] = *(const double *)user;
    return 0;
}

static qrl_env_options options_with(const qrl_space *observations, const qrl_space *actions) {
    qrl_env_options options;
    OK(qrl_env_options_init(&options, sizeof options));
    options.observation_size = observations ? 0 : 1;
    options.actions = actions ? 0 : 2;
    options.observation_space = observations;
    options.action_space = actions;
    options.reset = options.step = show;
    return options;
}

Test(spaces, are_copied_and_filled_in) {
    double bounds[] = {-7, 3, 7, 5};
    char layout[] = "dict";
    const qrl_space observations = {sizeof observations, 2,     bounds, bounds + 2,
                                    (uint8_t[]){0, 9},   layout};
    const qrl_space actions = {sizeof actions, 2, bounds, bounds + 2, NULL, NULL};
    qrl_env_options options = options_with(&observations, &actions);
    options.scale = (double[]){2, 4};
    qrl_env *env = NULL;
    qrl_env_info info;
    OK(qrl_env_create_custom(&options, &env));
    bounds[1] = layout[0] = 0;
    OK(qrl_env_get_info(env, &info, sizeof info));
    const qrl_space *seen = info.observation_space;
    CHECK(info.observation_size == 2 && info.actions == 0 && strcmp(seen->layout, "dict") == 0);
    CHECK(seen->low[0] == -INFINITY && seen->high[0] == INFINITY && seen->discrete[0] == 0);
    CHECK(seen->low[1] == 3 && seen->high[1] == 5 && seen->discrete[1] == 1);
    CHECK(info.action_space->low[1] == 3 && info.action_space->discrete[1] == 0);
    CHECK(info.scale[0] == 2 && info.scale[1] == 1);
    qrl_env_free(env);
}

Test(spaces, bad_ones_are_refused_by_their_cause) {
    static const struct {
        double low[2], high[2];
        const char *words;
        qrl_status status;
        uint32_t length;
        uint8_t discrete[2];
        bool acts;
    } cases[] = {
        {{0}, {1}, "observation_size is 0", QRL_ERROR_ARGUMENT, 0, {0}, false},
        {{0}, {1}, "is 65537", QRL_ERROR_LIMIT, 65537, {0}, false},
        {{0, 2},
         {1, 1},
         "number 1 of observation_space runs from 2 to 1",
         QRL_ERROR_ARGUMENT,
         2,
         {1, 1},
         false},
        {{0.5}, {3}, "whole numbers", QRL_ERROR_ARGUMENT, 1, {1}, false},
        {{NAN}, {3}, "from nan", QRL_ERROR_ARGUMENT, 1, {1}, false},
        {{0}, {INFINITY}, "to inf", QRL_ERROR_ARGUMENT, 1, {1}, false},
        {{-2147483647}, {2147483647}, "is 4294967295", QRL_ERROR_LIMIT, 1, {1}, false},
        {{1, 1}, {40000, 40000}, "is 80000", QRL_ERROR_LIMIT, 2, {1, 1}, false},
        {{0}, {1}, "length of an action is 0", QRL_ERROR_ARGUMENT, 0, {0}, true},
        {{3}, {3}, "discrete actions is 1", QRL_ERROR_ARGUMENT, 1, {1}, true},
        {{0, 0}, {1000, 99}, "discrete actions is 1101", QRL_ERROR_LIMIT, 2, {1, 1}, true},
        {{-2147483648.0}, {-2147483640}, "32 bits", QRL_ERROR_ARGUMENT, 1, {1}, true},
        {{0, 0}, {1, 1}, "all discrete or all real", QRL_ERROR_UNSUPPORTED, 2, {0, 1}, true},
        {{0, 1},
         {1, -1},
         "number 1 of an action runs from 1 to -1",
         QRL_ERROR_ARGUMENT,
         2,
         {0},
         true},
        {{0}, {INFINITY}, "finite", QRL_ERROR_ARGUMENT, 1, {0}, true},
        {{-1e308}, {1e308}, "finite distance", QRL_ERROR_ARGUMENT, 1, {0}, true},
    };
    qrl_env *env = NULL;
    for (size_t i = 0; i < QRL_COUNT(cases); i++) {
        const qrl_space space = {sizeof space,  cases[i].length,   cases[i].low,
                                 cases[i].high, cases[i].discrete, NULL};
        const qrl_env_options options =
            cases[i].acts ? options_with(NULL, &space) : options_with(&space, NULL);
        FAILS(qrl_env_create_custom(&options, &env), cases[i].status, cases[i].words);
    }
    qrl_env_options options = options_with(NULL, &(qrl_space){sizeof(qrl_space), .length = 1});
    FAILS(qrl_env_create_custom(&options, &env), QRL_ERROR_ARGUMENT, "from -inf to inf");
    options = options_with(&(qrl_space){sizeof(qrl_space), .length = 2}, NULL);
    options.observation_size = 3;
    FAILS(qrl_env_create_custom(&options, &env), QRL_ERROR_ARGUMENT, "give one or the other");
    CHECK(env == NULL);
}

Test(spaces, an_environment_that_leaves_its_own_is_caught_and_noise_stays_out_of_it) {
    const qrl_space cells = {sizeof cells, 1, &(double){1}, &(double){4}, &(uint8_t){1}, NULL};
    qrl_env_options options = options_with(&cells, NULL);
    double shown = 4;
    double seen = 0;
    options.user = &shown;
    qrl_env *env = NULL;
    OK(qrl_env_create_custom(&options, &env));
    OK(qrl_env_set_noise(env, 3));
    OK(qrl_env_reset(env, 0, 1, &seen, 1));
    CHECK(seen == 4);
    for (int i = 0; i < 3; i++) {
        shown = 2.5 * i;
        FAILS(qrl_env_reset(env, 0, 1, &seen, 1), QRL_ERROR_CALLBACK, "a whole number from 1 to 4");
    }
    qrl_env_free(env);
}

Test(spaces, an_action_outside_its_own_is_refused_and_the_episode_goes_on) {
    static const struct {
        plant kind;
        double wrong[2], right[2];
        const char *words;
    } cases[] = {
        {ACTIONS_FROM_ONE, {0}, {3}, "from 1 to 3"},
        {ACTIONS_BELOW_ZERO, {-1.5}, {-2}, "from -2 to -1"},
        {TWO_CHOICES, {-1, 4}, {-1, 3}, "action[1] must be a whole number from 1 to 3"},
        {REAL_ACTIONS, {3.5, 0}, {2.5, -0.3}, "action[0] is 3.5, but must be from 1 to 3"},
        {REAL_ACTIONS, {2, NAN}, {1, 0}, "NaN"},
    };
    for (size_t i = 0; i < QRL_COUNT(cases); i++) {
        qrl_env *env = plant_env(cases[i].kind);
        const size_t width = cases[i].kind >= TWO_CHOICES ? 2 : 1;
        double seen[PLANT_OBSERVATION];
        double reward = NAN;
        uint8_t flags[2];
        OK(qrl_env_reset(env, 0, 1, seen, 3));
        FAILS(
            qrl_env_step_values(env, 1, cases[i].wrong, width, seen, 3, &reward, flags, flags + 1),
            QRL_ERROR_ARGUMENT, cases[i].words);
        OK(qrl_env_step_values(env, 1, cases[i].right, width, seen, 3, &reward, flags, flags + 1));
        NEAR(reward, sin(1 + cases[i].right[0]), 0);
        const int32_t index = (int32_t)cases[i].right[0];
        const qrl_status status = qrl_env_step(env, 1, &index, seen, 3, &reward, flags, flags + 1);
        CHECK(width == 1 ? status == QRL_OK && reward == sin(1 + index)
                         : status == QRL_ERROR_UNSUPPORTED);
        qrl_env_free(env);
    }
}

Test(spaces, a_policy_for_other_ones_is_refused) {
    qrl_env *envs[] = {plant_env(REAL_ACTIONS), plant_env(TWO_CHOICES), builtin_env("Pendulum-v1")};
    for (size_t i = 0; i < 3; i++) {
        qrl_policy *policy = policy_for(envs[(i + 1) % 3], 0);
        FAILS(qrl_evaluate(policy, envs[i], NULL, NULL, 0, NULL, 0, NULL, 0), QRL_ERROR_ARGUMENT,
              i == 2 ? "other bounds or kinds" : "discrete actions");
        qrl_policy_free(policy);
    }
    for (size_t i = 0; i < 3; i++) {
        qrl_env_free(envs[i]);
    }
}
