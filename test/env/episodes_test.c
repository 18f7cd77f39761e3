/* What the library may assume of an environment's episodes: how they start, end and fail. */
#include "base/choices.h"
#include "base/schema.h"
#include "support/policies.h"

#include <math.h>
#include <string.h>

/* A plant that follows a script, and takes notes. */
typedef struct {
    uint32_t length; /* of an episode; 0 for no end */
    bool varies;     /* an episode takes up to four steps more */
    double last_reward;

    uint32_t running, early_resets;
    uint64_t steps, times_taken[3];
} script;

static int32_t reset(void *user, const qrl_env_batch *batch) {
    script *plan = user;
    plan->early_resets += plan->running > 0;
    plan->running += batch->count;
    for (size_t i = 0; i < batch->count; i++) {
        batch->states[i] = plan->length + (plan->varies ? (double)(batch->seeds[i] % 5) : 0);
    }
    return 0;
}

static int32_t step(void *user, const qrl_env_batch *batch) {
    script *plan = user;
    plan->steps += batch->count;
    for (size_t i = 0; i < batch->count; i++) {
        CHECK(batch->actions[i] == batch->action_values[i]);
        plan->times_taken[batch->actions[i]]++;
        batch->observations[i] = --batch->states[i];
        batch->terminated[i] = batch->states[i] == 0;
        batch->rewards[i] = batch->terminated[i] ? plan->last_reward : -1;
        plan->running -= batch->terminated[i];
    }
    return 0;
}

static qrl_env_options scripted(script *plan) {
    qrl_env_options options;
    OK(qrl_env_options_init(&options, sizeof options));
    options.observation_size = options.state_size = 1;
    options.actions = 2;
    options.max_batch = 4;
    options.reset = reset;
    options.step = step;
    options.user = plan;
    return options;
}

static qrl_env *env_with(const qrl_env_options *options) {
    qrl_env *env = NULL;
    OK(qrl_env_create_custom(options, &env));
    return env;
}

Test(episodes, those_that_reset_together_wait_for_each_other_and_give_the_same_returns) {
    enum { EPISODES = 30 };
    double returns[2][EPISODES];
    for (int32_t together = 0; together < 2; together++) {
        script plan = {.length = 1, .varies = true};
        qrl_env_options options = scripted(&plan);
        options.resets_together = options.thread_safe = together;
        qrl_env *env = env_with(&options);
        qrl_policy *policy = policy_for(env, 0);
        const qrl_evaluate_options trial = {sizeof trial, EPISODES, 0, .threads = 3};
        OK(qrl_evaluate(policy, env, &trial, returns[together], EPISODES, NULL, 0, NULL, 0));
        qrl_trainer_options training = options_for(policy, env, QRL_ALGORITHM_AUTO, 0);
        training.total_steps = 0;
        training.max_episodes = EPISODES;
        training.batch_episodes = training.validation_episodes = 10;
        train_with(policy, env, &training);
        CHECK(together ? plan.early_resets == 0 : plan.early_resets > 5);
        qrl_policy_free(policy);
        qrl_env_free(env);
    }
    ALL_NEAR(returns[0], returns[1], EPISODES, 0);
}

Test(episodes, one_that_never_ends_is_soon_refused_by_evaluation_and_by_every_learner) {
    script plan = {0};
    const qrl_env_options options = scripted(&plan);
    qrl_env *env = env_with(&options);
    qrl_policy *policy = classical_policy(env, NULL, 0);
    FAILS(qrl_evaluate(policy, env, NULL, NULL, 0, NULL, 0, NULL, 0), QRL_ERROR_LIMIT, "max_steps");
    CHECK(plan.steps == 4ULL * QRL_MAX_OPEN_STEPS);
    int learners = 0;
    for (int32_t algorithm = 0; qrl_algorithm_choices.names[algorithm]; algorithm++) {
        const qrl_trainer_options training = options_for(policy, env, algorithm, 0);
        qrl_trainer *trainer = NULL;
        if (qrl_trainer_create(policy, env, &training, &trainer) == QRL_OK) {
            plan.steps = 0;
            FAILS(qrl_trainer_train(trainer, NULL, 0), QRL_ERROR_LIMIT, "max_steps");
            CHECK(plan.steps <= 8ULL * QRL_MAX_OPEN_STEPS);
            learners++;
        }
        qrl_trainer_free(trainer);
    }
    CHECK(learners >= 5);
    qrl_policy_free(policy);
    qrl_env_free(env);
}

static qrl_evaluation evaluate_script(script plan, int32_t rule) {
    qrl_env_options options = scripted(&plan);
    options.max_steps = 5;
    options.failure = rule;
    qrl_env *env = env_with(&options);
    qrl_policy *policy = classical_policy(env, NULL, 0);
    const qrl_evaluation result = evaluate_on(policy, env, 3, true);
    qrl_policy_free(policy);
    qrl_env_free(env);
    return result;
}

#define LISTED(constant, name) constant,

Test(episodes, each_rule_says_which_fail_and_an_unknown_one_gives_no_rate) {
    /* A quick win, a quick loss, a win on the last step, and a walk that never arrives. */
    static const script scripts[] = {
        {3, .last_reward = 1}, {3, .last_reward = 0}, {5, .last_reward = 1}, {0}};
    static const int32_t rules[] = {QRL_EACH_FAILURE(LISTED, QRL_SKIP)};
    static const bool fails[QRL_COUNT(rules)][QRL_COUNT(scripts)] = {
        [QRL_FAILURE_EARLY_END] = {1, 1, 0, 0},
        [QRL_FAILURE_TIME_LIMIT] = {0, 0, 0, 1},
        [QRL_FAILURE_UNREWARDED] = {0, 1, 0, 1}};
    for (size_t rule = 0; rule < QRL_COUNT(rules); rule++) {
        for (size_t i = 0; i < QRL_COUNT(scripts); i++) {
            const qrl_evaluation result = evaluate_script(scripts[i], rules[rule]);
            CHECK(result.failures == 3U * fails[rule][i] && isnan(result.mean_regret));
            CHECK(rule == QRL_FAILURE_UNKNOWN ? isnan(result.attraction_rate)
                                              : result.attraction_rate == !fails[rule][i]);
        }
    }
}

Test(episodes, a_win_on_the_lake_is_no_failure) {
    /* The best move from each cell, as a linear policy on the cell's one input. */
    static const int best[16] = {0, 3, 3, 3, 0, 0, 0, 0, 3, 1, 0, 0, 0, 2, 1, 0};
    double params[4][17] = {{0}};
    for (size_t cell = 0; cell < 16; cell++) {
        params[best[cell]][cell] = 1;
    }
    qrl_env *env = builtin_env("FrozenLake-v1");
    qrl_policy *policy = classical_policy(env, NULL, 0);
    OK(qrl_policy_set_params(policy, (double *)params, sizeof params / sizeof(double)));
    const qrl_evaluation result = evaluate_on(policy, env, 4000, true);
    NEAR(result.mean_return, 0.74, 0.025);
    NEAR(result.attraction_rate, result.mean_return, 1e-12);
    qrl_policy_free(policy);
    qrl_env_free(env);
}

Test(episodes, a_budget_of_failures_asks_for_the_rule) {
    qrl_env *env = builtin_env("Pendulum-v1");
    qrl_policy *policy = policy_for(env, 0);
    qrl_trainer_options options = options_for(policy, env, QRL_ALGORITHM_AUTO, 0);
    options.max_failures = 10;
    CHECK(isnan(evaluate_on(policy, env, 1, true).attraction_rate));
    FAILS(qrl_trainer_create(policy, env, &options, &(qrl_trainer *){NULL}), QRL_ERROR_ARGUMENT,
          "`failure`");
    qrl_policy_free(policy);
    qrl_env_free(env);
}

static void check_acts_from_one(qrl_policy *policy) {
    int times[3] = {0};
    for (int i = 0; i < 200; i++) {
        int32_t action = 0;
        OK(qrl_policy_act(policy, &(double){i % 7}, 1, 0, &action));
        CHECK(action == 1 || action == 2);
        times[action]++;
    }
    CHECK(times[1] > 0 && times[2] > 0);
}

/* The second policy is made by hand, and takes up the numbering when its training begins. */
Test(episodes, actions_that_start_at_one_stay_so_in_training_and_in_a_reloaded_policy) {
    script plan = {.length = 3};
    qrl_env_options options = scripted(&plan);
    options.action_space =
        &(qrl_space){sizeof(qrl_space), 1, &(double){1}, &(double){2}, &(uint8_t){1}, NULL};
    qrl_env *env = env_with(&options);
    qrl_circuit *circuit = empty_circuit(1, 1, 1);
    add_rotation(circuit, "ry", 0, (qrl_term){1, 0, 0});
    qrl_policy *policies[] = {policy_for(env, 0), policy_from(circuit, QRL_HEAD_BORN, 2, NULL, 0)};
    for (size_t i = 0; i < 2; i++) {
        qrl_trainer_options training = options_for(policies[i], env, QRL_ALGORITHM_DQN, 0);
        training.max_episodes = training.batch_episodes = 10;
        evaluate_on(policies[i], env, 10, false);
        train_with(policies[i], env, &training);
        char *text = NULL;
        qrl_policy *reloaded = NULL;
        OK(qrl_policy_to_json(policies[i], &text));
        OK(qrl_policy_from_json(text, strlen(text), &reloaded));
        check_acts_from_one(policies[i]);
        check_acts_from_one(reloaded);
        qrl_text_free(text);
        qrl_policy_free(reloaded);
        qrl_policy_free(policies[i]);
    }
    CHECK(plan.times_taken[0] == 0 && plan.times_taken[1] > 0 && plan.times_taken[2] > 0);
    qrl_env_free(env);
}
