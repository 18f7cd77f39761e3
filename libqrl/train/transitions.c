#include "train/transitions.h"

#include "base/check.h"
#include "base/memory.h"
#include "base/statistics.h"

#include <inttypes.h>
#include <string.h>

/* A reading is wild if it lies this many scales from the centre and from the bulk of its batch, and
 * as many widths of that bulk. */
static const double WILD = 100;

qrl_status qrl_episodes_init(qrl_episodes *episodes, size_t size) {
    const qrl_episodes empty = {0};
    return qrl_struct_write("episodes", &empty, sizeof empty, episodes, size);
}

qrl_status qrl_transitions_allocate_episodes(qrl_transitions *batch, size_t episodes) {
    batch->episodes = episodes;
    batch->regret = NAN;
    QRL_ALLOC(batch->lengths, episodes);
    QRL_ALLOC(batch->terminated, 2 * episodes);
    QRL_ALLOC(batch->returns, 2 * episodes);
    batch->truncated = batch->terminated + episodes;
    batch->last_rewards = batch->returns + episodes;
    return QRL_OK;
}

qrl_status qrl_transitions_allocate_steps(qrl_transitions *batch, const qrl_policy *policy) {
    const size_t width = (size_t)policy->stage.space.length + policy->actions.length + 1;
    QRL_ALLOC(batch->rewards, qrl_product(batch->steps, width));
    batch->actions = batch->rewards + batch->steps;
    batch->observations = batch->actions + batch->steps * policy->actions.length;
    return QRL_OK;
}

void qrl_transitions_release(qrl_transitions *batch) {
    free(batch->lengths);
    free(batch->terminated);
    free(batch->returns);
    free(batch->rewards);
    free(batch->final_observations);
    free(batch->inputs);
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

static qrl_status copy_rows(const qrl_space *space, const char *name, size_t count,
                            const double *rows, size_t length, double *copy) {
    QRL_TRY(qrl_check_numbers(name, rows, length, qrl_product(count, space->length)));
    if (rows && length > 0) {
        memcpy(copy, rows, length * sizeof *copy);
    }
    return qrl_space_check(space, name, count, copy);
}

static qrl_status copy_actions(qrl_transitions *batch, const qrl_space *space,
                               const qrl_episodes *episodes) {
    if (episodes->action_values || !qrl_space_is_index(space)) {
        return copy_rows(space, "action_values", batch->steps, episodes->action_values,
                         episodes->action_values_length, batch->actions);
    }
    QRL_REQUIRE(episodes->actions);
    for (size_t t = 0; t < batch->steps; t++) {
        QRL_TRY(qrl_check_choice("an action", episodes->actions[t], (int64_t)space->low[0],
                                 (int64_t)space->high[0]));
        batch->actions[t] = episodes->actions[t];
    }
    return QRL_OK;
}

static void copy_episodes(qrl_transitions *batch, const qrl_episodes *episodes) {
    memcpy(batch->rewards, episodes->rewards, batch->steps * sizeof *batch->rewards);
    for (size_t i = 0, t = 0; i < batch->episodes; i++) {
        batch->lengths[i] = episodes->lengths[i];
        batch->truncated[i] = episodes->truncated && episodes->truncated[i];
        batch->terminated[i] =
            episodes->terminated ? episodes->terminated[i] != 0 : !batch->truncated[i];
        for (const size_t end = t + batch->lengths[i]; t < end; t++) {
            batch->returns[i] += batch->last_rewards[i] = batch->rewards[t];
        }
    }
}

/* That of a terminated episode is not used, so a host may fill it with anything finite. */
static qrl_status copy_finals(qrl_transitions *batch, const qrl_space *space,
                              const qrl_episodes *episodes) {
    const size_t width = space->length;
    QRL_TRY(qrl_check_numbers("final_observations", episodes->final_observations,
                              episodes->final_observations_length, batch->episodes * width));
    QRL_ALLOC(batch->final_observations, batch->episodes * width);
    for (size_t i = 0, end = 0; width > 0 && i < batch->episodes; i++) {
        end += batch->lengths[i];
        const double *row = batch->terminated[i] ? batch->observations + (end - 1) * width
                                                 : episodes->final_observations + i * width;
        QRL_TRY(copy_rows(space, "a final observation", 1, row, width,
                          batch->final_observations + i * width));
    }
    return QRL_OK;
}

qrl_status qrl_transitions_read(qrl_transitions *batch, const qrl_policy *policy,
                                const qrl_episodes *theirs) {
    const qrl_space *observations = &policy->stage.space;
    qrl_episodes episodes = {0};
    QRL_TRY(qrl_struct_read("episodes", theirs, &episodes, sizeof episodes));
    QRL_TRY(check_lengths(&episodes));
    QRL_TRY(qrl_check_numbers("rewards", episodes.rewards, episodes.steps, episodes.steps));
    batch->steps = episodes.steps;
    QRL_TRY(qrl_transitions_allocate_episodes(batch, episodes.count));
    QRL_TRY(qrl_transitions_allocate_steps(batch, policy));
    QRL_TRY(copy_rows(observations, "observations", batch->steps, episodes.observations,
                      episodes.observations_length, batch->observations));
    QRL_TRY(copy_actions(batch, &policy->actions, &episodes));
    copy_episodes(batch, &episodes);
    const bool has_finals = episodes.final_observations || episodes.final_observations_length > 0 ||
                            observations->length == 0;
    return has_finals ? copy_finals(batch, observations, &episodes) : QRL_OK;
}

static void tame_column(const qrl_transitions *batch, const qrl_input_stage *stage, size_t i) {
    const size_t width = stage->space.length;
    const size_t rows = batch->steps + (batch->final_observations ? batch->episodes : 0);
    qrl_interval bulk = {NAN, NAN};
    for (size_t row = 0; row < rows; row++) {
        double *reading = row < batch->steps
                              ? &batch->observations[row * width + i]
                              : &batch->final_observations[(row - batch->steps) * width + i];
        if (fabs(*reading - stage->centre[i]) <= WILD * stage->scale[i]) {
            continue;
        }
        if (isnan(bulk.low)) {
            bulk = qrl_bulk_of((qrl_column){batch->observations + i, batch->steps, width});
        }
        const double nearest = fmin(fmax(*reading, bulk.low), bulk.high);
        if (fabs(*reading - nearest) > WILD * fmax(stage->scale[i], bulk.high - bulk.low)) {
            *reading = nearest;
        }
    }
}

/* A given scale cuts no input off, and gradients grow with the inputs. One wild reading would swamp
 * a critic and Adam's moments for the rest of the run, so learners see an ordinary one instead. */
static void tame_readings(const qrl_transitions *batch, const qrl_input_stage *stage) {
    for (size_t i = 0; *stage->limit == INFINITY && i < stage->space.length; i++) {
        if (!stage->space.discrete[i]) {
            tame_column(batch, stage, i);
        }
    }
}

qrl_status qrl_transitions_encode(qrl_transitions *batch, const qrl_policy *policy,
                                  const qrl_space *actions) {
    const qrl_input_stage *stage = &policy->stage;
    const size_t rows = batch->steps + batch->episodes;
    QRL_ALLOC(batch->inputs, rows * stage->inputs + batch->steps * actions->length);
    batch->final_inputs = batch->inputs + batch->steps * stage->inputs;
    batch->draws = batch->inputs + rows * stage->inputs;
    tame_readings(batch, stage);
    qrl_stage_encode(stage, batch->steps, batch->observations, batch->inputs);
    if (batch->final_observations) {
        qrl_stage_encode(stage, batch->episodes, batch->final_observations, batch->final_inputs);
    }
    policy->head.table->distribution->to_draws(actions, batch->steps, batch->actions, batch->draws);
    return QRL_OK;
}

qrl_status qrl_transitions_require_finals(const qrl_transitions *batch) {
    const uint8_t *cut =
        batch->final_observations ? NULL : memchr(batch->terminated, 0, batch->episodes);
    return cut ? QRL_FAIL(QRL_ERROR_ARGUMENT,
                          "episode %td was cut short, so the critic needs final_observations",
                          cut - batch->terminated)
               : QRL_OK;
}
