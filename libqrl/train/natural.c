/* The natural-gradient step: solve (F + damping) x = gradient, where F = S^T S / steps for the
 * matrix S of scores, and go along x as far as the allowed KL divergence. */
#include "base/check.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "train/update.h"

#include <math.h>
#include <string.h>

static const double DAMPING = 0.01;

enum { MOST_PARAMS = 10000, ROWS_AT_ONCE = 256 };

typedef struct {
    size_t rows;
    double *scores;     /* rows x params */
    double *cotangents; /* rows x actions */
    double *matrix;     /* square, in the lesser of params and steps */
    double *projection; /* rows */
} workspace;

static qrl_status measure_memory(const qrl_policy *policy, size_t *length) {
    *length = 0;
    return qrl_check_count("the number of parameters under the natural optimiser",
                           policy->param_count, 0, MOST_PARAMS);
}

/* Writes the gradient of the log-probability of the action, for each of `rows` steps. */
static qrl_status find_scores(const qrl_update *update, const workspace *space, size_t first,
                              size_t rows) {
    const size_t actions = update->policy->actions;
    memset(space->cotangents, 0, rows * actions * sizeof *space->cotangents);
    for (size_t row = 0; row < rows; row++) {
        const size_t cell = row * actions + (size_t)update->batch->actions[first + row];
        space->cotangents[cell] = qrl_log_slope(update->probabilities[first * actions + cell]);
    }
    const size_t skipped = first * update->policy->inputs;
    const double *observations = update->batch->observations;
    const qrl_policy_job job = {.count = rows,
                                .observations = skipped ? observations + skipped : observations,
                                .d_probabilities = space->cotangents,
                                .d_params = space->scores,
                                .per_sample = true,
                                .threads = update->options->threads};
    QRL_TRY(qrl_poll_interrupt());
    return qrl_policy_run(update->policy, &job);
}

static qrl_status solve_by_params(const qrl_update *update, const workspace *space, double *x) {
    const size_t params = update->policy->param_count;
    const size_t steps = update->batch->steps;
    for (size_t first = 0; first < steps; first += space->rows) {
        const size_t rows = qrl_min(space->rows, steps - first);
        QRL_TRY(find_scores(update, space, first, rows));
        qrl_add_gram(rows, params, space->scores, false, 1 / (double)steps, space->matrix);
    }
    return qrl_solve_positive(params, space->matrix, DAMPING, x);
}

/* With few steps, Woodbury's identity gives the same x from a steps x steps system. */
static qrl_status solve_by_steps(const qrl_update *update, const workspace *space, double *x) {
    const size_t params = update->policy->param_count;
    const size_t steps = update->batch->steps;
    QRL_TRY(find_scores(update, space, 0, steps));
    qrl_add_gram(steps, params, space->scores, true, 1 / (double)steps, space->matrix);
    qrl_add_product(steps, params, space->scores, false, 1 / (double)steps, x, space->projection);
    QRL_TRY(qrl_solve_positive(steps, space->matrix, DAMPING, space->projection));
    qrl_add_product(steps, params, space->scores, true, -1, space->projection, x);
    for (size_t i = 0; i < params; i++) {
        x[i] /= DAMPING;
    }
    return QRL_OK;
}

static qrl_status solve(const qrl_update *update, double *x) {
    const size_t params = update->policy->param_count;
    const size_t steps = update->batch->steps;
    const bool by_steps = 2 * steps < params;
    const size_t side = by_steps ? steps : params;
    workspace space = {.rows = by_steps ? steps : qrl_min(steps, ROWS_AT_ONCE)};
    QRL_ALLOC(space.scores, space.rows * (params + update->policy->actions + 1) + side * side);
    space.cotangents = space.scores + space.rows * params;
    space.projection = space.cotangents + space.rows * update->policy->actions;
    space.matrix = space.projection + space.rows;
    const qrl_status status =
        by_steps ? solve_by_steps(update, &space, x) : solve_by_params(update, &space, x);
    free(space.scores);
    return status;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the rule's interface fixes the type.
static qrl_status apply(qrl_update *update, double *memory) {
    (void)memory;
    const size_t params = update->policy->param_count;
    if (params == 0) {
        return QRL_OK;
    }
    double *x = memcpy(update->step, update->gradient, params * sizeof *x);
    QRL_TRY(solve(update, x));
    /* The floor keeps a gradient of mere rounding errors from being stretched to a full step. */
    const double curvature = fmax(qrl_dot(x, update->gradient, params), 1e-12);
    const double length = sqrt(2 * update->options->learning_rate / curvature);
    for (size_t i = 0; i < params; i++) {
        x[i] *= -length;
    }
    return QRL_OK;
}

const qrl_rule qrl_natural_optimizer = {measure_memory, apply};
