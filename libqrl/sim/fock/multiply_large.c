/* Large blocks: gather the fibers as the columns of a panel. The matrix is real, so one real
 * product serves both parts of every amplitude. */
#include "sim/fock/multiply.h"

#include "base/multiply.h"

#include <string.h>

size_t qrl_fock_large_scratch(size_t cutoff, size_t fibers) {
    return cutoff > QRL_FOCK_KERNEL_SIZE ? 2 * fibers * (cutoff + 2) : 0;
}

qrl_status qrl_fock_prepare_large(size_t cutoff, size_t fibers) {
    return qrl_prepare_multiply(cutoff + 2, 2 * fibers, cutoff);
}

static ptrdiff_t place(const qrl_fock_block *block, const qrl_fock_fibers *fibers, size_t fiber,
                       size_t j) {
    return block->first + fibers->offsets[fiber] + (ptrdiff_t)j * block->stride;
}

/* The scratch holds the panel, and then its product. */
static qrl_complex *results_of(const qrl_fock_block *block, const qrl_fock_fibers *fibers) {
    return fibers->scratch + block->size * fibers->count;
}

static qrl_status multiply_panel(const qrl_fock_block *block, const qrl_fock_fibers *fibers,
                                 qrl_operand matrix, size_t rows) {
    const size_t width = 2 * fibers->count;
    double *results = memset(results_of(block, fibers), 0, rows * width * sizeof *results);
    const qrl_operand panel = qrl_rows_of((const double *)fibers->scratch, width);
    return qrl_multiply(fibers->isa, &(qrl_multiplication){rows, width, block->size, 1, matrix,
                                                           panel, results, .c_stride = width});
}

static qrl_status forward(const qrl_fock_block *block, const qrl_fock_fibers *fibers,
                          const qrl_complex *in, qrl_complex *out) {
    const size_t size = block->size;
    const size_t count = fibers->count;
    for (size_t j = 0; j < size; j++) {
        for (size_t fiber = 0; fiber < count; fiber++) {
            fibers->scratch[j * count + fiber] = in[place(block, fibers, fiber, j)];
        }
    }
    QRL_TRY(multiply_panel(block, fibers, qrl_rows_of(block->matrix + 1, size + 2), size));
    const qrl_complex *results = results_of(block, fibers);
    for (size_t j = 0; j < size; j++) {
        const qrl_complex phase = block->phases[j];
        for (size_t fiber = 0; fiber < count; fiber++) {
            out[place(block, fibers, fiber, j)] = qrl_times(phase, results[j * count + fiber]);
        }
    }
    return QRL_OK;
}

static qrl_status backward(const qrl_fock_block *block, const qrl_fock_fibers *fibers,
                           const double *couplings, const qrl_complex *in, qrl_complex *cotangent,
                           double *d_phases, double *d_strength) {
    const size_t size = block->size;
    const size_t count = fibers->count;
    for (size_t j = 0; j < size; j++) {
        const qrl_complex phase = conj(block->phases[j]);
        for (size_t fiber = 0; fiber < count; fiber++) {
            fibers->scratch[j * count + fiber] =
                qrl_times(phase, cotangent[place(block, fibers, fiber, j)]);
        }
    }
    /* Here the results have a row for each column of the matrix. */
    QRL_TRY(multiply_panel(block, fibers, qrl_transposed(qrl_rows_of(block->matrix, size + 2)),
                           size + 2));
    double strength_sum = 0;
    for (size_t j = 0; j < size; j++) {
        const qrl_complex *lower = results_of(block, fibers) + j * count;
        const qrl_complex *own = lower + count;
        const qrl_complex *upper = own + count;
        double d_phase = 0;
        for (size_t fiber = 0; fiber < count; fiber++) {
            const ptrdiff_t at = place(block, fibers, fiber, j);
            const qrl_complex moved = couplings[j + 1] * upper[fiber] - couplings[j] * lower[fiber];
            strength_sum += creal(moved) * creal(in[at]) + cimag(moved) * cimag(in[at]);
            d_phase += cimag(own[fiber]) * creal(in[at]) - creal(own[fiber]) * cimag(in[at]);
            cotangent[at] = own[fiber];
        }
        d_phases[j] = d_phase;
    }
    *d_strength += strength_sum;
    return QRL_OK;
}

const qrl_fock_multiplier qrl_fock_large = {forward, backward};
