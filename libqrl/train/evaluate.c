/* The public evaluation. */
#include "base/check.h"
#include "base/float_mode.h"
#include "base/schema.h"
#include "train/rollout.h"

#include <string.h>

qrl_status qrl_evaluate_options_init(qrl_evaluate_options *options, size_t size) {
    return qrl_options_init(&qrl_evaluate_options_record, options, size);
}

static qrl_status make_plan(qrl_policy *policy, qrl_env *env, const qrl_evaluate_options *theirs,
                            qrl_rollout_plan *plan) {
    QRL_REQUIRE(policy);
    QRL_REQUIRE(env);
    QRL_TRY(qrl_check_idle(policy->handle.busy, "policy"));
    QRL_TRY(qrl_check_fit(policy, env));
    qrl_evaluate_options options;
    QRL_TRY(qrl_options_read(&qrl_evaluate_options_record, theirs, &options));
    *plan =
        (qrl_rollout_plan){.policy = policy,
                           .env = env,
                           .source = {env->start_ranges, options.seed, QRL_STREAM_EVALUATION, 0},
                           .episodes = options.episodes,
                           .behaviour = {.greedy = options.greedy},
                           .threads = options.threads};
    return QRL_OK;
}

static qrl_evaluation summarise(const qrl_transitions *batch, const qrl_env *env) {
    const double episodes = (double)batch->episodes;
    const uint32_t failures = qrl_count_failures(batch, env);
    const bool known = env->table.failure != QRL_FAILURE_UNKNOWN;
    return (qrl_evaluation){.failures = failures,
                            .mean_return = qrl_mean_return(batch),
                            .attraction_rate = known ? (episodes - failures) / episodes : NAN,
                            .mean_regret = batch->regret / episodes};
}

/* A callback may free either handle. */
static qrl_status run_held(const qrl_rollout_plan *plan, qrl_transitions *batch,
                           qrl_evaluation *summary) {
    QRL_USE_DEFAULT_FLOAT_MODE();
    QRL_HOLD(policy, plan->policy);
    QRL_HOLD(env, plan->env);
    const qrl_status status = qrl_rollout_run(plan, batch);
    if (status == QRL_OK) {
        *summary = summarise(batch, plan->env);
    }
    return status;
}

qrl_status qrl_evaluate(qrl_policy *policy, qrl_env *env, const qrl_evaluate_options *options,
                        double *returns, size_t returns_length, uint32_t *lengths,
                        size_t lengths_length, qrl_evaluation *evaluation, size_t size) {
    qrl_rollout_plan plan;
    QRL_TRY(make_plan(policy, env, options, &plan));
    QRL_TRY(qrl_check_optional("returns", returns, returns_length, plan.episodes));
    QRL_TRY(qrl_check_optional("lengths", lengths, lengths_length, plan.episodes));
    QRL_TRY(evaluation ? qrl_struct_check("evaluation", evaluation, size) : QRL_OK);
    qrl_transitions batch = {0};
    qrl_evaluation summary;
    qrl_status status = run_held(&plan, &batch, &summary);
    if (status == QRL_OK && returns) {
        memcpy(returns, batch.returns, returns_length * sizeof *returns);
    }
    if (status == QRL_OK && lengths) {
        memcpy(lengths, batch.lengths, lengths_length * sizeof *lengths);
    }
    if (status == QRL_OK && evaluation) {
        status = qrl_struct_write("evaluation", &summary, sizeof summary, evaluation, size);
    }
    qrl_transitions_release(&batch);
    return status;
}
