/* The algorithms, each a named set of options, and the checks of those options. */
#include "base/check.h"
#include "train/rollout.h"
#include "train/trainer.h"

#include <math.h>
#include <string.h>

enum { MOST_EPISODES_AT_ONCE = 1000000, MOST_STAGES = 1024 };

static const qrl_trainer_options algorithms[] = {
    [QRL_ALGORITHM_NATURAL] = {.loss = QRL_LOSS_ADVANTAGE,
                               .optimizer = QRL_OPTIMIZER_NATURAL,
                               .validate_every = 1,
                               .validate_greedy = 1,
                               .keep_best = 1,
                               .max_episodes = 2000,
                               .learning_rate = 0.02,
                               .lipschitz = 0.01},
    [QRL_ALGORITHM_REGQPG] = {.loss = QRL_LOSS_PAPER,
                              .optimizer = QRL_OPTIMIZER_AMSGRAD,
                              .batch_episodes = 10,
                              .validate_every = 10,
                              .max_episodes = 1010,
                              .learning_rate = 0.05,
                              .lipschitz = 0.1},
    [QRL_ALGORITHM_BANDIT] = {.loss = QRL_LOSS_REPLAY,
                              .optimizer = QRL_OPTIMIZER_ADAM,
                              .exploration = QRL_EXPLORATION_EPSILON_GREEDY,
                              .batch_episodes = 1,
                              .validate_greedy = 1,
                              .max_episodes = 1000,
                              .learning_rate = 0.02},
};

static qrl_status fill_defaults(const qrl_policy *policy, const qrl_env *env, int32_t algorithm,
                                qrl_trainer_options *options) {
    QRL_TRY(qrl_check_choice("algorithm", algorithm, QRL_ALGORITHM_AUTO, QRL_ALGORITHM_BANDIT));
    if (algorithm == QRL_ALGORITHM_AUTO) {
        algorithm = env && env->table.bandit ? QRL_ALGORITHM_BANDIT : QRL_ALGORITHM_NATURAL;
    }
    *options = algorithms[algorithm];
    options->algorithm = algorithm;
    options->validation_episodes = 100;
    options->threads = 1;
    options->target_return = env ? env->table.target_return : INFINITY;
    if (!env) {
        options->validate_every = 0;
    } else if (options->validate_every > 0 && options->target_return == INFINITY) {
        /* With nothing to solve, validation only picks the best policy, and can be rare. */
        options->validate_every = 20;
    }
    options->gamma = 0.99;
    options->gae_lambda = 0.8;
    if (algorithm == QRL_ALGORITHM_NATURAL && policy->head == QRL_HEAD_SOFTMAX) {
        /* The weights would grow to undo the penalty, which then only gets in the way. */
        options->lipschitz = 0;
    }
    if (qrl_circuit_is_photonic(policy->circuit)) {
        options->lipschitz = 0;
        /* A ratio of photon numbers bends quickly, so the natural step must stay shorter. */
        options->learning_rate /= algorithm == QRL_ALGORITHM_NATURAL ? 4 : 1;
    }
    options->epsilon = 0.1;
    options->optimism = 1;
    options->leak_penalty = 25;
    return QRL_OK;
}

qrl_status qrl_trainer_options_init(const qrl_policy *policy, const qrl_env *env, int32_t algorithm,
                                    qrl_trainer_options *options, size_t size) {
    QRL_REQUIRE(policy);
    qrl_trainer_options ours;
    QRL_TRY(fill_defaults(policy, env, algorithm, &ours));
    return qrl_struct_write("options", &ours, sizeof ours, options, size);
}

qrl_status qrl_trainer_options_set_curriculum(qrl_trainer_options *options,
                                              const double *curriculum, size_t curriculum_length) {
    QRL_REQUIRE(options);
    QRL_REQUIRE(curriculum);
    if (options->size < offsetof(qrl_trainer_options, validation_env)) {
        return QRL_FAIL(
            QRL_ERROR_ARGUMENT,
            "the size of options is %u, too short for a curriculum; initialise them first",
            options->size);
    }
    options->curriculum = curriculum;
    options->curriculum_length = curriculum_length;
    options->validate_every = 1;
    options->max_episodes = 10000;
    options->max_failures = 1000;
    return QRL_OK;
}

qrl_status qrl_check_budget(const qrl_env *env, uint64_t max_episodes, uint64_t max_failures) {
    if (!env && max_failures > 0) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT,
                        "max_failures needs an environment, which says what a failure is");
    }
    return qrl_check_count("max_episodes", max_episodes, 1, UINT64_MAX);
}

static qrl_status check_schedule(const qrl_trainer_options *options) {
    QRL_TRY(qrl_check_count("batch_episodes", options->batch_episodes, 0, MOST_EPISODES_AT_ONCE));
    QRL_TRY(qrl_check_count("validation_episodes", options->validation_episodes, 1,
                            MOST_EPISODES_AT_ONCE));
    QRL_TRY(qrl_check_choice("validate_greedy", options->validate_greedy, 0, 1));
    QRL_TRY(qrl_check_choice("keep_best", options->keep_best, 0, 1));
    QRL_TRY(qrl_check_count("threads", options->threads, 1, QRL_MAX_THREADS));
    QRL_TRY(qrl_check_choice("reserved", options->reserved, 0, 0));
    return qrl_check_target(options->target_return);
}

static qrl_status check_rules(const qrl_trainer_options *options) {
    QRL_TRY(qrl_check_choice("loss", options->loss, 0, QRL_LOSS_REPLAY));
    QRL_TRY(qrl_check_choice("optimizer", options->optimizer, 0, QRL_OPTIMIZER_NATURAL));
    QRL_TRY(
        qrl_check_choice("exploration", options->exploration, 0, QRL_EXPLORATION_EPSILON_GREEDY));
    if (!(options->learning_rate > 0 && isfinite(options->learning_rate))) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT, "learning_rate is %g, but must be finite and above 0",
                        options->learning_rate);
    }
    QRL_TRY(qrl_check_real("gamma", options->gamma, 0, 1));
    QRL_TRY(qrl_check_real("gae_lambda", options->gae_lambda, 0, 1));
    QRL_TRY(qrl_check_real("epsilon", options->epsilon, 0, 1));
    QRL_TRY(qrl_check_real("optimism", options->optimism, 0, INFINITY));
    return qrl_check_real("leak_penalty", options->leak_penalty, 0, INFINITY);
}

static qrl_status check_penalty(const qrl_policy *policy, const qrl_trainer_options *options) {
    QRL_TRY(qrl_check_real("lipschitz", options->lipschitz, 0, INFINITY));
    if (options->lipschitz > 0 && qrl_circuit_is_photonic(policy->circuit)) {
        return QRL_FAIL(QRL_ERROR_UNSUPPORTED,
                        "lipschitz is %g, but must be 0 for a photonic policy, whose generators "
                        "are unbounded",
                        options->lipschitz);
    }
    QRL_TRY(qrl_check_optional("lipschitz_weights", options->lipschitz_weights,
                               options->lipschitz_weights_length, policy->inputs));
    for (size_t i = 0; i < options->lipschitz_weights_length; i++) {
        QRL_TRY(qrl_check_real("a Lipschitz weight", options->lipschitz_weights[i], 0, INFINITY));
    }
    return QRL_OK;
}

static bool same_start_names(const qrl_env *first, const qrl_env *second) {
    bool same = first->table.start_size == second->table.start_size;
    for (size_t i = 0; same && i < first->table.start_size; i++) {
        same = strcmp(first->start_names[i], second->start_names[i]) == 0;
    }
    return same;
}

static qrl_status check_curriculum(const qrl_env *env, const qrl_trainer_options *options) {
    const qrl_env *judge = options->validation_env ? options->validation_env : env;
    if (!env || env->table.start_size == 0 || !same_start_names(env, judge)) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT, "a curriculum needs an environment with start ranges, "
                                            "and the same ones for validation");
    }
    if (options->target_return == INFINITY || options->validate_every == 0) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT, "a curriculum needs a target_return, and validation to "
                                            "tell when it is met");
    }
    const size_t width = 2 * (size_t)env->table.start_size;
    const size_t stages = (options->curriculum_length + width - 1) / width;
    QRL_TRY(qrl_check_count("the number of ranges in the curriculum", stages, 1, MOST_STAGES));
    QRL_TRY(qrl_check_array("curriculum", options->curriculum, options->curriculum_length,
                            stages * width));
    for (size_t stage = 0; stage < stages; stage++) {
        QRL_TRY(qrl_env_check_ranges(env, options->curriculum + stage * width));
    }
    return QRL_OK;
}

static qrl_status check_environments(const qrl_policy *policy, const qrl_env *env,
                                     const qrl_trainer_options *options) {
    if (env) {
        QRL_TRY(qrl_check_fit(policy, env));
    }
    if (options->validation_env) {
        QRL_TRY(qrl_check_fit(policy, options->validation_env));
    }
    if (env && !env->table.bandit && options->loss == QRL_LOSS_REPLAY) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT,
                        "the replay loss needs a bandit, which \"%.60s\" is not", env->name);
    }
    const bool staged = options->curriculum || options->curriculum_length > 0;
    return staged ? check_curriculum(env, options) : QRL_OK;
}

qrl_status qrl_trainer_read_options(const qrl_policy *policy, const qrl_env *env,
                                    const qrl_trainer_options *theirs,
                                    qrl_trainer_options *options) {
    /* The first reading finds the algorithm, whose defaults fill what a short struct lacks. */
    qrl_trainer_options first = {0};
    QRL_TRY(qrl_struct_read("options", theirs, &first, sizeof first));
    QRL_TRY(fill_defaults(policy, env, first.algorithm, options));
    const int32_t algorithm = options->algorithm;
    QRL_TRY(qrl_struct_read("options", theirs, options, sizeof *options));
    options->algorithm = algorithm;
    QRL_TRY(qrl_check_budget(env, options->max_episodes, options->max_failures));
    QRL_TRY(check_schedule(options));
    QRL_TRY(check_rules(options));
    QRL_TRY(check_penalty(policy, options));
    return check_environments(policy, env, options);
}
