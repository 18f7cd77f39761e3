/* A gate's matrix times a tile. The tile's rows are a power of two apart, which a cache cannot
 * hold, so a narrow panel of them is copied side by side first. */
#include "base/check.h"
#include "sim/dense/pairs.h"

#include <string.h>

enum { MOST_ROWS = 1 << QRL_MAX_MATRIX_WIRES, PANEL_VECTORS = 2, ROWS_AT_ONCE = 2 };

typedef struct {
    size_t dimension, columns;
    const qrl_complex *matrix;
    size_t down, across; /* the matrix's strides */
    qrl_vector signs;    /* make a product by i, or for an adjoint by -i, of an exchanged pair */
} gate;

/* Sums over the entries' real and imaginary parts apart, so that the loop has no shuffle. */
QRL_INLINE void multiply_rows(size_t vectors, size_t width, gate g, size_t first,
                              const qrl_vector *panel, qrl_complex *out) {
    qrl_vector real[ROWS_AT_ONCE][PANEL_VECTORS] = {0};
    qrl_vector imaginary[ROWS_AT_ONCE][PANEL_VECTORS] = {0};
    const qrl_complex *entries = g.matrix + first * g.down;
    for (size_t k = 0; k < g.dimension; k++, entries += g.across, panel += vectors) {
        QRL_UNROLLED(size_t i = 0; i < ROWS_AT_ONCE; i++) {
            const double *entry = (const double *)(entries + i * g.down);
            QRL_UNROLLED(size_t v = 0; v < vectors; v++) {
                real[i][v] += entry[0] * panel[v];
                imaginary[i][v] += entry[1] * panel[v];
            }
        }
    }
    QRL_UNROLLED(size_t i = 0; i < ROWS_AT_ONCE; i++) {
        QRL_UNROLLED(size_t v = 0; v < vectors; v++) {
            const qrl_vector sum = real[i][v] + exchange(imaginary[i][v], 1) * g.signs;
            memcpy(out + (first + i) * g.columns + v * PAIRS, &sum, width * sizeof *out);
        }
    }
}

/* A panel's row is `vectors` vectors of `width` amplitudes each. */
QRL_INLINE void multiply_panels(size_t vectors, size_t width, gate g, const qrl_complex *in,
                                qrl_complex *out, qrl_vector *panel) {
    for (size_t column = 0; column < g.columns; column += vectors * width) {
        for (size_t k = 0; k < g.dimension; k++) {
            QRL_UNROLLED(size_t v = 0; v < vectors; v++) {
                const double *source = (const double *)(in + k * g.columns + column + v * PAIRS);
#define LANE(l) source[(l) % (2 * width)]
                panel[k * vectors + v] = (qrl_vector){EACH_LANE(LANE)};
#undef LANE
            }
        }
        for (size_t first = 0; first < g.dimension; first += ROWS_AT_ONCE) {
            multiply_rows(vectors, width, g, first, panel, out + column);
        }
    }
}

void QRL_KERNEL(qrl_apply_matrix)(qrl_complex *out, const qrl_complex *matrix, size_t dimension,
                                  bool adjoint, const qrl_complex *in, size_t columns) {
    const double sign = adjoint ? -1 : 1;
    const gate g = {.dimension = dimension,
                    .columns = columns,
                    .matrix = matrix,
                    .down = adjoint ? 1 : dimension,
                    .across = adjoint ? dimension : 1,
                    .signs = sign * by_lane(1, -1, 1)};
    qrl_vector panel[MOST_ROWS * PANEL_VECTORS];
    if (columns > PAIRS) {
        multiply_panels(PANEL_VECTORS, PAIRS, g, in, out, panel);
    } else if (columns == PAIRS) {
        multiply_panels(1, PAIRS, g, in, out, panel);
    } else {
        multiply_panels(1, 1, g, in, out, panel);
    }
}
