/* Budgets in steps, episodes and seconds, and validation's share of them. */
#include "platform/ticking.h"
#include "runs.h"

/* The plant counts its own steps, and validation never has more than a fifth of them. */
static void check_steps(learner who, uint64_t budget, double target) {
    run *self = leak_run(who, (leak){0}, budget);
    self->options.total_steps = budget;
    self->options.validate_every = QRL_VALIDATE_AUTO;
    self->options.target_return = target;
    qrl_progress now = progress_of(self);
    CHECK(now.spent == 0);
    while (!now.finished) {
        const double spent = now.spent;
        now = take_steps(self, 1);
        CHECK(now.steps + now.validation_steps == self->tank.steps_taken);
        CHECK(5 * now.validation_steps <= self->tank.steps_taken && now.spent > spent);
    }
    CHECK(now.spent == 1 && now.updates > 0);
    CHECK(budget < 1000 || target == INFINITY || now.validation_steps > 0);
    CHECK(self->tank.steps_taken <= budget);
    AT_LEAST((double)self->tank.steps_taken, 0.8 * (double)budget - LEAK_STEPS);
    free_run(self);
}

EACH_LEARNER(budget, keeps_within_its_steps_and_validates_on_a_fifth_at_most) {
    static const uint64_t budgets[] = {1, 7, LEAK_STEPS, LEAK_STEPS + 1, 200, 1000, 4321};
    for (size_t i = 0; i < QRL_COUNT(budgets); i++) {
        check_steps(who, budgets[i], 1);
    }
    check_steps(who, 4321, INFINITY);
}

/* Here the episodes grow tenfold while it learns, and greedy ones outlast those of training. */
Test(budget, holds_on_episodes_of_any_length) {
    static const int32_t algorithms[] = {QRL_ALGORITHM_PPO, QRL_ALGORITHM_DQN,
                                         QRL_ALGORITHM_NATURAL};
    for (uint64_t seed = 0; seed < (SANITIZED ? 3 : 12); seed++) {
        run *self = quick_run(builtin_env("CartPole-v1"), algorithms[seed % 3], seed);
        self->options.validate_every = QRL_VALIDATE_AUTO;
        self->options.total_steps = 2000 + 777 * seed;
        qrl_progress now = {0};
        while (!now.finished) {
            now = take_steps(self, 1);
            CHECK(4 * now.validation_steps <= now.steps);
        }
        CHECK(now.validation_steps > 0);
        CHECK(now.steps + now.validation_steps <= self->options.total_steps);
        free_run(self);
    }
}

Test(budget, a_validation_that_spends_it_is_not_run_again) {
    run *self = leak_run((learner){QRL_ALGORITHM_PPO, false}, (leak){0}, 0);
    self->options.total_steps = 5ULL * LEAK_STEPS;
    self->options.validate_every = self->options.keep_best = 1;
    self->options.validation_episodes = 6;
    CHECK(train_to_end(self).validation_episodes == 6);
    free_run(self);
}

EACH_LEARNER(budget, pays_nothing_for_validation_on_another_environment) {
    leak model = {.real = who.real};
    run *self = leak_run(who, (leak){0}, 0);
    self->options.validation_env = leak_env(&model);
    self->options.validate_every = QRL_VALIDATE_AUTO;
    self->options.total_steps = 20ULL * LEAK_STEPS;
    const qrl_progress progress = train_to_end(self);
    CHECK(progress.steps == self->options.total_steps && progress.steps == self->tank.steps_taken);
    CHECK(progress.validation_steps == model.steps_taken && model.steps_taken > progress.steps);
    free_run(self);
}

/* A step reads the clock as it begins and ends, and so takes one second of this suite's. */
EACH_LEARNER(budget, counts_only_the_seconds_inside_its_calls) {
    run *self = leak_run(who, (leak){0}, 0);
    self->options.total_steps = 0;
    self->options.max_seconds = 7.5;
    NEAR(take_steps(self, 3).spent, 0.4, 1e-12);
    clock_readings += 1000;
    CHECK(!progress_of(self).finished);
    CHECK(train_to_end(self).updates == 8);
    OK(qrl_trainer_set_budgets(self->trainer, 0, 0, 0, 10));
    CHECK(train_to_end(self).updates == 10);
    free_run(self);
}

/* Here one episode takes a second, as on a slow plant. */
Test(budget, a_batch_shrinks_to_suit_few_seconds) {
    for (int ample = 0; ample < 2; ample++) {
        run *self = leak_run((learner){QRL_ALGORITHM_PPO, false}, (leak){0}, 0);
        self->options.total_steps = self->options.batch_episodes = 0;
        self->options.batch_steps = 10 * LEAK_STEPS;
        self->options.max_seconds = ample ? 1000 : 20;
        CHECK(take_steps(self, 1).episodes == 1);
        CHECK(take_steps(self, 1).episodes == (ample ? 11 : 2));
        free_run(self);
    }
}

EACH_LEARNER(budget, ends_at_the_first_that_is_spent_and_goes_on_under_a_larger_one) {
    run *self = leak_run(who, (leak){0}, 0);
    self->options.batch_episodes = 3;
    self->options.max_episodes = 10;
    self->options.total_steps = 14ULL * LEAK_STEPS;
    self->options.max_seconds = 1000;
    CHECK(train_to_end(self).episodes == 10);
    CHECK(train_to_end(self).episodes == 10);
    OK(qrl_trainer_set_budget(self->trainer, 100, 0));
    CHECK(!progress_of(self).finished && progress_of(self).spent == 0);
    CHECK(train_to_end(self).episodes == 14);
    FAILS(qrl_trainer_set_budgets(self->trainer, 0, 0, 0, -1), QRL_ERROR_ARGUMENT, "max_seconds");
    const qrl_progress beyond = take_steps(self, 1);
    CHECK(beyond.finished && beyond.episodes == 17);
    free_run(self);
}

EACH_LEARNER(budget, has_one_even_if_none_is_given) {
    run *self = leak_run(who, (leak){0}, 0);
    self->options.total_steps = self->options.max_episodes = 0;
    const qrl_progress progress = take_steps(self, 1);
    CHECK(progress.spent > 0 && !progress.finished);
    free_run(self);
}

/* With no rewards the gradient is the penalty's, which hardly changes, so Adam steps by its rate.
 */
static void check_paces(qrl_trainer *trainer, const double *paces, size_t count) {
    const qrl_episodes nothing = {.size = sizeof nothing,
                                  .count = 1,
                                  .steps = 1,
                                  .lengths = &(uint32_t){1},
                                  .observations = &(double){0},
                                  .observations_length = 1,
                                  .actions = &(int32_t){0},
                                  .rewards = &(double){0}};
    for (size_t i = 0; i < count; i++) {
        const double before = trainer->actor.policy->learnt[0];
        OK(qrl_trainer_update(trainer, &nothing, NULL, 0));
        NEAR((before - trainer->actor.policy->learnt[0]) / 1e-6, paces[i], 1e-4);
    }
}

Test(budget, rates_fall_as_it_is_spent_and_start_over_with_the_next) {
    for (int32_t anneal = 0; anneal < 2; anneal++) {
        qrl_circuit *circuit = empty_circuit(1, 1, 1);
        add_rotation(circuit, "ry", 0, (qrl_term){1, 0, 0});
        qrl_policy *policy = policy_from(circuit, QRL_HEAD_BORN, 2, NULL, 0);
        qrl_trainer_options options = options_for(policy, NULL, QRL_ALGORITHM_REGQPG, 0);
        options.anneal = anneal;
        options.learning_rate = 1e-6;
        options.max_episodes = 4;
        qrl_trainer *trainer = trainer_with(policy, NULL, &options);
        const double steady[] = {1, 1, 1, 1};
        check_paces(trainer, anneal ? (double[]){1, 0.75, 0.5, 0.25} : steady, 4);
        OK(qrl_trainer_set_budget(trainer, 6, 0));
        check_paces(trainer, anneal ? (double[]){1, 0.5} : steady, 2);
        qrl_trainer_free(trainer);
        qrl_policy_free(policy);
    }
}
