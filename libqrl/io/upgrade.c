/* A checkpoint of version 1 kept its state in one block of numbers, and its history row by row. */
#include "io/upgrade.h"

#include "base/check.h"
#include "base/memory.h"

#include <stdio.h>
#include <string.h>

static const char *const SERIES[] = {"mean_return", "validation_return", "episodes", "failures",
                                     "regret"};

typedef struct {
    qrl_text *text;
    char loss[QRL_NAME_BYTES], optimizer[QRL_NAME_BYTES];
    size_t inputs, actions, params;
    uint64_t updates, steps;
    qrl_reals block, column;
    size_t used; /* of the block */
} upgrader;

/* Leaves the object open. */
static qrl_status copy_members(qrl_text *text, const qrl_json_object *object) {
    qrl_json_begin(text, object->name, '{');
    for (size_t i = 0; i < object->count; i++) {
        char key[QRL_NAME_BYTES];
        const size_t length = object->members[i].key_length;
        if (length < sizeof key) {
            (void)snprintf(key, sizeof key, "%.*s", (int)length, object->members[i].key);
            qrl_json_put_copy(text, key,
                              (qrl_json){object->members[i].start, object->members[i].end, true});
        }
    }
    return text->status;
}

/* The run keeps the rules that it began under. */
static qrl_status upgrade_options(upgrader *u, qrl_json value) {
    qrl_json_object options;
    QRL_TRY(qrl_json_open(value, "options", &options));
    QRL_TRY(qrl_json_read_name(qrl_json_get(&options, "loss"), "loss", u->loss));
    QRL_TRY(qrl_json_read_name(qrl_json_get(&options, "optimizer"), "optimizer", u->optimizer));
    QRL_TRY(copy_members(u->text, &options));
    qrl_json_put_real(u->text, "solved_margin", 0);
    qrl_json_put_real(u->text, "learn_scale", 0);
    qrl_json_put_real(u->text, "anneal", 0);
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
    QRL_TRY(copy_members(u->text, &progress));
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
        return QRL_FAIL(QRL_ERROR_FORMAT, "\"memory\" or \"history\" has too few numbers");
    }
    QRL_RESERVE(u->column.values, u->column.capacity, rows);
    for (size_t column = 0; column < columns; column++) {
        for (size_t row = 0; row < rows; row++) {
            u->column.values[row] = u->block.values[u->used + row * columns + column];
        }
        if (keys[column]) {
            qrl_json_put_reals(u->text, keys[column], u->column.values, rows);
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

static qrl_status end_block(upgrader *u, const char *name) {
    qrl_json_end(u->text, '}');
    const bool whole = u->used == u->block.length;
    u->used = 0;
    return whole ? QRL_OK : QRL_FAIL(QRL_ERROR_FORMAT, "\"%s\" has too many numbers", name);
}

static qrl_status upgrade_memory(upgrader *u, qrl_json value) {
    QRL_TRY(qrl_json_read_reals(value, "memory", &u->block));
    qrl_json_begin(u->text, "state", '{');
    QRL_TRY(upgrade_loss(u));
    QRL_TRY(upgrade_optimizer(u));
    qrl_json_end(u->text, '}');
    qrl_json_begin(u->text, "best", '{');
    QRL_TRY(put_array(u, "params", u->params));
    return end_block(u, "memory");
}

/* Only the last update's count of steps is known. */
static qrl_status upgrade_history(upgrader *u, qrl_json value) {
    QRL_TRY(qrl_json_read_reals(value, "history", &u->block));
    qrl_json_begin(u->text, "history", '{');
    QRL_TRY(put_columns(u, SERIES, QRL_COUNT(SERIES), u->updates));
    for (size_t row = 0; row < u->updates; row++) {
        u->column.values[row] = row + 1 == u->updates ? (double)u->steps : 0;
    }
    qrl_json_put_reals(u->text, "steps", u->column.values, u->updates);
    return end_block(u, "history");
}

static qrl_status upgrade(upgrader *u, qrl_json_object *old) {
    static const char *const unchanged[] = {"env", "validation_env", "model", "action_stream",
                                            "stages"};
    for (size_t i = 0; i < QRL_COUNT(unchanged); i++) {
        qrl_json_put_copy(u->text, unchanged[i], qrl_json_get(old, unchanged[i]));
    }
    QRL_TRY(upgrade_options(u, qrl_json_get(old, "options")));
    QRL_TRY(upgrade_progress(u, qrl_json_get(old, "progress")));
    QRL_TRY(measure_model(u, qrl_json_get(old, "model")));
    QRL_TRY(upgrade_memory(u, qrl_json_get(old, "memory")));
    return upgrade_history(u, qrl_json_get(old, "history"));
}

qrl_status qrl_upgrade_checkpoint(qrl_json_object *old, qrl_text *text) {
    upgrader u = {.text = text};
    const qrl_status status = upgrade(&u, old);
    free(u.block.values);
    free(u.column.values);
    return status;
}
