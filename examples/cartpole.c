/* Trains a 4-qubit policy to catch and balance a leaning pole, then saves, reloads and tests it.
 *
 *     cc cartpole.c $(pkg-config --cflags --libs qrl) && ./a.out [model.json]
 */
#include <qrl.h>
#include <stdio.h>
#include <stdlib.h>

static void check(qrl_status status) {
    if (status != QRL_OK) {
        fprintf(stderr, "error: %s\n", qrl_last_error());
        exit(EXIT_FAILURE);
    }
}

static void test(const char *label, qrl_policy *policy, qrl_env *env) {
    qrl_evaluation result;
    check(qrl_evaluate(policy, env, NULL, NULL, 0, NULL, 0, &result, sizeof result));
    printf("%-10s mean return %3.0f, and %3.0f%% of poles stay up\n", label, result.mean_return,
           100 * result.attraction_rate);
}

static void train(qrl_policy *policy, qrl_env *env) {
    qrl_trainer_options options;
    check(qrl_trainer_options_init(policy, env, QRL_ALGORITHM_AUTO, &options, sizeof options));
    options.total_steps = 100000;

    qrl_trainer *trainer = NULL;
    qrl_progress progress;
    check(qrl_trainer_create(policy, env, &options, &trainer));
    check(qrl_trainer_train(trainer, &progress, sizeof progress));
    printf("%-10s %s after %d steps, and %d of validation\n",
           "Training:", progress.solved ? "solved" : "not solved", (int)progress.steps,
           (int)progress.validation_steps);
    qrl_trainer_free(trainer);
}

int main(int argc, char **argv) {
    const char *path = argc > 1 ? argv[1] : "cartpole.json";
    qrl_env *env = NULL;
    check(qrl_env_create("CartPole-v1", &env));
    /* From the usual starts, an untrained circuit often keeps the pole up by luck. */
    check(qrl_env_set_start(env, "pole_angle", -0.15, 0.15));
    check(qrl_env_set_start(env, "cart_position", -1, 1));
    puts("A 4-qubit circuit learns to catch a leaning pole. The return is the number of steps\n"
         "for which the pole stays up, out of 500.\n");

    qrl_policy *policy = NULL;
    check(qrl_policy_create_for_env(env, NULL, &policy));
    test("Untrained:", policy, env);
    train(policy, env);
    check(qrl_policy_save(policy, path));
    qrl_policy_free(policy);

    qrl_policy *loaded = NULL;
    check(qrl_policy_load(path, &loaded));
    test("Trained:", loaded, env);
    printf("\nThe policy is saved in %s\n", path);
    qrl_policy_free(loaded);
    qrl_env_free(env);
    return EXIT_SUCCESS;
}
