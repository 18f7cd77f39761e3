/* Trains CartPole policies by the method of Meyer et al., RegQPG, with and without its Lipschitz
 * penalty, and compares them under observation noise. Actions are sampled, as in the paper. */
#include <qrl.h>
#include <stdio.h>
#include <stdlib.h>

enum { SEEDS = 10 };
static const double NOISE = 0.3;

static void check(qrl_status status) {
    if (status != QRL_OK) {
        fprintf(stderr, "error: %s\n", qrl_last_error());
        exit(EXIT_FAILURE);
    }
}

static double mean_return(qrl_policy *policy, qrl_env *env) {
    qrl_evaluate_options options;
    qrl_evaluation result;
    check(qrl_evaluate_options_init(&options, sizeof options));
    options.greedy = 0;
    check(qrl_evaluate(policy, env, &options, NULL, 0, NULL, 0, &result, sizeof result));
    return result.mean_return;
}

static qrl_policy *train(qrl_env *env, double penalty, uint64_t seed) {
    qrl_ansatz_options shape;
    qrl_policy *policy = NULL;
    check(qrl_ansatz_options_init(&shape, sizeof shape));
    shape.seed = seed;
    check(qrl_policy_create_for_env(env, &shape, &policy));

    qrl_trainer_options options;
    qrl_trainer *trainer = NULL;
    check(qrl_trainer_options_init(policy, env, QRL_ALGORITHM_REGQPG, &options, sizeof options));
    options.lipschitz = penalty;
    options.seed = seed;
    check(qrl_trainer_create(policy, env, &options, &trainer));
    check(qrl_trainer_train(trainer, NULL, 0));
    qrl_trainer_free(trainer);
    return policy;
}

static void report(qrl_env *env, qrl_env *noisy_env, double penalty) {
    double bound = 0;
    double clean = 0;
    double noisy = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        qrl_policy *policy = train(env, penalty, seed);
        double own_bound = 0;
        check(qrl_policy_lipschitz(policy, QRL_BOUND_TIGHT, &own_bound));
        bound += own_bound / SEEDS;
        clean += mean_return(policy, env) / SEEDS;
        noisy += mean_return(policy, noisy_env) / SEEDS;
        qrl_policy_free(policy);
    }
    printf("%7.1f %16.2f %7.1f %20.1f\n", penalty, bound, clean, noisy);
}

int main(void) {
    qrl_env *env = NULL;
    qrl_env *noisy_env = NULL;
    check(qrl_env_create("CartPole-v0", &env));
    check(qrl_env_create("CartPole-v0", &noisy_env));
    check(qrl_env_set_noise(noisy_env, NOISE));
    printf("Means over %d seeds\n", SEEDS);
    printf("penalty  Lipschitz bound  return  return at noise %.1f\n", NOISE);
    report(env, noisy_env, 0);
    report(env, noisy_env, 0.3);
    qrl_env_free(noisy_env);
    qrl_env_free(env);
    return EXIT_SUCCESS;
}
