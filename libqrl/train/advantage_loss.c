/* The policy gradient with standardised generalised advantage estimates (Schulman et al., 2016). */
#include "base/check.h"
#include "base/memory.h"
#include "train/critic.h"
#include "train/update.h"

#include <math.h>

static const double PEAK_FADING = 0.9;
static const double USUAL_INPUT = 2; /* scaled inputs past this count for less */

enum { MOST_INPUTS = 1024 };

/* The memory holds these, then the critic. */
enum { PEAK_DEVIATION, BEST_RETURN, CRITIC };

static qrl_status measure_memory(const qrl_policy *policy, size_t *length) {
    QRL_TRY(qrl_check_count("the number of inputs under the advantage loss", policy->inputs, 0,
                            MOST_INPUTS));
    *length = CRITIC + qrl_critic_memory(policy);
    return QRL_OK;
}

/* No state is worth more than the batch's best reward for ever, or less than its worst. Without
 * that limit, a critic that bootstraps from its own extrapolation diverges on an unstable plant. */
static void limit_tails(const qrl_update *update, double *tails) {
    const qrl_episodes *batch = update->batch;
    const double horizon = 1 / fmax(1 - update->options->gamma, 1e-6);
    double worst = 0;
    double best = 0;
    for (size_t t = 0; t < batch->steps; t++) {
        worst = fmin(worst, batch->rewards[t]);
        best = fmax(best, batch->rewards[t]);
    }
    for (size_t episode = 0; episode < batch->count; episode++) {
        tails[episode] = fmax(horizon * worst, fmin(tails[episode], horizon * best));
    }
}

/* The value of what follows each episode: the critic's after a time limit, and 0 after an end. */
static qrl_status find_tails(const qrl_update *update, const qrl_critic *critic, double *tails) {
    const qrl_episodes *batch = update->batch;
    const bool known = batch->final_observations || critic->policy->inputs == 0;
    if (known) {
        QRL_TRY(qrl_critic_values(critic, batch->count, batch->final_observations, tails));
    }
    for (size_t episode = 0; episode < batch->count; episode++) {
        if (qrl_was_terminated(batch, episode)) {
            tails[episode] = 0;
        } else if (!known) {
            return QRL_FAIL(QRL_ERROR_ARGUMENT,
                            "episode %zu was cut short, so the critic needs final_observations",
                            episode);
        }
    }
    limit_tails(update, tails);
    return QRL_OK;
}

static qrl_status fit_critic(const qrl_update *update, const qrl_critic *critic, double *tails,
                             double *returns) {
    const qrl_episodes *batch = update->batch;
    QRL_TRY(find_tails(update, critic, tails));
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
    QRL_TRY(find_tails(update, critic, tails));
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

/* Runaway states have the largest advantages, and the least to teach a circuit whose angles wrap
 * around. A positive weight on a state leaves its better action the better one. */
static void discount_runaways(const qrl_update *update, double *advantages) {
    const qrl_policy *policy = update->policy;
    for (size_t t = 0; t < update->batch->steps; t++) {
        double excess = 1;
        for (size_t i = 0; i < policy->inputs; i++) {
            const double input =
                update->batch->observations[t * policy->inputs + i] / policy->scale[i];
            excess = fmax(excess, fabs(input) / USUAL_INPUT);
        }
        advantages[t] /= excess * excess;
    }
}

/* Returns the standard deviation, or 0 if the values differ by rounding alone. */
static double standardise(double *values, size_t count) {
    double mean = 0;
    /* A lone value is its own mean, but the critic's baseline still gives it a sign. */
    for (size_t i = 0; count > 1 && i < count; i++) {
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

/* Standardising blows mere noise up to full size, and a solved task then drifts. So the step
 * shrinks as the advantages fall below their peak. While returns are short of their best, the peak
 * fades, so that one freak batch cannot hold learning back for long. */
static double judge_confidence(const qrl_episodes *batch, double deviation, double *memory) {
    const double mean_return = qrl_mean_return(batch);
    if (memory[PEAK_DEVIATION] == 0 || mean_return >= memory[BEST_RETURN]) {
        memory[BEST_RETURN] = mean_return;
    } else {
        memory[PEAK_DEVIATION] *= PEAK_FADING;
    }
    memory[PEAK_DEVIATION] = fmax(memory[PEAK_DEVIATION], deviation);
    return deviation > 0 ? deviation / memory[PEAK_DEVIATION] : 0;
}

static qrl_status apply(qrl_update *update, double *memory) {
    const size_t steps = update->batch->steps;
    const qrl_critic critic = qrl_critic_in(update->policy, memory + CRITIC);
    double *advantages = NULL;
    QRL_ALLOC(advantages, steps + update->batch->count);
    const qrl_status status = estimate(update, &critic, advantages + steps, advantages);
    if (status == QRL_OK) {
        discount_runaways(update, advantages);
        const double deviation = standardise(advantages, steps);
        update->confidence = judge_confidence(update->batch, deviation, memory);
        qrl_reinforce(update, advantages);
    }
    free(advantages);
    return status;
}

const qrl_rule qrl_advantage_loss = {measure_memory, apply};
