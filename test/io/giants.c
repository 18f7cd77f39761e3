#include "giants.h"

#include "base/random.h"
#include "base/status.h"

enum { QUBITS = 4, TERMS_PER_GATE = QRL_MAX_TERMS / QRL_MAX_GATES, OUTPUTS = 1000 };

static qrl_status add_gate(qrl_circuit *circuit, giant kind, int32_t index, qrl_random *stream) {
    const uint32_t wire = (uint32_t)index % QUBITS;
    const char *rotation = index % 3 ? "ry" : "rz";
    if (kind == GIANT_PLAIN) {
        return qrl_circuit_add(circuit, rotation, &wire, 1,
                               &(qrl_angle){0, &(qrl_term){1, index, QRL_NONE}, 1}, 1);
    }
    qrl_term terms[TERMS_PER_GATE];
    for (int32_t i = 0; i < TERMS_PER_GATE; i++) {
        terms[i] = (qrl_term){qrl_random_uniform(stream) - 0.5, index, i % GIANT_INPUTS};
    }
    return qrl_circuit_add(circuit, rotation, &wire, 1,
                           &(qrl_angle){qrl_random_uniform(stream), terms, TERMS_PER_GATE}, 1);
}

static qrl_status add_observable(qrl_circuit *circuit, qrl_random *stream) {
    enum { PRODUCTS = QRL_MAX_TERMS / OUTPUTS };
    double coefficients[PRODUCTS];
    const char *products[PRODUCTS];
    for (size_t i = 0; i < PRODUCTS; i++) {
        coefficients[i] = qrl_random_uniform(stream);
        products[i] = i % 2 ? "Z0" : "X1";
    }
    return qrl_circuit_observe(circuit, coefficients, products, PRODUCTS);
}

static qrl_status fill_circuit(qrl_circuit *circuit, giant kind) {
    qrl_random stream = {1};
    for (int32_t i = 0; i < QRL_MAX_GATES; i++) {
        QRL_TRY(add_gate(circuit, kind, i, &stream));
    }
    for (size_t i = 0; kind == GIANT_MOST_OF_ALL && i < OUTPUTS; i++) {
        QRL_TRY(add_observable(circuit, &stream));
    }
    return QRL_OK;
}

qrl_status giant_policy(giant kind, qrl_policy **policy) {
    qrl_circuit_options options;
    qrl_circuit *circuit = NULL;
    QRL_TRY(qrl_circuit_options_init(&options, sizeof options));
    options.qubits = QUBITS;
    options.params = QRL_MAX_PARAMS;
    options.inputs = GIANT_INPUTS;
    QRL_TRY(qrl_circuit_create(&options, &circuit));
    qrl_status status = fill_circuit(circuit, kind);
    if (status == QRL_OK) {
        status = qrl_policy_create(circuit, NULL, policy);
    }
    qrl_circuit_free(circuit);
    return status;
}

qrl_status giant_env(qrl_env **env) {
    return qrl_env_create_bandit(1, 2, (double[]){0.3, 0.6}, 2, env);
}

qrl_status giant_trainer(qrl_env *env, qrl_trainer **trainer) {
    qrl_policy *policy = NULL;
    QRL_TRY(qrl_policy_create_for_env(env, NULL, &policy));
    const qrl_status status = qrl_trainer_create(policy, env, NULL, trainer);
    qrl_policy_free(policy);
    QRL_TRY(status);
    QRL_TRY(qrl_trainer_set_budget(*trainer, GIANT_UPDATES, 0));
    return qrl_trainer_train(*trainer, NULL, 0);
}
