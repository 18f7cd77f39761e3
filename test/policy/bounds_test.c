/* Searches for counter-examples to the bounds and the certificates. */
#include "policy/policy.h"
#include "support/fixtures.h"
#include "support/sketch.h"

#include <math.h>
#include <string.h>

enum { MOST_ACTIONS = 4 };

static double bound_of(const qrl_policy *policy, int32_t kind) {
    double bound = 0;
    OK(qrl_policy_lipschitz(policy, kind, &bound));
    return bound;
}

/* The gradient of sum(weights * probabilities) in the observation. */
static void slope_at(qrl_policy *policy, const double *point, const double *weights,
                     double *slope) {
    OK(qrl_policy_gradient(policy, 1, point, policy->inputs, weights, policy->actions, NULL, 0,
                           slope, policy->inputs));
}

/* The Jacobian's largest singular value in scaled inputs, from below, by power iteration. */
static double steepness(qrl_policy *policy, const double *point) {
    double jacobian[MOST_ACTIONS][SKETCH_INPUTS] = {{0}};
    for (size_t action = 0; action < policy->actions; action++) {
        double weights[MOST_ACTIONS] = {0};
        weights[action] = 1;
        slope_at(policy, point, weights, jacobian[action]);
        for (size_t i = 0; i < policy->inputs; i++) {
            jacobian[action][i] *= policy->scale[i];
        }
    }
    double direction[SKETCH_INPUTS] = {0.5, 0.5, 0.5, 0.5};
    double length = 1;
    for (int round = 0; round < 8 && length > 0; round++) {
        double next[SKETCH_INPUTS] = {0};
        for (size_t k = 0; k < (size_t)MOST_ACTIONS * SKETCH_INPUTS; k++) {
            const double *row = jacobian[k / SKETCH_INPUTS];
            next[k % SKETCH_INPUTS] +=
                row[k % SKETCH_INPUTS] * qrl_dot(row, direction, SKETCH_INPUTS) / length;
        }
        memcpy(direction, next, sizeof next);
        length = sqrt(qrl_dot(next, next, SKETCH_INPUTS));
    }
    return sqrt(length);
}

/* Gradient ascent on the steepness, by differences, from a few random starts. */
static double steepest_slope(qrl_policy *policy, qrl_random *stream) {
    double steepest = 0;
    for (int start = 0; start < 3; start++) {
        double point[SKETCH_INPUTS];
        fill_uniform(stream, -1, 1, point, SKETCH_INPUTS);
        for (size_t move = 0; move < 12 * (size_t)policy->inputs; move++) {
            const size_t i = move % policy->inputs;
            const double here = steepness(policy, point);
            point[i] += 1e-4 * policy->scale[i];
            point[i] +=
                copysign(policy->scale[i] / (3 + (double)move), steepness(policy, point) - here);
            steepest = fmax(steepest, here);
        }
    }
    return steepest;
}

static int32_t greedy(qrl_policy *policy, const double *point) {
    int32_t action = -1;
    OK(qrl_policy_act(policy, point, policy->inputs, 1, &action));
    return action;
}

/* Climbs towards each rival action, staying inside the certified box. */
static void attack_certificate(qrl_policy *policy, const double *centre) {
    double radii[SKETCH_INPUTS];
    OK(qrl_policy_certified_radius(policy, centre, policy->inputs, radii, policy->inputs));
    const int32_t best = greedy(policy, centre);
    for (size_t rival = 0; rival < policy->actions; rival++) {
        double weights[MOST_ACTIONS] = {0};
        weights[rival] += 1;
        weights[best] -= 1;
        double point[SKETCH_INPUTS];
        double slope[SKETCH_INPUTS];
        memcpy(point, centre, sizeof point);
        for (int move = 0; move < 6; move++) {
            slope_at(policy, point, weights, slope);
            for (size_t i = 0; i < policy->inputs; i++) {
                const double reach = fmin(radii[i], 100);
                point[i] += copysign(reach / 3, slope[i]);
                point[i] = fmax(centre[i] - reach, fmin(point[i], centre[i] + reach));
            }
            CHECK(greedy(policy, point) == best);
        }
    }
}

static void add_random_evolution(qrl_circuit *circuit, qrl_random *stream) {
    double h[4];
    fill_uniform(stream, -1, 1, h, 4);
    const double matrix[] = {h[0], 0, h[1], h[2], h[1], -h[2], h[3], 0};
    const qrl_angle angle = {0.3, &(qrl_term){0.8, QRL_NONE, 0}, 1};
    OK(qrl_circuit_add_evolution(circuit, &(uint32_t){0}, 1, matrix, 8, &angle));
}

/* Small circuits, because theirs are the bounds that come close to the truth. */
static qrl_policy *random_policy(uint64_t seed, qrl_random *stream) {
    static sketch plan;
    do {
        sketch_at_random(stream, 1 + seed % 3, 2 + seed % 11, &plan);
    } while (plan.inputs == 0);
    const bool single = seed % 7 == 1;
    qrl_circuit *circuit = sketch_build(&plan, QRL_ENGINE_AUTO, single);
    if (seed % 7 == 0) {
        add_random_evolution(circuit, stream);
    }
    const bool born = seed % 2 == 0;
    const uint32_t born_actions = plan.qubits > 1 && seed % 4 == 0 ? 4 : 2;
    const qrl_policy_options options = {.size = sizeof options,
                                        .actions =
                                            born ? born_actions : 2 + (uint32_t)(seed / 2 % 3),
                                        .head = born ? QRL_HEAD_BORN : QRL_HEAD_SOFTMAX,
                                        .scale = (double[]){0.5, 2, 1, 3},
                                        .scale_length = plan.inputs};
    qrl_policy *policy = NULL;
    OK(qrl_policy_create(circuit, &options, &policy));
    qrl_circuit_free(circuit);
    double params[SKETCH_PARAMS];
    fill_uniform(stream, -2, 2, params, policy->param_count);
    OK(qrl_policy_set_params(policy, params, policy->param_count));
    return policy;
}

Test(bounds, hold_on_random_policies) {
    double closest = 0;
    for (uint64_t seed = 0; seed < 400; seed++) {
        qrl_random stream = {seed};
        qrl_policy *policy = random_policy(seed, &stream);
        const double bound = bound_of(policy, QRL_BOUND_TIGHT);
        const double found = steepest_slope(policy, &stream);
        CHECK(found <= bound + (seed % 7 == 1 ? 1e-5 : 1e-12));
        CHECK(policy->head != QRL_HEAD_BORN || bound <= bound_of(policy, QRL_BOUND_PAPER));
        closest = bound > 0 ? fmax(closest, found / bound) : closest;
        for (int i = 0; i < 4; i++) {
            double centre[SKETCH_INPUTS];
            fill_uniform(&stream, -2, 2, centre, SKETCH_INPUTS);
            attack_certificate(policy, centre);
        }
        qrl_policy_free(policy);
    }
    CHECK(closest > 0.99); /* the search is strong enough to have caught a false bound */
}

Test(bounds, are_exact_for_one_rotation) {
    qrl_circuit *circuit = empty_circuit(1, 1, 2);
    add_rotation(circuit, "ry", 0, (qrl_term){1, 0, 0});
    qrl_policy *policy = policy_from(circuit, QRL_HEAD_BORN, 2, &(double){-3}, 1);
    NEAR(bound_of(policy, QRL_BOUND_TIGHT), 3 / sqrt(2), 1e-12);
    NEAR(bound_of(policy, QRL_BOUND_PAPER), 6, 1e-12);
    double radii[2];
    OK(qrl_policy_certified_radius(policy, (double[]){0.1, 5}, 2, radii, 2));
    NEAR(radii[0], M_PI / 6 - 0.1, 1e-8);
    CHECK(radii[0] < M_PI / 6 - 0.1 && radii[1] == INFINITY);
    OK(qrl_policy_certified_radius(policy, (double[]){M_PI / 6, 5}, 2, radii, 2));
    CHECK(radii[0] == 0);
    qrl_policy_free(policy);
}

/* Each angle is a parameter times the input. Returns the tight bound and the paper's. */
static void bound_gates(const char *const *names, size_t count, double bounds[2]) {
    qrl_circuit *circuit = empty_circuit(2, SKETCH_ANGLES, 1);
    qrl_term terms[SKETCH_ANGLES];
    qrl_angle angles[SKETCH_ANGLES];
    for (int32_t i = 0; i < SKETCH_ANGLES; i++) {
        terms[i] = (qrl_term){1, i, 0};
        angles[i] = (qrl_angle){0, &terms[i], 1};
    }
    for (size_t i = 0; i < count; i++) {
        const qrl_gate_type *type = qrl_gate_type_named(names[i]);
        OK(qrl_circuit_add(circuit, names[i], (uint32_t[]){0, 1}, type->controls + type->targets,
                           angles, type->angles));
    }
    qrl_policy *policy = policy_from(circuit, QRL_HEAD_BORN, 2, (double[]){3, -4, 12, 1}, 4);
    bounds[0] = bound_of(policy, QRL_BOUND_TIGHT);
    bounds[1] = bound_of(policy, QRL_BOUND_PAPER);
    qrl_policy_free(policy);
}

Test(bounds, count_each_angle_of_a_gate) {
    const double pair = 3 * sqrt(2);
    const struct {
        const char *names[3];
        size_t count;
        double rate, slope_norms;
    } cases[] = {
        {{"rot"}, 1, hypot(3, 4) + 12, (3 + 4 + 12) / 2.0},
        {{"u"}, 1, hypot(12, 3) + 4, 3 / 2.0 + 4 + 12},
        {{"cu"}, 1, 3 + 4 + 12 + 1, 3 / 2.0 + 4 + 12 + 1},
        {{"rx", "p"}, 2, pair, 3 / 2.0 + 3},
        {{"rx", "id", "ry"}, 3, pair, 3},
        {{"rx", "s", "ry"}, 3, 6, 3},
        {{"rx", "cp"}, 2, 6, 3 / 2.0 + 3},
        {{"ry", "rzx"}, 2, 6, 3},
    };
    for (size_t i = 0; i < QRL_COUNT(cases); i++) {
        double bounds[2];
        bound_gates(cases[i].names, cases[i].count, bounds);
        NEAR(bounds[0], cases[i].rate / sqrt(2), 1e-12);
        NEAR(bounds[1], 4 * cases[i].slope_norms, 1e-12);
    }
}

Test(bounds, are_a_quarter_of_equation_9_on_trained_policies) {
    enum { SEEDS = 8 };
    qrl_env *env = builtin_env("CartPole-v0");
    double ratio = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        qrl_policy *policy = policy_for(env, seed);
        const qrl_trainer_options options = options_for(policy, env, QRL_ALGORITHM_REGQPG, seed);
        train_with(policy, env, &options);
        double equation_9 = 0;
        for (size_t i = 32; i < 56; i++) {
            equation_9 += 2 * fabs(policy->params[i]);
        }
        NEAR(bound_of(policy, QRL_BOUND_PAPER), equation_9, 1e-12);
        CHECK(steepest_slope(policy, &(qrl_random){seed}) <= bound_of(policy, QRL_BOUND_TIGHT));
        ratio += bound_of(policy, QRL_BOUND_TIGHT) / equation_9 / SEEDS;
        qrl_policy_free(policy);
    }
    CHECK(ratio < 0.25);
    qrl_env_free(env);
}

Test(bounds, are_refused_where_there_is_no_proof) {
    qrl_env *env = builtin_env("Acrobot-v1");
    qrl_policy *softmax = policy_for(env, 0);
    qrl_policy *photonic = photonic_policy_for(env, 0);
    double values[6] = {0};
    FAILS(qrl_policy_lipschitz(softmax, QRL_BOUND_PAPER, values), QRL_ERROR_UNSUPPORTED, "Born");
    FAILS(qrl_policy_lipschitz(photonic, QRL_BOUND_TIGHT, values), QRL_ERROR_UNSUPPORTED,
          "unbounded");
    FAILS(qrl_policy_certified_radius(photonic, values, 6, values, 6), QRL_ERROR_UNSUPPORTED,
          "unbounded");
    qrl_policy_free(softmax);
    qrl_policy_free(photonic);
    qrl_env_free(env);
}
