/* Photonic states and expectations against reference vectors and closed forms. */
#include "sim/fock_fixtures.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_PARAMS = 64, MOST_MODES = 4 };

static double *state_of(qrl_circuit *circuit, const double *params) {
    const qrl_circuit_info info = fock_info(circuit);
    double *state = calloc(2 * info.amplitudes, sizeof *state);
    OK(qrl_circuit_state(circuit, params, info.params, NULL, 0, state, 2 * info.amplitudes));
    return state;
}

static qrl_circuit *read_case(const json_t *source, double *params) {
    double expected[MOST_PARAMS];
    const size_t count = numbers_at(source, "grad_mean_photons0", expected, MOST_PARAMS);
    qrl_circuit *circuit = fock_create((uint32_t)number_at(source, "modes"),
                                       (uint32_t)number_at(source, "cutoff"), (uint32_t)count, 0);
    const json_t *gates = json_object_get(source, "gates");
    for (size_t i = 0, used = 0; i < json_array_size(gates); i++) {
        const json_t *gate = json_array_get(gates, i);
        double wires[2] = {0};
        numbers_at(gate, "wires", wires, 2);
        numbers_at(gate, "args", params + used, MOST_PARAMS - used);
        used += fock_add_trained(circuit, json_string_value(json_object_get(gate, "gate")),
                                 (uint32_t)wires[0], (uint32_t)wires[1], used);
    }
    fock_observe_photons(circuit);
    return circuit;
}

static void check_case(const void *source) {
    double params[MOST_PARAMS];
    qrl_circuit *circuit = read_case(source, params);
    const qrl_circuit_info info = fock_info(circuit);
    double actual[MOST_PARAMS];
    double expected[MOST_PARAMS];
    NEAR(fock_run(circuit, params, NULL, actual), number_at(source, "norm2"), 1e-10);
    ALL_NEAR(actual, expected, numbers_at(source, "mean_photons", expected, MOST_MODES), 1e-10);

    const double weights[MOST_MODES] = {1};
    OK(qrl_circuit_gradient(circuit, params, info.params, 1, NULL, 0, weights, info.modes, NULL, 0,
                            actual, info.params, NULL, 0));
    numbers_at(source, "grad_mean_photons0", expected, MOST_PARAMS);
    ALL_NEAR(actual, expected, info.params, 1e-8);

    if (json_object_get(source, "state")) {
        const size_t length = 2 * info.amplitudes;
        double *state = state_of(circuit, params);
        double *reference = calloc(length, sizeof *reference);
        CHECK(numbers_at(source, "state", reference, length) == length);
        ALL_NEAR(state, reference, length, 1e-10);
        free(state);
        free(reference);
    }
    qrl_circuit_free(circuit);
}

Test(fock, matches_the_reference_vectors) {
    json_t *document = load_data("fock_circuits.json");
    const json_t *cases = json_object_get(document, "cases");
    CHECK(json_array_size(cases) > 0);
    for (size_t i = 0; i < json_array_size(cases); i++) {
        for_each_isa(check_case, json_array_get(cases, i));
    }
    json_decref(document);
}

/* ---- A Gaussian oracle with no cutoff ---- */

/* Each mode's annihilator as a combination of the vacuum's annihilators, its creators, and 1. */
enum { CREATORS = MOST_MODES, CONSTANT = 2 * MOST_MODES, TERMS };
typedef struct {
    double complex a[MOST_MODES][TERMS];
} gaussian;

static void gaussian_squeeze(double complex *a, double r) {
    for (size_t k = 0; k < MOST_MODES; k++) {
        const double complex annihilator = a[k];
        a[k] = cosh(r) * annihilator - sinh(r) * conj(a[CREATORS + k]);
        a[CREATORS + k] = cosh(r) * a[CREATORS + k] - sinh(r) * conj(annihilator);
    }
    a[CONSTANT] = cosh(r) * a[CONSTANT] - sinh(r) * conj(a[CONSTANT]);
}

/* Beamsplitters on all pairs, then rotations. Returns the parameters that follow theirs. */
static const double *gaussian_interferometer(gaussian *g, size_t modes, const double *params) {
    for (size_t i = 0; i < modes; i++) {
        for (size_t j = i + 1; j < modes; j++, params += 2) {
            const double complex crossing = sin(params[0]) * cexp(I * params[1]);
            for (size_t k = 0; k < TERMS; k++) {
                const double complex first = g->a[i][k];
                g->a[i][k] = cos(params[0]) * first - conj(crossing) * g->a[j][k];
                g->a[j][k] = cos(params[0]) * g->a[j][k] + crossing * first;
            }
        }
    }
    for (size_t i = 0; i < modes * TERMS; i++) {
        g->a[i / TERMS][i % TERMS] *= cexp(I * params[i / TERMS]);
    }
    return params + modes;
}

/* The photon numbers after one standard layer, which its closing Kerr gates cannot change. */
static void gaussian_layer(size_t modes, const double *params, const double *inputs,
                           double *photons) {
    gaussian g = {0};
    for (size_t i = 0; i < modes; i++) {
        g.a[i][i] = 1;
        g.a[i][CONSTANT] = 0.7 * inputs[i];
    }
    params = gaussian_interferometer(&g, modes, params);
    for (size_t i = 0; i < modes; i++) {
        gaussian_squeeze(g.a[i], *params++);
    }
    params = gaussian_interferometer(&g, modes, params);
    for (size_t i = 0; i < modes; i++, params += 2) {
        g.a[i][CONSTANT] += params[0] * cexp(I * params[1]);
        photons[i] = 0;
        for (size_t k = CREATORS; k < TERMS; k++) {
            photons[i] += pow(cabs(g.a[i][k]), 2);
        }
    }
}

static double layer_error(uint32_t modes, uint32_t cutoff) {
    qrl_circuit_options options;
    OK(qrl_circuit_options_init(&options, sizeof options));
    options.modes = modes;
    options.cutoff = cutoff;
    options.max_leak = 1;
    qrl_circuit *circuit = NULL;
    OK(qrl_circuit_create_photonic(&options, 1, &circuit));
    qrl_random stream = {modes};
    double params[MOST_PARAMS];
    double inputs[MOST_MODES];
    fill_uniform(&stream, -1, 1, params, MOST_PARAMS);
    fill_uniform(&stream, -1, 1, inputs, MOST_MODES);
    fill_uniform(&stream, -0.25, 0.25, params + (size_t)modes * modes, modes); /* the squeezers' */
    double actual[MOST_MODES];
    double expected[MOST_MODES];
    fock_run(circuit, params, inputs, actual);
    gaussian_layer(modes, params, inputs, expected);
    qrl_circuit_free(circuit);
    double error = 0;
    for (size_t i = 0; i < modes; i++) {
        error += fabs(actual[i] - expected[i]);
    }
    return error;
}

Test(fock, a_layer_tends_to_the_gaussian_oracle) {
    for (uint32_t modes = 1; modes <= MOST_MODES; modes++) {
        double error = INFINITY;
        for (uint32_t cutoff = 5; cutoff <= 29; cutoff += 6) {
            const double finer = layer_error(modes, cutoff);
            cr_assert(finer < fmax(error / 10, 1e-12), "%u modes, cutoff %u: %g after %g", modes,
                      cutoff, finer, error);
            error = finer;
        }
        NEAR(error, 0, 1e-9);
    }
}

Test(fock, the_ansatz_entangles_two_modes) {
    qrl_circuit_options options;
    OK(qrl_circuit_options_init(&options, sizeof options));
    options.modes = 2;
    options.cutoff = 20;
    qrl_circuit *circuit = NULL;
    OK(qrl_circuit_create_photonic(&options, 1, &circuit));
    fock_observe(circuit, "n0 n1");
    /* Opposite squeezers into a balanced beamsplitter give equal, thermal photon numbers. */
    const double params[16] = {[4] = 0.3, [5] = -0.3, [6] = QRL_PI / 4};
    const double mean = pow(sinh(0.3), 2);
    const double expected[] = {mean, mean, mean + 2 * mean * mean};
    double outputs[3];
    fock_run(circuit, params, (const double[]){0, 0}, outputs);
    ALL_NEAR(outputs, expected, 3, 1e-9);
    qrl_circuit_free(circuit);
}

/* ---- Closed forms ---- */

Test(fock, quadratures_of_coherent_states) {
    const double complex a = 0.8 * cexp(0.4 * I);
    const double complex b = -0.6 * cexp(2.0 * I);
    qrl_circuit *circuit = fock_create(3, 24, 0, 0);
    fock_add(circuit, "displace", 2, 0, -0.6, 2.0);
    fock_add(circuit, "displace", 0, 0, 0.8, 0.4);
    const char *const products[] = {"x0", "p0", "x1", "p2", "x0 p2", "n2 p0", "I"};
    for (size_t i = 0; i < QRL_COUNT(products); i++) {
        fock_observe(circuit, products[i]);
    }
    OK(qrl_circuit_observe(circuit, (const double[]){0.5, -2, 3},
                           (const char *const[]){"n0", "x2", "I"}, 3));
    const double expected[] = {2 * creal(a),
                               2 * cimag(a),
                               0,
                               2 * cimag(b),
                               4 * creal(a) * cimag(b),
                               0.36 * 2 * cimag(a),
                               1,
                               0.32 - 4 * creal(b) + 3};
    double outputs[QRL_COUNT(expected)];
    fock_run(circuit, NULL, NULL, outputs);
    ALL_NEAR(outputs, expected, QRL_COUNT(expected), 1e-13);
    qrl_circuit_free(circuit);
}

Test(fock, quadratures_after_kerr_gates) {
    const double kerr = 0.3;
    const double cross = -0.7;
    qrl_circuit *circuit = fock_create(2, 24, 0, 0);
    fock_add(circuit, "displace", 0, 0, 0.9, 0);
    fock_add(circuit, "displace", 1, 0, 0.5, 1);
    fock_add(circuit, "kerr", 0, 0, kerr, 0);
    fock_add(circuit, "cross_kerr", 1, 0, cross, 0);
    fock_observe(circuit, "x0");
    fock_observe(circuit, "p0");
    const double complex twice_a =
        1.8 * cexp(I * kerr + 0.81 * (cexp(2 * I * kerr) - 1) + 0.25 * (cexp(I * cross) - 1));
    double outputs[2];
    fock_run(circuit, NULL, NULL, outputs);
    NEAR(outputs[0], creal(twice_a), 1e-13);
    NEAR(outputs[1], cimag(twice_a), 1e-13);
    qrl_circuit_free(circuit);
}

/* <n|r> for a positive r. */
static double coherent_amplitude(double r, size_t n) {
    return (double)expl((long double)n * logl(r) - (long double)r * r / 2 - lgammal(n + 1) / 2);
}

Test(fock, a_squeezed_state_of_fifty_photons) {
    const double expected[] = {49 + pow(sinh(0.5), 2), 14, 0};
    for (uint32_t cutoff = 100; cutoff <= 1000; cutoff += 450) {
        qrl_circuit *circuit = fock_create(1, cutoff, 0, 0);
        fock_add(circuit, "squeeze", 0, 0, 0.5, 0);
        fock_add(circuit, "displace", 0, 0, 7, 0);
        fock_observe(circuit, "n0");
        fock_observe(circuit, "x0");
        fock_observe(circuit, "p0");
        double outputs[3];
        CHECK(fock_run(circuit, NULL, NULL, outputs) <= 1 + 1e-13);
        ALL_NEAR(outputs, expected, 3, 1e-10);
        qrl_circuit_free(circuit);
    }
}

/* Going from 25 to -20 uses a displacement whose vacuum element, exp(-1012), is not a double. */
Test(fock, large_displacements_at_the_highest_cutoff) {
    qrl_circuit *circuit = fock_create(1, QRL_MAX_CUTOFF, 0, 0);
    fock_add(circuit, "displace", 0, 0, -20, 0);
    fock_add(circuit, "displace", 0, 0, 45, 0);
    double *state = state_of(circuit, NULL);
    for (size_t n = 0; n < QRL_MAX_CUTOFF; n++) {
        NEAR(state[2 * n], coherent_amplitude(25, n), 1e-12);
    }
    free(state);
    qrl_circuit_free(circuit);
}

Test(fock, strong_squeezing_of_many_photons) {
    qrl_circuit *circuit = fock_create(1, 900, 0, 0);
    fock_add(circuit, "displace", 0, 0, 20, 0);
    fock_add(circuit, "squeeze", 0, 0, 1.2, 0);
    fock_observe(circuit, "n0");
    fock_observe(circuit, "x0");
    const double expected[] = {400 * exp(-2.4) + pow(sinh(1.2), 2), 40 * exp(-1.2)};
    double outputs[2];
    NEAR(fock_run(circuit, NULL, NULL, outputs), 1, 1e-12);
    ALL_NEAR(outputs, expected, 2, 1e-10);
    qrl_circuit_free(circuit);
}

/* The blocks are too many to keep, and most of the photons lie in those that the cutoff trims. */
Test(fock, a_beamsplitter_of_hundreds_of_photons) {
    const size_t cutoff = 300;
    qrl_circuit *circuit = fock_create(2, cutoff, 0, 0);
    fock_add(circuit, "displace", 0, 0, 13, 0);
    fock_add(circuit, "displace", 1, 0, -12, 0);
    fock_add(circuit, "beamsplitter", 0, 1, 1.55, 0);
    const double a = 13 * cos(1.55) + 12 * sin(1.55);
    const double b = 13 * sin(1.55) - 12 * cos(1.55);
    double *state = state_of(circuit, NULL);
    for (size_t i = 0; i < cutoff * cutoff; i++) {
        NEAR(state[2 * i], coherent_amplitude(a, i / cutoff) * coherent_amplitude(b, i % cutoff),
             1e-10);
    }
    free(state);
    qrl_circuit_free(circuit);
}

Test(fock, an_empty_circuit_is_the_vacuum) {
    qrl_circuit *circuit = fock_create(3, 2, 0, 0);
    const double vacuum[16] = {1};
    double *state = state_of(circuit, NULL);
    ALL_NEAR(state, vacuum, 16, 0);
    free(state);
    qrl_circuit_free(circuit);
}
