/* RegQPG against the figures of Meyer et al., arXiv:2410.21117. Untrained policies must miss them.
 * The paper has 100 seeds, so the tolerances here are wider than those of the full study. */
#include "runs.h"

enum { SEEDS = 20, NOISES = 7 };

/* Figure 4, read off the plot: the mean return at observation noise 0, 0.1 and so on. */
static const double RETURNS_WITHOUT_PENALTY[NOISES] = {190, 172, 98, 45, 30, 25, 23};
static const double RETURNS_AT_0_3[NOISES] = {194, 190, 172, 128, 84, 54, 39};
static const double TOLERANCE = 24;

static run *paper_run(double lipschitz, uint64_t seed) {
    run *self = default_run(builtin_env("CartPole-v0"), QRL_ALGORITHM_REGQPG, seed);
    self->options.lipschitz = lipschitz;
    return self;
}

static void add_returns(run *self, double means[NOISES]) {
    for (size_t i = 0; i < NOISES; i++) {
        const qrl_evaluate_options trial = {sizeof trial, 12, 0, 1, self->options.seed};
        qrl_evaluation result;
        OK(qrl_env_set_noise(self->env, 0.1 * (double)i));
        OK(qrl_evaluate(self->policy, self->env, &trial, NULL, 0, NULL, 0, &result, sizeof result));
        means[i] += result.mean_return / SEEDS;
    }
    OK(qrl_env_set_noise(self->env, 0));
}

static double largest_gap(const double *ours, const double *published) {
    double gap = 0;
    for (size_t i = 0; i < NOISES; i++) {
        gap = fmax(gap, fabs(ours[i] - published[i]));
    }
    return gap;
}

static void check_figure_4(double lipschitz, const double *published, const double *other_row) {
    double untrained[NOISES] = {0};
    double trained[NOISES] = {0};
    int solved = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        run *self = paper_run(lipschitz, seed);
        add_returns(self, untrained);
        solved += train_to_end(self).solved;
        add_returns(self, trained);
        free_run(self);
    }
    AT_LEAST(solved, 0.4 * SEEDS);
    AT_MOST(largest_gap(trained, published), TOLERANCE);
    AT_LEAST(largest_gap(trained, other_row), 2 * TOLERANCE);
    AT_LEAST(largest_gap(untrained, published), 5 * TOLERANCE);
}

Test(papers, figure_4_without_the_penalty) {
    SKIP_IF_SANITIZED();
    check_figure_4(0, RETURNS_WITHOUT_PENALTY, RETURNS_AT_0_3);
}

Test(papers, figure_4_with_the_penalty) {
    SKIP_IF_SANITIZED();
    check_figure_4(0.3, RETURNS_AT_0_3, RETURNS_WITHOUT_PENALTY);
}

/* The failures until the curriculum's second range is passed; 1,000 if it never is. */
static double failures_to_pass(uint64_t seed, bool learns) {
    run *self = paper_run(0.1, seed);
    use_paper_curriculum(&self->options);
    self->options.curriculum_length /= 2;
    self->options.learning_rate *= learns ? 1 : 1e-12;
    const qrl_progress progress = train_to_end(self);
    free_run(self);
    return progress.solved ? (double)progress.failures : 1000;
}

Test(papers, table_2_up_to_its_second_range) {
    SKIP_IF_SANITIZED();
    const double published = 228.3;
    const int seeds = 8;
    double mean = 0;
    for (int seed = 0; seed < seeds; seed++) {
        mean += failures_to_pass(seed, true) / seeds;
    }
    AT_MOST(fabs(mean - published), 160);
    NEAR(failures_to_pass(0, false), 1000, 0);
}

Test(papers, regqpg_has_the_settings_of_its_authors_program) {
    run *self = default_run(builtin_env("CartPole-v0"), QRL_ALGORITHM_REGQPG, 0);
    const qrl_trainer_options *options = &self->options;
    CHECK(options->optimizer == QRL_OPTIMIZER_AMSGRAD && options->learning_rate == 0.05);
    CHECK(options->gamma == 0.99 && options->lipschitz == 0.1 && !options->anneal);
    CHECK(options->target_return == 195 && options->solved_margin == 0);
    CHECK(!options->validate_greedy && !options->keep_best);
    /* With no learning, it makes all 101 updates of 10 episodes, and validates before each tenth.
     */
    self->options.learning_rate = 1e-12;
    const qrl_progress progress = train_to_end(self);
    CHECK(progress.updates == 101 && progress.episodes == 1010);
    CHECK(progress.validation_episodes == 1100 && progress.outcome != QRL_OUTCOME_SOLVED);
    free_run(self);
}
