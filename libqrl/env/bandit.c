/* Contextual bandits from a table of payout probabilities. The state is the context. */
#include "base/check.h"
#include "base/hash.h"
#include "base/memory.h"
#include "env/env.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    uint32_t contexts, arms;
    double payouts[];
} bandit;

static void show_context(const bandit *table, const qrl_env_batch *batch, size_t row) {
    double *observation = batch->observations + row * table->contexts;
    memset(observation, 0, table->contexts * sizeof *observation);
    observation[(size_t)batch->states[row]] = 1;
}

static int32_t reset(void *user, const qrl_env_batch *batch) {
    const bandit *table = user;
    for (size_t i = 0; i < batch->count; i++) {
        qrl_random stream = {batch->seeds[i]};
        batch->states[i] = qrl_random_below(&stream, table->contexts);
        show_context(table, batch, i);
    }
    return 0;
}

static int32_t step(void *user, const qrl_env_batch *batch) {
    const bandit *table = user;
    for (size_t i = 0; i < batch->count; i++) {
        const double *payouts = table->payouts + (size_t)batch->states[i] * table->arms;
        double best = 0;
        for (size_t arm = 0; arm < table->arms; arm++) {
            best = fmax(best, payouts[arm]);
        }
        qrl_random stream = {batch->seeds[i]};
        const double payout = payouts[batch->actions[i]];
        batch->rewards[i] = qrl_random_uniform(&stream) < payout ? 1 : -1;
        batch->regrets[i] = 2 * (best - payout);
        batch->terminated[i] = 1;
        show_context(table, batch, i);
    }
    return 0;
}

/* The name carries this, so that a checkpoint can tell one table from another. */
static uint64_t fingerprint(const double *payouts, size_t length) {
    return qrl_hash_word(qrl_hash_reals(0, payouts, length), 0);
}

qrl_status qrl_env_create_bandit(uint32_t contexts, uint32_t arms, const double *payouts,
                                 size_t payouts_length, qrl_env **env) {
    QRL_TRY(qrl_check_count("contexts", contexts, 1, QRL_MAX_INPUTS));
    QRL_TRY(qrl_check_count("arms", arms, 2, QRL_MAX_ACTIONS));
    QRL_TRY(qrl_check_array("payouts", payouts, payouts_length, (size_t)contexts * arms));
    for (size_t i = 0; i < payouts_length; i++) {
        QRL_TRY(qrl_check_real("a payout probability", payouts[i], 0, 1));
    }
    bandit *table = qrl_alloc(1, sizeof *table + payouts_length * sizeof *payouts);
    if (!table) {
        return QRL_ERROR_MEMORY;
    }
    table->contexts = contexts;
    table->arms = arms;
    memcpy(table->payouts, payouts, payouts_length * sizeof *payouts);
    char name[32];
    (void)snprintf(name, sizeof name, "bandit-%016" PRIx64, fingerprint(payouts, payouts_length));
    const qrl_env_options options = {.size = sizeof options,
                                     .observation_size = contexts,
                                     .actions = arms,
                                     .state_size = 1,
                                     .max_batch = QRL_ANY_BATCH,
                                     .thread_safe = 1,
                                     .failure = QRL_FAILURE_NEVER,
                                     .bandit = 1,
                                     .target_return = INFINITY,
                                     .name = name,
                                     .reset = reset,
                                     .step = step,
                                     .destroy = free,
                                     .user = table};
    const qrl_status status = qrl_env_create_custom(&options, env);
    if (status != QRL_OK) {
        free(table);
    }
    return status;
}
