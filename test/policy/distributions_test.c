/* What learners ask of a head's distribution, from scores that the tests choose. */
#include "policy/policy.h"
#include "support/policies.h"

#include <float.h>
#include <string.h>

/* More rows than a head's scratch holds. */
enum { ROWS = 300, DRAWS = 20000 };

static bool is_real(const qrl_policy_head *head) { return !head->space->discrete[0]; }

/* An unweighted head's scores are probabilities or photon numbers. */
static void draw_scores(const qrl_policy_head *head, qrl_random *stream, size_t count,
                        double *scores) {
    const size_t width = head->scores;
    fill_uniform(stream, head->table->weighted ? -1 : 0.1, 1, scores, count * width);
    for (size_t row = 0; head->table->gives_probabilities && row < count; row++, scores += width) {
        const double total = qrl_dot(scores, (double[]){1, 1, 1, 1, 1, 1}, width);
        for (size_t i = 0; i < width; i++) {
            scores[i] /= total;
        }
    }
}

static double log_probability(const qrl_policy_head *head, const double *scores,
                              const double *action) {
    double draws[PLANT_ACTION];
    double result = NAN;
    head->table->distribution->to_draws(head->space, 1, action, draws);
    head->table->distribution->log_probability(head, 1, scores, draws, &result);
    return result;
}

static void sample(const qrl_policy_head *head, const double *scores, qrl_random *stream,
                   double *action) {
    head->table->distribution->choose(head, 1, scores, stream, action);
    for (size_t i = 0; i < head->space->length; i++) {
        CHECK(action[i] >= head->space->low[i] && action[i] <= head->space->high[i]);
    }
}

/* ---- Discrete actions, which are few enough to list ---- */

/* Writes the action at a place in the list, and returns whether there is one. */
static bool listed_action(const qrl_space *space, size_t place, double *action) {
    for (size_t i = 0; i < space->length; i++) {
        const size_t values = (size_t)(space->high[i] - space->low[i]) + 1;
        action[i] = space->low[i] + (double)(place % values);
        place /= values;
    }
    return place == 0;
}

static void check_frequencies(qrl_policy *policy, qrl_env *env) {
    (void)env;
    const qrl_policy_head *head = &policy->head;
    if (is_real(head)) {
        return;
    }
    static double drawn[DRAWS][PLANT_ACTION];
    qrl_random stream = {1};
    double scores[PLANT_SCORES];
    double greedy[PLANT_ACTION];
    double action[PLANT_ACTION];
    draw_scores(head, &stream, 1, scores);
    sample(head, scores, NULL, greedy);
    for (size_t i = 0; i < DRAWS; i++) {
        sample(head, scores, &stream, drawn[i]);
    }
    double total = 0;
    for (size_t place = 0; listed_action(head->space, place, action); place++) {
        const double probability = exp(log_probability(head, scores, action));
        double share = 0;
        for (size_t i = 0; i < DRAWS; i++) {
            share +=
                !memcmp(drawn[i], action, head->space->length * sizeof *action) / (double)DRAWS;
        }
        NEAR(share, probability, 4 * sqrt(probability * (1 - probability) / DRAWS));
        CHECK(log_probability(head, scores, action) <= log_probability(head, scores, greedy));
        total += probability;
    }
    NEAR(total, 1, 1e-14);
}

Test(distributions, discrete_actions_come_as_often_as_their_log_probabilities_say) {
    for_each_policy(check_frequencies);
}

static void check_impossible_action(qrl_policy *policy, qrl_env *env) {
    (void)env;
    const qrl_policy_head *head = &policy->head;
    if (is_real(head) || !(head->table->weighted || head->table->gives_probabilities)) {
        return;
    }
    /* Only the second value of the first number can be. Born's sum falls short, as by rounding. */
    const double scores[PLANT_SCORES] = {0, head->table->weighted ? 1e4 : 0.5};
    qrl_random stream = {2};
    double action[PLANT_ACTION];
    for (int i = 0; i < 1000; i++) {
        sample(head, scores, &stream, action);
        CHECK(action[0] == head->space->low[0] + 1);
    }
    double d_scores[PLANT_SCORES];
    CHECK(isfinite(log_probability(head, scores, head->space->low)));
    CHECK(log_probability(head, scores, head->space->low) < -27);
    head->table->distribution->backward(head, 1, scores, (double[]){0, 3}, &(double){1}, 1,
                                        d_scores);
    CHECK(qrl_all_finite(d_scores, head->scores));
}

Test(distributions, an_action_of_probability_zero_never_comes_and_makes_no_nan) {
    for_each_policy(check_impossible_action);
}

static void check_tie(qrl_policy *policy, qrl_env *env) {
    (void)env;
    double action[PLANT_ACTION];
    if (!is_real(&policy->head)) {
        sample(&policy->head, (double[PLANT_SCORES]){0}, NULL, action);
        ALL_NEAR(action, policy->actions.low, policy->actions.length, 0);
    }
}

Test(distributions, the_lowest_action_wins_a_tie) { for_each_policy(check_tie); }

/* ---- Every distribution ---- */

/* For real actions, that of a squashed draw about 0 by two-point quadrature, up to a constant. */
static double entropy(const qrl_policy_head *head, const double *scores) {
    double sum = 0;
    double action[PLANT_ACTION];
    for (size_t i = 0; is_real(head) && i < head->space->length; i++) {
        const double log_deviation = scores[head->space->length + i];
        sum += log_deviation + log(1 - pow(tanh(exp(log_deviation)), 2));
    }
    for (size_t place = 0; !is_real(head) && listed_action(head->space, place, action); place++) {
        const double own = log_probability(head, scores, action);
        sum -= exp(own) * own;
    }
    return sum;
}

static const double D_ENTROPY = 0.3;

static double objective(const qrl_policy_head *head, const double *scores, size_t moved,
                        double step, const double *action, double d_log) {
    double near[PLANT_SCORES];
    memcpy(near, scores, head->scores * sizeof *near);
    near[moved] += step;
    return d_log * log_probability(head, near, action) + D_ENTROPY * entropy(head, near);
}

static void check_batch(qrl_policy *policy, qrl_env *env) {
    (void)env;
    const qrl_policy_head *head = &policy->head;
    const qrl_distribution *distribution = head->table->distribution;
    const size_t width = head->space->length;
    static struct {
        double scores[ROWS * PLANT_SCORES], d_scores[ROWS * PLANT_SCORES];
        double actions[ROWS * PLANT_ACTION], draws[ROWS * PLANT_ACTION];
        double logs[ROWS], d_logs[ROWS];
        qrl_random streams[ROWS];
    } b;
    CHECK(head->scratch_rows < ROWS);
    draw_scores(head, &(qrl_random){3}, ROWS, b.scores);
    fill_uniform(&(qrl_random){4}, -1, 1, b.d_logs, ROWS);
    for (size_t row = 0; row < ROWS; row++) {
        b.streams[row] = (qrl_random){row};
    }
    distribution->choose(head, ROWS, b.scores, b.streams, b.actions);
    distribution->to_draws(head->space, ROWS, b.actions, b.draws);
    distribution->log_probability(head, ROWS, b.scores, b.draws, b.logs);
    distribution->backward(head, ROWS, b.scores, b.draws, b.d_logs, D_ENTROPY, b.d_scores);
    for (size_t row = 0; row < ROWS; row += 13) {
        const double *scores = b.scores + row * head->scores;
        double action[PLANT_ACTION];
        sample(head, scores, &(qrl_random){row}, action);
        ALL_NEAR(b.actions + row * width, action, width, 0);
        NEAR(b.logs[row], log_probability(head, scores, action), 0);
        for (size_t i = 0; i < head->scores; i++) {
            const double rise = objective(head, scores, i, 1e-6, action, b.d_logs[row]) -
                                objective(head, scores, i, -1e-6, action, b.d_logs[row]);
            NEAR(b.d_scores[row * head->scores + i], rise / 2e-6, 1e-7);
        }
    }
}

Test(distributions, a_batch_equals_its_rows_and_its_gradient_equals_finite_differences) {
    for_each_policy(check_batch);
}

/* ---- Real actions ---- */

/* The head of one number between these bounds. Its scores are the mean and the log-deviation. */
static qrl_policy_head gaussian(const double bounds[2], qrl_space *space) {
    static const uint8_t real = 0;
    *space = (qrl_space){sizeof *space, 1, bounds, bounds + 1, &real, NULL};
    return (qrl_policy_head){.table = &qrl_gaussian_head, .space = space, .scores = 2};
}

static const double BOUNDS[] = {1, 4};

static double draw_of(double action) { return atanh((action - 2.5) / 1.5); }

Test(gaussian, draws_are_normal_with_their_log_deviation_cut_off) {
    static const double cases[][3] = {{0.4, -0.7, -0.7}, {-1, -80, -5}, {0, 1e300, 2}};
    qrl_space space;
    const qrl_policy_head head = gaussian(BOUNDS, &space);
    for (size_t i = 0; i < QRL_COUNT(cases); i++) {
        qrl_random stream = {i};
        double shares[3] = {0};
        double action = NAN;
        for (int n = 0; n < DRAWS; n++) {
            sample(&head, cases[i], &stream, &action);
            for (int z = -1; z <= 1; z++) {
                shares[z + 1] +=
                    (draw_of(action) < cases[i][0] + z * exp(cases[i][2])) / (double)DRAWS;
            }
        }
        const double tail = erfc(1 / sqrt(2)) / 2;
        ALL_NEAR(shares, ((double[]){tail, 0.5, 1 - tail}), 3, 0.012);
        sample(&head, cases[i], NULL, &action);
        NEAR(action, 2.5 + 1.5 * tanh(cases[i][0]), 1e-15);
    }
}

static double normal_density(double x, const double scores[2]) {
    const double deviation = exp(scores[1]);
    return exp(-pow((x - scores[0]) / deviation, 2) / 2) / deviation / sqrt(2 * M_PI);
}

Test(gaussian, log_probabilities_give_the_ratio_of_two_densities) {
    const double first[] = {0.4, -0.7};
    const double second[] = {-0.2, 0.3};
    qrl_space space;
    const qrl_policy_head head = gaussian(BOUNDS, &space);
    for (int i = 1; i < 30; i++) {
        const double action = 1 + i / 10.0;
        NEAR(log_probability(&head, first, &action) - log_probability(&head, second, &action),
             log(normal_density(draw_of(action), first) / normal_density(draw_of(action), second)),
             1e-12);
    }
    CHECK(isfinite(log_probability(&head, first, BOUNDS)));
    CHECK(isfinite(log_probability(&head, first, BOUNDS + 1)));
}

Test(gaussian, the_reparameterised_density_of_the_units_integrates_to_one) {
    static const double cases[][2] = {{0, 0}, {0.8, -1.5}, {-1.5, -0.3}, {0.3, -9}};
    qrl_space space;
    const qrl_policy_head head = gaussian(BOUNDS, &space);
    for (size_t i = 0; i < QRL_COUNT(cases); i++) {
        double integral = 0;
        for (int step = -7000; step <= 7000; step++) {
            const double noise[] = {(step - 0.5) / 1000, step / 1000.0, (step + 0.5) / 1000};
            double units[3];
            double logs[3];
            double action = NAN;
            for (size_t k = 0; k < 3; k++) {
                head.table->distribution->reparameterise(&head, 1, cases[i], noise + k, units + k,
                                                         logs + k);
            }
            integral += exp(logs[1]) * (units[2] - units[0]);
            head.table->distribution->perturb(&head, 1, cases[i], noise + 1, &action);
            NEAR(action, 2.5 + 1.5 * units[1], 1e-15);
        }
        NEAR(integral, 1, 1e-6);
    }
}

static double reparameterised_loss(const qrl_policy_head *head, const double *scores,
                                   const qrl_reparameterised *d, double *units) {
    double logs[2];
    head->table->distribution->reparameterise(head, 2, scores, d->noise, units, logs);
    return qrl_dot(units, d->d_units, 4) + d->d_log * (logs[0] + logs[1]);
}

/* The first row is tame. The second saturates, and has both its log-deviations cut off. */
static void check_reparameterised_gradient(const double high[2]) {
    const qrl_space space = {sizeof space, 2, (double[]){-1, 3}, high, (uint8_t[2]){0}, NULL};
    const qrl_policy_head head = {.table = &qrl_gaussian_head, .space = &space, .scores = 4};
    double scores[] = {0.3, -0.8, -0.5, 0.4, 400, 0.2, 3, -6};
    double units[4];
    double d_scores[8];
    const qrl_reparameterised d = {(double[]){0.7, -1.2, 0.1, 2}, units, (double[]){1, -2, 3, 0.5},
                                   0.3};
    CHECK(isfinite(reparameterised_loss(&head, scores, &d, units)));
    head.table->distribution->reparameterise_backward(&head, 2, scores, &d, d_scores);
    for (size_t i = 0; i < QRL_COUNT(scores); i++) {
        scores[i] += 1e-5;
        const double above = reparameterised_loss(&head, scores, &d, units);
        scores[i] -= 2e-5;
        NEAR(d_scores[i], (above - reparameterised_loss(&head, scores, &d, units)) / 2e-5, 1e-7);
        scores[i] += 1e-5;
    }
}

Test(gaussian, the_reparameterised_gradient_equals_finite_differences) {
    check_reparameterised_gradient((double[]){1, 5});
    check_reparameterised_gradient((double[]){1, 3});
}

Test(gaussian, a_number_with_equal_bounds_is_no_choice) {
    const double bounds[] = {0.1, 0.1};
    const double scores[] = {0.7, -0.3};
    qrl_space space;
    const qrl_policy_head head = gaussian(bounds, &space);
    double action = NAN;
    double d_scores[2];
    sample(&head, scores, &(qrl_random){1}, &action);
    CHECK(log_probability(&head, scores, &action) == 0);
    head.table->distribution->backward(&head, 1, scores, &(double){0}, &(double){1}, 1, d_scores);
    CHECK(d_scores[0] == 0 && d_scores[1] == 0);
}

Test(gaussian, actions_stay_within_any_bounds_whatever_the_scores) {
    static const double bounds[][2] = {{-0.3, 1.0 / 3},     {0.1, 0.1 + 2e-17}, {-FLT_MAX, FLT_MAX},
                                       {1e308, DBL_MAX},    {-8e307, 8e307},    {0, 5e-324},
                                       {1e15, 1e15 + 0.375}};
    static const double wild[] = {0, 0.5, -19, 40, 1e300, -DBL_MAX, DBL_MAX};
    qrl_random stream = {5};
    for (size_t b = 0; b < QRL_COUNT(bounds); b++) {
        qrl_space space;
        const qrl_policy_head head = gaussian(bounds[b], &space);
        for (size_t i = 0; i < QRL_COUNT(wild) * QRL_COUNT(wild); i++) {
            const double scores[] = {wild[i % QRL_COUNT(wild)], wild[i / QRL_COUNT(wild)]};
            double action = NAN;
            sample(&head, scores, NULL, &action);
            sample(&head, scores, &stream, &action);
            CHECK(isfinite(log_probability(&head, (double[2]){0}, &action)));
        }
    }
}
