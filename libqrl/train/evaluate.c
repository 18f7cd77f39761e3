/* The public evaluation. */
#include "base/check.h"
#include "train/rollout.h"

#include <string.h>

static const qrl_evaluate_options defaults = {.episodes = 100, .greedy = 1, .threads = 1};

qrl_status qrl_evaluate_options_init(qrl_evaluate_options *options, size_t size) {
    return qrl_struct_write("options", &defaults, sizeof defaults, options, size);
}

static qrl_status make_plan(qrl_policy *policy, qrl_env *env, const qrl_evaluate_options *theirs,
                            qrl_rollout_plan *plan) {
    QRL_REQUIRE(policy);
    QRL_REQUIRE(env);
    QRL_TRY(qrl_check_fit(policy, env));
    qrl_evaluate_options options = defaults;
    QRL_TRY(qrl_struct_read("options", theirs, &options, sizeof options));
    QRL_TRY(qrl_check_count("episodes", options.episodes, 1, UINT32_MAX));
    QRL_TRY(qrl_check_choice("greedy", options.greedy, 0, 1));
    QRL_TRY(qrl_check_count("threads", options.threads, 1, QRL_MAX_THREADS));
    *plan =
        (qrl_rollout_plan){.policy = policy,
                           .env = env,
                           .source = {env->start_ranges, options.seed, QRL_STREAM_EVALUATION, 0},
                           .episodes = options.episodes,
                           .greedy = options.greedy,
                           .threads = options.threads};
    return QRL_OK;
}

qrl_status qrl_evaluate(qrl_policy *policy, qrl_env *env, const qrl_evaluate_options *options,
                        double *returns, size_t returns_length, uint32_t *lengths,
                        size_t lengths_length, qrl_evaluation *evaluation, size_t size) {
    qrl_rollout_plan plan;
    QRL_TRY(make_plan(policy, env, options, &plan));
    QRL_TRY(qrl_check_optional("returns", returns, returns_length, plan.episodes));
    QRL_TRY(qrl_check_optional("lengths", lengths, lengths_length, plan.episodes));
    QRL_TRY(evaluation ? qrl_struct_check("evaluation", evaluation, size) : QRL_OK);
    qrl_rollout rollout = {0};
    qrl_status status = qrl_rollout_run(&plan, &rollout);
    if (status == QRL_OK) {
        if (returns) {
            memcpy(returns, rollout.returns, returns_length * sizeof *returns);
        }
        if (lengths) {
            memcpy(lengths, rollout.lengths, lengths_length * sizeof *lengths);
        }
    }
    if (status == QRL_OK && evaluation) {
        const qrl_evaluation summary = qrl_rollout_summary(&rollout, env);
        status = qrl_struct_write("evaluation", &summary, sizeof summary, evaluation, size);
    }
    qrl_rollout_destroy(&rollout);
    return status;
}
