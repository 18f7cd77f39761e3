#include "train/rollout.h"

#include "base/check.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/parallel.h"

#include <string.h>

/* Enough episodes at once to hide each call's overhead, and few enough to stay in the cache. */
enum { MOST_RUNNING = 128 };
/* An environment with few slots is still split finely enough for this many threads. */
enum { FEWEST_SHARES = 16 };

typedef struct {
    size_t episode;
    uint32_t time;
    int32_t action;
    double reward;
} logged_step;

typedef struct {
    _Alignas(QRL_ALIGNMENT) qrl_policy *policy; /* aligned so that threads share no cache line */
    qrl_running running;
    double *probabilities;
    logged_step *log;
    double *logged_observations;
    size_t logged, log_capacity, observation_capacity;
} worker;

/* A task is a block of episodes. Blocks do not depend on the thread count, so neither do the
 * batches that the policy sees, nor the results. */
typedef struct {
    const qrl_rollout_plan *plan;
    qrl_rollout *rollout;
    size_t block;
    worker *workers;
    size_t worker_count;
    atomic_bool failed;
} team;

static int32_t choose(const qrl_rollout_plan *plan, const double *probabilities,
                      qrl_random *stream) {
    const uint32_t actions = plan->policy->actions;
    if (!plan->greedy) {
        return qrl_sample_action(probabilities, actions, stream);
    }
    if (plan->epsilon > 0 && qrl_random_uniform(stream) < plan->epsilon) {
        return (int32_t)qrl_random_below(stream, actions);
    }
    return qrl_greedy_action(probabilities, actions);
}

static qrl_status choose_actions(const team *all, worker *self) {
    qrl_running *running = &self->running;
    const qrl_policy_job job = {.count = running->count,
                                .observations = running->observations,
                                .probabilities = self->probabilities,
                                .threads = all->worker_count == 1 ? all->plan->threads : 1};
    QRL_TRY(qrl_policy_run(self->policy, &job));
    const size_t actions = self->policy->actions;
    for (size_t row = 0; row < job.count; row++) {
        running->actions[row] =
            choose(all->plan, self->probabilities + row * actions, &running->streams[row]);
    }
    return QRL_OK;
}

static qrl_status step_and_log(worker *self) {
    qrl_running *running = &self->running;
    const size_t width = self->policy->inputs;
    const size_t logged = self->logged + running->count;
    QRL_RESERVE(self->log, self->log_capacity, logged);
    QRL_RESERVE(self->logged_observations, self->observation_capacity, logged * width);
    memcpy(self->logged_observations + self->logged * width, running->observations,
           running->count * width * sizeof(double));
    QRL_TRY(qrl_running_step(running));
    for (size_t row = 0; row < running->count; row++) {
        self->log[self->logged++] = (logged_step){running->episodes[row], running->steps[row] - 1,
                                                  running->actions[row], running->rewards[row]};
    }
    return QRL_OK;
}

static void tally(qrl_rollout *rollout, qrl_running *running) {
    const size_t width = running->env->table.observation_size;
    for (size_t row = running->count; row-- > 0;) {
        const size_t episode = running->episodes[row];
        rollout->returns[episode] += running->rewards[row];
        rollout->regrets[episode] += running->regrets[row];
        if (!qrl_running_ended(running, row)) {
            continue;
        }
        rollout->lengths[episode] = running->steps[row];
        rollout->terminated[episode] = running->terminated[row] != 0;
        rollout->truncated[episode] = running->truncated[row] != 0;
        if (rollout->final_observations) {
            memcpy(rollout->final_observations + episode * width,
                   running->observations + row * width, width * sizeof(double));
        }
        qrl_running_remove(running, row);
    }
}

static qrl_status run_episodes(team *all, worker *self, size_t next, size_t end) {
    const qrl_rollout_plan *plan = all->plan;
    qrl_running *running = &self->running;
    while ((next < end || running->count > 0) && !all->failed) {
        const size_t starting = qrl_min(end - next, running->capacity - running->count);
        if (starting > 0) {
            QRL_TRY(qrl_running_start(running, &plan->source, next, starting));
            next += starting;
        }
        QRL_TRY(qrl_poll_interrupt());
        QRL_TRY(choose_actions(all, self));
        QRL_TRY(plan->record ? step_and_log(self) : qrl_running_step(running));
        tally(all->rollout, running);
    }
    return QRL_OK;
}

static qrl_status run_block(void *context, size_t task, size_t worker_index) {
    team *all = context;
    const size_t first = task * all->block;
    const size_t end = qrl_min(first + all->block, all->plan->episodes);
    const qrl_status status = run_episodes(all, &all->workers[worker_index], first, end);
    if (status != QRL_OK) {
        all->failed = true;
    }
    return status;
}

static qrl_status hire(team *all, size_t capacity) {
    const qrl_rollout_plan *plan = all->plan;
    QRL_ALLOC(all->workers, all->worker_count);
    for (size_t i = 0; i < all->worker_count; i++) {
        worker *self = &all->workers[i];
        if (i == 0) {
            self->policy = qrl_policy_retain(plan->policy);
        } else {
            QRL_TRY(qrl_policy_clone(plan->policy, &self->policy));
        }
        QRL_ALLOC(self->probabilities, capacity * plan->policy->actions);
        QRL_TRY(qrl_running_init(&self->running, plan->env, capacity, i * capacity));
    }
    return QRL_OK;
}

static void dismiss(team *all) {
    for (size_t i = 0; all->workers && i < all->worker_count; i++) {
        worker *self = &all->workers[i];
        qrl_policy_free(self->policy);
        qrl_running_destroy(&self->running);
        free(self->probabilities);
        free(self->log);
        free(self->logged_observations);
    }
    free(all->workers);
}

static void place_steps(const worker *self, const size_t *offsets, qrl_rollout *rollout) {
    const size_t width = self->policy->inputs;
    for (size_t i = 0; i < self->logged; i++) {
        const size_t place = offsets[self->log[i].episode] + self->log[i].time;
        rollout->actions[place] = self->log[i].action;
        rollout->rewards[place] = self->log[i].reward;
        memcpy(rollout->observations + place * width, self->logged_observations + i * width,
               width * sizeof(double));
    }
}

/* Sorts the workers' logs into whole episodes. */
static qrl_status merge_logs(const team *all) {
    qrl_rollout *rollout = all->rollout;
    for (size_t i = 0; i < all->worker_count; i++) {
        rollout->steps += all->workers[i].logged;
    }
    QRL_ALLOC(rollout->observations, rollout->steps * all->plan->policy->inputs);
    QRL_ALLOC(rollout->actions, rollout->steps);
    QRL_ALLOC(rollout->rewards, rollout->steps);
    size_t *offsets = NULL;
    QRL_ALLOC(offsets, rollout->count);
    for (size_t episode = 1; episode < rollout->count; episode++) {
        offsets[episode] = offsets[episode - 1] + rollout->lengths[episode - 1];
    }
    for (size_t i = 0; i < all->worker_count; i++) {
        place_steps(&all->workers[i], offsets, rollout);
    }
    free(offsets);
    return QRL_OK;
}

static qrl_status run_team(team *all) {
    const qrl_rollout_plan *plan = all->plan;
    const qrl_env_options *env = &plan->env->table;
    const qrl_simulator *simulator = plan->policy->simulator;
    const bool divisible = env->thread_safe && !qrl_simulator_shares_state(simulator);
    const size_t share = qrl_min(env->max_batch / FEWEST_SHARES, qrl_simulator_grain(simulator));
    all->block = qrl_max(divisible ? qrl_min(share, MOST_RUNNING) : plan->episodes, 1);
    const size_t slots = qrl_min(MOST_RUNNING, env->max_batch);
    const size_t capacity = qrl_max(qrl_min(qrl_min(all->block, plan->episodes), slots), 1);
    const size_t blocks = (plan->episodes + all->block - 1) / all->block;
    all->worker_count = qrl_min(qrl_min(plan->threads, blocks), env->max_batch / capacity);
    QRL_TRY(hire(all, capacity));
    qrl_env_stop_driving(plan->env);
    QRL_TRY(qrl_parallel_for(blocks, all->worker_count, run_block, all));
    return plan->record ? merge_logs(all) : QRL_OK;
}

qrl_status qrl_rollout_run(const qrl_rollout_plan *plan, qrl_rollout *rollout) {
    rollout->count = plan->episodes;
    QRL_ALLOC(rollout->returns, plan->episodes);
    QRL_ALLOC(rollout->regrets, plan->episodes);
    QRL_ALLOC(rollout->lengths, plan->episodes);
    QRL_ALLOC(rollout->terminated, plan->episodes);
    QRL_ALLOC(rollout->truncated, plan->episodes);
    if (plan->record) {
        QRL_ALLOC(rollout->final_observations, plan->episodes * plan->policy->inputs);
    }
    team all = {.plan = plan, .rollout = rollout};
    const qrl_status status = run_team(&all);
    dismiss(&all);
    return status;
}

void qrl_rollout_destroy(qrl_rollout *rollout) {
    free(rollout->returns);
    free(rollout->regrets);
    free(rollout->lengths);
    free(rollout->terminated);
    free(rollout->truncated);
    free(rollout->observations);
    free(rollout->final_observations);
    free(rollout->rewards);
    free(rollout->actions);
}

qrl_evaluation qrl_rollout_summary(const qrl_rollout *rollout, const qrl_env *env) {
    qrl_evaluation summary = {0};
    for (size_t i = 0; i < rollout->count; i++) {
        summary.failures += qrl_env_failed(env, rollout->terminated[i], rollout->truncated[i]);
        summary.mean_return += rollout->returns[i];
        summary.mean_regret += rollout->regrets[i];
    }
    summary.mean_return /= (double)rollout->count;
    summary.mean_regret /= (double)rollout->count;
    summary.attraction_rate = (double)(rollout->count - summary.failures) / (double)rollout->count;
    return summary;
}

qrl_status qrl_check_fit(const qrl_policy *policy, const qrl_env *env) {
    if (policy->inputs != env->table.observation_size || policy->actions != env->table.actions) {
        return QRL_FAIL(
            QRL_ERROR_ARGUMENT,
            "the policy has %u inputs and %u actions, but the environment \"%.60s\" has "
            "%u and %u",
            policy->inputs, policy->actions, env->name, env->table.observation_size,
            env->table.actions);
    }
    return QRL_OK;
}
