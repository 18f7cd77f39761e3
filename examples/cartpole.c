/* Trains a Lipschitz-regularised quantum policy on CartPole, then saves, reloads and evaluates it.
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

static void train(qrl_policy *policy, qrl_env *env) {
    /* This is the paper's method. QRL_ALGORITHM_AUTO needs a tenth of the episodes. */
    qrl_trainer_options options;
    check(qrl_trainer_options_init(policy, env, QRL_ALGORITHM_REGQPG, &options, sizeof options));
    options.lipschitz = 0.1;
    qrl_trainer *trainer = NULL;
    check(qrl_trainer_create(policy, env, &options, &trainer));

    qrl_progress progress = {0};
    while (!progress.finished) {
        check(qrl_trainer_step(trainer, &progress, sizeof progress));
        if (progress.updates % 5 == 0 && !progress.solved) {
            printf("episode %4d: mean return %5.1f\n", (int)progress.episodes,
                   progress.mean_return);
        }
    }
    printf("%s after %d episodes\n", progress.solved ? "Solved" : "Stopped",
           (int)progress.episodes);
    qrl_trainer_free(trainer);
}

int main(int argc, char **argv) {
    const char *path = argc > 1 ? argv[1] : "cartpole.json";
    qrl_env *env = NULL;
    qrl_policy *policy = NULL;
    check(qrl_env_create("CartPole-v0", &env));
    check(qrl_policy_create_for_env(env, NULL, &policy));
    train(policy, env);
    check(qrl_policy_save(policy, path));
    qrl_policy_free(policy);

    qrl_policy *loaded = NULL;
    qrl_evaluation result;
    double bound = 0;
    check(qrl_policy_load(path, &loaded));
    check(qrl_evaluate(loaded, env, NULL, NULL, 0, NULL, 0, &result, sizeof result));
    check(qrl_policy_lipschitz(loaded, QRL_BOUND_TIGHT, &bound));
    printf("Reloaded %s: mean return %.1f, %.0f%% of poles stay up, Lipschitz bound %.2f\n", path,
           result.mean_return, 100 * result.attraction_rate, bound);
    qrl_policy_free(loaded);
    qrl_env_free(env);
    return EXIT_SUCCESS;
}
