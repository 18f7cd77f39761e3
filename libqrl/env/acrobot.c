/* The acrobot of Sutton and Barto's book, with Gymnasium's constants: two links of unit mass,
 * length and moment of inertia, each with its centre of mass halfway along. */
#include "base/random.h"
#include "env/env.h"

#include <math.h>
#include <string.h>

enum { ANGLE1, ANGLE2, VELOCITY1, VELOCITY2, STATE_SIZE };
enum { OBSERVATION_SIZE = 6 };

static const double GRAVITY = 9.8;
static const double TIME_STEP = 0.2;
#define VELOCITY1_LIMIT (4 * QRL_PI)
#define VELOCITY2_LIMIT (9 * QRL_PI)

static void observe(const double *state, double *observation) {
    observation[0] = cos(state[ANGLE1]);
    observation[1] = sin(state[ANGLE1]);
    observation[2] = cos(state[ANGLE2]);
    observation[3] = sin(state[ANGLE2]);
    observation[4] = state[VELOCITY1];
    observation[5] = state[VELOCITY2];
}

static int32_t reset(void *user, const qrl_env_batch *batch) {
    (void)user;
    memcpy(batch->states, batch->starts, sizeof(double) * STATE_SIZE * batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        observe(batch->states + STATE_SIZE * i, batch->observations + OBSERVATION_SIZE * i);
    }
    return 0;
}

/* Solves the two equations of motion for the accelerations. */
static void differentiate(const double *state, double torque, double *rate) {
    const double cosine = cos(state[ANGLE2]);
    const double sine = sin(state[ANGLE2]);
    const double inertia1 = 3.5 + cosine;
    const double inertia2 = 1.25;
    const double coupling = 1.25 + 0.5 * cosine;
    const double weight2 = 0.5 * GRAVITY * sin(state[ANGLE1] + state[ANGLE2]);
    const double load1 = 1.5 * GRAVITY * sin(state[ANGLE1]) + weight2 -
                         state[VELOCITY2] * (0.5 * state[VELOCITY2] + state[VELOCITY1]) * sine;
    const double load2 = weight2 + 0.5 * state[VELOCITY1] * state[VELOCITY1] * sine - torque;
    rate[ANGLE1] = state[VELOCITY1];
    rate[ANGLE2] = state[VELOCITY2];
    rate[VELOCITY2] =
        (coupling * load1 - inertia1 * load2) / (inertia1 * inertia2 - coupling * coupling);
    rate[VELOCITY1] = -(coupling * rate[VELOCITY2] + load1) / inertia1;
}

/* One step of the classical Runge-Kutta method. */
static void advance(double *state, double torque) {
    static const double reach[] = {0, 0.5, 0.5, 1};
    static const double weight[] = {1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6};
    double rate[STATE_SIZE] = {0};
    double change[STATE_SIZE] = {0};
    for (int stage = 0; stage < 4; stage++) {
        double probe[STATE_SIZE];
        for (int i = 0; i < STATE_SIZE; i++) {
            probe[i] = state[i] + reach[stage] * TIME_STEP * rate[i];
        }
        differentiate(probe, torque, rate);
        for (int i = 0; i < STATE_SIZE; i++) {
            change[i] += weight[stage] * TIME_STEP * rate[i];
        }
    }
    state[ANGLE1] = remainder(state[ANGLE1] + change[ANGLE1], 2 * QRL_PI);
    state[ANGLE2] = remainder(state[ANGLE2] + change[ANGLE2], 2 * QRL_PI);
    state[VELOCITY1] =
        fmax(-VELOCITY1_LIMIT, fmin(state[VELOCITY1] + change[VELOCITY1], VELOCITY1_LIMIT));
    state[VELOCITY2] =
        fmax(-VELOCITY2_LIMIT, fmin(state[VELOCITY2] + change[VELOCITY2], VELOCITY2_LIMIT));
}

static int32_t step(void *user, const qrl_env_batch *batch) {
    (void)user;
    for (size_t i = 0; i < batch->count; i++) {
        double *state = batch->states + STATE_SIZE * i;
        double *seen = batch->observations + OBSERVATION_SIZE * i;
        advance(state, batch->actions[i] - 1);
        observe(state, seen);
        const double tip_height = -seen[0] - (seen[0] * seen[2] - seen[1] * seen[3]);
        batch->terminated[i] = tip_height > 1;
        batch->rewards[i] = batch->terminated[i] ? 0 : -1;
    }
    return 0;
}

void qrl_describe_acrobot(qrl_env_options *options) {
    static const double scale[] = {1, 1, 1, 1, VELOCITY1_LIMIT, VELOCITY2_LIMIT};
    static const char *const names[] = {"angle1", "angle2", "velocity1", "velocity2"};
    static const double ranges[] = {-0.1, 0.1, -0.1, 0.1, -0.1, 0.1, -0.1, 0.1};
    options->observation_size = OBSERVATION_SIZE;
    options->state_size = options->start_size = STATE_SIZE;
    options->actions = 3;
    options->failure = QRL_FAILURE_TIME_LIMIT;
    options->scale = scale;
    options->start_names = names;
    options->start_ranges = ranges;
    options->reset = reset;
    options->step = step;
}
