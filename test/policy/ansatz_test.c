/* The circuits of the ready policies. */
#include "base/choices.h"
#include "policy/policy.h"
#include "support/naive.h"
#include "support/policies.h"

#include <stdio.h>

static qrl_policy *ready(const qrl_env *env, int32_t ansatz, uint32_t wires, bool entangle) {
    qrl_ansatz_options options;
    OK(qrl_ansatz_options_init(&options, sizeof options));
    options.ansatz = ansatz;
    options.head = QRL_HEAD_SOFTMAX;
    options.wires = wires;
    options.layers = 2;
    options.entangle = entangle;
    qrl_policy *policy = NULL;
    /* The modes have one ansatz, which stands here in the place of the automatic choice. */
    OK((ansatz == QRL_ANSATZ_AUTO ? qrl_policy_create_photonic
                                  : qrl_policy_create_for_env)(env, &options, &policy));
    return policy;
}

/* Writes the state at random parameters and inputs, and returns its length. */
static size_t some_state(qrl_policy *policy, double complex *state) {
    qrl_circuit *circuit = NULL;
    OK(qrl_policy_get_circuit(policy, &circuit));
    scramble(policy, &(qrl_random){1}, policy->model->leaks ? 0.2 : 1.5);
    const size_t amplitudes = circuit->amplitudes;
    OK(qrl_circuit_state(circuit, policy->learnt, policy->model->param_count, (double[]){0.9, -0.6},
                         2, (double *)state, 2 * amplitudes));
    qrl_circuit_free(circuit);
    return amplitudes;
}

/* The largest minor of the state, as a matrix whose columns are one wire's levels. It is 0 exactly
 * when that wire is not entangled. */
static double entanglement(const double complex *state, size_t length, size_t levels, size_t step) {
    double largest = 0;
    for (size_t i = 0; i < length; i++) {
        for (size_t j = 0; j < length; j++) {
            const size_t own[] = {i / step % levels * step, j / step % levels * step};
            const double complex crossed = state[i - own[0] + own[1]] * state[j - own[1] + own[0]];
            largest = fmax(largest, cabs(state[i] * state[j] - crossed));
        }
    }
    return largest;
}

static void check_entanglement(const qrl_env *env, int32_t ansatz, uint32_t wires, bool entangle) {
    const size_t levels = ansatz == QRL_ANSATZ_AUTO ? 6 : 2;
    double complex state[6 * 6 * 6];
    qrl_policy *policy = ready(env, ansatz, wires, entangle);
    const size_t length = some_state(policy, state);
    for (size_t step = 1; step < length; step *= levels) {
        const double found = entanglement(state, length, levels, step);
        CHECK(entangle && wires > 1 ? found > 1e-3 : found < 1e-14);
    }
    double scores[2][3];
    OK(qrl_policy_scores(policy, 2, (double[]){0.1, 0.01, -0.4, 0.03}, 4, (double *)scores, 6));
    CHECK(fabs(scores[0][0] - scores[1][0]) > 1e-6);
    qrl_policy_free(policy);
}

#define LISTED(constant, name) constant,

Test(ansatz, each_entangles_every_wire_from_two_on_works_on_one_and_can_do_without) {
    static const int32_t ansatzes[] = {QRL_EACH_ANSATZ(LISTED, LISTED)};
    qrl_env *env = builtin_env("MountainCar-v0");
    for (size_t i = 0; i < QRL_COUNT(ansatzes); i++) {
        for (uint32_t wires = 1; wires <= 3; wires++) {
            check_entanglement(env, ansatzes[i], wires, true);
            check_entanglement(env, ansatzes[i], wires, false);
        }
    }
    qrl_env_free(env);
}

static void append(sketch *plan, const char *name, uint32_t wire, const double *angle) {
    sketch_gate *gate = &plan->gates[plan->gate_count++];
    *gate = (sketch_gate){.wires = {wire, (wire + 1) % plan->qubits},
                          .wire_count = name[0] == 'c' ? 2 : 1,
                          .angles = {{.constant = angle ? *angle : 0}},
                          .angle_count = angle != NULL};
    snprintf(gate->name, sizeof gate->name, "%s", name);
}

Test(ansatz, the_affine_one_is_as_the_header_says) {
    enum { QUBITS = 4, LAYERS = 2 };
    qrl_env *env = builtin_env("MountainCar-v0");
    qrl_policy *policy = ready(env, QRL_ANSATZ_AFFINE, QUBITS, true);
    double complex states[2][1 << QUBITS];
    some_state(policy, states[0]);
    const double *bias = policy->learnt;
    const double *weights = bias + (2 * LAYERS + 1) * (size_t)QUBITS;
    static sketch plan = {.qubits = QUBITS};
    for (uint32_t wire = 0; wire < QUBITS; wire++) {
        append(&plan, "h", wire, NULL);
    }
    for (int layer = 0; layer < LAYERS; layer++) {
        for (uint32_t i = 0; i < 2 * QUBITS; i++, weights += 2) {
            append(&plan, i % 2 ? "rz" : "ry", i / 2,
                   &(double){*bias++ + 0.9 * weights[0] - 0.6 * weights[1]});
        }
        for (uint32_t wire = 0; wire < QUBITS; wire++) {
            append(&plan, "cz", wire, NULL);
        }
    }
    for (uint32_t wire = 0; wire < QUBITS; wire++) {
        append(&plan, "ry", wire, bias++);
    }
    naive_state(&plan, NULL, NULL, states[1]);
    ALL_NEAR((double *)states[0], (double *)states[1], 2U << QUBITS, 1e-14);
    CHECK(weights == policy->head.weights && policy->model->outputs == QUBITS + 1);
    qrl_policy_free(policy);
    qrl_env_free(env);
}

/* ---- Photonic policies, far from where they were meant to be ---- */

/* Every observation lies so many scales out, on one side or the other. */
static void act_at_corners(qrl_policy *policy, double scales, const double *scale) {
    const size_t length = policy->stage.space.length;
    for (size_t corner = 0; corner < 1U << length; corner++) {
        double observation[6];
        double action = NAN;
        for (size_t i = 0; i < length; i++) {
            observation[i] = (corner >> i & 1 ? scales : -scales) * scale[i];
        }
        OK(qrl_policy_act_values(policy, observation, length, 1, &action, 1));
    }
}

Test(photonic, a_ready_policy_trains_and_acts_however_far_out_it_observes) {
    static const char *const names[] = {"CartPole-v0", "Acrobot-v1", "Pendulum-v1",
                                        "MountainCar-v0"};
    static const double distances[] = {2.5, 1000};
    for (size_t i = 0; i < QRL_COUNT(names) * QRL_COUNT(distances); i++) {
        qrl_env *env = builtin_env(names[i / 2]);
        const qrl_env_info info = env_info_of(env);
        OK(qrl_env_set_noise(env, distances[i % 2]));
        qrl_policy *policy = photonic_policy_for(env, i);
        act_at_corners(policy, distances[i % 2], info.scale);
        qrl_trainer_options options = options_for(policy, env, QRL_ALGORITHM_AUTO, i);
        options.total_steps = 200;
        options.batch_steps = 50;
        options.validate_every = 0;
        CHECK(train_with(policy, env, &options).updates > 0);
        act_at_corners(policy, distances[i % 2], info.scale);
        act_at_corners(policy, 1e300, info.scale);
        qrl_policy_free(policy);
        qrl_env_free(env);
    }
}
