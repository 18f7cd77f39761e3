#include "support/sketch.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    uint32_t wires;
    bool has_angle;
} kinds[] = {
    {"rx", 1, true},  {"ry", 1, true},    {"rz", 1, true},   {"cz", 2, false}, {"cx", 2, false},
    {"h", 1, false},  {"p", 1, true},     {"x", 1, false},   {"y", 1, false},  {"z", 1, false},
    {"s", 1, false},  {"sdg", 1, false},  {"t", 1, false},   {"sx", 1, false}, {"tdg", 1, false},
    {"cy", 2, false}, {"swap", 2, false}, {"ccx", 3, false}, {"crx", 2, true}, {"cry", 2, true},
    {"crz", 2, true}, {"cp", 2, true},    {"rxx", 2, true},  {"ryy", 2, true}, {"rzz", 2, true},
};

static void draw_wires(qrl_random *stream, uint32_t qubits, sketch_gate *gate) {
    uint32_t used = 0;
    for (size_t i = 0; i < gate->wire_count; i++) {
        do {
            gate->wires[i] = qrl_random_below(stream, qubits);
        } while (used >> gate->wires[i] & 1);
        used |= 1U << gate->wires[i];
    }
}

/* One of `count` indices, or QRL_NONE. */
static int32_t draw_index(qrl_random *stream, uint32_t count, double chance) {
    const bool some = count > 0 && qrl_random_uniform(stream) < chance;
    return some ? (int32_t)qrl_random_below(stream, count) : QRL_NONE;
}

static void draw_gate(qrl_random *stream, const sketch *drawn, uint32_t pool, double input_chance,
                      sketch_gate *gate) {
    uint32_t kind = 0;
    do {
        kind = qrl_random_below(stream, pool);
    } while (kinds[kind].wires > drawn->qubits);
    snprintf(gate->name, sizeof gate->name, "%s", kinds[kind].name);
    gate->wire_count = kinds[kind].wires;
    draw_wires(stream, drawn->qubits, gate);
    gate->has_angle = kinds[kind].has_angle;
    if (gate->has_angle) {
        gate->constant = uniform(stream, -4, 4);
        gate->term_count = qrl_random_below(stream, SKETCH_TERMS);
    }
    for (size_t i = 0; i < gate->term_count; i++) {
        gate->terms[i].coefficient = uniform(stream, -1.5, 1.5);
        gate->terms[i].param = draw_index(stream, drawn->params, 0.8);
        gate->terms[i].input = draw_index(stream, drawn->inputs, input_chance);
    }
}

static void draw_product(qrl_random *stream, uint32_t qubits, const char *letters, char *text) {
    int used = 0;
    for (uint32_t wire = 0; wire < qubits; wire++) {
        if (qrl_random_below(stream, 2)) {
            used += sprintf(text + used, "%c%u ", letters[qrl_random_below(stream, 3)], wire);
        }
    }
    if (used == 0) {
        sprintf(text, "I");
    }
}

void sketch_at_random(qrl_random *stream, uint32_t qubits, size_t gates, sketch *drawn) {
    static const uint32_t pools[] = {4, 5, 7, QRL_COUNT(kinds), QRL_COUNT(kinds)};
    memset(drawn, 0, sizeof *drawn);
    drawn->qubits = qubits;
    drawn->params = qrl_random_below(stream, 9);
    drawn->inputs = qrl_random_below(stream, SKETCH_INPUTS + 1);
    drawn->gate_count = gates;
    const uint32_t pool = pools[qrl_random_below(stream, QRL_COUNT(pools))];
    const size_t prefix = qrl_random_below(stream, (uint32_t)gates / 2 + 1);
    for (size_t i = 0; i < gates; i++) {
        draw_gate(stream, drawn, pool, i < prefix ? 0 : 0.4, &drawn->gates[i]);
    }
    drawn->outputs = 1 + qrl_random_below(stream, SKETCH_OUTPUTS);
    const char *letters = qrl_random_below(stream, 2) ? "XYZ" : "ZZZ";
    for (size_t i = 0; i < drawn->outputs; i++) {
        sketch_observable *observable = &drawn->observables[i];
        observable->count = 1 + qrl_random_below(stream, 3);
        for (size_t j = 0; j < observable->count; j++) {
            observable->coefficients[j] = uniform(stream, -1, 1);
            draw_product(stream, qubits, letters, observable->products[j]);
        }
    }
}

static int32_t index_at(const json_t *term, const char *key) {
    return json_is_null(json_object_get(term, key)) ? QRL_NONE : (int32_t)number_at(term, key);
}

static void read_gate(const json_t *source, sketch_gate *gate) {
    snprintf(gate->name, sizeof gate->name, "%s",
             json_string_value(json_object_get(source, "gate")));
    double wires[3];
    gate->wire_count = numbers_at(source, "wires", wires, 3);
    for (size_t i = 0; i < gate->wire_count; i++) {
        gate->wires[i] = (uint32_t)wires[i];
    }
    const json_t *angle = json_object_get(source, "angle");
    gate->has_angle = angle != NULL;
    gate->constant = angle ? number_at(angle, "const") : 0;
    const json_t *terms = json_object_get(angle, "terms");
    gate->term_count = json_array_size(terms);
    for (size_t i = 0; i < gate->term_count; i++) {
        const json_t *term = json_array_get(terms, i);
        gate->terms[i] =
            (qrl_term){number_at(term, "coef"), index_at(term, "param"), index_at(term, "input")};
    }
}

void sketch_from_json(const json_t *source, sketch *read) {
    memset(read, 0, sizeof *read);
    read->qubits = (uint32_t)number_at(source, "qubits");
    read->inputs = (uint32_t)number_at(source, "n_inputs");
    read->params = (uint32_t)json_array_size(json_object_get(source, "params"));
    const json_t *gates = json_object_get(source, "gates");
    read->gate_count = json_array_size(gates);
    for (size_t i = 0; i < read->gate_count; i++) {
        read_gate(json_array_get(gates, i), &read->gates[i]);
    }
    const json_t *summands = json_object_get(source, "observable");
    sketch_observable *observable = &read->observables[read->outputs++];
    observable->count = json_array_size(summands);
    for (size_t i = 0; i < observable->count; i++) {
        const json_t *summand = json_array_get(summands, i);
        observable->coefficients[i] = number_at(summand, "coef");
        snprintf(observable->products[i], sizeof observable->products[i], "%s",
                 json_string_value(json_object_get(summand, "paulis")));
    }
}

qrl_circuit *sketch_build(const sketch *source, int32_t engine, int32_t precision) {
    qrl_circuit_options options;
    OK(qrl_circuit_options_init(&options, sizeof options));
    options.qubits = source->qubits;
    options.params = source->params;
    options.inputs = source->inputs;
    options.engine = engine;
    options.precision = precision;
    qrl_circuit *circuit = NULL;
    OK(qrl_circuit_create(&options, &circuit));
    for (size_t i = 0; i < source->gate_count; i++) {
        const sketch_gate *gate = &source->gates[i];
        const qrl_angle angle = {gate->constant, gate->terms, gate->term_count};
        OK(qrl_circuit_add(circuit, gate->name, gate->wires, gate->wire_count, &angle,
                           gate->has_angle));
    }
    for (size_t i = 0; i < source->outputs; i++) {
        const sketch_observable *observable = &source->observables[i];
        const char *products[SKETCH_PRODUCTS];
        for (size_t j = 0; j < observable->count; j++) {
            products[j] = observable->products[j];
        }
        OK(qrl_circuit_observe(circuit, observable->coefficients, products, observable->count));
    }
    return circuit;
}
