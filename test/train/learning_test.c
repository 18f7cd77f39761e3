/* Each algorithm learns, over many seeds. The thresholds leave room for any instruction set. */
#include "policy/policy.h"
#include "support/fixtures.h"

#include <math.h>

typedef struct {
    double solved, episodes, failures, sampled_return;
} averages;

static averages study(const char *name, int32_t algorithm, int seeds,
                      void (*adjust)(qrl_trainer_options *)) {
    qrl_env *env = builtin_env(name);
    averages mean = {0};
    for (int seed = 0; seed < seeds; seed++) {
        qrl_policy *policy = policy_for(env, seed);
        qrl_trainer_options options = options_for(policy, env, algorithm, seed);
        if (adjust) {
            adjust(&options);
        }
        const qrl_progress progress = train_with(policy, env, &options);
        mean.solved += progress.solved / (double)seeds;
        mean.episodes += (double)progress.episodes / seeds;
        mean.failures += (double)progress.failures / seeds;
        mean.sampled_return += evaluate_on(policy, env, 20, false).mean_return / seeds;
        qrl_policy_free(policy);
    }
    qrl_env_free(env);
    return mean;
}

static void validate_sampled(qrl_trainer_options *options) { options->validate_greedy = 0; }

static void follow_curriculum(qrl_trainer_options *options) {
    validate_sampled(options);
    use_paper_curriculum(options);
}

static void never_stop(qrl_trainer_options *options) {
    options->validate_every = 0;
    options->max_episodes = 450;
}

static void validate_seldom(qrl_trainer_options *options) {
    options->validate_every = 5;
    options->validation_episodes = 20;
}

Test(learning, regqpg_solves_cartpole_on_most_seeds) {
    const averages mean = study("CartPole-v0", QRL_ALGORITHM_REGQPG, 24, NULL);
    CHECK(mean.solved >= 0.7 && mean.sampled_return > 180);
}

Test(learning, natural_solves_cartpole_in_few_episodes) {
    const averages mean = study("CartPole-v0", QRL_ALGORITHM_AUTO, 30, validate_sampled);
    CHECK(mean.solved > 0.999 && mean.episodes <= 30);
}

Test(learning, natural_passes_the_curriculum_with_few_failures) {
    const averages mean = study("CartPole-v0", QRL_ALGORITHM_AUTO, 10, follow_curriculum);
    CHECK(mean.solved > 0.999 && mean.failures <= 60);
}

Test(learning, natural_does_not_drift_after_solving) {
    CHECK(study("CartPole-v0", QRL_ALGORITHM_AUTO, 6, never_stop).sampled_return >= 195);
}

Test(learning, natural_swings_the_acrobot_up) {
    CHECK(study("Acrobot-v1", QRL_ALGORITHM_AUTO, 5, validate_seldom).solved > 0.79);
}

Test(learning, each_stage_keeps_the_policy_that_passed_it) {
    qrl_env *env = builtin_env("CartPole-v0");
    qrl_policy *policy = policy_for(env, 0);
    qrl_trainer_options options = options_for(policy, env, QRL_ALGORITHM_AUTO, 0);
    follow_curriculum(&options);
    qrl_trainer *trainer = trainer_with(policy, env, &options);
    qrl_progress before = {0};
    for (qrl_progress after = {0}; !after.finished; before = after) {
        double params[56];
        OK(qrl_policy_get_params(policy, params, 56));
        OK(qrl_trainer_step(trainer, &after, sizeof after));
        CHECK((after.stages_passed > before.stages_passed) == (after.validation_return >= 195));
        if (after.stages_passed > before.stages_passed) {
            qrl_policy *kept = NULL;
            qrl_stage stage;
            OK(qrl_trainer_get_stage(trainer, before.stages_passed, &kept, &stage, sizeof stage));
            ALL_NEAR(kept->params, params, 56, 0);
            CHECK(stage.failures == before.failures && stage.episodes == before.episodes);
            qrl_policy_free(kept);
        }
    }
    CHECK(before.stages_passed == 4);
    qrl_trainer_free(trainer);
    qrl_policy_free(policy);
    qrl_env_free(env);
}

static const double PAYOUTS[] = {0.1, 0.3, 0.8, 0.8, 0.2, 0.1, 0.3, 0.8, 0.2};
static const double CONTEXTS[] = {1, 0, 0, 0, 1, 0, 0, 0, 1};

static double worst_leak(qrl_policy *policy) {
    double norms[3] = {1, 1, 1};
    const bool photonic = qrl_circuit_is_photonic(policy->circuit);
    OK(qrl_policy_run(
        policy,
        &(qrl_policy_job){.count = 3, .observations = CONTEXTS, .norms = photonic ? norms : NULL}));
    return 1 - fmin(norms[0], fmin(norms[1], norms[2]));
}

static void check_bandit(int32_t algorithm, qrl_policy *(*make)(const qrl_env *, uint64_t)) {
    enum { SEEDS = 10 };
    qrl_env *env = NULL;
    OK(qrl_env_create_bandit(3, 3, PAYOUTS, 9, &env));
    int perfect = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        qrl_policy *policy = make(env, seed);
        const qrl_trainer_options options = options_for(policy, env, algorithm, seed);
        const qrl_progress progress = train_with(policy, env, &options);
        /* Uniform pulls lose 0.8 each. */
        CHECK(progress.regret > 0 && progress.regret < 0.6 * (double)progress.episodes);
        CHECK(worst_leak(policy) < 0.02);
        perfect += evaluate_on(policy, env, 60, true).mean_regret == 0;
        qrl_policy_free(policy);
    }
    CHECK(perfect >= SEEDS - 2);
    qrl_env_free(env);
}

Test(learning, bandit_trains_photonic_policies) {
    check_bandit(QRL_ALGORITHM_AUTO, photonic_policy_for);
}
Test(learning, bandit_trains_qubit_policies) { check_bandit(QRL_ALGORITHM_BANDIT, policy_for); }
Test(learning, regqpg_trains_photonic_policies) {
    check_bandit(QRL_ALGORITHM_REGQPG, photonic_policy_for);
}
