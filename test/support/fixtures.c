#include "support/fixtures.h"

#include <string.h>

qrl_env *builtin_env(const char *name) {
    qrl_env *env = NULL;
    OK(qrl_env_create(name, &env));
    return env;
}

qrl_env_info env_info_of(const qrl_env *env) {
    qrl_env_info info;
    OK(qrl_env_get_info(env, &info, sizeof info));
    return info;
}

qrl_circuit *empty_circuit(uint32_t qubits, uint32_t params, uint32_t inputs) {
    qrl_circuit_options options;
    OK(qrl_circuit_options_init(&options, sizeof options));
    options.qubits = qubits;
    options.params = params;
    options.inputs = inputs;
    qrl_circuit *circuit = NULL;
    OK(qrl_circuit_create(&options, &circuit));
    return circuit;
}

void add_rotation(qrl_circuit *circuit, const char *gate, uint32_t wire, qrl_term term) {
    OK(qrl_circuit_add(circuit, gate, &wire, 1, &(qrl_angle){0, &term, 1}, 1));
}

static qrl_policy *ready_policy(const qrl_env *env, uint64_t seed, bool photonic) {
    qrl_ansatz_options options;
    OK(qrl_ansatz_options_init(&options, sizeof options));
    options.seed = seed;
    qrl_policy *policy = NULL;
    OK((photonic ? qrl_policy_create_photonic : qrl_policy_create_for_env)(env, &options, &policy));
    return policy;
}

qrl_policy *policy_for(const qrl_env *env, uint64_t seed) { return ready_policy(env, seed, false); }

qrl_policy *photonic_policy_for(const qrl_env *env, uint64_t seed) {
    return ready_policy(env, seed, true);
}

qrl_policy *policy_from(qrl_circuit *circuit, int32_t head, uint32_t actions, const double *params,
                        size_t params_length) {
    qrl_policy_options options;
    OK(qrl_policy_options_init(&options, sizeof options));
    options.head = head;
    options.actions = actions;
    options.params = params;
    options.params_length = params_length;
    qrl_policy *policy = NULL;
    OK(qrl_policy_create(circuit, &options, &policy));
    qrl_circuit_free(circuit);
    return policy;
}

qrl_trainer_options options_for(const qrl_policy *policy, const qrl_env *env, int32_t algorithm,
                                uint64_t seed) {
    qrl_trainer_options options;
    OK(qrl_trainer_options_init(policy, env, algorithm, &options, sizeof options));
    options.seed = seed;
    return options;
}

qrl_trainer *trainer_with(qrl_policy *policy, qrl_env *env, const qrl_trainer_options *options) {
    qrl_trainer *trainer = NULL;
    OK(qrl_trainer_create(policy, env, options, &trainer));
    return trainer;
}

qrl_progress train_with(qrl_policy *policy, qrl_env *env, const qrl_trainer_options *options) {
    qrl_trainer *trainer = trainer_with(policy, env, options);
    qrl_progress progress;
    OK(qrl_trainer_train(trainer, &progress, sizeof progress));
    qrl_trainer_free(trainer);
    return progress;
}

qrl_evaluation evaluate_on(qrl_policy *policy, qrl_env *env, uint32_t episodes, bool greedy) {
    qrl_evaluate_options options;
    OK(qrl_evaluate_options_init(&options, sizeof options));
    options.episodes = episodes;
    options.greedy = greedy;
    qrl_evaluation result;
    OK(qrl_evaluate(policy, env, &options, NULL, 0, NULL, 0, &result, sizeof result));
    return result;
}

void use_paper_curriculum(qrl_trainer_options *options) {
    static double ranges[4][4][2];
    for (size_t stage = 0; stage < 4; stage++) {
        for (size_t value = 0; value < 4; value++) {
            ranges[stage][value][1] = value == 3 ? 0.25 + 0.5 * (double)stage : 0.05;
            ranges[stage][value][0] = -ranges[stage][value][1];
        }
    }
    OK(qrl_trainer_options_set_curriculum(options, (const double *)ranges, 32));
}

bool same_trainers(const qrl_trainer *first, const qrl_trainer *second) {
    char *texts[2] = {NULL, NULL};
    OK(qrl_trainer_to_json(first, &texts[0]));
    OK(qrl_trainer_to_json(second, &texts[1]));
    const bool same = strcmp(texts[0], texts[1]) == 0;
    qrl_text_free(texts[0]);
    qrl_text_free(texts[1]);
    return same;
}
