/* The checkpoint: a model, and all that its trainer needs to go on as if it had never stopped. */
#include "base/check.h"
#include "base/memory.h"
#include "io/document.h"
#include "io/env_record.h"
#include "train/trainer.h"

static const qrl_field option_fields[] = {
    QRL_NAME_FIELD(qrl_trainer_options, algorithm, "auto", "natural", "regqpg", "bandit"),
    QRL_NAME_FIELD(qrl_trainer_options, loss, "paper", "advantage", "replay"),
    QRL_NAME_FIELD(qrl_trainer_options, optimizer, "adam", "amsgrad", "natural"),
    QRL_NAME_FIELD(qrl_trainer_options, exploration, "sample", "epsilon_greedy"),
    QRL_FIELD(qrl_trainer_options, batch_episodes, UINT32),
    QRL_FIELD(qrl_trainer_options, validate_every, UINT32),
    QRL_FIELD(qrl_trainer_options, validation_episodes, UINT32),
    QRL_FIELD(qrl_trainer_options, validate_greedy, UINT32),
    QRL_FIELD(qrl_trainer_options, keep_best, UINT32),
    QRL_FIELD(qrl_trainer_options, threads, UINT32),
    QRL_FIELD(qrl_trainer_options, seed, UINT64),
    QRL_FIELD(qrl_trainer_options, max_episodes, UINT64),
    QRL_FIELD(qrl_trainer_options, max_failures, UINT64),
    QRL_FIELD(qrl_trainer_options, target_return, REAL),
    QRL_FIELD(qrl_trainer_options, learning_rate, REAL),
    QRL_FIELD(qrl_trainer_options, gamma, REAL),
    QRL_FIELD(qrl_trainer_options, gae_lambda, REAL),
    QRL_FIELD(qrl_trainer_options, lipschitz, REAL),
    QRL_FIELD(qrl_trainer_options, epsilon, REAL),
    QRL_FIELD(qrl_trainer_options, optimism, REAL),
    QRL_FIELD(qrl_trainer_options, leak_penalty, REAL),
    {0},
};

static const qrl_field progress_fields[] = {
    QRL_FIELD(qrl_progress, solved, UINT32),
    QRL_FIELD(qrl_progress, updates, UINT64),
    QRL_FIELD(qrl_progress, episodes, UINT64),
    QRL_FIELD(qrl_progress, failures, UINT64),
    QRL_FIELD(qrl_progress, steps, UINT64),
    QRL_FIELD(qrl_progress, validation_episodes, UINT64),
    QRL_FIELD(qrl_progress, validation_failures, UINT64),
    QRL_FIELD(qrl_progress, mean_return, REAL),
    QRL_FIELD(qrl_progress, validation_return, REAL),
    QRL_FIELD(qrl_progress, best_return, REAL),
    QRL_FIELD(qrl_progress, regret, REAL),
    {0},
};

static const qrl_field tally_fields[] = {
    QRL_FIELD(qrl_tally, validated, UINT32),
    {0},
};

/* A host that records its own episodes explores with the policy's stream. */
static const qrl_field stream_fields[] = {
    {"action_stream", offsetof(qrl_random, state), QRL_FIELD_UINT64, NULL},
    {0},
};

static const qrl_field stage_fields[] = {
    QRL_FIELD(qrl_passed_stage, episodes, UINT64),
    QRL_FIELD(qrl_passed_stage, failures, UINT64),
    {0},
};

static json_t *write_options(const qrl_trainer_options *options) {
    json_t *object = qrl_json_put_fields(json_object(), option_fields, options);
    object =
        qrl_json_put(object, "lipschitz_weights",
                     qrl_json_reals(options->lipschitz_weights, options->lipschitz_weights_length));
    return qrl_json_put(object, "curriculum",
                        qrl_json_reals(options->curriculum, options->curriculum_length));
}

static json_t *write_stages(const qrl_trainer *trainer) {
    const size_t params = trainer->policy->param_count;
    json_t *stages = json_array();
    for (size_t i = 0; i < trainer->tally.progress.stages_passed; i++) {
        json_t *stage = qrl_json_put_fields(json_object(), stage_fields, &trainer->stages[i]);
        stage = qrl_json_put(stage, "params",
                             qrl_json_reals(trainer->stage_params + i * params, params));
        stages = qrl_json_push(stages, stage);
    }
    return stages;
}

static json_t *write_checkpoint(json_t *object, const void *source) {
    const qrl_trainer *trainer = source;
    const qrl_tally *tally = &trainer->tally;
    json_t *progress = qrl_json_put_fields(json_object(), progress_fields, &tally->progress);
    object = qrl_json_put(object, "options", write_options(&trainer->options));
    object = qrl_json_put(object, "env", qrl_env_record(trainer->env));
    object =
        qrl_json_put(object, "validation_env", qrl_env_record(trainer->options.validation_env));
    object = qrl_json_put(object, "progress", qrl_json_put_fields(progress, tally_fields, tally));
    object = qrl_json_put(object, "model", qrl_model_format.write(json_object(), trainer->policy));
    object =
        qrl_json_put(object, "memory", qrl_json_reals(trainer->memory, trainer->memory_length));
    object = qrl_json_put_fields(object, stream_fields, &trainer->policy->stream);
    object = qrl_json_put(object, "stages", write_stages(trainer));
    return qrl_json_put(
        object, "history",
        qrl_json_reals(trainer->history, tally->progress.updates * QRL_SERIES_COUNT));
}

typedef struct {
    qrl_env *env, *validation_env;
    qrl_trainer **resumed;

    qrl_policy *policy;
    qrl_reals lipschitz_weights, curriculum;
    qrl_trainer *trainer;
} resumption;

static qrl_status create_trainer(const json_t *object, resumption *job) {
    qrl_trainer_options options = {.size = sizeof options, .validation_env = job->validation_env};
    QRL_TRY(qrl_json_get_fields(object, option_fields, &options));
    QRL_TRY(qrl_json_get_reals(object, "lipschitz_weights", &job->lipschitz_weights));
    QRL_TRY(qrl_json_get_reals(object, "curriculum", &job->curriculum));
    options.lipschitz_weights_length = job->lipschitz_weights.length;
    options.lipschitz_weights =
        job->lipschitz_weights.length ? job->lipschitz_weights.values : NULL;
    options.curriculum_length = job->curriculum.length;
    options.curriculum = job->curriculum.length ? job->curriculum.values : NULL;
    return qrl_trainer_create(job->policy, job->env, &options, &job->trainer);
}

static qrl_status read_finite(const json_t *object, const char *key, double *values,
                              size_t length) {
    QRL_TRY(qrl_json_fill_reals(object, key, values, length));
    return qrl_check_numbers(key, values, length, length);
}

static qrl_status read_stages(const json_t *object, qrl_trainer *trainer) {
    const size_t params = trainer->policy->param_count;
    const json_t *stages = NULL;
    QRL_TRY(qrl_json_get_array(object, "stages", &stages));
    const size_t count = json_array_size(stages);
    QRL_TRY(
        qrl_check_choice("the number of stages", (int64_t)count, 0, (int64_t)trainer->stage_count));
    for (size_t i = 0; i < count; i++) {
        const json_t *stage = json_array_get(stages, i);
        QRL_TRY(qrl_json_get_fields(stage, stage_fields, &trainer->stages[i]));
        QRL_RESERVE(trainer->stage_params, trainer->stage_params_capacity, (i + 1) * params);
        QRL_TRY(read_finite(stage, "params", trainer->stage_params + i * params, params));
    }
    trainer->tally.progress.stages_passed = (uint32_t)count;
    return QRL_OK;
}

static qrl_status read_state(const json_t *object, qrl_trainer *trainer) {
    qrl_tally *tally = &trainer->tally;
    const json_t *progress = json_object_get(object, "progress");
    QRL_TRY(qrl_json_get_fields(progress, progress_fields, &tally->progress));
    QRL_TRY(qrl_json_get_fields(progress, tally_fields, tally));
    QRL_TRY(qrl_check_choice("solved", tally->progress.solved, 0, 1));
    QRL_TRY(read_finite(object, "memory", trainer->memory, trainer->memory_length));
    QRL_TRY(qrl_json_get_fields(object, stream_fields, &trainer->policy->stream));
    QRL_TRY(read_stages(object, trainer));
    /* Sized by what the document holds, not by what it claims. */
    QRL_RESERVE(trainer->history, trainer->history_capacity,
                json_array_size(json_object_get(object, "history")));
    return qrl_json_fill_reals(object, "history", trainer->history,
                               qrl_product(tally->progress.updates, QRL_SERIES_COUNT));
}

static qrl_status resume(const json_t *object, resumption *job) {
    QRL_TRY(qrl_env_match_record(object, "env", job->env));
    QRL_TRY(qrl_env_match_record(object, "validation_env", job->validation_env));
    QRL_TRY(qrl_model_format.read(json_object_get(object, "model"), &job->policy));
    QRL_TRY(qrl_as_damage(create_trainer(json_object_get(object, "options"), job)));
    return qrl_as_damage(read_state(object, job->trainer));
}

static qrl_status read_checkpoint(const json_t *object, void *target) {
    resumption *job = target;
    const qrl_status status = resume(object, job);
    if (status == QRL_OK) {
        *job->resumed = job->trainer;
    } else {
        qrl_trainer_free(job->trainer);
    }
    qrl_policy_free(job->policy);
    free(job->lipschitz_weights.values);
    free(job->curriculum.values);
    return status;
}

static const qrl_format checkpoint_format = {"libqrl-checkpoint", 1, write_checkpoint,
                                             read_checkpoint};

qrl_status qrl_trainer_save(const qrl_trainer *trainer, const char *path) {
    QRL_REQUIRE(trainer);
    return qrl_document_save(&checkpoint_format, trainer, path);
}

qrl_status qrl_trainer_load(const char *path, qrl_env *env, qrl_env *validation_env,
                            qrl_trainer **trainer) {
    QRL_REQUIRE(trainer);
    resumption job = {.env = env, .validation_env = validation_env, .resumed = trainer};
    return qrl_document_load(&checkpoint_format, path, &job);
}

qrl_status qrl_trainer_to_json(const qrl_trainer *trainer, char **text) {
    QRL_REQUIRE(trainer);
    return qrl_document_to_text(&checkpoint_format, trainer, text);
}

qrl_status qrl_trainer_from_json(const char *text, size_t text_length, qrl_env *env,
                                 qrl_env *validation_env, qrl_trainer **trainer) {
    QRL_REQUIRE(trainer);
    resumption job = {.env = env, .validation_env = validation_env, .resumed = trainer};
    return qrl_document_from_text(&checkpoint_format, text, text_length, &job);
}
