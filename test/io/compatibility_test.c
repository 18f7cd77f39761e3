/* Files that release 1.0 saved. Every later release must open them whole, so never rewrite them. */
#include "support/fixtures.h"

/* Reals, so that 1 and 1.0 compare equal. */
static json_t *parse(const char *text) { return json_loads(text, JSON_DECODE_INT_AS_REAL, NULL); }

/* Frees `text`. */
static void check_nothing_is_lost(char *text, const char *path) {
    json_t *saved = json_load_file(path, JSON_DECODE_INT_AS_REAL, NULL);
    json_t *again = parse(text);
    CHECK(saved && json_equal(saved, again));
    json_decref(saved);
    json_decref(again);
    qrl_text_free(text);
}

Test(compatibility, a_model_of_format_1_opens) {
    const char *path = "test/data/model_v1.json";
    const double from_scipy[] = {0.3286224985265661, 0.3991289061759359, 0.27224859529749806};
    qrl_policy *policy = NULL;
    double probabilities[3];
    char *text = NULL;
    OK(qrl_policy_load(path, &policy));
    OK(qrl_policy_probabilities(policy, 1, &(double){1}, 1, probabilities, 3));
    ALL_NEAR(probabilities, from_scipy, 3, 1e-13);
    OK(qrl_policy_to_json(policy, &text));
    check_nothing_is_lost(text, path);
    qrl_policy_free(policy);
}

Test(compatibility, a_checkpoint_of_format_1_opens_and_goes_on) {
    const char *path = "test/data/checkpoint_v1.json";
    qrl_env *env = builtin_env("CartPole-v0");
    OK(qrl_env_set_noise(env, 0.1));
    qrl_trainer *trainer = NULL;
    char *text = NULL;
    OK(qrl_trainer_load(path, env, NULL, &trainer));
    OK(qrl_trainer_to_json(trainer, &text));
    check_nothing_is_lost(text, path);
    /* It holds 4 updates and 2 of 3 stages; the next validation, after update 6, passes the last.
     */
    qrl_progress progress;
    OK(qrl_trainer_train(trainer, &progress, sizeof progress));
    CHECK(progress.solved && progress.stages_passed == 3 && progress.updates == 6);
    qrl_trainer_free(trainer);
    qrl_env_free(env);
}
