#include "train/linear_critic.h"

#include "base/check.h"
#include "base/linalg.h"
#include "base/memory.h"
#include "policy/input_stage.h"

#include <string.h>

static const double RIDGE = 1e-2;
static const double FADING = 0.7; /* what a batch leaves of the earlier ones' weight */

enum {
    /* The fit costs the square of the features, so wide observations get fewer products. */
    MOST_INPUTS_FOR_ALL_PRODUCTS = 24,
    MOST_INPUTS_FOR_SQUARES = 256,
    MOST_INPUTS = 1024,
    ROWS_AT_ONCE = 256,
};

/* How many of the inputs from i on, i's own included, multiply input i. */
static size_t count_partners(size_t inputs, size_t i) {
    return inputs <= MOST_INPUTS_FOR_ALL_PRODUCTS ? inputs - i : inputs <= MOST_INPUTS_FOR_SQUARES;
}

size_t qrl_linear_critic_features(size_t inputs) {
    size_t features = 1 + inputs;
    for (size_t i = 0; i < inputs; i++) {
        features += count_partners(inputs, i);
    }
    return features;
}

qrl_status qrl_linear_critic_init(qrl_linear_critic *critic, qrl_state *state, size_t inputs) {
    QRL_TRY(
        qrl_check_count("the number of inputs under the advantage loss", inputs, 0, MOST_INPUTS));
    const size_t n = qrl_linear_critic_features(inputs);
    critic->inputs = inputs;
    critic->features = n;
    QRL_TRY(qrl_state_add(state, "critic", "weights", n, &critic->weights));
    QRL_TRY(qrl_state_add(state, "critic", "moments", n, &critic->moments));
    return qrl_state_add(state, "critic", "gram", n * n, &critic->gram);
}

static void write_features(size_t inputs, const double *row, double *features) {
    *features++ = 1;
    const double *scaled = features;
    for (size_t i = 0; i < inputs; i++) {
        *features++ = qrl_cut_off(row[i], QRL_USUAL_INPUT_LIMIT);
    }
    for (size_t i = 0; i < inputs; i++) {
        for (size_t j = 0; j < count_partners(inputs, i); j++) {
            *features++ = scaled[i] * scaled[i + j];
        }
    }
}

qrl_status qrl_linear_critic_values(const qrl_linear_critic *critic, size_t count,
                                    const double *inputs, double *values) {
    double *features = NULL;
    QRL_ALLOC(features, critic->features);
    for (size_t row = 0; row < count; row++) {
        write_features(critic->inputs, inputs + row * critic->inputs, features);
        values[row] = qrl_dot(features, critic->weights, critic->features);
    }
    free(features);
    return QRL_OK;
}

/* It grows with the features, so that rounding cannot make the system singular. */
static double choose_ridge(const qrl_linear_critic *critic) {
    double trace = 0;
    for (size_t i = 0; i < critic->features; i++) {
        trace += critic->gram[i * critic->features + i];
    }
    return RIDGE + 1e-13 * trace;
}

static qrl_status fit(const qrl_linear_critic *critic, size_t count, const double *inputs,
                      const double *targets, double *scratch) {
    const size_t n = critic->features;
    for (size_t i = 0; i < n; i++) {
        critic->moments[i] *= FADING;
    }
    for (size_t i = 0; i < n * n; i++) {
        critic->gram[i] *= FADING;
    }
    for (size_t first = 0; first < count; first += ROWS_AT_ONCE) {
        const size_t rows = qrl_min(ROWS_AT_ONCE, count - first);
        for (size_t row = 0; row < rows; row++) {
            write_features(critic->inputs, inputs + (first + row) * critic->inputs,
                           scratch + row * n);
        }
        QRL_TRY(qrl_add_gram(rows, n, scratch, false, 1, critic->gram));
        QRL_TRY(qrl_add_product(rows, n, scratch, true, 1, targets + first, critic->moments));
    }
    memcpy(scratch, critic->gram, n * n * sizeof *scratch);
    memcpy(critic->weights, critic->moments, n * sizeof *scratch);
    /* The ridge pulls towards the mean and not towards 0, so that rewards may have any offset. */
    const double ridge = choose_ridge(critic);
    critic->weights[0] += ridge * critic->moments[0] / critic->gram[0];
    return qrl_solve_positive(n, scratch, ridge, critic->weights);
}

qrl_status qrl_linear_critic_fit(const qrl_linear_critic *critic, size_t count,
                                 const double *inputs, const double *targets) {
    double *scratch = NULL;
    QRL_ALLOC(scratch, critic->features * qrl_max(critic->features, ROWS_AT_ONCE));
    const qrl_status status = fit(critic, count, inputs, targets, scratch);
    free(scratch);
    return status;
}
