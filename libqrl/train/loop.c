/* The one training loop: validate, collect episodes, update. */
#include "base/check.h"
#include "base/memory.h"
#include "train/rollout.h"
#include "train/trainer.h"
#include "train/update.h"

#include <math.h>
#include <string.h>

/* The size of a batch, when the options leave it open. */
enum { FEWEST_EPISODES = 3, FEWEST_STEPS = 40, STEPS_PER_INPUT = 4 };

static void copy_params(const qrl_trainer *trainer, double *target) {
    memcpy(target, trainer->policy->params, trainer->policy->param_count * sizeof *target);
}

static qrl_rollout_plan plan_rollout(const qrl_trainer *trainer, qrl_env *env, qrl_purpose purpose,
                                     uint64_t first_key) {
    const double *ranges = env->start_ranges;
    if (trainer->curriculum) {
        const size_t stage =
            qrl_min(trainer->tally.progress.stages_passed, trainer->stage_count - 1);
        ranges = trainer->curriculum + stage * 2 * env->table.start_size;
    }
    return (qrl_rollout_plan){.policy = trainer->policy,
                              .env = env,
                              .source = {ranges, trainer->options.seed, purpose, first_key},
                              .threads = trainer->options.threads};
}

/* Stores the policy at the curriculum's current range and moves on, or finds the task solved. */
static qrl_status meet_target(qrl_trainer *trainer) {
    qrl_progress *progress = &trainer->tally.progress;
    if (progress->stages_passed < trainer->stage_count) {
        const size_t params = trainer->policy->param_count;
        QRL_RESERVE(trainer->stage_params, trainer->stage_params_capacity,
                    (progress->stages_passed + 1) * params);
        copy_params(trainer, trainer->stage_params + progress->stages_passed * params);
        trainer->stages[progress->stages_passed++] =
            (qrl_passed_stage){progress->episodes, progress->failures};
    }
    progress->solved = progress->stages_passed == trainer->stage_count;
    if (!progress->solved) {
        trainer->tally.progress.best_return = -INFINITY;
    }
    return QRL_OK;
}

static qrl_status take_validation(qrl_trainer *trainer, qrl_evaluation result) {
    qrl_tally *tally = &trainer->tally;
    tally->progress.validation_episodes += trainer->options.validation_episodes;
    tally->progress.validation_failures += result.failures;
    tally->progress.validation_return = result.mean_return;
    tally->validated = 1;
    if (result.mean_return >= tally->progress.best_return) {
        tally->progress.best_return = result.mean_return;
        copy_params(trainer, qrl_trainer_best_params(trainer));
    }
    return result.mean_return >= trainer->options.target_return ? meet_target(trainer) : QRL_OK;
}

static qrl_status validate(qrl_trainer *trainer) {
    const qrl_trainer_options *options = &trainer->options;
    qrl_env *env = options->validation_env ? options->validation_env : trainer->env;
    qrl_rollout_plan plan = plan_rollout(trainer, env, QRL_STREAM_VALIDATION,
                                         trainer->tally.progress.validation_episodes);
    plan.episodes = options->validation_episodes;
    plan.greedy = options->validate_greedy;
    qrl_rollout rollout = {0};
    qrl_status status = qrl_rollout_run(&plan, &rollout);
    if (status == QRL_OK) {
        status = take_validation(trainer, qrl_rollout_summary(&rollout, env));
    }
    qrl_rollout_destroy(&rollout);
    return status;
}

static void count_batch(qrl_trainer *trainer, const qrl_episodes *batch, double regret) {
    qrl_progress *progress = &trainer->tally.progress;
    for (size_t i = 0; trainer->env && i < batch->count; i++) {
        progress->failures +=
            qrl_env_failed(trainer->env, qrl_was_terminated(batch, i), qrl_was_truncated(batch, i));
    }
    progress->episodes += batch->count;
    progress->steps += batch->steps;
    progress->mean_return = qrl_mean_return(batch);
    progress->regret += regret;

    double *row = trainer->history + progress->updates++ * QRL_SERIES_COUNT;
    row[QRL_SERIES_MEAN_RETURN] = progress->mean_return;
    row[QRL_SERIES_VALIDATION_RETURN] =
        trainer->tally.validated ? progress->validation_return : NAN;
    row[QRL_SERIES_EPISODES] = (double)progress->episodes;
    row[QRL_SERIES_FAILURES] = (double)progress->failures;
    row[QRL_SERIES_REGRET] = progress->regret;
    trainer->tally.validated = 0;
}

static qrl_status learn(qrl_trainer *trainer, const qrl_episodes *batch, double regret) {
    qrl_update update = {.policy = trainer->policy,
                         .options = &trainer->options,
                         .batch = batch,
                         .number = trainer->tally.progress.updates + 1};
    QRL_RESERVE(trainer->history, trainer->history_capacity, update.number * QRL_SERIES_COUNT);
    QRL_TRY(qrl_update_run(&update, trainer->memory, trainer->memory + trainer->loss_length));
    if (!qrl_all_finite(trainer->memory, trainer->memory_length)) {
        return QRL_FAIL(QRL_ERROR_NUMERIC, "the update overflowed; the rewards may be too large");
    }
    count_batch(trainer, batch, regret);
    return QRL_OK;
}

static qrl_status learn_from_rollout(qrl_trainer *trainer, const qrl_rollout *rollout) {
    const qrl_episodes batch = {.count = (uint32_t)rollout->count,
                                .steps = rollout->steps,
                                .lengths = rollout->lengths,
                                .observations = rollout->observations,
                                .actions = rollout->actions,
                                .rewards = rollout->rewards,
                                .terminated = rollout->terminated,
                                .truncated = rollout->truncated,
                                .final_observations = rollout->final_observations};
    return learn(trainer, &batch,
                 qrl_rollout_summary(rollout, trainer->env).mean_regret * batch.count);
}

static size_t choose_batch_episodes(const qrl_trainer *trainer) {
    const qrl_progress *progress = &trainer->tally.progress;
    if (trainer->options.batch_episodes > 0) {
        return trainer->options.batch_episodes;
    }
    /* With few steps, the critic fits their noise and leaves no advantages to learn from. */
    const size_t steps = qrl_max(FEWEST_STEPS, STEPS_PER_INPUT * (size_t)trainer->policy->inputs);
    const size_t mean_length = progress->episodes ? progress->steps / progress->episodes : steps;
    return qrl_max(FEWEST_EPISODES, steps / qrl_max(mean_length, 1));
}

static qrl_status collect_and_learn(qrl_trainer *trainer) {
    const qrl_trainer_options *options = &trainer->options;
    const uint64_t done = trainer->tally.progress.episodes;
    qrl_rollout_plan plan = plan_rollout(trainer, trainer->env, QRL_STREAM_TRAINING, done);
    plan.episodes = choose_batch_episodes(trainer);
    if (done < options->max_episodes) {
        plan.episodes = qrl_min(plan.episodes, options->max_episodes - done);
    }
    plan.greedy = options->exploration == QRL_EXPLORATION_EPSILON_GREEDY;
    plan.epsilon = options->epsilon;
    plan.record = true;
    qrl_rollout rollout = {0};
    qrl_status status = qrl_rollout_run(&plan, &rollout);
    if (status == QRL_OK) {
        status = learn_from_rollout(trainer, &rollout);
    }
    qrl_rollout_destroy(&rollout);
    return status;
}

/* The budget has run out: the last parameters get their chance, and then the best take over. */
static qrl_status settle_on_best(qrl_trainer *trainer) {
    QRL_TRY(validate(trainer));
    if (trainer->tally.progress.best_return > trainer->tally.progress.validation_return) {
        qrl_policy_assign(trainer->policy, qrl_trainer_best_params(trainer));
    }
    return QRL_OK;
}

/* A host that brings its own episodes has lent only `validation_env` to be run. */
static qrl_status step(qrl_trainer *trainer, const qrl_episodes *recorded) {
    const qrl_trainer_options *options = &trainer->options;
    const qrl_tally *tally = &trainer->tally;
    const bool was_solved = tally->progress.solved;
    const bool was_finished = qrl_trainer_is_finished(trainer);
    const bool validates = options->validate_every > 0 && (!recorded || options->validation_env);
    if (validates && !tally->validated && tally->progress.updates % options->validate_every == 0) {
        QRL_TRY(validate(trainer));
        if (tally->progress.solved && !was_solved) {
            return QRL_OK;
        }
    }
    QRL_TRY(recorded ? learn(trainer, recorded, 0) : collect_and_learn(trainer));
    const bool ran_out = !was_finished && qrl_trainer_is_finished(trainer);
    return ran_out && validates && options->keep_best ? settle_on_best(trainer) : QRL_OK;
}

/* Steps, and on failure puts everything back. */
static qrl_status attempt(qrl_trainer *trainer, const qrl_episodes *recorded) {
    const qrl_tally tally = trainer->tally;
    const size_t bytes = trainer->memory_length * sizeof *trainer->memory;
    double *old_params = trainer->backup + trainer->memory_length;
    memcpy(trainer->backup, trainer->memory, bytes);
    copy_params(trainer, old_params);
    const qrl_status status = step(trainer, recorded);
    if (status != QRL_OK) {
        trainer->tally = tally;
        memcpy(trainer->memory, trainer->backup, bytes);
        qrl_policy_assign(trainer->policy, old_params);
    }
    return status;
}

static qrl_status check_call(const qrl_trainer *trainer, bool needs_env,
                             const qrl_progress *progress, size_t size) {
    QRL_REQUIRE(trainer);
    if (needs_env && !trainer->env) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT,
                        "this trainer has no environment, so it can only update from episodes");
    }
    return progress ? qrl_struct_check("progress", progress, size) : QRL_OK;
}

static qrl_status report(const qrl_trainer *trainer, qrl_progress *progress, size_t size) {
    return progress ? qrl_trainer_get_progress(trainer, progress, size) : QRL_OK;
}

qrl_status qrl_trainer_step(qrl_trainer *trainer, qrl_progress *progress, size_t size) {
    QRL_TRY(check_call(trainer, true, progress, size));
    QRL_TRY(attempt(trainer, NULL));
    return report(trainer, progress, size);
}

qrl_status qrl_trainer_train(qrl_trainer *trainer, qrl_progress *progress, size_t size) {
    QRL_TRY(check_call(trainer, true, progress, size));
    while (!qrl_trainer_is_finished(trainer)) {
        QRL_TRY(attempt(trainer, NULL));
    }
    return report(trainer, progress, size);
}

qrl_status qrl_trainer_update(qrl_trainer *trainer, const qrl_episodes *episodes,
                              qrl_progress *progress, size_t size) {
    QRL_TRY(check_call(trainer, false, progress, size));
    QRL_REQUIRE(episodes);
    qrl_episodes checked;
    QRL_TRY(qrl_read_episodes(trainer->policy, episodes, &checked));
    QRL_TRY(attempt(trainer, &checked));
    return report(trainer, progress, size);
}
