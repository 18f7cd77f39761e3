#include "model/network.h"

#include "base/check.h"
#include "base/memory.h"
#include "base/self_check.h"

#include <math.h>

#define LIST_KERNELS(isa) {&qrl_network_kernels_##isa, &qrl_network_kernels_##isa##_f32},
static const qrl_network_kernels *const kernels[][2] = {QRL_EACH_ISA(LIST_KERNELS)};

void qrl_network_draw_start(const qrl_network_shape *shape, qrl_random *stream, double *params) {
    for (size_t layer = 0; layer < shape->layers; layer++) {
        const size_t inputs = shape->widths[layer];
        const double gain = qrl_activation_of(shape, layer) == QRL_RELU ? 2 : 1;
        for (size_t i = 0; i < (inputs + 1) * shape->widths[layer + 1]; i++) {
            const bool weight = i < inputs * shape->widths[layer + 1];
            *params++ = qrl_random_normal(stream) * sqrt((weight ? gain : 0.25) / (double)inputs);
        }
    }
}

/* With NULL memory, it only counts. */
static void *take(char *memory, size_t *used, size_t bytes) {
    *used += bytes;
    return memory ? memory + *used - bytes : NULL;
}

static size_t lay_out(qrl_network *network, size_t rows) {
    const qrl_network_shape *shape = &network->shape;
    const size_t lanes = network->kernels->lanes;
    const size_t bytes = network->kernels->real_bytes;
    size_t used = 0;
    size_t largest = 0;
    for (size_t i = 0; i <= shape->layers; i++) {
        qrl_network_level *level = &network->levels[i];
        level->stride = (shape->widths[i] + lanes - 1) / lanes * lanes;
        level->values = take(network->memory, &used, rows * level->stride * bytes);
        level->slopes = take(network->memory, &used, rows * level->stride * bytes);
        if (i > 0) {
            const size_t by_unit = shape->widths[i] * level[-1].stride * bytes;
            const size_t by_input = (shape->widths[i - 1] + 1) * level->stride * bytes;
            level->by_unit = take(network->memory, &used, by_unit);
            level->by_input = take(network->memory, &used, by_input);
            largest = qrl_max(largest, qrl_max(by_unit, by_input));
        }
    }
    network->gradient = take(network->memory, &used, largest);
    return used;
}

qrl_status qrl_network_create(const qrl_network_shape *shape, bool single, size_t rows,
                              qrl_network **network) {
    size_t isa = 0;
    QRL_TRY(qrl_pick_isa(&isa));
    qrl_network *made = NULL;
    QRL_ALLOC(made, 1);
    made->kernels = kernels[isa][single];
    made->shape = *shape;
    made->memory = qrl_alloc(lay_out(made, rows), 1);
    if (!made->memory) {
        free(made);
        return QRL_ERROR_MEMORY;
    }
    lay_out(made, rows);
    *network = made;
    return QRL_OK;
}

void qrl_network_free(qrl_network *network) {
    if (network) {
        free(network->memory);
        free(network);
    }
}

void qrl_network_load(qrl_network *network, const double *params) {
    network->kernels->load(network, params);
}

void qrl_network_forward(qrl_network *network, size_t count, const double *inputs,
                         double *outputs) {
    network->count = count;
    network->kernels->forward(network, inputs, outputs);
}

void qrl_network_backward(qrl_network *network, const double *d_outputs, double *d_params,
                          double *d_inputs) {
    network->kernels->backward(network, d_outputs, d_params, d_inputs);
}

/* The sizes leave a remainder after every tile, and are wider than two of any vector. */
enum { PROBE_ROWS = 9, PROBE_INPUTS = 3, PROBE_OUTPUTS = 2, PROBE_NUMBERS = 1024 };

static qrl_status probe(qrl_activation inner, bool single, qrl_findings *findings) {
    const qrl_network_shape shape = {3, {PROBE_INPUTS, 39, 9, PROBE_OUTPUTS}, inner, QRL_IDENTITY};
    const size_t outputs = (size_t)PROBE_ROWS * PROBE_OUTPUTS;
    const size_t inputs = (size_t)PROBE_ROWS * PROBE_INPUTS;
    double numbers[PROBE_NUMBERS];
    double *found = NULL;
    qrl_network *network = NULL;
    qrl_fill_probe_numbers(numbers, PROBE_NUMBERS);
    QRL_TRY(qrl_extend_findings(findings, outputs + inputs + qrl_layer_offset(&shape, 3), &found));
    QRL_TRY(qrl_network_create(&shape, single, PROBE_ROWS, &network));
    qrl_network_load(network, numbers);
    qrl_network_forward(network, PROBE_ROWS, numbers + PROBE_NUMBERS - inputs, found);
    qrl_network_backward(network, numbers, found + outputs + inputs, found + outputs);
    qrl_network_free(network);
    return QRL_OK;
}

qrl_status qrl_probe_networks(qrl_findings *findings) {
    QRL_TRY(probe(QRL_RELU, false, findings));
    return probe(QRL_TANH, false, findings);
}

qrl_status qrl_probe_networks_float32(qrl_findings *findings) {
    QRL_TRY(probe(QRL_RELU, true, findings));
    return probe(QRL_TANH, true, findings);
}
