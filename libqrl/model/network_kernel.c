/* A network's layers. Each step is one product, whose tiles are summed in registers. A sample's
 * result does not depend on its place in the batch. */
#include "base/simd.h"
#include "model/network.h"

enum { TILE_ROWS = 6, TILE_VECTORS = 2 };

/* c = a b, where a is rows x inner with any strides. */
typedef struct {
    size_t rows, inner, vectors;
    const qrl_real *a;
    size_t down, across;
    const qrl_vector *b;
    qrl_vector *c;
    const qrl_vector *start; /* a row to add to each of c's, or NULL */
} product;

QRL_INLINE void multiply_tile(const product *p, size_t rows, size_t vectors, size_t row,
                              size_t vector) {
    qrl_vector sums[TILE_ROWS][TILE_VECTORS];
    QRL_UNROLLED(size_t i = 0; i < rows; i++) {
        QRL_UNROLLED(size_t v = 0; v < vectors; v++) {
            sums[i][v] = p->start ? p->start[vector + v] : (qrl_vector){0};
        }
    }
    const qrl_real *a = p->a + row * p->down;
    const qrl_vector *b = p->b + vector;
    for (size_t k = 0; k < p->inner; k++, a += p->across, b += p->vectors) {
        QRL_UNROLLED(size_t i = 0; i < rows; i++) {
            const qrl_vector entry = qrl_splat(a[i * p->down]);
            QRL_UNROLLED(size_t v = 0; v < vectors; v++) { sums[i][v] += entry * b[v]; }
        }
    }
    QRL_UNROLLED(size_t i = 0; i < rows; i++) {
        QRL_UNROLLED(size_t v = 0; v < vectors; v++) {
            p->c[(row + i) * p->vectors + vector + v] = sums[i][v];
        }
    }
}

QRL_INLINE void multiply_rows(const product *p, size_t rows, size_t row) {
    size_t vector = 0;
    for (; vector + TILE_VECTORS <= p->vectors; vector += TILE_VECTORS) {
        multiply_tile(p, rows, TILE_VECTORS, row, vector);
    }
    if (vector < p->vectors) {
        multiply_tile(p, rows, 1, row, vector);
    }
}

static void multiply(const product p) {
    size_t row = 0;
    for (; row + TILE_ROWS <= p.rows; row += TILE_ROWS) {
        multiply_rows(&p, TILE_ROWS, row);
    }
    for (; row + 2 <= p.rows; row += 2) {
        multiply_rows(&p, 2, row);
    }
    if (row < p.rows) {
        multiply_rows(&p, 1, row);
    }
}

QRL_INLINE qrl_vector where(qrl_vector_bits mask, qrl_vector values) {
    return (qrl_vector)(mask & (qrl_vector_bits)values);
}

/* tanh(x) = m / (m + 2) for m = exp(2 x) - 1, and exp(y) = 2^k exp(r) for a small r. */
QRL_INLINE qrl_vector tanh_of(qrl_vector x) {
    enum { WIDE = sizeof(qrl_real) == 8, FRACTION_BITS = WIDE ? 52 : 23, TERMS = WIDE ? 13 : 7 };
    const qrl_real ln2 = (qrl_real)0.6931471805599453094;
    const qrl_real rounder = (qrl_real)(3LL << (FRACTION_BITS - 1));
    const qrl_vector_bits high = x > 20;
    const qrl_vector_bits low = x < -20;
    const qrl_vector y =
        where(~(high | low), x + x) + where(high, qrl_splat(40)) - where(low, qrl_splat(40));
    const qrl_vector rounded = y * (1 / ln2) + rounder;
    const qrl_vector r = y - (rounded - rounder) * ln2;
    qrl_vector series = qrl_splat(1);
    for (int n = TERMS; n > 1; n--) {
        series = 1 + series * r * (1 / (qrl_real)n);
    }
    typedef __typeof__(_Generic((qrl_real)0, float
                                : (uint32_t)0, default
                                : (uint64_t)0)) unsigned_bits QRL_VECTOR_OF;
    const qrl_vector power =
        (qrl_vector)(((unsigned_bits)rounded << FRACTION_BITS) + (unsigned_bits)qrl_splat(1));
    const qrl_vector m = power * (series * r) + (power - 1);
    return m / (m + 2);
}

static void activate(qrl_activation activation, qrl_vector *values, size_t count) {
    for (size_t i = 0; activation == QRL_RELU && i < count; i++) {
        values[i] = where(~(values[i] <= 0), values[i]); /* NaN goes through */
    }
    for (size_t i = 0; activation == QRL_TANH && i < count; i++) {
        values[i] = tanh_of(values[i]);
    }
}

static void reverse_activation(qrl_activation activation, const qrl_vector *values,
                               qrl_vector *slopes, size_t count) {
    for (size_t i = 0; activation == QRL_RELU && i < count; i++) {
        slopes[i] = where(values[i] > 0, slopes[i]);
    }
    for (size_t i = 0; activation == QRL_TANH && i < count; i++) {
        slopes[i] *= 1 - values[i] * values[i];
    }
}

static void read_rows(size_t rows, size_t width, const double *restrict from, size_t stride,
                      qrl_real *restrict to) {
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < width; i++) {
            to[row * stride + i] = (qrl_real)from[row * width + i];
        }
    }
}

static void write_rows(size_t rows, size_t width, const qrl_real *restrict from, size_t stride,
                       double *restrict to) {
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < width; i++) {
            to[row * width + i] = from[row * stride + i];
        }
    }
}

static void load(const qrl_network *network, const double *params) {
    for (size_t layer = 0; layer < network->shape.layers; layer++) {
        const size_t inputs = network->shape.widths[layer];
        const size_t units = network->shape.widths[layer + 1];
        const qrl_network_level *level = &network->levels[layer + 1];
        const size_t stride = level->stride;
        const size_t input_stride = level[-1].stride;
        qrl_real *restrict by_unit = level->by_unit;
        qrl_real *restrict by_input = level->by_input;
        read_rows(units, inputs, params, input_stride, by_unit);
        for (size_t i = 0; i < inputs; i++) {
            for (size_t unit = 0; unit < units; unit++) {
                by_input[i * stride + unit] = by_unit[unit * input_stride + i];
            }
        }
        read_rows(1, units, params + units * inputs, 0, by_input + inputs * stride);
        params += (inputs + 1) * units;
    }
}

static void forward(const qrl_network *network, const double *inputs, double *outputs) {
    const qrl_network_shape *shape = &network->shape;
    const qrl_network_level *level = network->levels;
    read_rows(network->count, shape->widths[0], inputs, level->stride, level->values);
    for (size_t layer = 0; layer < shape->layers; layer++, level++) {
        const size_t vectors = level[1].stride / QRL_LANES;
        const qrl_vector *weights = level[1].by_input;
        multiply((product){network->count, shape->widths[layer], vectors, level->values,
                           level->stride, 1, weights, level[1].values,
                           weights + shape->widths[layer] * vectors});
        activate(qrl_activation_of(shape, layer), level[1].values, network->count * vectors);
    }
    write_rows(network->count, shape->widths[shape->layers], level->values, level->stride, outputs);
}

static void add_layer_gradient(const qrl_network *network, size_t layer,
                               double *restrict d_params) {
    static const qrl_real one = 1;
    const size_t inputs = network->shape.widths[layer];
    const size_t units = network->shape.widths[layer + 1];
    const qrl_network_level *level = &network->levels[layer + 1];
    const qrl_real *gradient = network->gradient;
    const size_t stride = level[-1].stride;
    multiply((product){units, network->count, stride / QRL_LANES, level->slopes, 1, level->stride,
                       level[-1].values, network->gradient, NULL});
    for (size_t unit = 0; unit < units; unit++) {
        for (size_t i = 0; i < inputs; i++) {
            *d_params++ += gradient[unit * stride + i];
        }
    }
    multiply((product){1, network->count, level->stride / QRL_LANES, &one, 0, 0, level->slopes,
                       network->gradient, NULL});
    for (size_t unit = 0; unit < units; unit++) {
        d_params[unit] += gradient[unit];
    }
}

static void backward(const qrl_network *network, const double *d_outputs, double *d_params,
                     double *d_inputs) {
    const qrl_network_shape *shape = &network->shape;
    const qrl_network_level *level = network->levels + shape->layers;
    read_rows(network->count, shape->widths[shape->layers], d_outputs, level->stride,
              level->slopes);
    for (size_t layer = shape->layers; layer-- > 0; level--) {
        reverse_activation(qrl_activation_of(shape, layer), level->values, level->slopes,
                           network->count * level->stride / QRL_LANES);
        if (d_params) {
            add_layer_gradient(network, layer, d_params + qrl_layer_offset(shape, layer));
        }
        if (layer > 0 || d_inputs) {
            multiply((product){network->count, shape->widths[layer + 1],
                               level[-1].stride / QRL_LANES, level->slopes, level->stride, 1,
                               level->by_unit, level[-1].slopes, NULL});
        }
    }
    if (d_inputs) {
        write_rows(network->count, shape->widths[0], level->slopes, level->stride, d_inputs);
    }
}

const qrl_network_kernels QRL_KERNEL(qrl_network_kernels) = {QRL_LANES, sizeof(qrl_real), load,
                                                             forward, backward};
