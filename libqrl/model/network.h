/* A small fully connected neural network. Its parameters are, for each layer in turn, the weights
 * with a row a unit, and then the biases. Arrays of samples are row-major. */
#ifndef QRL_MODEL_NETWORK_H
#define QRL_MODEL_NETWORK_H

#include "base/isa.h"
#include "base/random.h"

enum { QRL_MOST_LAYERS = QRL_MAX_HIDDEN_LAYERS + 1 };

typedef enum { QRL_IDENTITY, QRL_RELU, QRL_TANH } qrl_activation;

typedef struct {
    uint32_t layers;                      /* with none, the outputs are the inputs */
    uint32_t widths[QRL_MOST_LAYERS + 1]; /* the inputs, and then each layer's units */
    qrl_activation inner, last;
} qrl_network_shape;

static inline qrl_activation qrl_activation_of(const qrl_network_shape *shape, size_t layer) {
    return layer + 1 == shape->layers ? shape->last : shape->inner;
}

/* Where a layer's parameters begin. Past the last, this is their number. */
static inline size_t qrl_layer_offset(const qrl_network_shape *shape, size_t layer) {
    size_t offset = 0;
    for (size_t i = 0; i < layer; i++) {
        offset += (shape->widths[i] + (size_t)1) * shape->widths[i + 1];
    }
    return offset;
}

/* Weights that keep the size of the activations, and biases that spread the units out. */
void qrl_network_draw_start(const qrl_network_shape *shape, qrl_random *stream, double *params);

typedef struct qrl_network qrl_network;

/* It takes up to `rows` samples at once. Nothing below allocates. */
qrl_status qrl_network_create(const qrl_network_shape *shape, bool single, size_t rows,
                              qrl_network **network);
void qrl_network_free(qrl_network *network);

/* Copies the parameters. */
void qrl_network_load(qrl_network *network, const double *params);
void qrl_network_forward(qrl_network *network, size_t count, const double *inputs, double *outputs);
/* For the samples that last went forward, adds to `d_params` and writes `d_inputs`. Either may be
 * NULL. */
void qrl_network_backward(qrl_network *network, const double *d_outputs, double *d_params,
                          double *d_inputs);

/* ---- The kernel's side ---- */

/* Rows are padded to whole vectors. The padding reaches no result. */
typedef struct {
    size_t stride;
    void *values, *slopes; /* a row a sample */
    /* Those of the layer that leads here. `by_input` has the biases as its last row. */
    void *by_unit, *by_input;
} qrl_network_level;

typedef struct {
    size_t lanes, real_bytes;
    void (*load)(const qrl_network *network, const double *params);
    void (*forward)(const qrl_network *network, const double *inputs, double *outputs);
    void (*backward)(const qrl_network *network, const double *d_outputs, double *d_params,
                     double *d_inputs);
} qrl_network_kernels;

struct qrl_network {
    const qrl_network_kernels *kernels;
    qrl_network_shape shape;
    size_t count;
    qrl_network_level levels[QRL_MOST_LAYERS + 1];
    void *gradient; /* room for any one layer's */
    void *memory;
};

#define QRL_DECLARE_NETWORK_KERNELS(isa)                                                           \
    extern const qrl_network_kernels qrl_network_kernels_##isa, qrl_network_kernels_##isa##_f32;
QRL_EACH_ISA(QRL_DECLARE_NETWORK_KERNELS)

#endif
