/* A real product. A narrow panel of b is copied side by side, which makes all strides and edges
 * alike, and then each tile of c is summed in registers. */
#include "base/check.h"
#include "base/multiply.h"
#include "base/simd.h"

#include <string.h>

enum { TILE_ROWS = 6, TILE_VECTORS = 2, TILE_COLUMNS = TILE_VECTORS * QRL_LANES, PANEL_ROWS = 64 };

/* Part of b, with zeros after its `width` columns. */
typedef struct {
    qrl_vector rows[PANEL_ROWS][TILE_VECTORS];
    size_t first_row, first_column, height, width;
} panel;

static void fill_panel(qrl_operand b, panel *p) {
    const double *source = qrl_from_entry(b, p->first_row, p->first_column).data;
    if (b.across == 1 && p->width == TILE_COLUMNS) {
        for (size_t k = 0; k < p->height; k++) {
            memcpy(p->rows[k], source + k * b.down, sizeof *p->rows);
        }
        return;
    }
    if (p->width < TILE_COLUMNS) {
        memset(p->rows, 0, p->height * sizeof *p->rows);
    }
    double *entries = (double *)p->rows;
    for (size_t j = 0; j < p->width; j++) {
        for (size_t k = 0; k < p->height; k++) {
            entries[k * TILE_COLUMNS + j] = source[k * b.down + j * b.across];
        }
    }
}

QRL_INLINE void add_row(const qrl_multiplication *job, const panel *p, size_t row, qrl_vector low,
                        qrl_vector high) {
    double *target = job->c + row * job->c_stride + p->first_column;
    const size_t width = job->lower ? qrl_min(p->width, row + 1 - p->first_column) : p->width;
    if (width == TILE_COLUMNS) {
        ((qrl_loose_vector *)target)[0] += low;
        ((qrl_loose_vector *)target)[1] += high;
        return;
    }
    double sums[TILE_COLUMNS];
    memcpy(sums, (qrl_vector[]){low, high}, sizeof sums);
    for (size_t j = 0; j < width; j++) {
        target[j] += sums[j];
    }
}

QRL_INLINE void multiply_tile(size_t vectors, const qrl_multiplication *job, const panel *p,
                              size_t first_row) {
    const double *a[TILE_ROWS];
    qrl_vector sums[TILE_ROWS][TILE_VECTORS];
    QRL_UNROLLED(size_t i = 0; i < TILE_ROWS; i++) {
        /* Rows past the end repeat the last, and are dropped below. */
        a[i] = qrl_from_entry(job->a, qrl_min(first_row + i, job->rows - 1), p->first_row).data;
        sums[i][0] = sums[i][1] = (qrl_vector){0};
    }
    for (size_t k = 0; k < p->height; k++) {
        QRL_UNROLLED(size_t i = 0; i < TILE_ROWS; i++) {
            const qrl_vector entry = qrl_splat(a[i][k * job->a.across]);
            QRL_UNROLLED(size_t v = 0; v < vectors; v++) { sums[i][v] += entry * p->rows[k][v]; }
        }
    }
    QRL_UNROLLED(size_t i = 0; i < TILE_ROWS; i++) {
        if (first_row + i < job->rows) {
            add_row(job, p, first_row + i, job->weight * sums[i][0], job->weight * sums[i][1]);
        }
    }
}

static void multiply_panel(qrl_multiplication job, const panel *p) {
    for (size_t row = job.lower ? p->first_column : 0; row < job.rows; row += TILE_ROWS) {
        if (p->width > QRL_LANES) {
            multiply_tile(TILE_VECTORS, &job, p, row);
        } else {
            multiply_tile(1, &job, p, row);
        }
    }
}

void QRL_KERNEL(qrl_multiply_kernel)(const qrl_multiplication *job) {
    panel p;
    for (p.first_row = 0; p.first_row < job->inner; p.first_row += PANEL_ROWS) {
        p.height = qrl_min(PANEL_ROWS, job->inner - p.first_row);
        for (p.first_column = 0; p.first_column < job->columns; p.first_column += TILE_COLUMNS) {
            p.width = qrl_min(TILE_COLUMNS, job->columns - p.first_column);
            fill_panel(job->b, &p);
            multiply_panel(*job, &p);
        }
    }
}
