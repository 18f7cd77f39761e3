/* Short ways to make the handles that many tests need. */
#ifndef TEST_SUPPORT_FIXTURES_H
#define TEST_SUPPORT_FIXTURES_H

#include "support/checks.h"

qrl_env *builtin_env(const char *name);
qrl_env_info env_info_of(const qrl_env *env);
qrl_circuit *empty_circuit(uint32_t qubits, uint32_t params, uint32_t inputs);
/* Appends a one-wire gate whose angle is coefficient * param * input. */
void add_rotation(qrl_circuit *circuit, const char *gate, uint32_t wire, qrl_term term);

qrl_policy *policy_for(const qrl_env *env, uint64_t seed);
qrl_policy *photonic_policy_for(const qrl_env *env, uint64_t seed);
/* Frees the circuit. NULL `params` mean the start values. */
qrl_policy *policy_from(qrl_circuit *circuit, int32_t head, uint32_t actions, const double *params,
                        size_t params_length);

qrl_trainer_options options_for(const qrl_policy *policy, const qrl_env *env, int32_t algorithm,
                                uint64_t seed);
qrl_trainer *trainer_with(qrl_policy *policy, qrl_env *env, const qrl_trainer_options *options);
/* Trains to the end and frees the trainer. */
qrl_progress train_with(qrl_policy *policy, qrl_env *env, const qrl_trainer_options *options);
qrl_evaluation evaluate_on(qrl_policy *policy, qrl_env *env, uint32_t episodes, bool greedy);

/* CartPole's pole velocity starts within 0.25, 0.75, 1.25 and then 1.75. */
void use_paper_curriculum(qrl_trainer_options *options);

/* Compares whole checkpoints, so every bit of state counts. */
bool same_trainers(const qrl_trainer *first, const qrl_trainer *second);

#endif
