/* The life and the settings of an environment handle. */
#include "env/env.h"

#include "base/check.h"
#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const qrl_env_options defaults = {
    .max_batch = 1, .target_return = INFINITY, .name = "custom"};

qrl_status qrl_env_options_init(qrl_env_options *options, size_t size) {
    return qrl_struct_write("options", &defaults, sizeof defaults, options, size);
}

static qrl_status check_range(const char *name, double low, double high) {
    if (!(low <= high && isfinite(high - low))) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT,
                        "the start range of %.60s is (%g, %g), but must be finite with low <= high",
                        name, low, high);
    }
    return QRL_OK;
}

qrl_status qrl_env_check_ranges(const qrl_env *env, const double *ranges) {
    for (size_t i = 0; i < env->table.start_size; i++) {
        QRL_TRY(check_range(env->start_names[i], ranges[2 * i], ranges[2 * i + 1]));
    }
    return QRL_OK;
}

static qrl_status check_table(const qrl_env_options *options) {
    QRL_TRY(qrl_check_count("observation_size", options->observation_size, 1, QRL_MAX_INPUTS));
    QRL_TRY(qrl_check_count("actions", options->actions, 2, QRL_MAX_ACTIONS));
    QRL_TRY(qrl_check_count("state_size", options->state_size, 0, QRL_MAX_INPUTS));
    QRL_TRY(qrl_check_count("start_size", options->start_size, 0, QRL_MAX_OUTPUTS));
    QRL_TRY(qrl_check_count("max_batch", options->max_batch, 1, UINT32_MAX));
    QRL_TRY(qrl_check_choice("thread_safe", options->thread_safe, 0, 1));
    QRL_TRY(qrl_check_choice("failure", options->failure, 0, QRL_FAILURE_NEVER));
    QRL_TRY(qrl_check_choice("bandit", options->bandit, 0, 1));
    QRL_TRY(qrl_check_target(options->target_return));
    QRL_REQUIRE(options->name);
    QRL_REQUIRE(options->reset);
    QRL_REQUIRE(options->step);
    if (options->start_size > 0) {
        QRL_REQUIRE(options->start_names);
        QRL_REQUIRE(options->start_ranges);
    }
    const size_t size = options->observation_size;
    return options->scale ? qrl_check_positive("scale", options->scale, size, size) : QRL_OK;
}

static qrl_status copy_text(const char *text, char **copy) {
    *copy = qrl_duplicate(text, strlen(text) + 1, 1);
    return *copy ? QRL_OK : QRL_ERROR_MEMORY;
}

/* The place of `name` among the first `count` start values, or `count`. */
static size_t find_start(const qrl_env *env, const char *name, size_t count) {
    size_t i = 0;
    while (i < count && strcmp(env->start_names[i], name) != 0) {
        i++;
    }
    return i;
}

static qrl_status copy_starts(qrl_env *env, const qrl_env_options *options) {
    QRL_ALLOC(env->start_names, options->start_size);
    for (size_t i = 0; i < options->start_size; i++) {
        QRL_REQUIRE(options->start_names[i]);
        QRL_TRY(copy_text(options->start_names[i], &env->start_names[i]));
        if (find_start(env, env->start_names[i], i) < i) {
            return QRL_FAIL(QRL_ERROR_ARGUMENT, "the start name \"%.60s\" is repeated",
                            env->start_names[i]);
        }
    }
    env->start_ranges =
        qrl_duplicate(options->start_ranges, 2 * (size_t)options->start_size, sizeof(double));
    return env->start_ranges ? qrl_env_check_ranges(env, env->start_ranges) : QRL_ERROR_MEMORY;
}

static qrl_status copy_table(qrl_env *env, const qrl_env_options *options) {
    env->table = *options;
    env->table.destroy = NULL;
    QRL_TRY(copy_text(options->name, &env->name));
    QRL_TRY(copy_starts(env, options));
    QRL_ALLOC(env->scale, options->observation_size);
    for (size_t i = 0; i < options->observation_size; i++) {
        env->scale[i] = options->scale ? options->scale[i] : 1;
    }
    env->table.name = env->name;
    env->table.scale = env->scale;
    env->table.start_names = (const char *const *)env->start_names;
    env->table.start_ranges = env->start_ranges;
    env->table.destroy = options->destroy;
    return QRL_OK;
}

qrl_status qrl_env_create_custom(const qrl_env_options *options, qrl_env **env) {
    QRL_REQUIRE(options);
    QRL_REQUIRE(env);
    qrl_env_options table = defaults;
    QRL_TRY(qrl_struct_read("options", options, &table, sizeof table));
    QRL_TRY(check_table(&table));
    qrl_env *made = NULL;
    QRL_ALLOC(made, 1);
    atomic_init(&made->references, 1);
    const qrl_status status = copy_table(made, &table);
    if (status != QRL_OK) {
        qrl_env_free(made);
        return status;
    }
    *env = made;
    return QRL_OK;
}

qrl_env *qrl_env_retain(qrl_env *env) {
    if (env) {
        atomic_fetch_add(&env->references, 1);
    }
    return env;
}

void qrl_env_free(qrl_env *env) {
    if (!env || atomic_fetch_sub(&env->references, 1) != 1) {
        return;
    }
    qrl_env_stop_driving(env);
    if (env->table.destroy) {
        env->table.destroy(env->table.user);
    }
    for (size_t i = 0; env->start_names && i < env->table.start_size; i++) {
        free(env->start_names[i]);
    }
    free(env->start_names);
    free(env->start_ranges);
    free(env->scale);
    free(env->name);
    free(env);
}

qrl_status qrl_env_get_info(const qrl_env *env, qrl_env_info *info, size_t size) {
    QRL_REQUIRE(env);
    const qrl_env_options *table = &env->table;
    const qrl_env_info ours = {
        .observation_size = table->observation_size,
        .actions = table->actions,
        .start_size = table->start_size,
        .max_steps = table->max_steps,
        .max_batch = table->max_batch,
        .failure = table->failure,
        .bandit = table->bandit,
        .target_return = table->target_return,
        .noise = env->noise,
        .name = table->name,
        .scale = table->scale,
        .start_names = table->start_names,
        .start_ranges = table->start_ranges,
    };
    return qrl_struct_write("info", &ours, sizeof ours, info, size);
}

qrl_status qrl_env_set_noise(qrl_env *env, double noise) {
    QRL_REQUIRE(env);
    QRL_TRY(qrl_check_real("noise", noise, 0, INFINITY));
    env->noise = noise;
    return QRL_OK;
}

static qrl_status refuse_start(const qrl_env *env, const char *name) {
    char known[QRL_MESSAGE_BYTES] = " none";
    size_t used = 0;
    for (size_t i = 0; i < env->table.start_size && used < sizeof known; i++) {
        used += (size_t)snprintf(known + used, sizeof known - used, " %s", env->start_names[i]);
    }
    return QRL_FAIL(QRL_ERROR_ARGUMENT, "unknown start value \"%.60s\"; %.60s has%s", name,
                    env->name, known);
}

qrl_status qrl_env_set_start(qrl_env *env, const char *name, double low, double high) {
    QRL_REQUIRE(env);
    QRL_REQUIRE(name);
    const size_t index = find_start(env, name, env->table.start_size);
    if (index == env->table.start_size) {
        return refuse_start(env, name);
    }
    QRL_TRY(check_range(name, low, high));
    env->start_ranges[2 * index] = low;
    env->start_ranges[2 * index + 1] = high;
    return QRL_OK;
}

qrl_status qrl_check_target(double target_return) {
    if (isnan(target_return) || target_return == -INFINITY) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT,
                        "target_return is %g, but must be finite, or infinity for none",
                        target_return);
    }
    return QRL_OK;
}
