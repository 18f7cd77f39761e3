/* Products of real matrices: by our own kernel, or by BLAS when they are large. */
#ifndef QRL_BASE_MULTIPLY_H
#define QRL_BASE_MULTIPLY_H

#include "base/isa.h"

/* Entry (i, j) is data[i * down + j * across]. One of the two strides is 1. */
typedef struct {
    const double *data;
    size_t down, across;
} qrl_operand;

static inline qrl_operand qrl_rows_of(const double *data, size_t stride) {
    return (qrl_operand){data, stride, 1};
}

static inline qrl_operand qrl_transposed(qrl_operand a) {
    return (qrl_operand){a.data, a.across, a.down};
}

/* The part that begins at entry (row, column). */
static inline qrl_operand qrl_from_entry(qrl_operand a, size_t row, size_t column) {
    return (qrl_operand){a.data + row * a.down + column * a.across, a.down, a.across};
}

/* c += weight a b, where a is rows x inner, b is inner x columns, and c is row-major. */
typedef struct {
    size_t rows, columns, inner;
    double weight;
    qrl_operand a, b;
    double *c;
    size_t c_stride;
    bool lower; /* leave the entries above c's diagonal alone */
} qrl_multiplication;

/* Takes a set from qrl_pick_isa(). The shape alone decides what runs, and so the result's bits. A
 * large product can fail for memory or by an interrupt, and then leaves c part-way. */
qrl_status qrl_multiply(size_t isa, const qrl_multiplication *job);

/* Gets the memory that products up to this shape will need, which is none for small ones. Call it
 * before starting threads that multiply. */
qrl_status qrl_prepare_multiply(size_t rows, size_t columns, size_t inner);

#define QRL_DECLARE_MULTIPLY_KERNEL(isa)                                                           \
    void qrl_multiply_kernel_##isa(const qrl_multiplication *job);
QRL_EACH_ISA(QRL_DECLARE_MULTIPLY_KERNEL)

#endif
