/* Ready policies for an environment. */
#include "base/check.h"
#include "circuit/ansatz.h"
#include "env/env.h"
#include "policy/head.h"

#include <math.h>

enum {
    /* Up to this many inputs get a wire each. More share a few wires, to keep the state small. */
    MOST_OWN_QUBITS = 6,
    MOST_OWN_MODES = 5,
    SHARED_WIRES = 4,
    /* Very many inputs get fewer layers, so that the natural optimiser can still take them. */
    MOST_SCALING_PARAMS = 8000,
};

static const qrl_ansatz_options defaults = {.cutoff = 6, .max_leak = 0.05};

qrl_status qrl_ansatz_options_init(qrl_ansatz_options *options, size_t size) {
    return qrl_struct_write("options", &defaults, sizeof defaults, options, size);
}

static uint32_t default_wires(const qrl_env_options *env, uint32_t most_own, uint32_t for_actions) {
    const uint32_t for_inputs =
        env->observation_size <= most_own ? env->observation_size : SHARED_WIRES;
    return (uint32_t)qrl_max(for_inputs, for_actions);
}

/* The fewest qubits that have an outcome for each action. */
static uint32_t qubits_for(uint32_t actions) { return 32 - (uint32_t)__builtin_clz(actions - 1); }

static qrl_status create_circuit(const qrl_env_options *env, const qrl_ansatz_options *options,
                                 bool photonic, qrl_circuit **circuit) {
    qrl_circuit_options shape = {.size = sizeof shape,
                                 .cutoff = options->cutoff,
                                 .inputs = env->observation_size,
                                 .precision = options->precision,
                                 .max_leak = options->max_leak};
    if (photonic) {
        QRL_TRY(qrl_check_count("the number of actions of a photonic policy", env->actions, 2,
                                QRL_MAX_PHOTONIC_ACTIONS));
        shape.modes =
            options->wires ? options->wires : default_wires(env, MOST_OWN_MODES, env->actions);
        return qrl_ansatz_photonic(&shape, options->layers ? options->layers : 1, circuit);
    }
    shape.qubits = options->wires ? options->wires
                                  : default_wires(env, MOST_OWN_QUBITS, qubits_for(env->actions));
    const size_t affordable = MOST_SCALING_PARAMS / (2 * (size_t)SHARED_WIRES * shape.inputs);
    const uint32_t layers = (uint32_t)qrl_min(qrl_max(affordable, 1), 3);
    return qrl_ansatz_regqpg(&shape, options->layers ? options->layers : layers, circuit);
}

static qrl_status create(const qrl_env *env, const qrl_ansatz_options *theirs, bool photonic,
                         qrl_policy **policy) {
    QRL_REQUIRE(env);
    qrl_ansatz_options options = defaults;
    QRL_TRY(qrl_struct_read("options", theirs, &options, sizeof options));
    qrl_circuit *circuit = NULL;
    QRL_TRY(create_circuit(&env->table, &options, photonic, &circuit));
    const qrl_policy_options head = {.size = sizeof head,
                                     .actions = env->table.actions,
                                     .head = options.head,
                                     .seed = options.seed,
                                     .scale = env->scale,
                                     .scale_length = env->table.observation_size};
    const qrl_status status = qrl_policy_create(circuit, &head, policy);
    qrl_circuit_free(circuit);
    /* The cutoff suits inputs of length 1, as a bandit's one-hot contexts are. */
    for (size_t i = 0; status == QRL_OK && photonic && !env->table.bandit && i < head.scale_length;
         i++) {
        (*policy)->scale[i] *= sqrt((double)head.scale_length);
    }
    return status;
}

qrl_status qrl_policy_create_for_env(const qrl_env *env, const qrl_ansatz_options *options,
                                     qrl_policy **policy) {
    return create(env, options, false, policy);
}

qrl_status qrl_policy_create_photonic(const qrl_env *env, const qrl_ansatz_options *options,
                                      qrl_policy **policy) {
    return create(env, options, true, policy);
}
