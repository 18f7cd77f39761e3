/* The life of a trainer handle, and what it can tell. */
#include "train/trainer.h"

#include "base/check.h"
#include "base/memory.h"
#include "train/update.h"

#include <math.h>

/* Points `array` at a copy, which `owned` keeps, or at NULL if it is empty. */
static qrl_status own_array(const double **array, size_t length, double **owned) {
    *owned = length > 0 ? qrl_duplicate(*array, length, sizeof **array) : NULL;
    *array = *owned;
    return length > 0 && !*owned ? QRL_ERROR_MEMORY : QRL_OK;
}

static qrl_status furnish(qrl_trainer *trainer) {
    qrl_trainer_options *options = &trainer->options;
    const qrl_policy *policy = trainer->policy;
    QRL_TRY(own_array(&options->lipschitz_weights, options->lipschitz_weights_length,
                      &trainer->lipschitz_weights));
    QRL_TRY(own_array(&options->curriculum, options->curriculum_length, &trainer->curriculum));
    if (trainer->curriculum) {
        trainer->stage_count = options->curriculum_length / 2 / trainer->env->table.start_size;
    }
    QRL_ALLOC(trainer->stages, trainer->stage_count);
    QRL_TRY(qrl_loss_rule(options)->measure_memory(policy, &trainer->loss_length));
    QRL_TRY(qrl_optimizer_rule(options)->measure_memory(policy, &trainer->optimizer_length));
    trainer->memory_length = trainer->loss_length + trainer->optimizer_length + policy->param_count;
    QRL_ALLOC(trainer->memory, trainer->memory_length);
    QRL_ALLOC(trainer->backup, trainer->memory_length + policy->param_count);
    trainer->tally = (qrl_tally){
        .progress = {.mean_return = NAN, .validation_return = NAN, .best_return = -INFINITY}};
    return QRL_OK;
}

qrl_status qrl_trainer_create(qrl_policy *policy, qrl_env *env, const qrl_trainer_options *options,
                              qrl_trainer **trainer) {
    QRL_REQUIRE(policy);
    QRL_REQUIRE(trainer);
    qrl_trainer_options checked;
    QRL_TRY(qrl_trainer_read_options(policy, env, options, &checked));
    qrl_trainer *made = NULL;
    QRL_ALLOC(made, 1);
    made->policy = qrl_policy_retain(policy);
    made->env = qrl_env_retain(env);
    made->options = checked;
    qrl_env_retain(checked.validation_env);
    const qrl_status status = furnish(made);
    if (status != QRL_OK) {
        qrl_trainer_free(made);
        return status;
    }
    *trainer = made;
    return QRL_OK;
}

void qrl_trainer_free(qrl_trainer *trainer) {
    if (!trainer) {
        return;
    }
    qrl_policy_free(trainer->policy);
    qrl_env_free(trainer->env);
    qrl_env_free(trainer->options.validation_env);
    free(trainer->lipschitz_weights);
    free(trainer->curriculum);
    free(trainer->memory);
    free(trainer->backup);
    free(trainer->history);
    free(trainer->stages);
    free(trainer->stage_params);
    free(trainer);
}

bool qrl_trainer_is_finished(const qrl_trainer *trainer) {
    const qrl_progress *progress = &trainer->tally.progress;
    const qrl_trainer_options *options = &trainer->options;
    return progress->solved || progress->episodes >= options->max_episodes ||
           (options->max_failures > 0 && progress->failures >= options->max_failures);
}

qrl_status qrl_trainer_set_budget(qrl_trainer *trainer, uint64_t max_episodes,
                                  uint64_t max_failures) {
    QRL_REQUIRE(trainer);
    QRL_TRY(qrl_check_budget(trainer->env, max_episodes, max_failures));
    trainer->options.max_episodes = max_episodes;
    trainer->options.max_failures = max_failures;
    return QRL_OK;
}

qrl_status qrl_trainer_get_options(const qrl_trainer *trainer, qrl_trainer_options *options,
                                   size_t size) {
    QRL_REQUIRE(trainer);
    return qrl_struct_write("options", &trainer->options, sizeof trainer->options, options, size);
}

qrl_status qrl_trainer_get_progress(const qrl_trainer *trainer, qrl_progress *progress,
                                    size_t size) {
    QRL_REQUIRE(trainer);
    qrl_progress ours = trainer->tally.progress;
    ours.finished = qrl_trainer_is_finished(trainer);
    return qrl_struct_write("progress", &ours, sizeof ours, progress, size);
}

qrl_status qrl_trainer_get_history(const qrl_trainer *trainer, int32_t series, double *values,
                                   size_t values_length) {
    QRL_REQUIRE(trainer);
    QRL_TRY(qrl_check_choice("series", series, 0, QRL_SERIES_COUNT - 1));
    QRL_TRY(qrl_check_array("values", values, values_length, trainer->tally.progress.updates));
    for (size_t row = 0; row < values_length; row++) {
        values[row] = trainer->history[row * QRL_SERIES_COUNT + (size_t)series];
    }
    return QRL_OK;
}

qrl_status qrl_trainer_get_stage(const qrl_trainer *trainer, uint32_t index, qrl_policy **policy,
                                 qrl_stage *stage, size_t size) {
    QRL_REQUIRE(trainer);
    if (index >= trainer->tally.progress.stages_passed) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT, "index is %u, but only %u ranges have been passed",
                        index, trainer->tally.progress.stages_passed);
    }
    const qrl_stage ours = {.index = index,
                            .episodes = trainer->stages[index].episodes,
                            .failures = trainer->stages[index].failures};
    QRL_TRY(qrl_struct_write("stage", &ours, sizeof ours, stage, size));
    if (policy) {
        QRL_TRY(qrl_policy_clone(trainer->policy, policy));
        qrl_policy_assign(*policy, trainer->stage_params + index * trainer->policy->param_count);
    }
    return QRL_OK;
}

qrl_status qrl_trainer_get_policy(qrl_trainer *trainer, qrl_policy **policy) {
    QRL_REQUIRE(trainer);
    QRL_REQUIRE(policy);
    *policy = qrl_policy_retain(trainer->policy);
    return QRL_OK;
}
