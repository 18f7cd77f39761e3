/* Times the real-time calls one by one on the paper's policy, and then on others. Each time
 * includes one reading of the clock, which the first row shows alone. */
#include "faults/specimens.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

enum { CALLS = 1000000, PACED_CALLS = 3000, INPUTS = 4, PARAMS = 56 };

static qrl_policy *policy;
static size_t observed = INPUTS;
static double observation[INPUTS], params[PARAMS], out[INPUTS];
static int32_t action;

static qrl_status nothing(void) { return QRL_OK; }
static qrl_status act(void) { return qrl_policy_act(policy, observation, INPUTS, 1, &action); }
static qrl_status sample(void) { return qrl_policy_act(policy, observation, INPUTS, 0, &action); }

static qrl_status probabilities(void) {
    return qrl_policy_probabilities(policy, 1, observation, INPUTS, out, 2);
}

static qrl_status radius(void) {
    return qrl_policy_certified_radius(policy, observation, INPUTS, out, INPUTS);
}

/* The library folds new parameters into the circuit when it next runs. */
static qrl_status replace_and_act(void) {
    params[0] = observation[0];
    MUST(qrl_policy_set_params(policy, params, PARAMS));
    return act();
}

static qrl_status act_values(void) {
    return qrl_policy_act_values(policy, observation, observed, 1, out, 1);
}

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static int ascending(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static void measure(const char *name, qrl_status (*call)(void), bool paced) {
    static int times[CALLS];
    const size_t calls = paced ? PACED_CALLS : CALLS;
    unsigned short seed[3] = {1};
    for (size_t i = 0; i < calls; i++) {
        for (size_t j = 0; j < INPUTS; j++) {
            observation[j] = 0.4 * erand48(seed) - 0.2;
        }
        if (paced) {
            nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        }
        const int64_t start = now();
        const qrl_status status = call();
        times[i] = (int)(now() - start);
        MUST(status);
    }
    qsort(times, calls, sizeof *times, ascending);
    printf("%-28s%9d%9d%9d%9d\n", name, times[calls / 2], times[calls * 99 / 100],
           times[calls * 999 / 1000], times[calls - 1]);
}

/* NULL `hidden` layers mean the default circuit. */
static void measure_other(const char *name, const char *task, const uint32_t *hidden,
                          size_t layers) {
    qrl_env *env = NULL;
    qrl_env_info info;
    MUST(qrl_env_create(task, &env));
    MUST(qrl_env_get_info(env, &info, sizeof info));
    MUST(hidden ? qrl_policy_create_classical(env, hidden, layers, NULL, &policy)
                : qrl_policy_create_for_env(env, NULL, &policy));
    observed = info.observation_size;
    measure(name, act_values, false);
    qrl_policy_free(policy);
    qrl_env_free(env);
}

int main(void) {
    qrl_env *env = NULL;
    MUST(qrl_env_create("CartPole-v0", &env));
    MUST(qrl_policy_create_for_env(env, NULL, &policy));
    MUST(qrl_policy_get_params(policy, params, PARAMS));
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("4 qubits, 3 layers, float64; peak memory %.1f MiB\n", (double)usage.ru_maxrss / 1024);
    printf("%-28s%9s%9s%9s%9s\n", "nanoseconds", "median", "99%", "99.9%", "worst");
    measure("the clock alone", nothing, false);
    measure("act, greedy", act, false);
    measure("act, sampled", sample, false);
    measure("probabilities", probabilities, false);
    measure("certified radius", radius, false);
    measure("set_params, then act", replace_and_act, false);
    measure("act, after sleeping 1 ms", act, true);
    qrl_policy_free(policy);
    qrl_env_free(env);
    measure_other("a real action, 4 qubits", "Pendulum-v1", NULL, 0);
    measure_other("a linear policy", "CartPole-v0", (uint32_t[]){0}, 0);
    measure_other("two layers of 32 units", "CartPole-v0", (uint32_t[]){32, 32}, 2);
    return 0;
}
