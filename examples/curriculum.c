/* Trains on ever wider starts of the pole, the curriculum of Meyer et al., and resumes halfway from
 * a checkpoint. */
#include <qrl.h>
#include <stdio.h>
#include <stdlib.h>

enum { STAGES = 4, START_VALUES = 4, POLE_VELOCITY = 3 };
static const double LIMITS[STAGES] = {0.25, 0.75, 1.25, 1.75};
static const char CHECKPOINT[] = "curriculum-checkpoint.json";

static void check(qrl_status status) {
    if (status != QRL_OK) {
        fprintf(stderr, "error: %s\n", qrl_last_error());
        exit(EXIT_FAILURE);
    }
}

static qrl_trainer *create_trainer(qrl_env *env) {
    double ranges[STAGES][START_VALUES][2];
    for (int stage = 0; stage < STAGES; stage++) {
        for (int value = 0; value < START_VALUES; value++) {
            const double limit = value == POLE_VELOCITY ? LIMITS[stage] : 0.05;
            ranges[stage][value][0] = -limit;
            ranges[stage][value][1] = limit;
        }
    }
    qrl_policy *policy = NULL;
    qrl_trainer *trainer = NULL;
    qrl_trainer_options options;
    check(qrl_policy_create_for_env(env, NULL, &policy));
    check(qrl_trainer_options_init(policy, env, QRL_ALGORITHM_AUTO, &options, sizeof options));
    check(qrl_trainer_options_set_curriculum(&options, (const double *)ranges,
                                             (size_t)STAGES * START_VALUES * 2));
    check(qrl_trainer_create(policy, env, &options, &trainer));
    qrl_policy_free(policy); /* the trainer keeps it alive */
    return trainer;
}

static void report(const qrl_trainer *trainer, uint32_t index) {
    qrl_stage stage;
    qrl_policy *policy = NULL;
    double bound = 0;
    check(qrl_trainer_get_stage(trainer, index, &policy, &stage, sizeof stage));
    check(qrl_policy_lipschitz(policy, QRL_BOUND_TIGHT, &bound));
    printf("passed +-%.2f rad/s after %4d episodes and %3d failures; Lipschitz bound %.2f\n",
           LIMITS[index], (int)stage.episodes, (int)stage.failures, bound);
    qrl_policy_free(policy);
}

int main(void) {
    qrl_env *env = NULL;
    check(qrl_env_create("CartPole-v0", &env));
    qrl_trainer *trainer = create_trainer(env);
    qrl_progress progress = {0};
    while (!progress.finished && progress.stages_passed < STAGES / 2) {
        check(qrl_trainer_step(trainer, &progress, sizeof progress));
    }
    check(qrl_trainer_save(trainer, CHECKPOINT));
    qrl_trainer_free(trainer);

    check(qrl_trainer_load(CHECKPOINT, env, NULL, &trainer));
    check(qrl_trainer_train(trainer, &progress, sizeof progress));
    for (uint32_t index = 0; index < progress.stages_passed; index++) {
        report(trainer, index);
    }
    qrl_trainer_free(trainer);
    qrl_env_free(env);
    return progress.solved ? EXIT_SUCCESS : EXIT_FAILURE;
}
