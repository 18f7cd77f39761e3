/* Single updates from recorded episodes, against independent calculations. */
#include "base/linalg.h"
#include "runs.h"

enum { PARAMS = 56, MOST_STEPS = 160 };

typedef struct {
    uint32_t lengths[4];
    double observations[MOST_STEPS * 4], rewards[MOST_STEPS];
    int32_t actions[MOST_STEPS];
    qrl_episodes episodes;
} recording;

static const qrl_episodes *seal(recording *r, uint32_t count, size_t inputs) {
    OK(qrl_episodes_init(&r->episodes, sizeof r->episodes));
    r->episodes.count = count;
    for (size_t i = 0; i < count; i++) {
        r->episodes.steps += r->lengths[i];
    }
    r->episodes.lengths = r->lengths;
    r->episodes.observations = r->observations;
    r->episodes.observations_length = r->episodes.steps * inputs;
    r->episodes.actions = r->actions;
    r->episodes.rewards = r->rewards;
    return &r->episodes;
}

static const qrl_episodes *read_recording(const json_t *episodes, recording *r) {
    size_t first = 0;
    for (size_t i = 0; i < json_array_size(episodes); first += r->lengths[i++]) {
        const json_t *episode = json_array_get(episodes, i);
        double actions[16];
        r->lengths[i] = (uint32_t)numbers_at(episode, "actions", actions, 16);
        numbers_at(episode, "observations", r->observations + 4 * first, 64);
        numbers_at(episode, "rewards", r->rewards + first, 16);
        for (size_t t = 0; t < r->lengths[i]; t++) {
            r->actions[first + t] = (int32_t)actions[t];
        }
    }
    return seal(r, (uint32_t)json_array_size(episodes), 4);
}

static qrl_policy *paper_policy(const double *params) {
    const qrl_circuit_options options = {.size = sizeof options, .qubits = 4};
    qrl_circuit *circuit = NULL;
    OK(qrl_circuit_create_regqpg(&options, 3, &circuit));
    return policy_from(circuit, QRL_HEAD_BORN, 2, params, params ? PARAMS : 0);
}

static void match_pytorch(const void *document) {
    static recording r;
    double params[PARAMS];
    numbers_at(document, "initial_variational", params, 32);
    numbers_at(document, "initial_scaling", params + 32, 24);
    qrl_policy *policy = paper_policy(params);
    const qrl_trainer_options options = options_for(policy, NULL, QRL_ALGORITHM_REGQPG, 0);
    qrl_trainer *trainer = trainer_with(policy, NULL, &options);
    for (size_t i = 0; i < 3; i++) {
        const json_t *update = json_array_get(json_object_get(document, "updates"), i);
        OK(qrl_trainer_update(trainer, read_recording(json_object_get(update, "episodes"), &r),
                              NULL, 0));
        numbers_at(update, "variational", params, 32);
        numbers_at(update, "scaling", params + 32, 24);
        ALL_NEAR(policy->learnt, params, PARAMS, 1e-9);
    }
    qrl_trainer_free(trainer);
    qrl_policy_free(policy);
}

Test(regqpg, matches_pytorch) {
    json_t *document = load_data("regqpg_update.json");
    for_each_isa(match_pytorch, document);
    json_decref(document);
}

static const qrl_episodes *random_episode(uint32_t steps, recording *r) {
    qrl_random stream = {steps};
    r->lengths[0] = steps;
    fill_uniform(&stream, -1, 1, r->observations, 4 * (size_t)steps);
    fill_uniform(&stream, -1, 1, r->rewards, steps);
    for (size_t t = 0; t < steps; t++) {
        r->actions[t] = (int32_t)qrl_random_below(&stream, 2);
    }
    return seal(r, 1, 4);
}

/* For a step d, finds F d and the gradient g from one sample at a time. */
static void apply_fisher(qrl_policy *policy, const recording *r, const double *d, double *image,
                         double *gradient) {
    const double steps = r->lengths[0];
    for (size_t t = 0; t < r->lengths[0]; t++) {
        double weights[2] = {0};
        double probabilities[2];
        double score[PARAMS];
        OK(qrl_policy_probabilities(policy, 1, r->observations + 4 * t, 4, probabilities, 2));
        weights[r->actions[t]] = 1 / probabilities[r->actions[t]];
        OK(qrl_policy_gradient(policy, 1, r->observations + 4 * t, 4, weights, 2, score, PARAMS,
                               NULL, 0));
        for (size_t i = 0; i < PARAMS; i++) {
            image[i] += score[i] * qrl_dot(score, d, PARAMS) / steps;
            gradient[i] += r->rewards[t] * score[i] / steps;
        }
    }
}

static void check_natural_step(uint32_t steps) {
    static recording r;
    qrl_policy *policy = paper_policy(NULL);
    qrl_policy *before = paper_policy(NULL);
    qrl_trainer_options options = options_for(policy, NULL, QRL_ALGORITHM_NATURAL, 0);
    options.loss = QRL_LOSS_PAPER;
    options.gamma = options.learn_scale = 0;
    options.learning_rate = 1e-3;
    qrl_trainer *trainer = trainer_with(policy, NULL, &options);
    OK(qrl_trainer_update(trainer, random_episode(steps, &r), NULL, 0));
    double d[PARAMS];
    double image[PARAMS] = {0};
    double gradient[PARAMS] = {0};
    for (size_t i = 0; i < PARAMS; i++) {
        d[i] = policy->learnt[i] - before->learnt[i];
    }
    apply_fisher(before, &r, d, image, gradient);
    /* It solves (F + damping) d = length * g. Least squares gives those two numbers. */
    const double dd = qrl_dot(d, d, PARAMS);
    const double dg = qrl_dot(d, gradient, PARAMS);
    const double di = qrl_dot(d, image, PARAMS);
    const double length = (qrl_dot(gradient, image, PARAMS) * dd - dg * di) /
                          (qrl_dot(gradient, gradient, PARAMS) * dd - dg * dg);
    const double damping = (length * dg - di) / dd;
    CHECK(length > 0 && damping > 0);
    for (size_t i = 0; i < PARAMS; i++) {
        NEAR(image[i] + damping * d[i], length * gradient[i], 1e-12);
    }
    NEAR((di + damping * dd) / 2, options.learning_rate, 1e-12);
    qrl_trainer_free(trainer);
    qrl_policy_free(policy);
    qrl_policy_free(before);
}

Test(natural, solves_the_fisher_system_with_few_steps_and_with_many) {
    check_natural_step(9);
    check_natural_step(MOST_STEPS);
}

static qrl_policy *coin(double angle) {
    qrl_circuit *circuit = empty_circuit(1, 1, 1);
    add_rotation(circuit, "ry", 0, (qrl_term){1, 0, QRL_NONE});
    return policy_from(circuit, QRL_HEAD_BORN, 2, &angle, 1);
}

/* One step; equal returns; and actions that the policy rules out. */
Test(update, stays_finite_on_degenerate_batches) {
    static recording r = {.lengths = {1, 1, 1}, .rewards = {1, 1, 1}, .actions = {1, 0, 1}};
    static const int32_t algorithms[] = {QRL_ALGORITHM_NATURAL, QRL_ALGORITHM_REGQPG,
                                         QRL_ALGORITHM_PPO, QRL_ALGORITHM_DQN};
    const double angles[] = {0, M_PI, 1};
    for (size_t i = 0; i < 6 * QRL_COUNT(algorithms); i++) {
        qrl_policy *policy = coin(angles[i % 3]);
        qrl_trainer_options options = options_for(policy, NULL, algorithms[i / 6], 0);
        options.entropy = 0;
        qrl_trainer *trainer = trainer_with(policy, NULL, &options);
        OK(qrl_trainer_update(trainer, seal(&r, i % 2 ? 3 : 1, 1), NULL, 0));
        /* Equal returns teach only a learner that has no baseline. */
        const bool idle = i % 2 && options.algorithm != QRL_ALGORITHM_REGQPG;
        NEAR(policy->learnt[0], angles[i % 3], idle ? 0 : 1);
        qrl_trainer_free(trainer);
        qrl_policy_free(policy);
    }
}

Test(update, penalises_each_input_by_its_own_weight_and_generator) {
    static recording r = {.lengths = {1}};
    qrl_circuit *circuit = empty_circuit(1, 3, 2);
    add_rotation(circuit, "ry", 0, (qrl_term){3, 0, 0});
    add_rotation(circuit, "p", 0, (qrl_term){1, 1, 1});
    const qrl_angle angle = {0, (qrl_term[]){{1, 2, 1}, {1, QRL_NONE, 1}}, 2};
    OK(qrl_circuit_add_evolution(circuit, &(uint32_t){0}, 1, (double[]){1, 0, 0, 0, 0, 0, -2, 0}, 8,
                                 &angle));
    qrl_policy *policy = policy_from(circuit, QRL_HEAD_BORN, 2, (double[]){1, 2, 3}, 3);
    qrl_trainer_options options = options_for(policy, NULL, QRL_ALGORITHM_REGQPG, 0);
    options.lipschitz = 1;
    options.lipschitz_weights = (double[]){10, 0.5};
    options.lipschitz_weights_length = 2;
    qrl_trainer *trainer = trainer_with(policy, NULL, &options);
    OK(qrl_trainer_update(trainer, seal(&r, 1, 2), NULL, 0));
    /* The penalty is 10 (3a / 2)^2 + b^2 / 2 + (2 (c + 1))^2 / 2, and Adam keeps a tenth of its
     * gradient. */
    ALL_NEAR(state_of(trainer, "actor.adam_mean"), ((double[]){4.5, 0.2, 1.6}), 3, 1e-12);
    qrl_trainer_free(trainer);
    qrl_policy_free(policy);
}

Test(update, bad_episodes_are_named_and_change_nothing) {
    static recording r;
    qrl_policy *policies[] = {paper_policy(NULL), paper_policy(NULL)};
    const qrl_trainer_options options = options_for(policies[0], NULL, QRL_ALGORITHM_REGQPG, 0);
    qrl_trainer *trainer = trainer_with(policies[0], NULL, &options);
    qrl_trainer *untouched = trainer_with(policies[1], NULL, &options);
    FAILS(qrl_trainer_step(trainer, NULL, 0), QRL_ERROR_ARGUMENT, "no environment");
    const qrl_episodes *episodes = random_episode(5, &r);
    r.actions[4] = 2;
    FAILS(qrl_trainer_update(trainer, episodes, NULL, 0), QRL_ERROR_ARGUMENT, "action is 2");
    r.actions[4] = 0;
    r.rewards[3] = r.rewards[4] = 1e308;
    FAILS(qrl_trainer_update(trainer, episodes, NULL, 0), QRL_ERROR_NUMERIC, "overflowed");
    r.observations[6] = NAN;
    FAILS(qrl_trainer_update(trainer, episodes, NULL, 0), QRL_ERROR_ARGUMENT, "observations[6]");
    r.lengths[0] = 4;
    FAILS(qrl_trainer_update(trainer, episodes, NULL, 0), QRL_ERROR_ARGUMENT, "add up to 4");
    CHECK(same_trainers(trainer, untouched));
    qrl_trainer_free(trainer);
    qrl_trainer_free(untouched);
    qrl_policy_free(policies[0]);
    qrl_policy_free(policies[1]);
}
