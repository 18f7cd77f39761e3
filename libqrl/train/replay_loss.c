/* The bandit's replay loss: -sum(q[arm] * log(probability[arm])), where q comes from a table of
 * all the pulls so far in the context. */
#include "base/check.h"
#include "train/update.h"

#include <math.h>

/* The memory holds these for each context and arm. */
enum { WINS, PULLS, FIELDS };

static qrl_status measure_memory(const qrl_policy *policy, size_t *length) {
    *length = (size_t)policy->inputs * policy->actions * FIELDS;
    return qrl_check_count("contexts times arms under the replay loss", *length / FIELDS, 1,
                           QRL_MAX_PARAMS);
}

static qrl_status find_context(const qrl_update *update, size_t step, size_t *context) {
    const size_t width = update->policy->inputs;
    const double *observation = update->batch->observations + step * width;
    size_t ones = 0;
    size_t zeros = 0;
    for (size_t i = 0; i < width; i++) {
        *context = observation[i] == 1 ? i : *context;
        ones += observation[i] == 1;
        zeros += observation[i] == 0;
    }
    if (ones != 1 || zeros != width - 1 || update->batch->steps != update->batch->count) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT,
                        "the replay loss needs a bandit: episodes of one step, with one-hot "
                        "observations and no noise");
    }
    return qrl_check_real("a reward under the replay loss", update->batch->rewards[step], -1, 1);
}

/* The mean of the win rate's posterior from a uniform prior, plus some standard deviations.
 * Cubing keeps the arms' order and widens their gaps, past the noise of the circuit's fit. */
static double merit(const double *record, double optimism) {
    const double mean = (record[WINS] + 1) / (record[PULLS] + 2);
    const double rate = mean + optimism * sqrt(mean * (1 - mean) / (record[PULLS] + 3));
    return rate * rate * rate;
}

static qrl_status apply(qrl_update *update, double *memory) {
    const qrl_episodes *batch = update->batch;
    const size_t arms = update->policy->actions;
    for (size_t step = 0; step < batch->steps; step++) {
        size_t context = 0;
        QRL_TRY(find_context(update, step, &context));
        double *records = memory + context * arms * FIELDS;
        double *pulled = records + (size_t)batch->actions[step] * FIELDS;
        pulled[WINS] += (batch->rewards[step] + 1) / 2;
        pulled[PULLS] += 1;
        for (size_t arm = 0; arm < arms; arm++) {
            const size_t cell = step * arms + arm;
            update->d_probabilities[cell] =
                -merit(records + arm * FIELDS, update->options->optimism) *
                qrl_log_slope(update->probabilities[cell]) / (double)batch->steps;
        }
    }
    return QRL_OK;
}

const qrl_rule qrl_replay_loss = {measure_memory, apply};
