/* Checks that threads change no result: threads ROUNDS
 *
 * A plain program, so that the thread sanitizer sees nothing but the library. */
#include "faults/specimens.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HOST_THREADS = 8, POOL_THREADS = 4, INPUTS = 4, BATCH = 20000 };

static double numbers[BATCH * INPUTS];

/* FNV-1a: results are compared by a digest of their bits. */
static uint64_t digest(uint64_t hash, const void *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) {
        hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
    }
    return hash;
}

static uint64_t run_batch(qrl_policy *policy, size_t batch) {
    qrl_policy_info info;
    MUST(qrl_policy_get_info(policy, &info, sizeof info));
    const size_t length = batch * info.scores;
    double *results = calloc(length + info.params, sizeof *results);
    MUST_HOLD(results != NULL);
    MUST(qrl_policy_scores(policy, batch, numbers, batch * INPUTS, results, length));
    if (info.actions > 0) {
        MUST(qrl_policy_gradient(policy, batch, numbers, batch * INPUTS, numbers, length,
                                 results + length, info.params, NULL, 0));
    }
    const uint64_t hash = digest(1, results, (length + info.params) * sizeof *results);
    free(results);
    return hash;
}

static uint64_t train_and_evaluate(qrl_policy *policy, qrl_env *env, int32_t algorithm,
                                   uint32_t episodes, uint32_t threads) {
    qrl_trainer_options options;
    MUST(qrl_trainer_options_init(policy, env, algorithm, &options, sizeof options));
    options.threads = threads;
    options.batch_episodes = options.validation_episodes = episodes;
    options.critic_units = 4;
    options.epochs = 1;
    options.replay_ratio = 0.01;
    qrl_trainer *trainer = NULL;
    MUST(qrl_trainer_create(policy, env, &options, &trainer));
    for (int update = 0; update < 2; update++) {
        MUST(qrl_trainer_step(trainer, NULL, 0));
    }
    qrl_trainer_free(trainer);
    qrl_evaluate_options trial;
    qrl_evaluation evaluation;
    MUST(qrl_evaluate_options_init(&trial, sizeof trial));
    trial.threads = threads;
    trial.episodes = episodes;
    MUST(qrl_evaluate(policy, env, &trial, NULL, 0, NULL, 0, &evaluation, sizeof evaluation));
    return digest(run_batch(policy, 1), &evaluation, sizeof evaluation);
}

/* The paper's ansatz, or photonic layers, with a matrix gate on `matrix_wires` if that is not 0. */
static qrl_policy *large_policy(uint32_t qubits, uint32_t modes, uint32_t matrix_wires) {
    static const uint32_t wires[] = {0, 1, 2, 3, 4, 5};
    qrl_circuit_options shape;
    MUST(qrl_circuit_options_init(&shape, sizeof shape));
    shape.qubits = qubits;
    shape.modes = modes;
    shape.inputs = INPUTS;
    shape.max_leak = 1;
    qrl_circuit *circuit = NULL;
    MUST((modes ? qrl_circuit_create_photonic : qrl_circuit_create_regqpg)(&shape, 1, &circuit));
    if (matrix_wires > 0) {
        const size_t n = (size_t)1 << matrix_wires;
        double *matrix = calloc(2 * n * n, sizeof *matrix);
        MUST_HOLD(matrix != NULL);
        for (size_t i = 0; i < n * n; i++) {
            matrix[2 * i] = numbers[(i / n) * (i % n)];
        }
        MUST(qrl_circuit_add_evolution(circuit, wires, matrix_wires, matrix, 2 * n * n,
                                       &(qrl_angle){0.1, &(qrl_term){0.3, 0, 2}, 1}));
        free(matrix);
    }
    qrl_policy_options options;
    MUST(qrl_policy_options_init(&options, sizeof options));
    options.actions = modes ? modes : 2;
    qrl_policy *policy = NULL;
    MUST(qrl_policy_create(circuit, &options, &policy));
    qrl_circuit_free(circuit);
    return policy;
}

/* ---- The host's threads, each with its own handles ---- */

typedef struct {
    qrl_policy *clone; /* shares its compiled circuit with the other threads' */
    long rounds;
    uint64_t hash;
} job;

/* Reaches each engine, the solver and LAPACK. */
static void *work_alone(void *argument) {
    job *work = argument;
    for (long round = 0; round < work->rounds; round++) {
        qrl_env *env = NULL;
        MUST(qrl_env_create("CartPole-v0", &env));
        qrl_policy *policies[] = {large_policy(4, 0, 0), large_policy(9, 0, 5),
                                  large_policy(0, 4, 0)};
        const uint64_t hashes[] = {
            train_and_evaluate(policies[0], env, QRL_ALGORITHM_NATURAL, 10, 1),
            run_batch(policies[1], 4), run_batch(policies[2], 2), run_batch(work->clone, 10)};
        work->hash = digest(work->hash, hashes, sizeof hashes);
        for (int i = 0; i < 3; i++) {
            qrl_policy_free(policies[i]);
        }
        qrl_env_free(env);
    }
    int32_t action = 0;
    MUST_HOLD(qrl_policy_act(work->clone, numbers, 1, 1, &action) == QRL_ERROR_ARGUMENT);
    MUST_HOLD(strstr(qrl_last_error(), "length 1") != NULL);
    qrl_policy_free(work->clone);
    return NULL;
}

static void check_host_threads(long rounds) {
    job jobs[HOST_THREADS + 1];
    pthread_t threads[HOST_THREADS];
    qrl_policy *original = large_policy(4, 0, 2);
    for (int i = 0; i <= HOST_THREADS; i++) {
        jobs[i] = (job){.rounds = rounds};
        MUST(qrl_policy_clone(original, &jobs[i].clone));
    }
    qrl_policy_free(original);
    work_alone(&jobs[HOST_THREADS]);
    for (int i = 0; i < HOST_THREADS; i++) {
        MUST_HOLD(pthread_create(&threads[i], NULL, work_alone, &jobs[i]) == 0);
    }
    for (int i = 0; i < HOST_THREADS; i++) {
        MUST_HOLD(pthread_join(threads[i], NULL) == 0);
        MUST_HOLD(jobs[i].hash == jobs[HOST_THREADS].hash);
    }
}

/* ---- The library's own threads ---- */

static void check_batch(qrl_policy *policy, size_t batch) {
    const uint64_t alone = run_batch(policy, batch);
    MUST(qrl_policy_set_threads(policy, POOL_THREADS));
    MUST_HOLD(run_batch(policy, batch) == alone);
    qrl_policy_free(policy);
}

static void check_training(specimen kind) {
    uint64_t hashes[2];
    for (int i = 0; i < 2; i++) {
        specimen_set set = specimens_create(kind, 0);
        qrl_trainer_options own;
        MUST(qrl_trainer_get_options(set.trainer, &own, sizeof own));
        hashes[i] =
            train_and_evaluate(set.policy, set.env, own.algorithm, 500, i ? POOL_THREADS : 1);
        specimens_free(&set);
    }
    MUST_HOLD(hashes[0] == hashes[1]);
}

/* Only the largest photonic blocks go to BLAS. */
static void check_products_by_blas(void) {
    qrl_circuit_options shape;
    MUST(qrl_circuit_options_init(&shape, sizeof shape));
    shape.modes = shape.inputs = 2;
    shape.cutoff = 260;
    qrl_circuit *circuit = NULL;
    MUST(qrl_circuit_create(&shape, &circuit));
    for (uint32_t mode = 0; mode < 2; mode++) {
        const qrl_angle angles[2] = {{0, &(qrl_term){1, QRL_NONE, (int32_t)mode}, 1}};
        MUST(qrl_circuit_add(circuit, "displace", &mode, 1, angles, 2));
    }
    MUST(qrl_circuit_observe(circuit, NULL, &(const char *){"n1"}, 1));
    MUST(qrl_circuit_set_threads(circuit, POOL_THREADS));
    double photons[16];
    MUST(qrl_circuit_expectation(circuit, NULL, 0, 16, numbers, 32, photons, 16));
    for (size_t i = 0; i < 16; i++) {
        MUST_HOLD(fabs(photons[i] - numbers[2 * i + 1] * numbers[2 * i + 1]) < 1e-12);
    }
    qrl_circuit_free(circuit);
}

static int32_t stop(void *unused) { return !unused; }

static void check_interrupt(void) {
    qrl_policy *policy = large_policy(17, 0, 4);
    MUST(qrl_policy_set_threads(policy, POOL_THREADS));
    const uint64_t usual = run_batch(policy, 1);
    qrl_status status = QRL_OK;
    qrl_set_interrupt(stop, NULL);
    while (status == QRL_OK) {
        status = qrl_policy_probabilities(policy, 1, numbers, INPUTS, (double[2]){0}, 2);
    }
    qrl_set_interrupt(NULL, NULL);
    MUST_HOLD(status == QRL_ERROR_INTERRUPTED && run_batch(policy, 1) == usual);
    qrl_policy_free(policy);
}

static void *ask_instruction_set(void *name) {
    MUST(qrl_instruction_set(name));
    return NULL;
}

/* It must come first, so that the threads race for the self-check. */
static void check_first_use(void) {
    const char *names[HOST_THREADS];
    pthread_t threads[HOST_THREADS];
    for (int i = 0; i < HOST_THREADS; i++) {
        MUST_HOLD(pthread_create(&threads[i], NULL, ask_instruction_set, &names[i]) == 0);
    }
    for (int i = 0; i < HOST_THREADS; i++) {
        MUST_HOLD(pthread_join(threads[i], NULL) == 0 && strcmp(names[i], names[0]) == 0);
    }
}

int main(int argc, char **argv) {
    MUST_HOLD(argc == 2);
    check_first_use();
    for (int i = 0; i < BATCH * INPUTS; i++) {
        numbers[i] = sin(i);
    }
    check_host_threads(strtol(argv[1], NULL, 10));
    check_batch(large_policy(4, 0, 0), BATCH);
    check_batch(large_policy(9, 0, 3), 100);
    check_batch(large_policy(0, 4, 0), 150);
    check_batch(large_policy(17, 0, 4), 1); /* threads share this one state */
    for (specimen kind = 0; kind < SPECIMENS; kind++) {
        check_training(kind);
    }
    check_products_by_blas();
    check_interrupt();
    puts("Threads changed no result");
    return 0;
}
