/* Every poll asks the hook here, so polls can be counted. */
#include "base/linalg.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "platform/ticking.h"
#include "support/policies.h"

#include <math.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

TestSuite(interrupt, .timeout = 600);

static long polls, stopping_poll;

static int32_t count_polls(void *unused) {
    (void)unused;
    return ++polls == stopping_poll;
}

static void stop_at(long poll) {
    polls = 0;
    stopping_poll = poll;
    qrl_set_interrupt(count_polls, NULL);
}

enum { RESULTS = 4 };

typedef qrl_status (*call_fn)(void *subject, double setting, double results[RESULTS]);

/* The call polls at least `least` times. Stopped at polls from its first to its last, it asks no
 * more, and then gives the usual bits. Another setting comes between, so that nothing is cached. */
static void check_stops(call_fn call, void *subject, long least) {
    double usual[RESULTS] = {0};
    double again[RESULTS] = {0};
    OK(call(subject, 0.3, usual));
    OK(call(subject, 0.4, again));
    stop_at(0);
    OK(call(subject, 0.3, again));
    const long total = polls;
    cr_assert_geq(total, least, "only %ld polls", total);
    const long places[] = {1, total / 4, total / 2, 3 * total / 4, total - 1};
    for (size_t i = 0; i < QRL_COUNT(places); i++) {
        stop_at(1);
        FAILS(call(subject, 0.4, again), QRL_ERROR_INTERRUPTED, "interrupt");
        stop_at(places[i]);
        FAILS(call(subject, 0.3, again), QRL_ERROR_INTERRUPTED, "interrupt");
        CHECK(polls == places[i]);
        stop_at(0);
        OK(call(subject, 0.3, again));
        ALL_NEAR(again, usual, RESULTS, 0);
    }
}

/* ---- Circuits of one parameter, one input and one output ---- */

static const qrl_angle BY_PARAM[2] = {{0.1, &(qrl_term){1, 0, QRL_NONE}, 1}};
static const qrl_angle BY_INPUT[2] = {{0.2, &(qrl_term){1, 0, 0}, 1}};

static qrl_status differentiate(void *circuit, double param, double results[RESULTS]) {
    return qrl_circuit_gradient(circuit, &param, 1, 1, &(double){0.5}, 1, NULL, 0, results, 1,
                                results + 1, 1, results + 2, 1);
}

static void check_circuit(qrl_circuit *circuit, const char *product, size_t copies, long least) {
    const char *products[200];
    for (size_t i = 0; i < copies; i++) {
        products[i] = product;
    }
    OK(qrl_circuit_observe(circuit, NULL, products, copies));
    check_stops(differentiate, circuit, least);
    qrl_circuit_free(circuit);
}

/* The first half depends on no input, which the lanes engine runs when it binds. */
static qrl_circuit *deep_circuit(uint32_t qubits, uint32_t pairs) {
    qrl_circuit *circuit = empty_circuit(qubits, 1, 1);
    for (uint32_t i = 0; i < pairs; i++) {
        const uint32_t wires[] = {i % qubits, (i + 1) % qubits};
        OK(qrl_circuit_add(circuit, "ry", wires, 1, i < pairs / 2 ? BY_PARAM : BY_INPUT, 1));
        OK(qrl_circuit_add(circuit, "cx", wires, 2, NULL, 0));
    }
    return circuit;
}

static qrl_circuit *photonic(uint32_t modes, uint32_t cutoff) {
    qrl_circuit_options options;
    OK(qrl_circuit_options_init(&options, sizeof options));
    options.modes = modes;
    options.cutoff = cutoff;
    options.params = options.inputs = 1;
    options.max_leak = 1;
    qrl_circuit *circuit = NULL;
    OK(qrl_circuit_create(&options, &circuit));
    OK(qrl_circuit_add(circuit, "displace", &(uint32_t){0}, 1, BY_INPUT, 2));
    return circuit;
}

Test(interrupt, one_sample_of_a_deep_circuit_on_lanes) {
    check_circuit(deep_circuit(3, 5000), "Z0", 1, 50);
}

Test(interrupt, one_sample_of_a_deep_circuit_on_the_dense_engine) {
    check_circuit(deep_circuit(11, 3000), "Z0", 1, 10);
}

Test(interrupt, each_tile_of_a_wide_register) { check_circuit(deep_circuit(18, 4), "Z0", 1, 48); }

Test(interrupt, each_matrix_gate) {
    const double swap[32] = {[0] = 1, [12] = 1, [18] = 1, [30] = 1};
    qrl_circuit *circuit = deep_circuit(3, 4);
    for (uint32_t i = 0; i < 50; i++) {
        OK(qrl_circuit_add_unitary(circuit, (uint32_t[]){i % 2, 2}, 2, swap, 32));
    }
    check_circuit(circuit, "Z0", 1, 100);
}

Test(interrupt, each_product_of_a_long_observable) {
    static const char *const products[] = {"X0", "X1", "X2", "X3", "X4", "X5", "X6", "X7", "X8"};
    qrl_circuit *wide = deep_circuit(11, 20);
    OK(qrl_circuit_observe(wide, NULL, products, QRL_COUNT(products)));
    check_stops(differentiate, wide, QRL_COUNT(products));
    qrl_circuit_free(wide);
    check_circuit(photonic(2, 3), "x0 n1", 200, 400);
    check_circuit(deep_circuit(3, 4), "X0 Y1", 200, 200);
}

Test(interrupt, compiling_a_long_run_of_flips) {
    qrl_circuit *circuit = deep_circuit(3, 1);
    double results[RESULTS];
    for (uint32_t i = 0; i < 200; i++) {
        OK(qrl_circuit_add(circuit, "cx", (uint32_t[]){i % 2, 2}, 2, NULL, 0));
    }
    OK(qrl_circuit_observe(circuit, NULL, &(const char *){"Z1"}, 1));
    stop_at(100);
    FAILS(differentiate(circuit, 0.3, results), QRL_ERROR_INTERRUPTED, "interrupt");
    stop_at(0);
    OK(differentiate(circuit, 0.3, results));
    NEAR(results[0], cos(0.35), 1e-12);
    qrl_circuit_free(circuit);
}

Test(interrupt, each_large_block_of_a_beamsplitter) {
    qrl_circuit *circuit = photonic(2, 100);
    OK(qrl_circuit_add(circuit, "beamsplitter", (uint32_t[]){0, 1}, 2, BY_PARAM, 2));
    check_circuit(circuit, "n1", 1, 200);
}

Test(interrupt, one_gate_on_a_large_photonic_state) { check_circuit(photonic(9, 4), "x0", 1, 50); }

Test(interrupt, a_deep_photonic_circuit) {
    qrl_circuit *circuit = photonic(3, 6);
    for (uint32_t i = 0; i < 400; i++) {
        OK(qrl_circuit_add(circuit, "beamsplitter", (uint32_t[]){i % 2, 2}, 2, BY_PARAM, 2));
    }
    check_circuit(circuit, "n1", 1, 8);
}

static qrl_status read_state(void *circuit, double param, double results[RESULTS]) {
    static double state[2 << 17];
    QRL_TRY(qrl_circuit_state(circuit, &param, 1, &param, 1, state, QRL_COUNT(state)));
    memcpy(results, state, RESULTS * sizeof *state);
    return QRL_OK;
}

Test(interrupt, copying_out_a_state) {
    qrl_circuit *circuits[] = {deep_circuit(17, 2), photonic(17, 2)};
    for (size_t i = 0; i < 2; i++) {
        check_stops(read_state, circuits[i], 20);
        qrl_circuit_free(circuits[i]);
    }
}

/* ---- Policies ---- */

static qrl_status find_many_probabilities(void *policy, double reading, double results[RESULTS]) {
    enum { BATCH = 100000 };
    static double observations[BATCH * 4];
    static double probabilities[BATCH * 2];
    observations[QRL_COUNT(observations) - 1] = reading;
    QRL_TRY(qrl_policy_probabilities(policy, BATCH, observations, QRL_COUNT(observations),
                                     probabilities, QRL_COUNT(probabilities)));
    memcpy(results, probabilities + QRL_COUNT(probabilities) - RESULTS, RESULTS * sizeof *results);
    return QRL_OK;
}

Test(interrupt, a_huge_batch_of_probabilities) {
    qrl_env *env = builtin_env("CartPole-v0");
    qrl_policy *policies[] = {policy_for(env, 0), classical_policy(env, NULL, 0),
                              classical_policy(env, &(uint32_t){4}, 1)};
    for (size_t i = 0; i < 3; i++) {
        for (uint32_t threads = 1; threads <= (i == 0 ? 1 : 2); threads++) {
            qrl_set_interrupt(NULL, NULL);
            OK(qrl_policy_set_threads(policies[i], threads));
            check_stops(find_many_probabilities, policies[i], 40);
        }
        qrl_policy_free(policies[i]);
    }
    qrl_env_free(env);
}

/* ---- Memory, linear algebra and threads ---- */

Test(interrupt, zeroing_a_large_state) {
    qrl_circuit *circuit = deep_circuit(22, 2);
    double results[RESULTS];
    OK(qrl_circuit_observe(circuit, NULL, &(const char *){"Z0"}, 1));
    stop_at(2);
    FAILS(differentiate(circuit, 0.3, results), QRL_ERROR_INTERRUPTED, "interrupt");
    stop_at(0);
    OK(differentiate(circuit, 0.3, results));
    NEAR(results[0], cos(0.4), 1e-12);
    qrl_circuit_free(circuit);
    void *block = qrl_alloc_or_stop(256, 1 << 20);
    stop_at(15);
    CHECK(block && !qrl_alloc_or_stop(256, 1 << 20));
    CHECK(qrl_allocation_failure() == QRL_ERROR_INTERRUPTED);
    free(block);
}

static qrl_status solve(void *unused, double ridge, double results[RESULTS]) {
    enum { N = 640, ROWS = 128 };
    static double rows[ROWS * N];
    static double gram[N * N];
    double x[N] = {0};
    (void)unused;
    fill_uniform(&(qrl_random){1}, -1, 1, rows, QRL_COUNT(rows));
    memset(gram, 0, sizeof gram);
    QRL_TRY(qrl_add_gram(ROWS, N, rows, false, 1, gram));
    QRL_TRY(qrl_add_product(ROWS, N, rows, true, 1, rows, x));
    QRL_TRY(qrl_solve_positive(N, gram, ridge, x));
    memcpy(results, x, RESULTS * sizeof *x);
    return QRL_OK;
}

Test(interrupt, a_large_solve) { check_stops(solve, NULL, 100); }

/* Only an interrupt ends a helper's task. The caller's ends once a helper has begun. */
static qrl_status outlast_the_caller(void *begun, size_t task, size_t worker) {
    (void)task;
    while (worker == 0 && !atomic_load((atomic_bool *)begun)) {
        sched_yield();
    }
    atomic_store((atomic_bool *)begun, true);
    while (worker != 0) {
        QRL_TRY(qrl_poll_interrupt());
    }
    return QRL_OK;
}

Test(interrupt, reaches_helper_threads_while_the_caller_waits_for_them) {
    atomic_bool begun = false;
    stop_at(3);
    FAILS(qrl_parallel_for(3, 3, outlast_the_caller, &begun), QRL_ERROR_INTERRUPTED, "interrupt");
    CHECK(polls == 3);
}

Test(interrupt, a_real_time_call_reads_no_clock_without_a_hook_nor_when_it_is_short) {
    qrl_policy *deep = policy_from(deep_circuit(3, 5000), QRL_HEAD_BORN, 2, NULL, 0);
    qrl_policy *brief = policy_from(deep_circuit(3, 20), QRL_HEAD_BORN, 2, NULL, 0);
    int32_t action = 0;
    OK(qrl_policy_act(deep, &(double){0.5}, 1, 1, &action));
    CHECK(clock_readings == 0);
    stop_at(1);
    clock_readings = 0;
    OK(qrl_policy_act(brief, &(double){0.5}, 1, 1, &action));
    CHECK(clock_readings == 0);
    qrl_policy_free(deep);
    qrl_policy_free(brief);
}
