/* Moore's (1990) car that must rock its way out of a valley, with Gymnasium's constants. */
#include "base/statistics.h"
#include "env/env.h"

#include <math.h>
#include <string.h>

enum { POSITION, VELOCITY, STATE_SIZE };

static const double GRAVITY = 0.0025;
static const double TOP_SPEED = 0.07;
static const double LEFT_END = -1.2;
static const double RIGHT_END = 0.6;

static int32_t reset(void *user, const qrl_env_batch *batch) {
    (void)user;
    const size_t bytes = sizeof(double) * STATE_SIZE * batch->count;
    memcpy(batch->states, batch->starts, bytes);
    memcpy(batch->observations, batch->starts, bytes);
    return 0;
}

/* Moves car i, and ends its episode if it has reached the goal. */
static void advance(const qrl_env_batch *batch, size_t i, double push, double goal) {
    double *state = batch->states + STATE_SIZE * i;
    const double velocity =
        qrl_cut_off(state[VELOCITY] + (push - GRAVITY * cos(3 * state[POSITION])), TOP_SPEED);
    state[POSITION] = fmin(fmax(state[POSITION] + velocity, LEFT_END), RIGHT_END);
    state[VELOCITY] = state[POSITION] == LEFT_END && velocity < 0 ? 0 : velocity;
    batch->terminated[i] = state[POSITION] >= goal && state[VELOCITY] >= 0;
    memcpy(batch->observations + STATE_SIZE * i, state, STATE_SIZE * sizeof *state);
}

static int32_t step_discrete(void *user, const qrl_env_batch *batch) {
    (void)user;
    for (size_t i = 0; i < batch->count; i++) {
        advance(batch, i, (batch->actions[i] - 1) * 0.001, 0.5);
        batch->rewards[i] = -1;
    }
    return 0;
}

static int32_t step_continuous(void *user, const qrl_env_batch *batch) {
    (void)user;
    for (size_t i = 0; i < batch->count; i++) {
        const double force = batch->action_values[i];
        advance(batch, i, force * 0.0015, 0.45);
        batch->rewards[i] = 100 * batch->terminated[i] - 0.1 * force * force;
    }
    return 0;
}

static void describe(qrl_env_options *options) {
    static const double scale[] = {1.2, 0.07};
    static const char *const names[] = {"position", "velocity"};
    static const double ranges[] = {-0.6, -0.4, 0, 0};
    options->observation_size = options->state_size = options->start_size = STATE_SIZE;
    options->failure = QRL_FAILURE_TIME_LIMIT;
    options->scale = scale;
    options->guessed_scale = 1;
    options->start_names = names;
    options->start_ranges = ranges;
    options->reset = reset;
}

void qrl_describe_mountain_car(qrl_env_options *options) {
    describe(options);
    options->actions = 3;
    options->step = step_discrete;
}

void qrl_describe_continuous_mountain_car(qrl_env_options *options) {
    static const double forces[] = {-1, 1};
    static const qrl_space actions = {sizeof actions, 1, .low = forces, .high = forces + 1};
    describe(options);
    options->action_space = &actions;
    options->step = step_continuous;
}
