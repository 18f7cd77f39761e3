#include "train/update.h"

#include "base/check.h"
#include "base/memory.h"
#include "circuit/sensitivity.h"

#include <math.h>

/* A step may raise a photonic state's leak to this share of max_leak, and is halved until so. */
static const double LEAK_SHARE = 0.2;
enum { MOST_HALVINGS = 6 };

const qrl_rule *qrl_loss_rule(const qrl_trainer_options *options) {
    static const qrl_rule *const losses[] = {[QRL_LOSS_PAPER] = &qrl_paper_loss,
                                             [QRL_LOSS_ADVANTAGE] = &qrl_advantage_loss,
                                             [QRL_LOSS_REPLAY] = &qrl_replay_loss};
    return losses[options->loss];
}

const qrl_rule *qrl_optimizer_rule(const qrl_trainer_options *options) {
    return options->optimizer == QRL_OPTIMIZER_NATURAL ? &qrl_natural_optimizer
                                                       : &qrl_adam_optimizer;
}

/* The arrays that only this file uses. */
typedef struct {
    double *norms; /* NULL unless the leak is guarded */
    double *old_params, *new_params;
} workspace;

static qrl_policy_job batch_job(const qrl_update *update) {
    return (qrl_policy_job){.count = update->batch->steps,
                            .observations = update->batch->observations,
                            .threads = update->options->threads};
}

/* The leak penalty must weigh against rewards of any size, so it grows with the loss. */
static double loss_magnitude(const qrl_update *update) {
    double sum = 0;
    for (size_t i = 0; i < update->batch->steps * update->policy->actions; i++) {
        sum += fabs(update->d_probabilities[i] * update->probabilities[i]);
    }
    return fmax(sum, 1);
}

static qrl_status find_gradient(qrl_update *update, const workspace *space) {
    const qrl_trainer_options *options = update->options;
    qrl_policy_job job = batch_job(update);
    job.d_probabilities = update->d_probabilities;
    job.d_params = update->gradient;
    if (space->norms) {
        job.d_norm = -options->leak_penalty * loss_magnitude(update) / (double)job.count;
    }
    QRL_TRY(qrl_policy_run(update->policy, &job));
    if (options->lipschitz > 0) {
        qrl_add_slope_penalty_gradient(update->policy->sensitivity, update->policy->params,
                                       options->lipschitz, options->lipschitz_weights,
                                       update->gradient);
    }
    return QRL_OK;
}

static qrl_status move(qrl_update *update, const workspace *space, double share) {
    const size_t count = update->policy->param_count;
    for (size_t i = 0; i < count; i++) {
        space->new_params[i] = space->old_params[i] + share * update->step[i];
    }
    if (!qrl_all_finite(space->new_params, count)) {
        return QRL_FAIL(QRL_ERROR_NUMERIC, "the update overflowed; the rewards may be too large");
    }
    qrl_policy_assign(update->policy, space->new_params);
    return QRL_OK;
}

static double worst_leak(const double *norms, size_t count) {
    double leak = 0;
    for (size_t i = 0; i < count; i++) {
        leak = fmax(leak, 1 - norms[i]);
    }
    return leak;
}

static qrl_status move_within_cutoff(qrl_update *update, const workspace *space) {
    qrl_policy_job job = batch_job(update);
    job.norms = space->norms;
    job.any_leak = true;
    const double allowed = fmax(LEAK_SHARE * update->policy->circuit->options.max_leak,
                                worst_leak(space->norms, job.count));
    for (int halvings = 0; halvings <= MOST_HALVINGS; halvings++) {
        QRL_TRY(move(update, space, ldexp(update->confidence, -halvings)));
        QRL_TRY(qrl_policy_run(update->policy, &job));
        if (worst_leak(space->norms, job.count) <= allowed) {
            return QRL_OK;
        }
    }
    return move(update, space, 0);
}

static qrl_status run(qrl_update *update, const workspace *space, double *loss_memory,
                      double *optimizer_memory) {
    qrl_policy_job job = batch_job(update);
    job.probabilities = update->probabilities;
    job.norms = space->norms;
    QRL_TRY(qrl_policy_run(update->policy, &job));
    QRL_TRY(qrl_loss_rule(update->options)->apply(update, loss_memory));
    QRL_TRY(find_gradient(update, space));
    QRL_TRY(qrl_optimizer_rule(update->options)->apply(update, optimizer_memory));
    QRL_TRY(qrl_policy_get_params(update->policy, space->old_params, update->policy->param_count));
    return space->norms ? move_within_cutoff(update, space)
                        : move(update, space, update->confidence);
}

qrl_status qrl_update_run(qrl_update *update, double *loss_memory, double *optimizer_memory) {
    const size_t params = update->policy->param_count;
    const size_t steps = update->batch->steps;
    const size_t cells = steps * update->policy->actions;
    double *block = NULL;
    QRL_ALLOC(block, 2 * cells + 4 * params + steps);
    update->probabilities = block;
    update->d_probabilities = block + cells;
    update->gradient = block + 2 * cells;
    update->step = update->gradient + params;
    update->confidence = 1;
    workspace space = {.old_params = update->step + params,
                       .new_params = update->step + 2 * params};
    if (qrl_circuit_is_photonic(update->policy->circuit) && update->options->leak_penalty > 0) {
        space.norms = space.new_params + params;
    }
    const qrl_status status = run(update, &space, loss_memory, optimizer_memory);
    free(block);
    return status;
}
