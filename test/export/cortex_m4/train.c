/* Trains the paper's circuit on CartPole, and prints it as C in single precision. */
#include <qrl.h>
#include <stdio.h>

int main(void) {
    qrl_env *env = NULL;
    qrl_policy *policy = NULL;
    qrl_trainer *trainer = NULL;
    char *text = NULL;
    const int failed =
        qrl_env_create("CartPole-v1", &env) || qrl_policy_create_for_env(env, NULL, &policy) ||
        qrl_trainer_create(policy, env, NULL, &trainer) || qrl_trainer_train(trainer, NULL, 0) ||
        qrl_policy_to_c(policy, "pole", QRL_PRECISION_FLOAT32, &text);
    fputs(failed ? qrl_last_error() : text, failed ? stderr : stdout);
    qrl_text_free(text);
    qrl_trainer_free(trainer);
    qrl_policy_free(policy);
    qrl_env_free(env);
    return failed;
}
