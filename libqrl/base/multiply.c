#include "base/multiply.h"

#include "base/blas.h"
#include "base/check.h"
#include "base/interrupt.h"
#include "base/self_check.h"

enum {
    /* A product is cut into pieces of at most this size each way, which take some milliseconds. */
    PIECE = 512,
    /* BLAS repays its lock and its buffer only on a product that is larger than a piece. */
    LEAST_BLAS_SIDE = 128,
};

#define KERNEL_OF(isa) qrl_multiply_kernel_##isa,

static void (*const kernels[])(const qrl_multiplication *job) = {QRL_EACH_ISA(KERNEL_OF)};

static bool is_large(size_t rows, size_t columns, size_t inner) {
    return qrl_max(rows, columns) > PIECE &&
           qrl_min(qrl_min(rows, columns), inner) >= LEAST_BLAS_SIDE;
}

qrl_status qrl_prepare_multiply(size_t rows, size_t columns, size_t inner) {
    return is_large(rows, columns, inner) ? qrl_blas_prepare() : QRL_OK;
}

static qrl_multiplication piece_at(const qrl_multiplication *job, size_t row, size_t column,
                                   size_t depth) {
    return (qrl_multiplication){.rows = qrl_min(PIECE, job->rows - row),
                                .columns = qrl_min(PIECE, job->columns - column),
                                .inner = qrl_min(PIECE, job->inner - depth),
                                .weight = job->weight,
                                .a = qrl_from_entry(job->a, row, depth),
                                .b = qrl_from_entry(job->b, depth, column),
                                .c = job->c + row * job->c_stride + column,
                                .c_stride = job->c_stride,
                                .lower = job->lower && row == column};
}

static qrl_status multiply_piece(size_t isa, bool large, const qrl_multiplication *piece) {
    QRL_TRY(qrl_poll_interrupt());
    if (large && !piece->lower) {
        return qrl_blas_multiply(piece);
    }
    kernels[isa](piece);
    return QRL_OK;
}

qrl_status qrl_multiply(size_t isa, const qrl_multiplication *job) {
    const bool large = is_large(job->rows, job->columns, job->inner);
    for (size_t column = 0; column < job->columns; column += PIECE) {
        for (size_t row = job->lower ? column : 0; row < job->rows; row += PIECE) {
            for (size_t depth = 0; depth < job->inner; depth += PIECE) {
                const qrl_multiplication piece = piece_at(job, row, column, depth);
                QRL_TRY(multiply_piece(isa, large, &piece));
            }
        }
    }
    return QRL_OK;
}

/* On any set, these shapes have whole and ragged tiles, narrow and wide, and several panels. */
qrl_status qrl_probe_products(qrl_findings *findings) {
    static const size_t widths[] = {19, 16, 15, 8, 4, 2};
    const size_t inner = 70;
    size_t isa = 0;
    QRL_TRY(qrl_pick_isa(&isa));
    for (size_t i = 0; i < 2 * QRL_COUNT(widths); i++) {
        const size_t columns = widths[i / 2];
        const size_t rows = columns + 6 + i % 6;
        double *numbers = NULL;
        QRL_TRY(qrl_extend_findings(findings, rows * (inner + columns), &numbers));
        qrl_fill_probe_numbers(numbers, rows * (inner + columns));
        const qrl_operand a =
            i % 2 ? qrl_rows_of(numbers, inner) : qrl_transposed(qrl_rows_of(numbers, rows));
        QRL_TRY(qrl_multiply(isa, &(qrl_multiplication){rows, columns, inner, -0.3, a,
                                                        qrl_transposed(a), numbers + rows * inner,
                                                        columns, .lower = i % 3 == 0}));
    }
    return QRL_OK;
}
