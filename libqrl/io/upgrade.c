/* A checkpoint of version 1 kept its state in one block of numbers, and its history row by row. */
#include "io/upgrade.h"

#include "base/check.h"
#include "base/memory.h"

#include <string.h>

static const struct {
    const char *format;
    const char *keys[12];
} ROOTS[] = {
    {"libqrl-circuit",
     {"qubits", "modes", "cutoff", "params", "inputs", "engine", "precision", "max_leak", "gates",
      "observables"}},
    {"libqrl-model", {"head", "actions", "outcome_map", "scale", "params", "circuit"}},
    {"libqrl-checkpoint",
     {"options", "env", "validation_env", "progress", "model", "memory", "action_stream", "stages",
      "history"}},
};

qrl_status qrl_check_old_keys(const qrl_format *format, qrl_json_object *root) {
    for (size_t i = 0; i < QRL_COUNT(ROOTS); i++) {
        const bool applies = strcmp(ROOTS[i].format, format->name) == 0;
        for (const char *const *key = ROOTS[i].keys; applies && *key; key++) {
            QRL_TRY(qrl_json_require(qrl_json_get(root, *key), *key));
        }
    }
    root->unread = 0;
    return QRL_OK;
}

static const char *const SERIES[] = {"mean_return", "validation_return", "episodes", "failures",
                                     "regret"};

typedef struct {
    qrl_text *text;
    char loss[QRL_NAME_BYTES], optimizer[QRL_NAME_BYTES];
    size_t inputs, actions, params;
    uint64_t updates, steps;
    const char *block_name;
    qrl_reals block;
    size_t used; /* of the block */
} upgrader;

/* Copies all but the key `dropped`, which may be NULL, and leaves the object open. */
static void copy_members(qrl_text *text, const qrl_json_object *object, const char *dropped) {
    qrl_json_begin(text, object->name, '{');
    for (size_t i = 0; i < object->count; i++) {
        if (!dropped || strcmp(object->members[i].key, dropped) != 0) {
            qrl_json_put_copy(text, object->members[i].key, object->members[i].value);
        }
    }
}

/* The run keeps the rules that it began under. */
static qrl_status upgrade_options(upgrader *u, qrl_json value) {
    qrl_json_object options;
    QRL_TRY(qrl_json_open(value, "options", &options));
    QRL_TRY(qrl_json_read_name(qrl_json_get(&options, "loss"), "loss", u->loss));
    QRL_TRY(qrl_json_read_name(qrl_json_get(&options, "optimizer"), "optimizer", u->optimizer));
    copy_members(u->text, &options, NULL);
    qrl_json_put_real(u->text, "solved_margin", 0);
    qrl_json_put_real(u->text, "learn_scale", 0);
    qrl_json_put_real(u->text, "anneal", 0);
    qrl_json_end(u->text, '}');
    return QRL_OK;
}

/* The rule of failure goes: version 1 guessed it for Gymnasium's environments, and wrongly for
 * some. */
static qrl_status upgrade_env(upgrader *u, qrl_json_object *old, const char *key) {
    const qrl_json value = qrl_json_get(old, key);
    if (qrl_json_is_none(value)) {
        return QRL_OK;
    }
    qrl_json_object env;
    QRL_TRY(qrl_json_open(value, key, &env));
    copy_members(u->text, &env, "failure");
    qrl_json_end(u->text, '}');
    return QRL_OK;
}

static qrl_status upgrade_progress(upgrader *u, qrl_json value) {
    qrl_json_object progress;
    uint64_t episodes = 0;
    QRL_TRY(qrl_json_open(value, "progress", &progress));
    QRL_TRY(qrl_json_read_long(qrl_json_get(&progress, "updates"), "updates", &u->updates));
    QRL_TRY(qrl_json_read_long(qrl_json_get(&progress, "steps"), "steps", &u->steps));
    QRL_TRY(qrl_json_read_long(qrl_json_get(&progress, "episodes"), "episodes", &episodes));
    copy_members(u->text, &progress, NULL);
    /* A run that had spent its budget had chosen its policy, and the next update clears this. */
    qrl_json_put_real(u->text, "settled", 1);
    qrl_json_put_real(u->text, "training_length", (double)u->steps / (double)qrl_max(episodes, 1));
    qrl_json_end(u->text, '}');
    return QRL_OK;
}

static qrl_status measure_model(upgrader *u, qrl_json value) {
    qrl_json_object model;
    int64_t actions = 0;
    QRL_TRY(qrl_json_open(value, "model", &model));
    QRL_TRY(qrl_json_count_reals(qrl_json_get(&model, "scale"), "scale", &u->inputs));
    QRL_TRY(qrl_check_count("inputs", u->inputs, 0, QRL_MAX_INPUTS));
    QRL_TRY(qrl_json_read_whole(qrl_json_get(&model, "actions"), "actions", 0, QRL_MAX_ACTIONS,
                                &actions));
    u->actions = (size_t)actions;
    return qrl_json_count_reals(qrl_json_get(&model, "params"), "params", &u->params);
}

/* Takes the next rows of the block, and writes each column that has a key. */
static qrl_status put_columns(upgrader *u, const char *const *keys, size_t columns, size_t rows) {
    if (qrl_product(rows, columns) > u->block.length - u->used) {
        return QRL_FAIL(QRL_ERROR_FORMAT, "\"%s\" has too few numbers", u->block_name);
    }
    for (size_t i = 0; i < columns; i++) {
        if (keys[i]) {
            qrl_json_put_column(u->text, keys[i],
                                (qrl_column){u->block.values + u->used + i, rows, columns});
        }
    }
    u->used += rows * columns;
    return QRL_OK;
}

static qrl_status put_array(upgrader *u, const char *key, size_t length) {
    return put_columns(u, &key, 1, length);
}

static qrl_status upgrade_loss(upgrader *u) {
    if (strcmp(u->loss, "replay") == 0) {
        return put_columns(u, (const char *[]){"bandit.wins", "bandit.pulls"}, 2,
                           u->inputs * u->actions);
    }
    if (strcmp(u->loss, "advantage") != 0) {
        return QRL_OK;
    }
    const size_t squares = u->inputs <= 256 ? u->inputs : 0;
    const size_t n = 1 + u->inputs + (u->inputs <= 24 ? u->inputs * (u->inputs + 1) / 2 : squares);
    /* The first two numbers damped the step, which the optimiser now judges by itself. */
    QRL_TRY(put_array(u, NULL, 2));
    QRL_TRY(put_array(u, "critic.weights", n));
    QRL_TRY(put_array(u, "critic.moments", n));
    return put_array(u, "critic.gram", n * n);
}

static qrl_status upgrade_optimizer(upgrader *u) {
    if (strcmp(u->optimizer, "natural") == 0) {
        return QRL_OK;
    }
    const char *peak = strcmp(u->optimizer, "amsgrad") == 0 ? "actor.adam_peak" : NULL;
    qrl_json_put_reals(u->text, "actor.adam_steps", &(double){(double)u->updates}, 1);
    return put_columns(u, (const char *[]){"actor.adam_mean", "actor.adam_mean_square", peak}, 3,
                       u->params);
}

static qrl_status begin_block(upgrader *u, qrl_json_object *old, const char *name) {
    u->block_name = name;
    u->used = 0;
    return qrl_json_read_reals(qrl_json_get(old, name), name, &u->block);
}

static qrl_status end_block(const upgrader *u) {
    return u->used == u->block.length
               ? QRL_OK
               : QRL_FAIL(QRL_ERROR_FORMAT, "\"%s\" has too many numbers", u->block_name);
}

static qrl_status upgrade_memory(upgrader *u, qrl_json_object *old) {
    QRL_TRY(begin_block(u, old, "memory"));
    qrl_json_begin(u->text, "state", '{');
    QRL_TRY(upgrade_loss(u));
    QRL_TRY(upgrade_optimizer(u));
    qrl_json_end(u->text, '}');
    qrl_json_begin(u->text, "best", '{');
    QRL_TRY(put_array(u, "params", u->params));
    qrl_json_end(u->text, '}');
    return end_block(u);
}

/* Only the last update's count of steps is known. */
static qrl_status upgrade_history(upgrader *u, qrl_json_object *old) {
    QRL_TRY(begin_block(u, old, "history"));
    qrl_json_begin(u->text, "history", '{');
    QRL_TRY(put_columns(u, SERIES, QRL_COUNT(SERIES), u->updates));
    for (size_t row = 0; row < u->updates; row++) {
        u->block.values[row] = row + 1 == u->updates ? (double)u->steps : 0;
    }
    qrl_json_put_reals(u->text, "steps", u->block.values, u->updates);
    qrl_json_end(u->text, '}');
    return end_block(u);
}

static qrl_status upgrade(upgrader *u, qrl_json_object *old) {
    static const char *const unchanged[] = {"model", "action_stream", "stages"};
    for (size_t i = 0; i < QRL_COUNT(unchanged); i++) {
        qrl_json_put_copy(u->text, unchanged[i], qrl_json_get(old, unchanged[i]));
    }
    QRL_TRY(upgrade_env(u, old, "env"));
    QRL_TRY(upgrade_env(u, old, "validation_env"));
    QRL_TRY(upgrade_options(u, qrl_json_get(old, "options")));
    QRL_TRY(upgrade_progress(u, qrl_json_get(old, "progress")));
    QRL_TRY(measure_model(u, qrl_json_get(old, "model")));
    QRL_TRY(upgrade_memory(u, old));
    return upgrade_history(u, old);
}

qrl_status qrl_upgrade_checkpoint(qrl_json_object *old, qrl_text *text) {
    upgrader u = {.text = text};
    const qrl_status status = upgrade(&u, old);
    free(u.block.values);
    return status;
}
