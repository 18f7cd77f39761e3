/* How far a batch's rewards call for curiosity. */
#include "support/fixtures.h"
#include "train/novelty.h"

enum { STEPS = 4000 };

static double rewards[STEPS];

static double need(bool returns_have_differed) {
    const qrl_transitions batch = {.episodes = 2,
                                   .steps = STEPS,
                                   .lengths = (uint32_t[]){STEPS / 2, STEPS / 2},
                                   .rewards = rewards};
    return qrl_need_for_novelty(&batch, returns_have_differed);
}

static void fill(double reward) {
    for (size_t t = 0; t < STEPS; t++) {
        rewards[t] = reward;
    }
}

Test(novelty, the_need_is_one_minus_the_correlation_of_rewards_in_any_units) {
    static const double correlations[] = {0, 0.5, 0.9};
    for (size_t i = 0; i < QRL_COUNT(correlations); i++) {
        qrl_random stream = {i};
        double level = 0;
        for (size_t t = 0; t < STEPS; t++) {
            level = correlations[i] * level + qrl_random_normal(&stream);
            rewards[t] = 1e6 + 1e-3 * level;
        }
        NEAR(need(true), 1 - correlations[i], 0.05);
    }
}

Test(novelty, flat_rewards_need_it_unless_the_task_is_to_last) {
    fill(-0.1);
    CHECK(need(true) == 1);
    fill(0);
    CHECK(need(true) == 1);
    fill(0.1);
    CHECK(need(false) == 1 && need(true) == 0);
}
