/* Photonic gradients against finite differences and closed forms. */
#include "sim/fock_fixtures.h"
#include "sim/simulator.h"

#include <math.h>
#include <stdio.h>

enum { PARAMS = 7, INPUTS = 2, VARIABLES = PARAMS + INPUTS, OUTPUTS = 3, BATCH = 3 };

static const char *const GATES[] = {"displace", "squeeze",      "rotate",
                                    "kerr",     "beamsplitter", "cross_kerr"};
static const double WEIGHTS[BATCH * OUTPUTS] = {0.7, -1.1, 0.4, 0.2, 0, -0.9, 1.3, 0.5, 0.8};
static const double D_NORM = -1.7;

static int32_t index_or_none(qrl_random *stream, uint32_t count, double chance) {
    return qrl_random_uniform(stream) < chance ? (int32_t)qrl_random_below(stream, count)
                                               : QRL_NONE;
}

/* `active` scales the displacements and squeezers, which make the state leak. */
static void add_random_gate(qrl_random *stream, qrl_circuit *circuit, size_t kind, double active) {
    const uint32_t modes = fock_info(circuit).modes;
    qrl_term terms[2][2];
    qrl_angle angles[2];
    for (size_t i = 0; i < 2; i++) {
        const double scale = kind < 2 && i == 0 ? active : 1;
        for (size_t j = 0; j < 2; j++) {
            terms[i][j].coefficient = uniform(stream, -scale, scale);
            terms[i][j].param = index_or_none(stream, PARAMS, 0.8);
            terms[i][j].input = index_or_none(stream, INPUTS, 0.25);
        }
        angles[i] = (qrl_angle){uniform(stream, -scale, scale), terms[i], 0};
        angles[i].terms_length = qrl_random_below(stream, 3);
    }
    const uint32_t a = qrl_random_below(stream, modes);
    const uint32_t b = (a + 1 + qrl_random_below(stream, modes - 1)) % modes;
    fock_add_angles(circuit, GATES[kind], a, b, angles);
}

static void observe_at_random(qrl_random *stream, qrl_circuit *circuit) {
    const uint32_t modes = fock_info(circuit).modes;
    char product[4 * QRL_MAX_MODES + 1] = "";
    for (uint32_t mode = 0, used = 0; mode < qrl_min(modes, 2); mode++) {
        used += (uint32_t)snprintf(product + used, sizeof product - used, "%c%u ",
                                   "nxp"[qrl_random_below(stream, 3)], modes - 1 - mode);
    }
    fock_observe(circuit, product);
    fock_observe(circuit, "n0");
    OK(qrl_circuit_observe(circuit, (const double[]){0.3, -0.6, 0.9},
                           (const char *const[]){"I", "p0", "n0"}, 3));
}

static qrl_circuit *random_circuit(qrl_random *stream, uint32_t modes, uint32_t cutoff,
                                   size_t gates, double active) {
    qrl_circuit *circuit = fock_create(modes, cutoff, PARAMS, INPUTS);
    for (size_t i = 0; i < gates; i++) {
        add_random_gate(stream, circuit, qrl_random_below(stream, modes > 1 ? 6 : 4), active);
    }
    observe_at_random(stream, circuit);
    return circuit;
}

/* `variables` holds the parameters and then the inputs. */
static double loss(qrl_circuit *circuit, const double *variables) {
    double outputs[OUTPUTS];
    double sum = D_NORM * fock_run(circuit, variables, variables + PARAMS, outputs);
    for (size_t i = 0; i < OUTPUTS; i++) {
        sum += WEIGHTS[i] * outputs[i];
    }
    return sum;
}

static double difference(qrl_circuit *circuit, const double *variables, const double *direction) {
    const double step = 1e-5;
    const double weights[] = {1, -8, 0, 8, -1};
    double sum = 0;
    for (int k = -2; k <= 2; k++) {
        double moved[VARIABLES];
        for (size_t i = 0; i < VARIABLES; i++) {
            moved[i] = variables[i] + k * step * direction[i];
        }
        sum += k == 0 ? 0 : weights[k + 2] * loss(circuit, moved);
    }
    return sum / (12 * step);
}

static void differentiate(const qrl_circuit *circuit, const double *variables, double *gradient) {
    qrl_simulator *simulator = NULL;
    OK(qrl_simulator_create(circuit, &simulator));
    qrl_simulator_set_params(simulator, variables);
    qrl_job job = {.count = 1, .inputs = variables + PARAMS, .d_outputs = WEIGHTS};
    job.d_norm = D_NORM;
    job.d_params = gradient;
    job.d_inputs = gradient + PARAMS;
    OK(qrl_simulator_run(simulator, &job));
    qrl_simulator_free(simulator);
}

/* Returns the size of the gradient, so that a caller can tell that the check had substance. */
static double check_each_variable(qrl_circuit *circuit, const double *variables) {
    double gradient[VARIABLES];
    double size = 0;
    differentiate(circuit, variables, gradient);
    for (size_t i = 0; i < VARIABLES; i++) {
        double direction[VARIABLES] = {0};
        direction[i] = 1;
        NEAR(gradient[i], difference(circuit, variables, direction),
             1e-8 * fmax(1, fabs(gradient[i])));
        size += fabs(gradient[i]);
    }
    return size;
}

static void check_random_circuits(const void *unused) {
    (void)unused;
    static const uint32_t sizes[][2] = {{1, 2},  {1, 9},  {1, 70}, {2, 2}, {2, 7}, {2, 13},
                                        {2, 16}, {2, 35}, {3, 3},  {3, 6}, {4, 5}, {7, 2}};
    double total = 0;
    for (size_t i = 0; i < 4 * QRL_COUNT(sizes); i++) {
        qrl_random stream = {i};
        const uint32_t *size = sizes[i / 4];
        qrl_circuit *circuit = random_circuit(&stream, size[0], size[1], 6 + 6 * (i % 4), 0.7);
        double variables[VARIABLES];
        fill_uniform(&stream, -1, 1, variables, VARIABLES);
        total += check_each_variable(circuit, variables);
        qrl_circuit_free(circuit);
    }
    CHECK(total > 50);
}

Test(fock, gradients_of_random_circuits) { for_each_isa(check_random_circuits, NULL); }

static void check_one_direction(uint32_t modes, uint32_t cutoff, size_t gates, double active) {
    qrl_random stream = {gates};
    qrl_circuit *circuit = random_circuit(&stream, modes, cutoff, gates, active);
    double variables[VARIABLES];
    double direction[VARIABLES];
    double gradient[VARIABLES];
    fill_uniform(&stream, -1, 1, variables, VARIABLES);
    fill_uniform(&stream, -0.1, 0.1, direction, VARIABLES);
    differentiate(circuit, variables, gradient);
    double slope = 0;
    for (size_t i = 0; i < VARIABLES; i++) {
        slope += gradient[i] * direction[i];
    }
    CHECK(fabs(slope) > 1e-3);
    NEAR(slope, difference(circuit, variables, direction), 1e-7);
    qrl_circuit_free(circuit);
}

/* The tape holds 26 of these states, and 64 of the next. */
Test(fock, gradient_of_a_large_state_from_checkpoints) { check_one_direction(4, 20, 60, 0.5); }
Test(fock, gradient_of_a_deep_circuit_from_checkpoints) { check_one_direction(8, 4, 400, 0.1); }

Test(fock, gradient_with_more_matrices_than_are_kept) { check_one_direction(2, 40, 1400, 0.03); }

Test(fock, gradient_of_eighty_photons_in_closed_form) {
    const double params[] = {-0.4, 0, -9, 0.3, 2.2, 1};
    qrl_circuit *circuit = fock_create(2, 240, QRL_COUNT(params), 0);
    fock_add_trained(circuit, "squeeze", 1, 0, 0);
    fock_add_trained(circuit, "displace", 1, 0, 2);
    fock_add_trained(circuit, "beamsplitter", 1, 0, 4);
    fock_observe(circuit, "n1");
    const double kept = pow(cos(2.2), 2);
    const double photons = 81 + pow(sinh(0.4), 2);
    const double expected[] = {kept * sinh(-0.8), 0, kept * -18, 0, -sin(4.4) * photons, 0};
    double gradient[QRL_COUNT(params)];
    OK(qrl_circuit_gradient(circuit, params, 6, 1, NULL, 0, NULL, 0, NULL, 0, gradient, 6, NULL,
                            0));
    ALL_NEAR(gradient, expected, 6, 1e-9);
    qrl_circuit_free(circuit);
}

/* Each gate's zero point, in the vacuum and in a state on which every gate acts. */
Test(fock, gradients_at_arguments_of_exactly_zero) {
    const double zeros[VARIABLES] = {0};
    for (int excited = 0; excited < 2; excited++) {
        qrl_circuit *circuit = fock_create(2, 4, PARAMS, INPUTS);
        fock_add(circuit, "displace", 0, 0, 0.9 * excited, 0);
        fock_add(circuit, "displace", 1, 0, -0.8 * excited, excited);
        for (size_t i = 0; i < QRL_COUNT(GATES); i++) {
            fock_add_trained(circuit, GATES[i], 0, 1, i);
        }
        fock_observe(circuit, "x0");
        fock_observe(circuit, "n1");
        fock_observe(circuit, "p0 x1");
        CHECK(check_each_variable(circuit, zeros) > 1);
        qrl_circuit_free(circuit);
    }
}

typedef struct {
    double outputs[BATCH * OUTPUTS], d_params[BATCH * PARAMS], d_inputs[BATCH * INPUTS];
} results;

static void run_rows(qrl_circuit *circuit, const double *params, const double *inputs, size_t first,
                     size_t count, size_t param_rows, results *r) {
    OK(qrl_circuit_gradient(circuit, params, PARAMS, count, inputs + first * INPUTS, count * INPUTS,
                            WEIGHTS + first * OUTPUTS, count * OUTPUTS,
                            r->outputs + first * OUTPUTS, count * OUTPUTS,
                            r->d_params + first * PARAMS, param_rows * PARAMS,
                            r->d_inputs + first * INPUTS, count * INPUTS));
}

Test(fock, a_batch_equals_its_samples_whatever_ran_before) {
    qrl_random stream = {5};
    qrl_circuit *circuit = random_circuit(&stream, 3, 5, 40, 0.3);
    double params[2][PARAMS];
    double inputs[BATCH * INPUTS];
    fill_uniform(&stream, -1, 1, params[0], PARAMS);
    fill_uniform(&stream, -1, 1, params[1], PARAMS);
    fill_uniform(&stream, -1, 1, inputs, QRL_COUNT(inputs));
    results batch;
    results summed;
    results single;
    double outputs[OUTPUTS];
    fock_run(circuit, params[0], inputs, outputs);
    run_rows(circuit, params[0], inputs, 0, BATCH, BATCH, &batch);
    run_rows(circuit, params[0], inputs, 0, BATCH, 1, &summed);
    for (size_t i = 0; i < BATCH; i++) {
        fock_run(circuit, params[i % 2], inputs + i / 2 * i * INPUTS, outputs);
        run_rows(circuit, params[0], inputs, i, 1, 1, &single);
    }
    ALL_NEAR(single.outputs, batch.outputs, QRL_COUNT(batch.outputs), 0);
    ALL_NEAR(single.d_params, batch.d_params, QRL_COUNT(batch.d_params), 0);
    ALL_NEAR(single.d_inputs, batch.d_inputs, QRL_COUNT(batch.d_inputs), 0);
    for (size_t i = PARAMS; i < QRL_COUNT(batch.d_params); i++) {
        batch.d_params[i % PARAMS] += batch.d_params[i];
    }
    ALL_NEAR(summed.d_params, batch.d_params, PARAMS, 1e-13);
    qrl_circuit_free(circuit);
}
