/* Runs the real-time calls on a new thread that may make no system call, on a painted stack, with
 * the host counting allocations and locks. Any call to BLAS takes a lock. */
#define _GNU_SOURCE
#include "faults/specimens.h"
#include "host.h"

#include <linux/seccomp.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* docs/embedding.md promises this. */
enum { STACK_BOUND = 16384 };
enum { STACK_BYTES = 1 << 20, PAINT = 0xa5, INPUTS = 4, MOST_ACTIONS = 4, MOST_PARAMS = 512 };
enum { BATCH = 1001 };

typedef struct trial {
    bool (*body)(const struct trial *setting);
    qrl_policy *policy;
    qrl_policy_info info;
    long acts;

    bool confined, finished, correct;
    long allocations, locks;
    const char *frame;
    size_t stack_used;
} trial;

static void *run_confined(void *argument) {
    trial *run = argument;
    run->frame = __builtin_frame_address(0);
    run->confined = prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0;
    const long allocations = allocator_calls;
    const long locks = lock_calls;
    run->correct = run->body(run);
    run->allocations = allocator_calls - allocations;
    run->locks = lock_calls - locks;
    run->finished = true;
    /* The C library's way out of a thread makes calls that strict mode forbids. */
    syscall(SYS_exit, 0);
    return NULL;
}

static void run_trial(trial *run) {
    static _Alignas(4096) unsigned char stack[STACK_BYTES];
    memset(stack, PAINT, sizeof stack);
    pthread_attr_t attributes;
    pthread_t thread;
    MUST_HOLD(pthread_attr_init(&attributes) == 0);
    MUST_HOLD(pthread_attr_setstack(&attributes, stack, sizeof stack) == 0);
    MUST_HOLD(pthread_create(&thread, &attributes, run_confined, run) == 0);
    MUST_HOLD(pthread_join(thread, NULL) == 0);
    pthread_attr_destroy(&attributes);
    const unsigned char *deepest = stack;
    while (*deepest == PAINT) {
        deepest++;
    }
    run->stack_used = (uintptr_t)run->frame - (uintptr_t)deepest;
}

/* ---- The calls ---- */

/* These are static to keep them out of the stack's measure. */
static double observations[BATCH * INPUTS], results[BATCH * MOST_ACTIONS], params[MOST_PARAMS];

static bool refuses_observation(const trial *run, double bad) {
    const double observation[INPUTS] = {0, 0, bad, 0};
    int32_t action = 0;
    return qrl_policy_act(run->policy, observation, INPUTS, 1, &action) == QRL_ERROR_ARGUMENT &&
           action == -1 && strstr(qrl_last_error(), "observation[2]") &&
           qrl_policy_probabilities(run->policy, 1, observation, INPUTS, results,
                                    run->info.actions) == QRL_ERROR_ARGUMENT &&
           qrl_policy_certified_radius(run->policy, observation, INPUTS, results, INPUTS) ==
               QRL_ERROR_ARGUMENT;
}

static bool refuses_misuse(const trial *run) {
    int32_t action = 0;
    params[0] = NAN;
    return qrl_policy_set_params(run->policy, params, run->info.params) == QRL_ERROR_ARGUMENT &&
           qrl_policy_set_params(run->policy, params, 1) == QRL_ERROR_ARGUMENT &&
           qrl_policy_act(run->policy, observations, INPUTS - 1, 1, &action) ==
               QRL_ERROR_ARGUMENT &&
           qrl_policy_act(run->policy, observations, INPUTS, 2, &action) == QRL_ERROR_ARGUMENT &&
           qrl_policy_act(run->policy, NULL, INPUTS, 1, &action) == QRL_ERROR_ARGUMENT;
}

static bool replaces_params(const trial *run, double size) {
    for (uint32_t i = 0; i < run->info.params; i++) {
        params[i] = size * cos(i + size);
    }
    return qrl_policy_set_params(run->policy, params, run->info.params) == QRL_OK;
}

/* Huge angles take the slow path of sine and cosine, and larger ones overflow. */
static bool survives_huge_angles(const trial *run) {
    static const double huge[INPUTS] = {1e25, -1e20, 1e15, 1e10};
    static const double overflowing[INPUTS] = {1e308, 1e308, 1e308, 1e308};
    int32_t action = 0;
    return replaces_params(run, 1e9) &&
           qrl_policy_act(run->policy, huge, INPUTS, 1, &action) == QRL_OK &&
           qrl_policy_act(run->policy, overflowing, INPUTS, 1, &action) == QRL_ERROR_NUMERIC &&
           action == -1;
}

static bool control(const trial *run) {
    bool good = refuses_observation(run, NAN) && refuses_observation(run, -INFINITY) &&
                refuses_misuse(run) && survives_huge_angles(run);
    for (long i = 0; good && i < run->acts; i++) {
        const double *observation = observations + i % BATCH * INPUTS;
        int32_t action = -1;
        good = (i % 100 != 0 || replaces_params(run, 1 + (double)(i % 7))) &&
               qrl_policy_act(run->policy, observation, INPUTS, (int32_t)(i % 2), &action) == 0 &&
               action >= 0 && action < (int32_t)run->info.actions &&
               qrl_policy_probabilities(run->policy, 1, observation, INPUTS, results,
                                        run->info.actions) == QRL_OK &&
               qrl_policy_certified_radius(run->policy, observation, INPUTS, results, INPUTS) == 0;
    }
    const size_t batch = run->acts < BATCH ? (size_t)run->acts : BATCH;
    return good && qrl_policy_probabilities(run->policy, batch, observations, batch * INPUTS,
                                            results, batch * run->info.actions) == QRL_OK;
}

/* Frees the policy, and returns the stack that it used. */
static size_t check_policy(qrl_policy *policy, long acts) {
    trial run = {.body = control, .policy = policy, .acts = acts};
    MUST(qrl_policy_get_info(policy, &run.info, sizeof run.info));
    MUST_HOLD(run.info.realtime == 1 && run.info.params <= MOST_PARAMS);
    run_trial(&run);
    MUST_HOLD(run.finished && "the kernel ends a thread that makes a system call");
    MUST_HOLD(run.correct);
    MUST_HOLD(run.allocations == 0);
    MUST_HOLD(run.locks == 0);
    qrl_policy_free(policy);
    return run.stack_used;
}

/* ---- The policies ---- */

static qrl_policy *ansatz_policy(uint32_t qubits, int32_t precision, int32_t head,
                                 uint32_t actions) {
    qrl_circuit_options shape;
    MUST(qrl_circuit_options_init(&shape, sizeof shape));
    shape.qubits = qubits;
    shape.inputs = INPUTS;
    shape.engine = QRL_ENGINE_LANES;
    shape.precision = precision;
    qrl_policy_options options;
    MUST(qrl_policy_options_init(&options, sizeof options));
    options.head = head;
    options.actions = actions;
    qrl_circuit *circuit = NULL;
    qrl_policy *policy = NULL;
    MUST(qrl_circuit_create_regqpg(&shape, 3, &circuit));
    MUST(qrl_policy_create(circuit, &options, &policy));
    qrl_circuit_free(circuit);
    return policy;
}

/* A policy has the promise however it came to be: cloned from one in training, or loaded. */
static qrl_policy *specimen_copy(specimen kind, bool through_text) {
    specimen_set set = specimens_create(kind, 1);
    qrl_policy *copy = NULL;
    char *text = NULL;
    MUST(qrl_policy_to_json(set.policy, &text));
    MUST(through_text ? qrl_policy_from_json(text, strlen(text), &copy)
                      : qrl_policy_clone(set.policy, &copy));
    qrl_text_free(text);
    specimens_free(&set);
    return copy;
}

/* Returns the most stack used on the instruction set in force. */
static size_t check_policies(long paper_acts) {
    const struct {
        qrl_policy *policy;
        long acts;
    } cases[] = {
        {ansatz_policy(4, QRL_PRECISION_FLOAT64, QRL_HEAD_BORN, 2), paper_acts},
        {ansatz_policy(1, QRL_PRECISION_FLOAT64, QRL_HEAD_BORN, 2), 2000},
        {ansatz_policy(4, QRL_PRECISION_FLOAT32, QRL_HEAD_BORN, 4), 2000},
        {ansatz_policy(3, QRL_PRECISION_FLOAT64, QRL_HEAD_SOFTMAX, 3), 2000},
        {ansatz_policy(8, QRL_PRECISION_FLOAT64, QRL_HEAD_BORN, 2), 100},
        {ansatz_policy(14, QRL_PRECISION_FLOAT64, QRL_HEAD_BORN, 2), 2},
        {specimen_copy(SPECIMEN_LANES, false), 2000},
        {specimen_copy(SPECIMEN_OUTCOME_MAP, true), 2000},
    };
    size_t most = 0;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const size_t used = check_policy(cases[i].policy, cases[i].acts);
        most = used > most ? used : most;
    }
    return most;
}

/* ---- The instruments must notice what they are there for ---- */

static bool take_a_lock(const trial *run) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    return run && pthread_mutex_lock(&lock) == 0;
}

static bool call_the_kernel(const trial *run) { return run && syscall(SYS_getpid) > 0; }

static void check_instruments(void) {
    const long before = allocator_calls;
    qrl_policy_free(ansatz_policy(1, QRL_PRECISION_FLOAT64, QRL_HEAD_BORN, 2));
    MUST_HOLD(allocator_calls > before);
    trial locking = {.body = take_a_lock};
    run_trial(&locking);
    MUST_HOLD(locking.locks == 1);
    trial calling = {.body = call_the_kernel};
    run_trial(&calling);
    MUST_HOLD(calling.finished != calling.confined);
    if (!calling.confined) {
        printf("SKIPPED the system-call check: strict seccomp is refused, as in most containers\n");
    }
}

static void check_who_lacks_the_promise(void) {
    for (specimen kind = 0; kind < SPECIMENS; kind++) {
        specimen_set set = specimens_create(kind, 0);
        qrl_policy_info info;
        MUST(qrl_policy_set_threads(set.policy, kind < SPECIMEN_DENSE ? 2 : 1));
        MUST(qrl_policy_get_info(set.policy, &info, sizeof info));
        MUST_HOLD(info.realtime == 0);
        specimens_free(&set);
    }
}

static bool can_force_isa(const char *name) {
    setenv("QRL_ISA", name, 1);
    const bool available = qrl_instruction_set(&(const char *){NULL}) == QRL_OK;
    MUST_HOLD(available || !strstr(qrl_last_error(), "disagree"));
    return available;
}

void check_realtime_promise(void) {
    static const char *const isas[] = {"baseline", "wide", "avx2", "avx512"};
    for (int i = 0; i < BATCH * INPUTS; i++) {
        observations[i] = sin(i);
    }
    size_t most = check_policies(1000000);
    printf("A million acts made no allocation, lock, system call or BLAS call. Stack: %zu bytes\n",
           most);
    check_instruments();
    check_who_lacks_the_promise();
    for (size_t i = 0; i < sizeof isas / sizeof *isas; i++) {
        const size_t used = can_force_isa(isas[i]) ? check_policies(2000) : 0;
        if (used > 0) {
            printf("The same holds with QRL_ISA=%s. Stack: %zu bytes\n", isas[i], used);
        }
        most = used > most ? used : most;
    }
    fflush(stdout);
    MUST_HOLD(most <= STACK_BOUND);
}
