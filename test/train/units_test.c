/* Rewards of any size or offset, and readings in any units, teach the same. */
#include "runs.h"

/* Every plant's host takes the same uniform actions from the same starts. */
static run *updated_on(learner who, leak tank) {
    static leak_log log;
    run *host = leak_run(who, tank, 0);
    qrl_random stream = {7};
    for (int i = 0; i < 3; i++) {
        OK(qrl_trainer_update(trainer_of(host), leak_record(&host->tank, NULL, &stream, &log), NULL,
                              0));
    }
    return host;
}

static double distance(const qrl_policy *first, const qrl_policy *second) {
    double squares = 0;
    for (size_t i = 0; i < first->param_count; i++) {
        squares += pow(first->learnt[i] - second->learnt[i], 2);
    }
    return sqrt(squares);
}

static void check_same_updates(learner who, const leak *plants, size_t count) {
    run *plain = updated_on(who, (leak){0});
    qrl_policy *untrained = policy_for(plain->env, 0);
    for (size_t i = 0; i < count; i++) {
        run *other = updated_on(who, plants[i]);
        AT_MOST(distance(other->policy, plain->policy) / distance(untrained, plain->policy), 1e-3);
        free_run(other);
    }
    qrl_policy_free(untrained);
    free_run(plain);
}

EACH_LEARNER(units, makes_the_same_updates_from_rewards_of_any_size_or_offset) {
    static const leak plants[] = {{.reward_unit = 1e-30},
                                  {.reward_unit = 1e30},
                                  {.reward_offset = 1e6},
                                  {.reward_unit = 1e-4, .reward_offset = -300}};
    check_same_updates(who, plants, QRL_COUNT(plants));
}

EACH_LEARNER(units, makes_the_same_updates_from_readings_in_any_units) {
    static const leak plants[] = {
        {.unit = 1e-30}, {.unit = 1e30}, {.origin = 1e6}, {.unit = 1e-4, .origin = -300}};
    check_same_updates(who, plants, QRL_COUNT(plants));
}

EACH_LEARNER(units, learns_from_a_pressure_gauge_and_a_wage_in_millions) {
    const leak tank = {.unit = 2e3, .origin = 1e5, .reward_unit = 1e3, .reward_offset = 5e6};
    for (uint64_t seed = 0; seed < (SANITIZED ? 1 : 2); seed++) {
        run *self = leak_run(who, tank, seed);
        AT_MOST(leak_score(&self->tank, self->policy), 0.5);
        train_to_end(self);
        AT_LEAST(leak_score(&self->tank, self->policy), 0.8);
        qrl_policy_info info;
        OK(qrl_policy_get_info(self->policy, &info, sizeof info));
        NEAR(info.centre[0], tank.origin, tank.unit / 2);
        NEAR(log10(info.scale[0] / tank.unit), -0.5, 0.5);
        free_run(self);
    }
}

EACH_LEARNER(units, leaves_the_scale_alone_if_it_is_given_or_not_to_be_learnt) {
    run *given = leak_run(who, (leak){.origin = 3, .scale = 2}, 0);
    run *told = leak_run(who, (leak){.origin = 3}, 0);
    told->options.learn_scale = 0;
    run *runs[] = {given, told};
    for (size_t i = 0; i < 2; i++) {
        qrl_policy_info info;
        take_steps(runs[i], 2);
        OK(qrl_policy_get_info(runs[i]->policy, &info, sizeof info));
        CHECK(info.scale[0] == (runs[i] == given ? 2 : 1) && info.centre[0] == 0 &&
              !info.learns_scale);
        free_run(runs[i]);
    }
}
