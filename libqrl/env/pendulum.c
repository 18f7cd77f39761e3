/* A pendulum to swing up with a weak motor, with Gymnasium's constants. */
#include "base/random.h"
#include "base/statistics.h"
#include "env/env.h"

#include <math.h>
#include <string.h>

enum { ANGLE, VELOCITY, STATE_SIZE, OBSERVATION_SIZE = 3 };

/* Angular accelerations of a uniform rod of 1 kg and 1 m, under a gravity of 10. */
static const double PER_SINE = 15;
static const double PER_TORQUE = 3;
static const double TIME_STEP = 0.05;
static const double TOP_SPEED = 8;

static void observe(const double *state, double *observation) {
    observation[0] = cos(state[ANGLE]);
    observation[1] = sin(state[ANGLE]);
    observation[2] = state[VELOCITY];
}

static int32_t reset(void *user, const qrl_env_batch *batch) {
    (void)user;
    memcpy(batch->states, batch->starts, sizeof(double) * STATE_SIZE * batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        observe(batch->states + STATE_SIZE * i, batch->observations + OBSERVATION_SIZE * i);
    }
    return 0;
}

static double cost(const double *state, double torque) {
    const double tilt = state[ANGLE] - 2 * QRL_PI * floor(state[ANGLE] / (2 * QRL_PI) + 0.5);
    return tilt * tilt + 0.1 * state[VELOCITY] * state[VELOCITY] + 0.001 * torque * torque;
}

static int32_t step(void *user, const qrl_env_batch *batch) {
    (void)user;
    for (size_t i = 0; i < batch->count; i++) {
        double *state = batch->states + STATE_SIZE * i;
        const double torque = batch->action_values[i];
        const double acceleration = PER_SINE * sin(state[ANGLE]) + PER_TORQUE * torque;
        batch->rewards[i] = -cost(state, torque);
        state[VELOCITY] = qrl_cut_off(state[VELOCITY] + acceleration * TIME_STEP, TOP_SPEED);
        state[ANGLE] += state[VELOCITY] * TIME_STEP;
        observe(state, batch->observations + OBSERVATION_SIZE * i);
    }
    return 0;
}

void qrl_describe_pendulum(qrl_env_options *options) {
    static const double scale[] = {1, 1, 8};
    static const char *const names[] = {"angle", "velocity"};
    static const double ranges[] = {-QRL_PI, QRL_PI, -1, 1};
    static const double torques[] = {-2, 2};
    static const qrl_space actions = {sizeof actions, 1, .low = torques, .high = torques + 1};
    options->observation_size = OBSERVATION_SIZE;
    options->state_size = options->start_size = STATE_SIZE;
    options->action_space = &actions;
    options->failure = QRL_FAILURE_UNKNOWN;
    options->scale = scale;
    options->guessed_scale = 1;
    options->start_names = names;
    options->start_ranges = ranges;
    options->reset = reset;
    options->step = step;
}
