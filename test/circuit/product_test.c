/* Products with identities and repeated wires, and rotations about them. */
#include "circuit/circuit.h"
#include "support/fixtures.h"
#include "support/naive.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { QUBITS = 3 };

/* Returns whether the product is Hermitian: whether an even number of its pairs anticommute. */
static bool draw_long_product(qrl_random *stream, char *text) {
    char letters[12];
    uint32_t wires[12];
    const size_t count = 1 + qrl_random_below(stream, QRL_COUNT(letters));
    bool hermitian = true;
    for (size_t i = 0; i < count; i++) {
        letters[i] = "IXYZ"[qrl_random_below(stream, 4)];
        wires[i] = qrl_random_below(stream, QUBITS);
        text += sprintf(text, "%c%u ", letters[i], wires[i]);
        for (size_t j = 0; j < i; j++) {
            hermitian ^= wires[j] == wires[i] && letters[j] != letters[i] && letters[j] != 'I' &&
                         letters[i] != 'I';
        }
    }
    return hermitian;
}

static void check_against_naive(const sketch *drawn) {
    const double numbers[SKETCH_PARAMS] = {0.3, -0.8, 1.1, 0.5};
    qrl_circuit *circuit = sketch_build(drawn, QRL_ENGINE_AUTO, QRL_PRECISION_FLOAT64);
    char *text = NULL;
    qrl_circuit *loaded = NULL;
    OK(qrl_circuit_to_json(circuit, &text));
    OK(qrl_circuit_from_json(text, strlen(text), &loaded));
    double complex expected[1 << QUBITS];
    double actual[2 << QUBITS];
    naive_state(drawn, numbers, numbers, expected);
    OK(qrl_circuit_state(loaded, numbers, drawn->params, numbers, drawn->inputs, actual,
                         QRL_COUNT(actual)));
    ALL_NEAR(actual, (double *)expected, QRL_COUNT(actual), 1e-13);
    double outputs[SKETCH_OUTPUTS];
    naive_outputs(drawn, numbers, numbers, outputs);
    OK(qrl_circuit_expectation(loaded, numbers, drawn->params, 1, numbers, drawn->inputs, actual,
                               drawn->outputs));
    ALL_NEAR(actual, outputs, drawn->outputs, 1e-13);
    qrl_text_free(text);
    qrl_circuit_free(loaded);
    qrl_circuit_free(circuit);
}

Test(product, repeated_qubits_multiply_out_or_are_refused_as_not_hermitian) {
    static sketch drawn;
    qrl_random stream = {1};
    qrl_circuit *empty = empty_circuit(QUBITS, 0, 0);
    for (int trial = 0; trial < 400; trial++) {
        sketch_at_random(&stream, QUBITS, 20, &drawn);
        sketch_gate *rotation = &drawn.gates[drawn.gate_count++];
        rotation->angles[0] =
            (sketch_angle){0.9, {{0.4, drawn.params ? 0 : QRL_NONE, QRL_NONE}}, 1};
        const char *product = rotation->product;
        if (draw_long_product(&stream, rotation->product)) {
            memcpy(drawn.observables->products[0], product, sizeof rotation->product);
            check_against_naive(&drawn);
        } else {
            FAILS(qrl_circuit_observe(empty, NULL, &product, 1), QRL_ERROR_ARGUMENT,
                  "not Hermitian");
            FAILS(qrl_circuit_add_pauli_rotation(empty, product, &(qrl_angle){0}),
                  QRL_ERROR_ARGUMENT, "not Hermitian");
        }
    }
    CHECK(empty->gate_count == 0 && empty->observable_count == 0);
    qrl_circuit_free(empty);
}

Test(product, a_mode_repeats_only_in_powers_of_n) {
    const qrl_circuit_options options = {
        .size = sizeof options, .modes = 2, .cutoff = 30, .max_leak = 1};
    qrl_circuit *circuit = NULL;
    OK(qrl_circuit_create(&options, &circuit));
    OK(qrl_circuit_add(circuit, "displace", &(uint32_t){0}, 1, (qrl_angle[2]){{.constant = 0.5}},
                       2));
    OK(qrl_circuit_observe(circuit, NULL, &(const char *){"n0 I1 n0"}, 1));
    double square = 0;
    OK(qrl_circuit_expectation(circuit, NULL, 0, 1, NULL, 0, &square, 1));
    NEAR(square, 0.25 + 0.25 * 0.25, 1e-14); /* a Poisson distribution's second moment */

    const char *const refused[] = {"x0 x0", "n0 p0", "x1 n0 n1"};
    for (size_t i = 0; i < QRL_COUNT(refused); i++) {
        FAILS(qrl_circuit_observe(circuit, NULL, &refused[i], 1), QRL_ERROR_ARGUMENT,
              "is repeated");
    }
    char power[3 * (QRL_MAX_FACTORS + 1) + 1];
    for (size_t i = 0; i <= QRL_MAX_FACTORS; i++) {
        memcpy(power + 3 * i, "n0 ", 4);
    }
    FAILS(qrl_circuit_observe(circuit, NULL, &(const char *){power}, 1), QRL_ERROR_LIMIT, "to 30");
    FAILS(qrl_circuit_add_pauli_rotation(circuit, "n0", &(qrl_angle){0}), QRL_ERROR_ARGUMENT,
          "acts on qubits");
    qrl_circuit_free(circuit);
}

Test(product, a_bad_rotation_is_named_and_leaves_the_circuit_as_it_was) {
    qrl_circuit *circuit = empty_circuit(2, 0, 0);
    const qrl_angle angle = {0, &(qrl_term){1, 0, QRL_NONE}, 1};
    const int bad = QRL_ERROR_ARGUMENT;
    FAILS(qrl_circuit_add_pauli_rotation(NULL, "X0", &angle), bad, "circuit is NULL");
    FAILS(qrl_circuit_add_pauli_rotation(circuit, NULL, &angle), bad, "product is NULL");
    FAILS(qrl_circuit_add_pauli_rotation(circuit, "X0", NULL), bad, "angle is NULL");
    FAILS(qrl_circuit_add_pauli_rotation(circuit, "X0 Z2", &angle), bad,
          "product \"X0 Z2\": wire 2");
    FAILS(qrl_circuit_add_pauli_rotation(circuit, "X0", &angle), bad, "parameter 0");
    CHECK(circuit->gate_count == 0 && circuit->angle_count == 0);
    qrl_circuit_free(circuit);
}
