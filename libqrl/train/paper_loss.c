/* REINFORCE with rewards-to-go: no baseline, no normalisation and no bootstrap. */
#include "base/memory.h"
#include "train/update.h"

void qrl_discounted_sums(const double *values, size_t length, double discount, double tail,
                         double *sums) {
    for (size_t t = length; t-- > 0;) {
        tail = values[t] + discount * tail;
        sums[t] = tail;
    }
}

void qrl_reinforce(qrl_update *update, const double *weights) {
    const qrl_episodes *batch = update->batch;
    for (size_t t = 0; t < batch->steps; t++) {
        const size_t cell = t * update->policy->actions + (size_t)batch->actions[t];
        update->d_probabilities[cell] =
            -weights[t] * qrl_log_slope(update->probabilities[cell]) / (double)batch->steps;
    }
}

static qrl_status measure_memory(const qrl_policy *policy, size_t *length) {
    (void)policy;
    *length = 0;
    return QRL_OK;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the rule's interface fixes the type.
static qrl_status apply(qrl_update *update, double *memory) {
    (void)memory;
    const qrl_episodes *batch = update->batch;
    double *returns = NULL;
    QRL_ALLOC(returns, batch->steps);
    for (size_t episode = 0, first = 0; episode < batch->count;
         first += batch->lengths[episode++]) {
        qrl_discounted_sums(batch->rewards + first, batch->lengths[episode], update->options->gamma,
                            0, returns + first);
    }
    qrl_reinforce(update, returns);
    free(returns);
    return QRL_OK;
}

const qrl_rule qrl_paper_loss = {measure_memory, apply};
