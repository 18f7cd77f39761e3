/* Walks the gate table, and holds each row against the naive simulator's own matrix. */
#include "circuit/circuit.h"
#include "support/fixtures.h"
#include "support/naive.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { QUBITS = 4, SIZE = 1 << QUBITS, LARGEST = 1 << SKETCH_WIRES };

static void for_each_qubit_row(void (*check)(const qrl_gate_type *)) {
    for (size_t i = 0; i < qrl_gate_type_count; i++) {
        if (!qrl_gate_types[i].photonic) {
            check(&qrl_gate_types[i]);
        }
    }
}

static void add_tilts(qrl_random *stream, sketch *drawn) {
    for (uint32_t i = 0; i < 2 * QUBITS; i++) {
        sketch_gate *gate = &drawn->gates[drawn->gate_count++];
        *gate = (sketch_gate){.wires = {i / 2}, .wire_count = 1, .angle_count = 1};
        snprintf(gate->name, sizeof gate->name, "%s", i % 2 ? "rz" : "ry");
        gate->angles->constant = uniform(stream, -3, 3);
    }
}

/* Angle i is parameter i, plus input i in every other placing. */
static sketch_gate place(const qrl_gate_type *type, uint32_t placing) {
    sketch_gate gate = {.wire_count = (size_t)type->controls + type->targets,
                        .angle_count = type->angles};
    snprintf(gate.name, sizeof gate.name, "%s", type->name);
    for (uint32_t i = 0; i < gate.wire_count; i++) {
        gate.wires[i] = (placing / 2 + (placing % 2 ? QUBITS - i : i)) % QUBITS;
    }
    for (int32_t i = 0; i < type->angles; i++) {
        gate.angles[i] =
            (sketch_angle){0, {{1, i, QRL_NONE}, {1, QRL_NONE, i}}, 1 + placing / 2 % 2};
    }
    return gate;
}

/* Appends the gate with `type` as its row, whether or not the table has that. */
static void add_as(const qrl_gate_type *type, const sketch_gate *gate, qrl_circuit *circuit) {
    qrl_circuit *donor = empty_circuit(QUBITS, SKETCH_ANGLES, SKETCH_ANGLES);
    qrl_gate made = {.type = type, .wire_count = (uint8_t)gate->wire_count};
    for (size_t i = 0; i < gate->wire_count; i++) {
        made.wires[i] = (uint8_t)gate->wires[i];
    }
    for (size_t i = 0; i < gate->angle_count; i++) {
        sketch_add_gate(donor, &(sketch_gate){"rx", {0}, 1, {gate->angles[i]}, 1, ""});
    }
    OK(qrl_circuit_copy_gate(circuit, donor, &made));
    qrl_circuit_free(donor);
}

static void check_placing(const qrl_gate_type *type, uint32_t placing, int32_t engine) {
    static sketch drawn;
    qrl_random stream = {placing};
    drawn = (sketch){QUBITS, SKETCH_ANGLES, SKETCH_ANGLES, .outputs = 1,
                     .observables = {{{1, -0.6, 0.3}, {"X0 Y1 Z2", "Y2 X3", "Z0 X1"}, 3}}};
    add_tilts(&stream, &drawn);
    qrl_circuit *circuit = sketch_build(&drawn, engine, QRL_PRECISION_FLOAT64);
    drawn.gates[drawn.gate_count] = place(type, placing);
    add_as(type, &drawn.gates[drawn.gate_count++], circuit);

    double numbers[2 * SKETCH_ANGLES];
    const double *inputs = numbers + SKETCH_ANGLES;
    fill_uniform(&stream, -9, 9, numbers, QRL_COUNT(numbers));
    double complex expected[SIZE];
    double actual[2 * SIZE];
    naive_state(&drawn, numbers, inputs, expected);
    OK(qrl_circuit_state(circuit, numbers, SKETCH_ANGLES, inputs, SKETCH_ANGLES, actual,
                         QRL_COUNT(actual)));
    ALL_NEAR(actual, (double *)expected, QRL_COUNT(actual), 1e-14);

    double slopes[2 * SKETCH_ANGLES] = {0};
    naive_gradient(&drawn, numbers, inputs, &(double){1}, slopes, slopes + SKETCH_ANGLES);
    OK(qrl_circuit_gradient(circuit, numbers, SKETCH_ANGLES, 1, inputs, SKETCH_ANGLES, NULL, 0,
                            NULL, 0, actual, SKETCH_ANGLES, actual + SKETCH_ANGLES, SKETCH_ANGLES));
    ALL_NEAR(actual, slopes, QRL_COUNT(slopes), 1e-14);
    qrl_circuit_free(circuit);
}

static void check_recipe(const qrl_gate_type *type) {
    for (uint32_t placing = 0; placing < 2 * QUBITS; placing++) {
        check_placing(type, placing, QRL_ENGINE_LANES);
        check_placing(type, placing, QRL_ENGINE_DENSE);
    }
}

Test(gates, every_recipe_gives_its_matrix_and_gradient) { for_each_qubit_row(check_recipe); }

#define PARTS(...)                                                                                 \
    .recipe = (const qrl_part[]){__VA_ARGS__}, .parts = QRL_COUNT(((const qrl_part[]){__VA_ARGS__}))

Test(gates, engines_take_recipes_of_shapes_that_the_table_lacks) {
    const qrl_gate_type rows[] = {
        {"y", .targets = 1, PARTS({QRL_FLIP, "Y", QRL_NONE, 0, 0})},
        {"ccy", .controls = 2, .targets = 1, PARTS({QRL_FLIP, "CCY", QRL_NONE, 0, 0})},
        {"ccz", .controls = 2, .targets = 1, PARTS({QRL_FLIP, "CCZ", QRL_NONE, 0, 0})},
        {"ccrx", .controls = 2, .targets = 1, .angles = 1, PARTS({QRL_ROTATION, "CCX", 0, 1, 0})},
        {"ccrz", .controls = 2, .targets = 1, .angles = 1, PARTS({QRL_ROTATION, "CCZ", 0, 1, 0})},
        {"crzz", .controls = 1, .targets = 2, .angles = 1, PARTS({QRL_ROTATION, "CZZ", 0, 1, 0})},
        {"cryx", .controls = 1, .targets = 2, .angles = 1, PARTS({QRL_ROTATION, "CYX", 0, 1, 0})},
        {"p", .targets = 1, .angles = 1,
         PARTS({QRL_GLOBAL_PHASE, "", 0, 0.5, 0}, {QRL_ROTATION, "Z", 0, 1, 0})},
    };
    for (size_t i = 0; i < QRL_COUNT(rows); i++) {
        check_recipe(&rows[i]);
    }
}

typedef struct {
    size_t n;
    double complex at[LARGEST][LARGEST];
} matrix;

/* U(angles with one of them moved on by `shift`) U(angles)^H. */
static matrix change(const qrl_gate_type *type, size_t angle, double shift) {
    const double angles[SKETCH_ANGLES] = {0.7, -1.9, 2.3, 0.4};
    double moved[SKETCH_ANGLES];
    memcpy(moved, angles, sizeof moved);
    moved[angle] += shift;
    matrix product = {.n = (size_t)1 << (type->controls + type->targets)};
    for (size_t i = 0; i < product.n * product.n; i++) {
        for (size_t k = 0; k < product.n; k++) {
            product.at[i / product.n][i % product.n] +=
                naive_entry(type->name, moved, i / product.n, k) *
                conj(naive_entry(type->name, angles, i % product.n, k));
        }
    }
    return product;
}

/* The largest eigenvalue of `sign` times the generator, by power iteration. */
static double extreme_eigenvalue(const qrl_gate_type *type, size_t angle, double sign) {
    const double step = 1e-5;
    const double lift = 2;
    const matrix ahead = change(type, angle, step);
    const matrix behind = change(type, angle, -step);
    double complex vector[LARGEST];
    fill_uniform(&(qrl_random){1}, -1, 1, (double *)vector, 2 * (size_t)LARGEST);
    double length = 1;
    for (int round = 0; round < 200; round++) {
        double complex next[LARGEST] = {0};
        double squares = 0;
        for (size_t i = 0; i < ahead.n; i++) {
            for (size_t k = 0; k < ahead.n; k++) {
                const double complex generator =
                    I * (ahead.at[i][k] - behind.at[i][k]) / (2 * step);
                next[i] += (sign * generator + lift * (i == k)) * vector[k] / length;
            }
            squares += creal(next[i] * conj(next[i]));
        }
        memcpy(vector, next, sizeof next);
        length = sqrt(squares);
    }
    return length - lift;
}

static bool is_a_phase(const matrix *unitary) {
    double complex trace = 0;
    for (size_t i = 0; i < unitary->n; i++) {
        trace += unitary->at[i][i];
    }
    return cabs(trace) > (double)unitary->n - 1e-9;
}

static void check_angle_types(const qrl_gate_type *type) {
    for (size_t i = 0; i < type->angles; i++) {
        const double above = extreme_eigenvalue(type, i, 1);
        const double below = extreme_eigenvalue(type, i, -1);
        const matrix full_turn = change(type, i, 2 * M_PI);
        NEAR(type->angle_types[i].norm, fmax(above, below), 1e-8);
        NEAR(type->angle_types[i].spread, above + below, 1e-8);
        CHECK(type->angle_types[i].periodic == is_a_phase(&full_turn));
        CHECK(type->angle_types[i].role == QRL_QUBIT_ANGLE);
    }
}

Test(gates, every_angle_has_its_generators_norm_spread_and_period) {
    for_each_qubit_row(check_angle_types);
}

/* The Fock engine's tests run these recorded circuits. */
Test(gates, every_photonic_row_is_in_the_recorded_circuits) {
    json_t *document = load_data("fock_circuits.json");
    char *text = json_dumps(document, JSON_COMPACT);
    for (size_t i = 0; i < qrl_gate_type_count; i++) {
        char member[64];
        snprintf(member, sizeof member, "\"gate\":\"%s\"", qrl_gate_types[i].name);
        CHECK(!qrl_gate_types[i].photonic || strstr(text, member));
    }
    free(text);
    json_decref(document);
}

Test(gates, photonic_rows_and_no_others_have_photonic_primitives) {
    for (const qrl_gate_type *type = qrl_gate_types; type < qrl_gate_types + qrl_gate_type_count;
         type++) {
        for (size_t i = 0; i < type->parts; i++) {
            CHECK((type->recipe[i].kind == QRL_PHOTONIC) == type->photonic);
        }
    }
}

Test(gates, every_row_is_found_and_an_unknown_name_lists_them) {
    qrl_circuit *circuit = empty_circuit(1, 0, 0);
    char name[80] = {0};
    memset(name, 'q', sizeof name - 1);
    FAILS(qrl_circuit_add(circuit, name, &(uint32_t){0}, 1, NULL, 0), QRL_ERROR_ARGUMENT,
          "unknown gate \"qqq");
    char message[2 * QRL_MESSAGE_BYTES];
    snprintf(message, sizeof message, "%s ", qrl_last_error());
    for (size_t i = 0; i < qrl_gate_type_count; i++) {
        const qrl_gate_type *type = &qrl_gate_types[i];
        snprintf(name, sizeof name, " %s ", type->name);
        CHECK(qrl_gate_type_named(type->name) == type && strlen(type->description) > 0);
        CHECK((strstr(message, name) == NULL) == type->photonic);
    }
    qrl_circuit_free(circuit);
}
