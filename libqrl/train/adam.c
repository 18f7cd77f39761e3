/* Adam, with or without AMSGrad, as PyTorch defines them. */
#include "train/update.h"

#include <math.h>

static const double BETA1 = 0.9;
static const double BETA2 = 0.999;
static const double EPSILON = 1e-8;

/* The memory holds these for each parameter. */
enum { MEAN, MEAN_SQUARE, PEAK_MEAN_SQUARE, FIELDS };

static qrl_status measure_memory(const qrl_policy *policy, size_t *length) {
    *length = policy->param_count * FIELDS;
    return QRL_OK;
}

static qrl_status apply(qrl_update *update, double *memory) {
    const double rate = update->options->learning_rate / (1 - pow(BETA1, (double)update->number));
    const double square_bias = 1 - pow(BETA2, (double)update->number);
    const bool amsgrad = update->options->optimizer == QRL_OPTIMIZER_AMSGRAD;
    for (size_t i = 0; i < update->policy->param_count; i++) {
        double *kept = memory + i * FIELDS;
        const double gradient = update->gradient[i];
        kept[MEAN] = BETA1 * kept[MEAN] + (1 - BETA1) * gradient;
        kept[MEAN_SQUARE] = BETA2 * kept[MEAN_SQUARE] + (1 - BETA2) * gradient * gradient;
        kept[PEAK_MEAN_SQUARE] = fmax(kept[PEAK_MEAN_SQUARE], kept[MEAN_SQUARE]);
        const double square = kept[amsgrad ? PEAK_MEAN_SQUARE : MEAN_SQUARE];
        update->step[i] = -rate * kept[MEAN] / (sqrt(square / square_bias) + EPSILON);
    }
    return QRL_OK;
}

const qrl_rule qrl_adam_optimizer = {measure_memory, apply};
