#include "leak.h"

#include <math.h>

static double move(double x, double drive) { return 0.95 * x + 0.1 * drive; }

static uint32_t length_of(const leak *tank) { return tank->steps ? tank->steps : LEAK_STEPS; }

static double reading(const leak *tank, double x) {
    return tank->origin + (tank->unit != 0 ? tank->unit : 1) * x;
}

static double reward(const leak *tank, double x) {
    const double unit = tank->reward_unit != 0 ? tank->reward_unit : 1;
    return tank->reward_offset + unit * (tank->upturned ? x * x : -x * x);
}

static int32_t reset(void *user, const qrl_env_batch *batch) {
    leak *tank = user;
    for (size_t i = 0; i < batch->count; i++) {
        batch->states[i] = batch->starts[i];
        batch->observations[i] = reading(tank, batch->states[i]);
        tank->widest_start = fmax(tank->widest_start, fabs(batch->states[i]));
    }
    return 0;
}

static int32_t step(void *user, const qrl_env_batch *batch) {
    leak *tank = user;
    for (size_t i = 0; i < batch->count; i++) {
        const double drive = batch->action_values[i];
        CHECK(fabs(drive) <= 1 && (tank->real || drive == round(drive)));
        batch->states[i] = move(batch->states[i], drive);
        batch->observations[i] = reading(tank, batch->states[i]);
        batch->rewards[i] = reward(tank, batch->states[i]);
        if (++tank->steps_taken == tank->glitch_at) {
            if (tank->glitch_kind == IN_CALLBACK) {
                return 42;
            }
            (tank->glitch_kind == IN_REWARD ? batch->rewards : batch->observations)[i] =
                tank->glitch;
        }
    }
    return 0;
}

qrl_env *leak_env(leak *tank) {
    const uint8_t discrete = !tank->real;
    qrl_env_options options;
    OK(qrl_env_options_init(&options, sizeof options));
    options.name = "leak";
    options.observation_size = options.state_size = options.start_size = 1;
    options.action_space =
        &(qrl_space){sizeof(qrl_space), 1, &(double){-1}, &(double){1}, &discrete, NULL};
    options.start_names = (const char *[]){"x"};
    options.start_ranges = (double[]){-1, 1};
    options.max_steps = length_of(tank);
    options.max_batch = tank->max_batch ? tank->max_batch : 256;
    options.scale = tank->scale > 0 ? &tank->scale : NULL;
    options.thread_safe = 1;
    options.failure = QRL_FAILURE_NEVER;
    options.reset = reset;
    options.step = step;
    options.user = tank;
    qrl_env *env = NULL;
    OK(qrl_env_create_custom(&options, &env));
    return env;
}

/* The drive that brings x nearest to 0. */
static double best_drive(const leak *tank, double x) {
    const double drive = fmax(fmin(-9.5 * x, 1), -1);
    return tank->real ? drive : round(drive);
}

double leak_score(const leak *tank, qrl_policy *policy) {
    enum { STARTS = 20 };
    double idle_cost = 0;
    double best_cost = 0;
    double cost = 0;
    for (int i = 0; i < STARTS; i++) {
        double x = 0.8 * ((2 * i + 1.0) / STARTS - 1);
        double idle = x;
        double best = x;
        for (uint32_t t = 0; t < length_of(tank); t++) {
            double drive = NAN;
            OK(qrl_policy_act_values(policy, &(double){reading(tank, x)}, 1, 1, &drive, 1));
            x = move(x, drive);
            idle = move(idle, 0);
            best = move(best, best_drive(tank, best));
            cost += x * x;
            idle_cost += idle * idle;
            best_cost += best * best;
        }
    }
    return (idle_cost - cost) / (idle_cost - best_cost);
}

const qrl_episodes *leak_record(const leak *tank, qrl_policy *policy, qrl_random *stream,
                                leak_log *log) {
    for (size_t episode = 0, t = 0; episode < LOG_EPISODES; episode++) {
        double x = uniform(stream, -1, 1);
        for (const size_t end = t + LEAK_STEPS; t < end; t++) {
            log->observations[t] = reading(tank, x);
            log->actions[t] =
                tank->real ? uniform(stream, -1, 1) : qrl_random_below(stream, 3) - 1.0;
            if (policy) {
                OK(qrl_policy_act_values(policy, &log->observations[t], 1, 0, &log->actions[t], 1));
            }
            x = move(x, log->actions[t]);
            log->rewards[t] = reward(tank, x);
        }
        log->lengths[episode] = LEAK_STEPS;
        log->truncated[episode] = 1;
        log->finals[episode] = reading(tank, x);
    }
    log->episodes = (qrl_episodes){.size = sizeof log->episodes,
                                   .count = LOG_EPISODES,
                                   .steps = LOG_STEPS,
                                   .lengths = log->lengths,
                                   .observations = log->observations,
                                   .observations_length = LOG_STEPS,
                                   .action_values = log->actions,
                                   .action_values_length = LOG_STEPS,
                                   .rewards = log->rewards,
                                   .truncated = log->truncated,
                                   .final_observations = log->finals,
                                   .final_observations_length = LOG_EPISODES};
    return &log->episodes;
}
