/* Gymnasium's slippery lake of four cells by four. The observation is the cell, row by row. */
#include "env/env.h"

enum { SIDE = 4 };
enum { LEFT, DOWN, RIGHT, UP, DIRECTIONS };

/* The start, ice, holes and the goal. */
static const char LAKE[] = "S..."
                           ".O.O"
                           "...O"
                           "O..G";

/* The state and the observation are preset to the first cell. */
static int32_t reset(void *user, const qrl_env_batch *batch) {
    (void)user;
    (void)batch;
    return 0;
}

static int neighbour(int cell, int direction) {
    const int row = cell / SIDE + (direction == DOWN) - (direction == UP);
    const int column = cell % SIDE + (direction == RIGHT) - (direction == LEFT);
    return row < 0 || row >= SIDE || column < 0 || column >= SIDE ? cell : row * SIDE + column;
}

/* The step goes where it was meant to, or to either side of that, with equal chances. */
static int32_t step(void *user, const qrl_env_batch *batch) {
    (void)user;
    for (size_t i = 0; i < batch->count; i++) {
        const int slip = (int)(batch->seeds[i] % 3) - 1;
        const int cell =
            neighbour((int)batch->states[i], (batch->actions[i] + slip + DIRECTIONS) % DIRECTIONS);
        batch->states[i] = batch->observations[i] = cell;
        batch->rewards[i] = LAKE[cell] == 'G';
        batch->terminated[i] = LAKE[cell] == 'G' || LAKE[cell] == 'O';
    }
    return 0;
}

void qrl_describe_frozen_lake(qrl_env_options *options) {
    static const double cells[] = {0, SIDE * SIDE - 1};
    static const uint8_t discrete[] = {1};
    static const qrl_space observations = {sizeof observations, 1,        cells,
                                           cells + 1,           discrete, NULL};
    options->observation_space = &observations;
    options->state_size = 1;
    options->actions = DIRECTIONS;
    options->failure = QRL_FAILURE_UNREWARDED;
    options->reset = reset;
    options->step = step;
}
