/* The policy gradient with standardised generalised advantage estimates (Schulman et al., 2016). */
#include "base/check.h"
#include "base/memory.h"
#include "train/critic.h"
#include "train/update.h"

#include <math.h>

enum { MOST_INPUTS = 1024 };

/* The memory holds this, then the critic. */
enum { PEAK_DEVIATION, CRITIC };

static qrl_status measure_memory(const qrl_policy *policy, size_t *length) {
    QRL_TRY(qrl_check_count("the number of inputs under the advantage loss", policy->inputs, 0,
                            MOST_INPUTS));
    *length = CRITIC + qrl_critic_memory(policy);
    return QRL_OK;
}

static bool goes_on(const qrl_episodes *batch, size_t episode) {
    return !qrl_was_terminated(batch, episode);
}

/* The value of what follows each episode: the critic's after a time limit, and 0 after an end. */
static qrl_status find_tails(const qrl_critic *critic, const qrl_episodes *batch, double *tails) {
    const bool known = batch->final_observations || critic->policy->inputs == 0;
    if (known) {
        QRL_TRY(qrl_critic_values(critic, batch->count, batch->final_observations, tails));
    }
    for (size_t episode = 0; episode < batch->count; episode++) {
        if (!goes_on(batch, episode)) {
            tails[episode] = 0;
        } else if (!known) {
            return QRL_FAIL(QRL_ERROR_ARGUMENT,
                            "episode %zu was cut short, so the critic needs final_observations",
                            episode);
        }
    }
    return QRL_OK;
}

static qrl_status fit_critic(const qrl_update *update, const qrl_critic *critic, double *tails,
                             double *returns) {
    const qrl_episodes *batch = update->batch;
    QRL_TRY(find_tails(critic, batch, tails));
    for (size_t episode = 0, first = 0; episode < batch->count;
         first += batch->lengths[episode++]) {
        qrl_discounted_sums(batch->rewards + first, batch->lengths[episode], update->options->gamma,
                            tails[episode], returns + first);
    }
    return qrl_critic_fit(critic, batch->steps, batch->observations, returns);
}

static qrl_status estimate(const qrl_update *update, const qrl_critic *critic, double *tails,
                           double *advantages) {
    const qrl_episodes *batch = update->batch;
    const double gamma = update->options->gamma;
    QRL_TRY(fit_critic(update, critic, tails, advantages));
    QRL_TRY(find_tails(critic, batch, tails));
    QRL_TRY(qrl_critic_values(critic, batch->steps, batch->observations, advantages));
    for (size_t episode = 0, first = 0; episode < batch->count;
         first += batch->lengths[episode++]) {
        const size_t length = batch->lengths[episode];
        double *values = advantages + first; /* each becomes its step's surprise, in place */
        for (size_t t = 0; t < length; t++) {
            const double next = t + 1 < length ? values[t + 1] : tails[episode];
            values[t] = batch->rewards[first + t] + gamma * next - values[t];
        }
        qrl_discounted_sums(values, length, gamma * update->options->gae_lambda, 0, values);
    }
    return QRL_OK;
}

/* Returns the standard deviation, or 0 if the values differ by rounding alone. */
static double standardise(double *values, size_t count) {
    double mean = 0;
    for (size_t i = 0; i < count; i++) {
        mean += values[i] / (double)count;
    }
    for (size_t i = 0; i < count; i++) {
        values[i] -= mean;
    }
    double deviation = sqrt(qrl_dot(values, values, count) / (double)count);
    deviation = deviation <= 1e-10 * fabs(mean) ? 0 : deviation;
    for (size_t i = 0; i < count; i++) {
        values[i] = deviation == 0 ? 0 : values[i] / deviation;
    }
    return deviation;
}

static qrl_status apply(qrl_update *update, double *memory) {
    const size_t steps = update->batch->steps;
    const qrl_critic critic = qrl_critic_in(update->policy, memory + CRITIC);
    double *advantages = NULL;
    QRL_ALLOC(advantages, steps + update->batch->count);
    const qrl_status status = estimate(update, &critic, advantages + steps, advantages);
    if (status == QRL_OK) {
        const double deviation = standardise(advantages, steps);
        /* Standardising blows mere noise up to full size, and a solved task then drifts. So the
         * step shrinks as the advantages do. */
        memory[PEAK_DEVIATION] = fmax(memory[PEAK_DEVIATION], deviation);
        update->confidence = deviation > 0 ? deviation / memory[PEAK_DEVIATION] : 0;
        qrl_reinforce(update, advantages);
    }
    free(advantages);
    return status;
}

const qrl_rule qrl_advantage_loss = {measure_memory, apply};
