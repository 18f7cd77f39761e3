/* Trains as parity_test.py and parity.jl do, and prints each run's parameters as a line of bits. */
#include <qrl.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { UPDATES = 8, MOST_PARAMS = 1024, POLICY_SEED = 3 };

static void check(qrl_status status) {
    if (status != QRL_OK) {
        fprintf(stderr, "%s\n", qrl_last_error());
        exit(1);
    }
}

static void print_params(const qrl_policy *policy) {
    qrl_policy_info info;
    check(qrl_policy_get_info(policy, &info, sizeof info));
    double params[MOST_PARAMS];
    const size_t length = info.params < MOST_PARAMS ? info.params : MOST_PARAMS;
    check(qrl_policy_get_params(policy, params, length));
    for (size_t i = 0; i < length; i++) {
        uint64_t bits = 0;
        memcpy(&bits, &params[i], sizeof bits);
        printf("%016" PRIx64, bits);
    }
    printf("\n");
}

/* Takes over `policy` and `env`. */
static void train(qrl_policy *policy, qrl_env *env, int32_t algorithm) {
    qrl_trainer_options options;
    check(qrl_trainer_options_init(policy, env, algorithm, &options, sizeof options));
    options.seed = UINT64_MAX - 1;
    options.gamma = 0.97;
    qrl_trainer *trainer = NULL;
    check(qrl_trainer_create(policy, env, &options, &trainer));
    for (int update = 0; update < UPDATES; update++) {
        check(qrl_trainer_step(trainer, NULL, 0));
    }
    print_params(policy);
    qrl_trainer_free(trainer);
    qrl_policy_free(policy);
    qrl_env_free(env);
}

int main(void) {
    qrl_ansatz_options ansatz;
    check(qrl_ansatz_options_init(&ansatz, sizeof ansatz));
    ansatz.seed = POLICY_SEED;
    qrl_env *env = NULL;
    qrl_policy *policy = NULL;

    const int32_t algorithms[] = {QRL_ALGORITHM_NATURAL, QRL_ALGORITHM_REGQPG};
    for (size_t i = 0; i < sizeof algorithms / sizeof *algorithms; i++) {
        check(qrl_env_create("CartPole-v0", &env));
        check(qrl_env_set_noise(env, 0.1));
        check(qrl_env_set_start(env, "pole_velocity", -0.5, 0.25));
        check(qrl_policy_create_for_env(env, &ansatz, &policy));
        train(policy, env, algorithms[i]);
    }

    const double payouts[] = {0.1, 0.8, 0.3, 0.7, 0.2, 0.4};
    check(qrl_env_create_bandit(2, 3, payouts, sizeof payouts / sizeof *payouts, &env));
    check(qrl_policy_create_photonic(env, &ansatz, &policy));
    train(policy, env, QRL_ALGORITHM_BANDIT);
    return 0;
}
