/* A circuit as JSON. Reading goes through the public builders, and so through their checks. */
#include "base/check.h"
#include "base/memory.h"
#include "circuit/circuit.h"
#include "io/document.h"

#include <string.h>

static const qrl_field option_fields[] = {
    QRL_FIELD(qrl_circuit_options, qubits, UINT32),
    QRL_FIELD(qrl_circuit_options, modes, UINT32),
    QRL_FIELD(qrl_circuit_options, cutoff, UINT32),
    QRL_FIELD(qrl_circuit_options, params, UINT32),
    QRL_FIELD(qrl_circuit_options, inputs, UINT32),
    QRL_NAME_FIELD(qrl_circuit_options, engine, "auto", "lanes", "dense", "fock"),
    QRL_NAME_FIELD(qrl_circuit_options, precision, "float64", "float32"),
    QRL_FIELD(qrl_circuit_options, max_leak, REAL),
    {0},
};

static json_t *put_wires_and_matrix(json_t *object, const uint8_t *wires, size_t wire_count,
                                    const qrl_matrix *matrix) {
    json_t *array = json_array();
    for (size_t i = 0; i < wire_count; i++) {
        array = qrl_json_push(array, json_integer(wires[i]));
    }
    object = qrl_json_put(object, "wires", array);
    if (matrix) {
        const size_t length = 2 * matrix->dimension * matrix->dimension;
        object = qrl_json_put(object, "matrix", qrl_json_reals((double *)matrix->entries, length));
    }
    return object;
}

static json_t *write_angle(const qrl_circuit *circuit, const qrl_argument *angle) {
    json_t *terms = json_array();
    for (size_t i = 0; i < angle->term_count; i++) {
        const qrl_term *term = &circuit->terms[angle->first_term + i];
        terms =
            qrl_json_push(terms, json_pack("[fii]", term->coefficient, term->param, term->input));
    }
    json_t *object = qrl_json_put(json_object(), "constant", json_real(angle->constant));
    return qrl_json_put(object, "terms", terms);
}

static json_t *write_gate(const qrl_circuit *circuit, const qrl_gate *gate) {
    json_t *object = qrl_json_put(json_object(), "gate", json_string(gate->type->name));
    if (gate->type == &qrl_pauli_rotation_type) {
        char product[QRL_PRODUCT_BYTES];
        qrl_spell_string(gate->product, product);
        object = qrl_json_put(object, "product", json_string(product));
    } else {
        object = put_wires_and_matrix(object, gate->wires, gate->wire_count, gate->matrix);
    }
    json_t *angles = json_array();
    for (size_t i = 0; i < gate->type->angles; i++) {
        angles = qrl_json_push(angles, write_angle(circuit, qrl_gate_angle(circuit, gate, i)));
    }
    return qrl_json_put(object, "angles", angles);
}

static json_t *write_observable(const qrl_circuit *circuit, const qrl_observable *observable) {
    if (observable->matrix) {
        return put_wires_and_matrix(json_object(), observable->wires, observable->wire_count,
                                    observable->matrix);
    }
    json_t *coefficients = json_array();
    json_t *products = json_array();
    for (size_t i = 0; i < observable->summand_count; i++) {
        const qrl_summand *summand = &circuit->summands[observable->first_summand + i];
        char product[QRL_PRODUCT_BYTES];
        qrl_spell_product(circuit, summand, product);
        coefficients = qrl_json_push(coefficients, json_real(summand->coefficient));
        products = qrl_json_push(products, json_string(product));
    }
    json_t *object = qrl_json_put(json_object(), "coefficients", coefficients);
    return qrl_json_put(object, "products", products);
}

static json_t *write_circuit(json_t *object, const void *source) {
    const qrl_circuit *circuit = source;
    json_t *gates = json_array();
    for (size_t i = 0; gates && i < circuit->gate_count; i++) {
        gates = qrl_json_push(gates, write_gate(circuit, &circuit->gates[i]));
    }
    json_t *observables = json_array();
    for (size_t i = 0; i < circuit->observable_count; i++) {
        observables =
            qrl_json_push(observables, write_observable(circuit, &circuit->observables[i]));
    }
    object = qrl_json_put_fields(object, option_fields, &circuit->options);
    return qrl_json_put(qrl_json_put(object, "gates", gates), "observables", observables);
}

/* The circuit so far, and buffers that every gate and observable reuses. */
typedef struct {
    qrl_circuit *circuit;
    uint32_t wires[QRL_MAX_MATRIX_WIRES];
    size_t wire_count;
    qrl_angle angles[QRL_MAX_GATE_ANGLES];
    qrl_term *terms[QRL_MAX_GATE_ANGLES];
    size_t term_capacity[QRL_MAX_GATE_ANGLES];
    qrl_reals reals;
    const char **products;
    size_t product_capacity;
} reader;

static qrl_status read_wires(reader *r, const json_t *object) {
    const json_t *array = NULL;
    QRL_TRY(qrl_json_get_array(object, "wires", &array));
    r->wire_count = json_array_size(array);
    QRL_TRY(qrl_check_count("the number of wires", r->wire_count, 1, QRL_MAX_MATRIX_WIRES));
    for (size_t i = 0; i < r->wire_count; i++) {
        int64_t wire = 0;
        QRL_TRY(qrl_json_read_whole(json_array_get(array, i), "wires", 0, UINT32_MAX, &wire));
        r->wires[i] = (uint32_t)wire;
    }
    return QRL_OK;
}

static qrl_status read_term(const json_t *triple, qrl_term *term) {
    if (json_array_size(triple) != 3) {
        return QRL_FAIL(QRL_ERROR_FORMAT, "a term must be [coefficient, parameter, input]");
    }
    int64_t param = 0;
    int64_t input = 0;
    QRL_TRY(qrl_json_read_whole(json_array_get(triple, 1), "terms", QRL_NONE, INT32_MAX, &param));
    QRL_TRY(qrl_json_read_whole(json_array_get(triple, 2), "terms", QRL_NONE, INT32_MAX, &input));
    *term = (qrl_term){.param = (int32_t)param, .input = (int32_t)input};
    return qrl_json_read_real(json_array_get(triple, 0), "terms", &term->coefficient);
}

static qrl_status read_angle(reader *r, const json_t *object, size_t index) {
    const json_t *terms = NULL;
    QRL_TRY(qrl_json_get_array(object, "terms", &terms));
    QRL_RESERVE(r->terms[index], r->term_capacity[index], json_array_size(terms));
    qrl_angle *angle = &r->angles[index];
    *angle = (qrl_angle){.terms = r->terms[index], .terms_length = json_array_size(terms)};
    for (size_t i = 0; i < angle->terms_length; i++) {
        QRL_TRY(read_term(json_array_get(terms, i), &r->terms[index][i]));
    }
    return qrl_json_read_real(json_object_get(object, "constant"), "constant", &angle->constant);
}

static qrl_status read_gate(reader *r, const json_t *object) {
    const char *name = NULL;
    const json_t *angles = NULL;
    QRL_TRY(qrl_json_read_string(json_object_get(object, "gate"), "gate", &name));
    QRL_TRY(qrl_json_get_array(object, "angles", &angles));
    const size_t count = json_array_size(angles);
    QRL_TRY(qrl_check_choice("the number of angles", (int64_t)count, 0, QRL_MAX_GATE_ANGLES));
    for (size_t i = 0; i < count; i++) {
        QRL_TRY(read_angle(r, json_array_get(angles, i), i));
    }
    if (strcmp(name, qrl_pauli_rotation_type.name) == 0) {
        const char *product = NULL;
        QRL_TRY(qrl_check_choice("the number of angles", (int64_t)count, 1, 1));
        QRL_TRY(qrl_json_read_string(json_object_get(object, "product"), "product", &product));
        return qrl_circuit_add_pauli_rotation(r->circuit, product, r->angles);
    }
    QRL_TRY(read_wires(r, object));
    const bool unitary = strcmp(name, qrl_unitary_type.name) == 0;
    if (!unitary && strcmp(name, qrl_evolution_type.name) != 0) {
        return qrl_circuit_add(r->circuit, name, r->wires, r->wire_count, r->angles, count);
    }
    QRL_TRY(qrl_check_choice("the number of angles", (int64_t)count, !unitary, !unitary));
    QRL_TRY(qrl_json_get_reals(object, "matrix", &r->reals));
    return unitary ? qrl_circuit_add_unitary(r->circuit, r->wires, r->wire_count, r->reals.values,
                                             r->reals.length)
                   : qrl_circuit_add_evolution(r->circuit, r->wires, r->wire_count, r->reals.values,
                                               r->reals.length, r->angles);
}

static qrl_status read_observable(reader *r, const json_t *object) {
    if (json_object_get(object, "matrix")) {
        QRL_TRY(read_wires(r, object));
        QRL_TRY(qrl_json_get_reals(object, "matrix", &r->reals));
        return qrl_circuit_observe_matrix(r->circuit, r->wires, r->wire_count, r->reals.values,
                                          r->reals.length);
    }
    const json_t *products = NULL;
    QRL_TRY(qrl_json_get_array(object, "products", &products));
    const size_t count = json_array_size(products);
    QRL_RESERVE(r->products, r->product_capacity, count);
    QRL_RESERVE(r->reals.values, r->reals.capacity, count);
    QRL_TRY(qrl_json_fill_reals(object, "coefficients", r->reals.values, count));
    for (size_t i = 0; i < count; i++) {
        QRL_TRY(qrl_json_read_string(json_array_get(products, i), "products", &r->products[i]));
    }
    return qrl_circuit_observe(r->circuit, r->reals.values, r->products, count);
}

static qrl_status read_each(reader *r, const json_t *object, const char *key,
                            qrl_status (*read_one)(reader *, const json_t *)) {
    const json_t *array = NULL;
    QRL_TRY(qrl_json_get_array(object, key, &array));
    for (size_t i = 0; i < json_array_size(array); i++) {
        const qrl_status status = read_one(r, json_array_get(array, i));
        if (status != QRL_OK) {
            return QRL_FAIL(status, "%s[%zu]: %s", key, i, qrl_last_error());
        }
    }
    return QRL_OK;
}

static qrl_status read_parts(reader *r, const json_t *object) {
    qrl_circuit_options options = {.size = sizeof options};
    QRL_TRY(qrl_json_get_fields(object, option_fields, &options));
    QRL_TRY(qrl_circuit_create(&options, &r->circuit));
    QRL_TRY(read_each(r, object, "gates", read_gate));
    return read_each(r, object, "observables", read_observable);
}

static qrl_status read_circuit(const json_t *object, void *target) {
    reader r = {0};
    const qrl_status status = read_parts(&r, object);
    if (status == QRL_OK) {
        *(qrl_circuit **)target = r.circuit;
    } else {
        qrl_circuit_free(r.circuit);
    }
    for (size_t i = 0; i < QRL_MAX_GATE_ANGLES; i++) {
        free(r.terms[i]);
    }
    free(r.reals.values);
    free(r.products);
    return qrl_as_damage(status);
}

const qrl_format qrl_circuit_format = {"libqrl-circuit", 1, write_circuit, read_circuit};

qrl_status qrl_circuit_to_json(const qrl_circuit *circuit, char **text) {
    QRL_REQUIRE(circuit);
    return qrl_document_to_text(&qrl_circuit_format, circuit, text);
}

qrl_status qrl_circuit_from_json(const char *text, size_t text_length, qrl_circuit **circuit) {
    QRL_REQUIRE(circuit);
    return qrl_document_from_text(&qrl_circuit_format, text, text_length, circuit);
}
