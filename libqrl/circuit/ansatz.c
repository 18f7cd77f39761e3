#include "circuit/ansatz.h"

#include "base/check.h"
#include "base/memory.h"

#include <stdio.h>

/* One unit of input becomes about half a photon, which a cutoff of 6 holds comfortably. */
static const double INPUT_DISPLACEMENT = 0.7;

typedef struct {
    qrl_circuit *circuit;
    uint32_t wires, inputs, layers;
    bool entangle;
    int32_t next_param;   /* the next parameter that multiplies no input */
    int32_t next_scaling; /* the next one that does */
    qrl_term *terms;      /* room for one term an input, and one more */
} builder;

static bool sums_all_inputs(uint32_t inputs, uint32_t wires) { return inputs > wires; }

/* Appends a gate whose first `trained` angles are new parameters, and whose others are 0. */
static qrl_status add_trained(builder *b, const char *gate, const uint32_t *wires, size_t trained) {
    const qrl_gate_type *type = qrl_gate_type_named(gate);
    qrl_term terms[QRL_MAX_GATE_ANGLES];
    qrl_angle angles[QRL_MAX_GATE_ANGLES] = {{0}};
    for (size_t i = 0; i < trained; i++) {
        terms[i] = (qrl_term){1, b->next_param++, QRL_NONE};
        angles[i] = (qrl_angle){0, &terms[i], 1};
    }
    return qrl_circuit_add(b->circuit, gate, wires, (size_t)type->controls + type->targets, angles,
                           type->angles);
}

static qrl_status add_row(builder *b, const char *gate, size_t trained) {
    for (uint32_t wire = 0; wire < b->wires; wire++) {
        QRL_TRY(add_trained(b, gate, &wire, trained));
    }
    return QRL_OK;
}

static qrl_status add_all_pairs(builder *b, const char *gate, size_t trained) {
    for (uint32_t first = 0; b->entangle && first < b->wires; first++) {
        for (uint32_t second = first + 1; second < b->wires; second++) {
            QRL_TRY(add_trained(b, gate, (const uint32_t[]){first, second}, trained));
        }
    }
    return QRL_OK;
}

/* The wire's own input, or a sum of all inputs, each times a new parameter. */
static qrl_angle scaled_inputs(builder *b, uint32_t wire, double coefficient) {
    const uint32_t count = sums_all_inputs(b->inputs, b->wires) ? b->inputs : 1;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t input = count == 1 ? wire % b->inputs : i;
        b->terms[i] = (qrl_term){coefficient, b->next_scaling++, (int32_t)input};
    }
    return (qrl_angle){0, b->terms, count};
}

static qrl_status add_variational_layer(builder *b) {
    for (uint32_t wire = 0; wire < b->wires; wire++) {
        QRL_TRY(add_trained(b, "rz", &wire, 1));
        QRL_TRY(add_trained(b, "ry", &wire, 1));
    }
    return QRL_OK;
}

static qrl_status add_encoding_layer(builder *b) {
    for (uint32_t i = 0; i < 2 * b->wires; i++) {
        const uint32_t wire = i / 2;
        const qrl_angle angle = scaled_inputs(b, wire, 1);
        QRL_TRY(qrl_circuit_add(b->circuit, i % 2 == 0 ? "ry" : "rz", &wire, 1, &angle, 1));
    }
    return QRL_OK;
}

static qrl_status build_regqpg(builder *b) {
    QRL_TRY(add_row(b, "h", 0));
    for (uint32_t layer = 0; layer < b->layers; layer++) {
        QRL_TRY(add_variational_layer(b));
        QRL_TRY(add_all_pairs(b, "cz", 0));
        QRL_TRY(add_encoding_layer(b));
    }
    return add_variational_layer(b);
}

static qrl_status add_affine_rotation(builder *b, const char *gate, uint32_t wire) {
    for (uint32_t i = 0; i < b->inputs; i++) {
        b->terms[i] = (qrl_term){1, b->next_scaling++, (int32_t)i};
    }
    b->terms[b->inputs] = (qrl_term){1, b->next_param++, QRL_NONE};
    return qrl_circuit_add(b->circuit, gate, &wire, 1, &(qrl_angle){0, b->terms, b->inputs + 1}, 1);
}

/* On two qubits a whole ring would cancel itself. */
static qrl_status add_ring(builder *b, const char *gate) {
    const uint32_t links = b->wires > 2 ? b->wires : b->wires - 1;
    for (uint32_t wire = 0; b->entangle && wire < links; wire++) {
        const uint32_t next = wire + 1 < b->wires ? wire + 1 : 0;
        QRL_TRY(add_trained(b, gate, (const uint32_t[]){wire, next}, 0));
    }
    return QRL_OK;
}

/* The data re-uploading of Perez-Salinas et al. (arXiv:1907.02085). */
static qrl_status build_affine(builder *b) {
    QRL_TRY(add_row(b, "h", 0));
    for (uint32_t layer = 0; layer < b->layers; layer++) {
        for (uint32_t wire = 0; wire < b->wires; wire++) {
            QRL_TRY(add_affine_rotation(b, "ry", wire));
            QRL_TRY(add_affine_rotation(b, "rz", wire));
        }
        QRL_TRY(add_ring(b, "cz"));
    }
    return add_row(b, "ry", 1);
}

static qrl_status add_input_displacements(builder *b) {
    for (uint32_t mode = 0; mode < qrl_min(b->wires, b->inputs); mode++) {
        const qrl_term own = {INPUT_DISPLACEMENT, QRL_NONE, (int32_t)mode};
        qrl_angle angles[2] = {{0, &own, 1}};
        if (sums_all_inputs(b->inputs, b->wires)) {
            angles[0] = scaled_inputs(b, mode, INPUT_DISPLACEMENT);
        }
        QRL_TRY(qrl_circuit_add(b->circuit, "displace", &mode, 1, angles, 2));
    }
    return QRL_OK;
}

/* The layer of Killoran et al. (arXiv:1806.06871). */
static qrl_status build_photonic(builder *b) {
    QRL_TRY(add_input_displacements(b));
    for (uint32_t layer = 0; layer < b->layers; layer++) {
        QRL_TRY(add_all_pairs(b, "beamsplitter", 2));
        QRL_TRY(add_row(b, "rotate", 1));
        QRL_TRY(add_row(b, "squeeze", 1));
        QRL_TRY(add_all_pairs(b, "beamsplitter", 2));
        QRL_TRY(add_row(b, "rotate", 1));
        QRL_TRY(add_row(b, "displace", 2));
        QRL_TRY(add_row(b, "kerr", 1));
    }
    return QRL_OK;
}

static qrl_status read_options(const qrl_circuit_options *options, bool photonic,
                               qrl_circuit_options *checked) {
    QRL_REQUIRE(options);
    QRL_TRY(qrl_circuit_read_options(options, checked));
    if (photonic != (checked->modes > 0)) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT, "this ansatz needs %s", photonic ? "modes" : "qubits");
    }
    if (checked->params != 0) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT,
                        "params is %u, but must be 0, because the ansatz counts its own",
                        checked->params);
    }
    if (checked->inputs == 0) {
        checked->inputs = checked->qubits + checked->modes;
    }
    return QRL_OK;
}

/* How many layers fit under a limit. With room for none, a later check names that limit. */
static size_t layers_within(size_t limit, size_t fixed, size_t a_layer) {
    return qrl_max((limit - qrl_min(fixed, limit)) / a_layer, 1);
}

/* Gives out `made`, or frees it if building it failed. */
static qrl_status hand_over(qrl_circuit *made, qrl_status status, qrl_circuit **circuit) {
    if (status == QRL_OK) {
        *circuit = made;
    } else {
        qrl_circuit_free(made);
    }
    return status;
}

/* `b` has its layers and says whether to entangle. */
static qrl_status create(qrl_circuit_options options, builder b, size_t variational, size_t scaling,
                         qrl_status (*build)(builder *), qrl_circuit **circuit) {
    QRL_TRY(qrl_check_count("the ansatz's number of parameters", variational + scaling, 0,
                            QRL_MAX_PARAMS));
    options.params = (uint32_t)(variational + scaling);
    b.wires = options.qubits + options.modes;
    b.inputs = options.inputs;
    b.next_scaling = (int32_t)variational;
    QRL_TRY(qrl_circuit_create(&options, &b.circuit));
    b.terms = qrl_alloc(b.inputs + 1, sizeof *b.terms);
    const qrl_status status = b.terms ? build(&b) : QRL_ERROR_MEMORY;
    free(b.terms);
    return hand_over(b.circuit, status, circuit);
}

qrl_status qrl_ansatz_regqpg(const qrl_circuit_options *options, uint32_t layers, bool entangle,
                             qrl_circuit **circuit) {
    qrl_circuit_options checked;
    QRL_TRY(read_options(options, false, &checked));
    const size_t row = 2 * (size_t)checked.qubits;
    const size_t terms = sums_all_inputs(checked.inputs, checked.qubits) ? checked.inputs : 1;
    const size_t gates_a_layer = 2 * row + (size_t)checked.qubits * (checked.qubits - 1) / 2;
    const size_t most = qrl_min(layers_within(QRL_MAX_PARAMS, row, row + row * terms),
                                layers_within(QRL_MAX_GATES, checked.qubits + row, gates_a_layer));
    QRL_TRY(qrl_check_count("layers", layers, 1, most));
    return create(checked, (builder){.layers = layers, .entangle = entangle}, row * (layers + 1),
                  row * layers * terms, build_regqpg, circuit);
}

qrl_status qrl_ansatz_affine(const qrl_circuit_options *options, uint32_t layers, bool entangle,
                             qrl_circuit **circuit) {
    qrl_circuit_options checked;
    QRL_TRY(read_options(options, false, &checked));
    const size_t row = 2 * (size_t)checked.qubits;
    const size_t most =
        qrl_min(layers_within(QRL_MAX_PARAMS, checked.qubits, row * (checked.inputs + 1)),
                layers_within(QRL_MAX_GATES, row, row + checked.qubits));
    QRL_TRY(qrl_check_count("layers", layers, 1, most));
    const size_t rotations = row * layers;
    return create(checked, (builder){.layers = layers, .entangle = entangle},
                  rotations + checked.qubits, rotations * checked.inputs, build_affine, circuit);
}

qrl_status qrl_ansatz_photonic(const qrl_circuit_options *options, uint32_t layers, bool entangle,
                               qrl_circuit **circuit) {
    qrl_circuit_options checked;
    QRL_TRY(read_options(options, true, &checked));
    const size_t modes = checked.modes;
    const size_t per_layer = (entangle ? 2 * modes * (modes - 1) : 0) + 6 * modes;
    const size_t scaling =
        sums_all_inputs(checked.inputs, checked.modes) ? modes * checked.inputs : 0;
    QRL_TRY(
        qrl_check_count("layers", layers, 1, layers_within(QRL_MAX_PARAMS, scaling, per_layer)));
    return create(checked, (builder){.layers = layers, .entangle = entangle}, per_layer * layers,
                  scaling, build_photonic, circuit);
}

static qrl_status observe_parity(qrl_circuit *circuit) {
    char product[QRL_PRODUCT_BYTES] = "";
    size_t used = 0;
    for (uint32_t wire = 0; wire < circuit->options.qubits; wire++) {
        used += (size_t)snprintf(product + used, sizeof product - used, "Z%u ", wire);
    }
    return qrl_circuit_observe(circuit, NULL, &(const char *){product}, 1);
}

qrl_status qrl_circuit_create_regqpg(const qrl_circuit_options *options, uint32_t layers,
                                     qrl_circuit **circuit) {
    QRL_REQUIRE(circuit);
    qrl_circuit *made = NULL;
    QRL_TRY(qrl_ansatz_regqpg(options, layers, true, &made));
    return hand_over(made, observe_parity(made), circuit);
}

qrl_status qrl_circuit_create_photonic(const qrl_circuit_options *options, uint32_t layers,
                                       qrl_circuit **circuit) {
    QRL_REQUIRE(circuit);
    qrl_circuit *made = NULL;
    QRL_TRY(qrl_ansatz_photonic(options, layers, true, &made));
    return hand_over(made, qrl_circuit_observe_wires(made, made->options.modes), circuit);
}
