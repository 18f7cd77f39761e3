/* The built-in environments, against their equations as the textbooks and Gymnasium state them. */
#include "support/fixtures.h"

#include <math.h>

typedef struct {
    double observation[3], reward;
    uint8_t terminated, truncated;
} outcome;

static double clip(double value, double low, double high) { return fmin(fmax(value, low), high); }

/* Each advances `state`, and says what the step shows. */
typedef outcome (*equations)(double state[2], double action);

static outcome pendulum(double state[2], double torque) {
    const double g = 10;
    const double mass = 1;
    const double length = 1;
    const double tilt = atan2(sin(state[0]), cos(state[0]));
    const double cost = pow(tilt, 2) + 0.1 * pow(state[1], 2) + 0.001 * pow(torque, 2);
    const double inertia = mass * length * length / 3;
    state[1] =
        clip(state[1] + 0.05 * (mass * g * length / 2 * sin(state[0]) + torque) / inertia, -8, 8);
    state[0] += 0.05 * state[1];
    return (outcome){{cos(state[0]), sin(state[0]), state[1]}, -cost, 0, 0};
}

static outcome drive(double state[2], double push, double goal) {
    state[1] = clip(state[1] + push - 0.0025 * cos(3 * state[0]), -0.07, 0.07);
    state[0] = fmin(state[0] + state[1], 0.6);
    if (state[0] <= -1.2) {
        state[0] = -1.2;
        state[1] = fmax(state[1], 0);
    }
    return (outcome){{state[0], state[1]}, -1, state[0] >= goal && state[1] >= 0, 0};
}

static outcome car(double state[2], double action) {
    return drive(state, (action - 1) / 1000, 0.5);
}

static outcome continuous_car(double state[2], double force) {
    outcome next = drive(state, 0.0015 * force, 0.45);
    next.reward = (next.terminated ? 100 : 0) - force * force / 10;
    return next;
}

/* Takes ten random steps from a state within `reach`, and returns whether the episode ended. */
static bool follow(qrl_env *env, equations advance, const double reach[2][2], qrl_random *stream) {
    const qrl_env_info info = env_info_of(env);
    const qrl_space *space = info.action_space;
    double state[2];
    outcome found = {0};
    for (size_t i = 0; i < 2; i++) {
        state[i] = uniform(stream, reach[i][0], reach[i][1]);
        OK(qrl_env_set_start(env, info.start_names[i], state[i], state[i]));
    }
    OK(qrl_env_reset(env, 0, 1, found.observation, info.observation_size));
    NEAR(found.observation[info.observation_size - 1], state[1], 0);
    for (int t = 0; t < 10 && !found.terminated; t++) {
        const double drawn = uniform(stream, space->low[0], space->high[0]);
        const double action = space->discrete[0] ? round(drawn) : drawn;
        OK(qrl_env_step_values(env, 1, &action, 1, found.observation, info.observation_size,
                               &found.reward, &found.terminated, &found.truncated));
        const outcome expected = advance(state, action);
        ALL_NEAR(found.observation, expected.observation, 3, 1e-12);
        NEAR(found.reward, expected.reward, 1e-11);
        CHECK(found.terminated == expected.terminated && !found.truncated);
    }
    return found.terminated;
}

static int count_endings(const char *name, equations advance, const double reach[2][2]) {
    qrl_env *env = builtin_env(name);
    qrl_random stream = {1};
    int endings = 0;
    for (int episode = 0; episode < 500; episode++) {
        endings += follow(env, advance, reach, &stream);
    }
    qrl_env_free(env);
    return endings;
}

Test(dynamics, pendulum) {
    CHECK(count_endings("Pendulum-v1", pendulum, (const double[2][2]){{-20, 20}, {-8, 8}}) == 0);
}

Test(dynamics, mountain_cars) {
    const double reach[2][2] = {{-1.2, 0.6}, {-0.07, 0.07}};
    CHECK(count_endings("MountainCar-v0", car, reach) > 20);
    CHECK(count_endings("MountainCarContinuous-v0", continuous_car, reach) > 20);
}

Test(dynamics, limits_starts_and_actions_are_gymnasiums) {
    static const struct {
        const char *name;
        uint32_t max_steps;
        double actions[2], starts[4];
    } tasks[] = {{"Pendulum-v1", 200, {-2, 2}, {-M_PI, M_PI, -1, 1}},
                 {"MountainCar-v0", 200, {0, 2}, {-0.6, -0.4, 0, 0}},
                 {"MountainCarContinuous-v0", 999, {-1, 1}, {-0.6, -0.4, 0, 0}},
                 {"FrozenLake-v1", 100, {0, 3}, {0}}};
    for (size_t i = 0; i < QRL_COUNT(tasks); i++) {
        qrl_env *env = builtin_env(tasks[i].name);
        const qrl_env_info info = env_info_of(env);
        CHECK(info.max_steps == tasks[i].max_steps &&
              *info.action_space->low == tasks[i].actions[0] &&
              *info.action_space->high == tasks[i].actions[1]);
        ALL_NEAR(info.start_ranges, tasks[i].starts, 2 * (size_t)info.start_size, 0);
        qrl_env_free(env);
    }
}

/* ---- FrozenLake ---- */

enum { CELLS = 16, MOVES = 4, WALKERS = 20000, GOAL = 15 };

static bool is_hole(int cell) { return cell == 5 || cell == 7 || cell == 11 || cell == 12; }

/* Left, down, right and up. */
static int moved(int cell, int move) {
    const int to[MOVES] = {cell % 4 > 0 ? cell - 1 : cell, cell < 12 ? cell + 4 : cell,
                           cell % 4 < 3 ? cell + 1 : cell, cell >= 4 ? cell - 4 : cell};
    return to[move];
}

/* Counts the steps of random walks, by their cell, their action and the cell that they reach. */
static void walk(double counts[CELLS][MOVES][CELLS]) {
    static struct {
        double before[WALKERS], cells[WALKERS], rewards[WALKERS];
        int32_t actions[WALKERS];
        uint8_t ended[WALKERS], terminated[WALKERS], truncated[WALKERS];
    } w;
    qrl_env *env = builtin_env("FrozenLake-v1");
    qrl_random stream = {1};
    OK(qrl_env_reset(env, 1, WALKERS, w.cells, WALKERS));
    ALL_NEAR(w.cells, w.before, WALKERS, 0);
    for (int t = 0; t < 30; t++) {
        for (size_t i = 0; i < WALKERS; i++) {
            w.before[i] = w.cells[i];
            w.ended[i] = w.terminated[i];
            w.actions[i] = (int32_t)qrl_random_below(&stream, MOVES);
        }
        OK(qrl_env_step(env, WALKERS, w.actions, w.cells, WALKERS, w.rewards, w.terminated,
                        w.truncated));
        for (size_t i = 0; i < WALKERS; i++) {
            const int cell = (int)w.cells[i];
            counts[(int)w.before[i]][w.actions[i]][cell] += !w.ended[i];
            CHECK(w.terminated[i] == (is_hole(cell) || cell == GOAL));
            CHECK(w.rewards[i] == (cell == GOAL && !w.ended[i]));
        }
    }
    qrl_env_free(env);
}

Test(dynamics, frozen_lake_slips_to_either_side_but_never_back) {
    static double counts[CELLS][MOVES][CELLS];
    walk(counts);
    for (int pair = 0; pair < CELLS * MOVES; pair++) {
        const int cell = pair / MOVES;
        double chances[CELLS] = {0};
        double total = 0;
        for (int move = 0; move < MOVES; move++) {
            chances[moved(cell, move)] += (move != (pair + 2) % MOVES) / 3.0;
        }
        for (int next = 0; next < CELLS; next++) {
            total += counts[cell][pair % MOVES][next];
        }
        CHECK(is_hole(cell) || cell == GOAL ? total == 0 : total > 100);
        for (int next = 0; next < CELLS; next++) {
            const double expected = total * chances[next];
            NEAR(counts[cell][pair % MOVES][next], expected, 4 * sqrt(expected));
        }
    }
}
