/* Builds the photonic circuit of Hu and Hu gate by gate, and trains it on a contextual bandit.
 * qrl_policy_create_photonic() makes a ready one instead. */
#include <qrl.h>
#include <stdio.h>
#include <stdlib.h>

enum { MODES = 4, CONTEXTS = 4, PARAMS = 48 };
static const double PAYOUTS[CONTEXTS][MODES] = {
    {0.1, 0.2, 0.8, 0.3}, {0.8, 0.3, 0.1, 0.2}, {0.2, 0.1, 0.3, 0.8}, {0.3, 0.8, 0.2, 0.1}};

static void check(qrl_status status) {
    if (status != QRL_OK) {
        fprintf(stderr, "error: %s\n", qrl_last_error());
        exit(EXIT_FAILURE);
    }
}

/* Appends a gate, each of whose arguments is the next unused parameter. */
static void add_trained(qrl_circuit *circuit, const char *gate, const uint32_t *wires,
                        size_t wire_count, size_t arguments, int32_t *used) {
    const qrl_term terms[] = {{1, *used, QRL_NONE}, {1, *used + 1, QRL_NONE}};
    const qrl_angle angles[] = {{0, &terms[0], 1}, {0, &terms[1], 1}};
    check(qrl_circuit_add(circuit, gate, wires, wire_count, angles, arguments));
    *used += (int32_t)arguments;
}

static qrl_circuit *create_circuit(void) {
    qrl_circuit_options options;
    check(qrl_circuit_options_init(&options, sizeof options));
    options.modes = MODES;
    options.params = PARAMS;
    options.inputs = CONTEXTS;
    qrl_circuit *circuit = NULL;
    check(qrl_circuit_create(&options, &circuit));

    for (uint32_t mode = 0; mode < MODES; mode++) {
        const qrl_term context = {0.7, QRL_NONE, (int32_t)mode};
        const qrl_angle size_and_phase[] = {{0, &context, 1}, {0, NULL, 0}};
        check(qrl_circuit_add(circuit, "displace", &mode, 1, size_and_phase, 2));
    }
    int32_t used = 0;
    for (uint32_t first = 0; first < MODES; first++) {
        for (uint32_t second = first + 1; second < MODES; second++) {
            const uint32_t pair[] = {first, second};
            add_trained(circuit, "beamsplitter", pair, 2, 2, &used);
            add_trained(circuit, "beamsplitter", pair, 2, 2, &used);
        }
    }
    const char *const rows[] = {"displace", "rotate", "squeeze", "kerr"};
    const size_t arguments[] = {2, 1, 2, 1};
    for (size_t row = 0; row < 4; row++) {
        for (uint32_t mode = 0; mode < MODES; mode++) {
            add_trained(circuit, rows[row], &mode, 1, arguments[row], &used);
        }
    }
    return circuit;
}

int main(void) {
    qrl_env *env = NULL;
    check(qrl_env_create_bandit(CONTEXTS, MODES, (const double *)PAYOUTS, (size_t)CONTEXTS * MODES,
                                &env));
    qrl_circuit *circuit = create_circuit();
    qrl_policy_options options;
    check(qrl_policy_options_init(&options, sizeof options));
    options.actions = MODES;
    qrl_policy *policy = NULL;
    check(qrl_policy_create(circuit, &options, &policy));

    qrl_trainer *trainer = NULL;
    qrl_progress progress;
    check(qrl_trainer_create(policy, env, NULL, &trainer));
    check(qrl_trainer_train(trainer, &progress, sizeof progress));
    printf("regret after %d pulls: %.1f\n", (int)progress.episodes, progress.regret);
    for (int context = 0; context < CONTEXTS; context++) {
        double one_hot[CONTEXTS] = {0};
        one_hot[context] = 1;
        int32_t arm = 0;
        check(qrl_policy_act(policy, one_hot, CONTEXTS, 1, &arm));
        printf("context %d: arm %d, which pays %.1f\n", context, (int)arm, PAYOUTS[context][arm]);
    }
    qrl_trainer_free(trainer);
    qrl_policy_free(policy);
    qrl_circuit_free(circuit);
    qrl_env_free(env);
    return EXIT_SUCCESS;
}
