/* Episodes that the host recorded. */
#include "base/check.h"
#include "train/trainer.h"

#include <inttypes.h>

qrl_status qrl_episodes_init(qrl_episodes *episodes, size_t size) {
    const qrl_episodes empty = {0};
    return qrl_struct_write("episodes", &empty, sizeof empty, episodes, size);
}

static qrl_status check_lengths(const qrl_episodes *episodes) {
    QRL_TRY(qrl_check_count("the number of episodes", episodes->count, 1, UINT32_MAX));
    QRL_REQUIRE(episodes->lengths);
    uint64_t steps = 0;
    for (size_t i = 0; i < episodes->count; i++) {
        QRL_TRY(qrl_check_count("an episode's length", episodes->lengths[i], 1, UINT32_MAX));
        steps += episodes->lengths[i];
    }
    if (steps != episodes->steps) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT,
                        "steps is %" PRIu64 ", but the lengths add up to %" PRIu64, episodes->steps,
                        steps);
    }
    return QRL_OK;
}

qrl_status qrl_read_episodes(const qrl_policy *policy, const qrl_episodes *theirs,
                             qrl_episodes *episodes) {
    *episodes = (qrl_episodes){0};
    QRL_TRY(qrl_struct_read("episodes", theirs, episodes, sizeof *episodes));
    QRL_TRY(check_lengths(episodes));
    QRL_TRY(qrl_check_numbers("observations", episodes->observations, episodes->observations_length,
                              qrl_product(episodes->steps, policy->inputs)));
    QRL_TRY(qrl_check_numbers("rewards", episodes->rewards, episodes->steps, episodes->steps));
    QRL_REQUIRE(episodes->actions);
    for (size_t t = 0; t < episodes->steps; t++) {
        QRL_TRY(qrl_check_choice("an action", episodes->actions[t], 0, policy->actions - 1));
    }
    if (!episodes->final_observations && episodes->final_observations_length == 0) {
        return QRL_OK;
    }
    return qrl_check_numbers("final_observations", episodes->final_observations,
                             episodes->final_observations_length,
                             (size_t)episodes->count * policy->inputs);
}
