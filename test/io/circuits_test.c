/* A circuit comes back from its document exactly. */
#include "circuit/circuit.h"
#include "samples.h"
#include "support/sketch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WIDEST = 1 << QRL_MAX_MATRIX_WIRES, MOST_NUMBERS = 4 * WIDEST };

/* Writes the state, then the outputs. */
static void run(qrl_circuit *circuit, double found[MOST_NUMBERS]) {
    double given[SKETCH_PARAMS];
    qrl_circuit_info info;
    fill_uniform(&(qrl_random){7}, -0.3, 0.3, given, SKETCH_PARAMS);
    OK(qrl_circuit_get_info(circuit, &info, sizeof info));
    CHECK(2 * info.amplitudes + info.outputs <= MOST_NUMBERS);
    OK(qrl_circuit_state(circuit, given, info.params, given, info.inputs, found,
                         2 * info.amplitudes));
    OK(qrl_circuit_expectation(circuit, given, info.params, 1, given, info.inputs,
                               found + 2 * info.amplitudes, info.outputs));
}

/* Frees the circuit. */
static void check_round_trip(qrl_circuit *circuit) {
    char *text = NULL;
    qrl_circuit *loaded = NULL;
    double found[2][MOST_NUMBERS] = {{0}};
    OK(qrl_circuit_to_json(circuit, &text));
    OK(qrl_circuit_from_json(text, strlen(text), &loaded));
    run(circuit, found[0]);
    run(loaded, found[1]);
    ALL_NEAR(found[1], found[0], MOST_NUMBERS, 0);
    check_loads_as(CIRCUIT_DOCUMENT, text, text);
    qrl_text_free(text);
    qrl_circuit_free(loaded);
    qrl_circuit_free(circuit);
}

/* Each wire starts away from |0>, so that every gate has an effect. */
static qrl_circuit *stirred_circuit(bool photonic) {
    qrl_circuit_options options;
    OK(qrl_circuit_options_init(&options, sizeof options));
    *(photonic ? &options.modes : &options.qubits) = 3;
    options.params = options.inputs = QRL_MAX_GATE_ANGLES;
    options.cutoff = 4;
    options.max_leak = 0.9;
    qrl_circuit *circuit = NULL;
    OK(qrl_circuit_create(&options, &circuit));
    for (uint32_t wire = 0; wire < 3; wire++) {
        const qrl_angle angles[] = {{.constant = 0.2 + 0.1 * wire}, {.constant = -0.0}};
        OK(qrl_circuit_add(circuit, photonic ? "displace" : "ry", &wire, 1, angles, 1 + photonic));
    }
    OK(qrl_circuit_observe(circuit, NULL, &(const char *){photonic ? "x0 p1 n2" : "X0 Y1 Z2"}, 1));
    return circuit;
}

Test(circuits, every_gate_of_the_table) {
    qrl_random stream = {1};
    for (const qrl_gate_type *type = qrl_gate_types; type < qrl_gate_types + qrl_gate_type_count;
         type++) {
        qrl_circuit *circuit = stirred_circuit(type->photonic);
        qrl_term terms[QRL_MAX_GATE_ANGLES];
        qrl_angle angles[QRL_MAX_GATE_ANGLES];
        for (int32_t i = 0; i < type->angles; i++) {
            terms[i] = (qrl_term){uniform(&stream, -1, 1), i, i - 1};
            angles[i] = (qrl_angle){uniform(&stream, -0.3, 0.3), terms, (uint64_t)i + 1};
        }
        OK(qrl_circuit_add(circuit, type->name, (uint32_t[]){2, 0, 1},
                           (size_t)type->controls + type->targets, angles, type->angles));
        check_round_trip(circuit);
    }
}

Test(circuits, pauli_rotations) {
    static const char *const products[] = {"Y1", "X0 Y2", "Z2 X1 Y0", "I", "Z0 Z0", "X0 Z0 X0"};
    for (size_t i = 0; i < QRL_COUNT(products); i++) {
        qrl_circuit *circuit = stirred_circuit(false);
        OK(qrl_circuit_add_pauli_rotation(circuit, products[i],
                                          &(qrl_angle){0.4, &(qrl_term){0.7, 0, 1}, 1}));
        OK(qrl_circuit_observe(circuit, NULL, products, i + 1));
        check_round_trip(circuit);
    }
}

Test(circuits, random_circuits_on_each_engine_and_precision) {
    static sketch plan;
    for (uint64_t seed = 0; seed < 60; seed++) {
        sketch_at_random(&(qrl_random){seed}, 1 + seed % 5, 25, &plan);
        const int32_t engine = (int32_t)(seed % 3);
        check_round_trip(sketch_build(&plan, engine, engine == QRL_ENGINE_LANES && seed % 2));
    }
}

/* The reflection 1 - 2 v v^H / |v|^2 is both unitary and Hermitian. */
static void fill_reflection(size_t n, qrl_complex *matrix) {
    qrl_complex v[WIDEST];
    double square = 0;
    fill_uniform(&(qrl_random){n}, -1, 1, (double *)v, 2 * n);
    for (size_t i = 0; i < n; i++) {
        square += creal(v[i] * conj(v[i]));
    }
    for (size_t row = 0; row < n; row++) {
        for (size_t column = 0; column < n; column++) {
            matrix[row * n + column] = (row == column) - 2 * v[row] * conj(v[column]) / square;
        }
    }
}

Test(circuits, matrices_of_every_size) {
    static const uint32_t wires[QRL_MAX_MATRIX_WIRES] = {3, 0, 5, 1, 4, 2};
    static qrl_complex matrix[WIDEST * WIDEST];
    const double *entries = (const double *)matrix;
    for (size_t count = 1; count <= QRL_MAX_MATRIX_WIRES; count++) {
        const size_t length = (size_t)2 << 2 * count;
        qrl_circuit *circuit = empty_circuit(QRL_MAX_MATRIX_WIRES, 1, 0);
        fill_reflection((size_t)1 << count, matrix);
        OK(qrl_circuit_add_unitary(circuit, wires, count, entries, length));
        OK(qrl_circuit_add_evolution(circuit, wires + QRL_MAX_MATRIX_WIRES - count, count, entries,
                                     length, &(qrl_angle){0.3, &(qrl_term){2, 0, QRL_NONE}, 1}));
        OK(qrl_circuit_observe_matrix(circuit, wires, count, entries, length));
        check_round_trip(circuit);
    }
}

Test(circuits, an_observable_whose_coefficients_are_packed) {
    enum { PRODUCTS = 1500 };
    double coefficients[PRODUCTS];
    const char *products[PRODUCTS];
    fill_uniform(&(qrl_random){1}, -1, 1, coefficients, PRODUCTS);
    for (size_t i = 0; i < PRODUCTS; i++) {
        products[i] = i % 3 ? "X0" : "Z1 Z2";
    }
    qrl_circuit *circuit = stirred_circuit(false);
    OK(qrl_circuit_observe(circuit, coefficients, products, PRODUCTS));
    check_round_trip(circuit);
}

Test(circuits, a_short_one_can_be_typed) {
    const char text[] =
        "{\"format\": \"libqrl-circuit\", \"version\": 2, \"qubits\": 1,"
        " \"gates\": [{\"gate\": \"ry\", \"wires\": [0], \"angles\": [{\"constant\": 1}]}],"
        " \"observables\": [{\"coefficients\": [2], \"products\": [\"Z0\"]}]}";
    qrl_circuit *circuit = NULL;
    double output = 0;
    OK(qrl_circuit_from_json(text, strlen(text), &circuit));
    OK(qrl_circuit_expectation(circuit, NULL, 0, 1, NULL, 0, &output, 1));
    NEAR(output, 2 * cos(1), 1e-15);
    qrl_circuit_free(circuit);
}
