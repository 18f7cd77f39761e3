#include "train/critic.h"

#include "base/check.h"
#include "base/memory.h"

#include <string.h>

static const double RIDGE = 1e-2;
static const double FADING = 0.7; /* what a batch leaves of the earlier ones' weight */

enum {
    /* The fit costs the square of the features, so wide observations get fewer products. */
    MOST_INPUTS_FOR_ALL_PRODUCTS = 24,
    MOST_INPUTS_FOR_SQUARES = 256,
    ROWS_AT_ONCE = 256,
};

/* How many of the inputs from i on, i's own included, multiply input i. */
static size_t count_partners(size_t inputs, size_t i) {
    return inputs <= MOST_INPUTS_FOR_ALL_PRODUCTS ? inputs - i : inputs <= MOST_INPUTS_FOR_SQUARES;
}

static size_t count_features(size_t inputs) {
    size_t features = 1 + inputs;
    for (size_t i = 0; i < inputs; i++) {
        features += count_partners(inputs, i);
    }
    return features;
}

size_t qrl_critic_memory(const qrl_policy *policy) {
    const size_t features = count_features(policy->inputs);
    return features * (features + 2);
}

qrl_critic qrl_critic_in(const qrl_policy *policy, double *memory) {
    const size_t features = count_features(policy->inputs);
    return (qrl_critic){policy, features, memory, memory + features, memory + 2 * features};
}

static void write_features(const qrl_policy *policy, const double *observations, size_t row,
                           double *features) {
    const size_t inputs = policy->inputs;
    *features++ = 1;
    const double *scaled = features;
    for (size_t i = 0; i < inputs; i++) {
        *features++ = observations[row * inputs + i] / policy->scale[i];
    }
    for (size_t i = 0; i < inputs; i++) {
        for (size_t j = 0; j < count_partners(inputs, i); j++) {
            *features++ = scaled[i] * scaled[i + j];
        }
    }
}

qrl_status qrl_critic_values(const qrl_critic *critic, size_t count, const double *observations,
                             double *values) {
    double *features = NULL;
    QRL_ALLOC(features, critic->features);
    for (size_t row = 0; row < count; row++) {
        write_features(critic->policy, observations, row, features);
        values[row] = qrl_dot(features, critic->weights, critic->features);
    }
    free(features);
    return QRL_OK;
}

/* Relative to the largest feature, so that rounding cannot make unscaled inputs singular. */
static double choose_ridge(const qrl_critic *critic) {
    double trace = 0;
    for (size_t i = 0; i < critic->features; i++) {
        trace += critic->gram[i * critic->features + i];
    }
    return RIDGE + 1e-13 * trace;
}

qrl_status qrl_critic_fit(const qrl_critic *critic, size_t count, const double *observations,
                          const double *targets) {
    const size_t n = critic->features;
    double *scratch = NULL;
    QRL_ALLOC(scratch, n * qrl_max(n, ROWS_AT_ONCE));
    for (size_t i = 0; i < n; i++) {
        critic->moments[i] *= FADING;
    }
    for (size_t i = 0; i < n * n; i++) {
        critic->gram[i] *= FADING;
    }
    for (size_t first = 0; first < count; first += ROWS_AT_ONCE) {
        const size_t rows = qrl_min(ROWS_AT_ONCE, count - first);
        for (size_t row = 0; row < rows; row++) {
            write_features(critic->policy, observations, first + row, scratch + row * n);
        }
        qrl_add_gram(rows, n, scratch, false, 1, critic->gram);
        qrl_add_product(rows, n, scratch, true, 1, targets + first, critic->moments);
    }
    memcpy(scratch, critic->gram, n * n * sizeof *scratch);
    memcpy(critic->weights, critic->moments, n * sizeof *scratch);
    const qrl_status status = qrl_solve_positive(n, scratch, choose_ridge(critic), critic->weights);
    free(scratch);
    return status;
}
