/* Large blocks: gather the fibers as the rows of a panel, and multiply with zgemm. */
#include "sim/fock/multiply.h"

size_t qrl_fock_blas_scratch(size_t cutoff, size_t fibers) {
    return cutoff > QRL_FOCK_KERNEL_SIZE ? (cutoff + 2 * fibers) * (cutoff + 2) : 0;
}

typedef struct {
    size_t width; /* of the matrix and the results */
    qrl_complex *matrix, *gathered, *results;
} panels;

static ptrdiff_t place(const qrl_fock_block *block, const qrl_fock_fibers *fibers, size_t fiber,
                       size_t j) {
    return block->first + fibers->offsets[fiber] + (ptrdiff_t)j * block->stride;
}

static panels gather(const qrl_fock_block *block, const qrl_fock_fibers *fibers,
                     const qrl_complex *state) {
    panels p = {.width = block->size + 2, .matrix = fibers->scratch};
    p.gathered = p.matrix + block->size * p.width;
    p.results = p.gathered + fibers->count * block->size;
    for (size_t i = 0; i < block->size; i++) {
        const qrl_complex phase = block->phases[i];
        for (size_t j = i * p.width; j < (i + 1) * p.width; j++) {
            p.matrix[j] = phase * block->matrix[j];
        }
    }
    for (size_t fiber = 0; fiber < fibers->count; fiber++) {
        for (size_t j = 0; j < block->size; j++) {
            p.gathered[fiber * block->size + j] = state[place(block, fibers, fiber, j)];
        }
    }
    return p;
}

static void forward(const qrl_fock_block *block, const qrl_fock_fibers *fibers,
                    const qrl_complex *in, qrl_complex *out) {
    const size_t size = block->size;
    const panels p = gather(block, fibers, in);
    qrl_zgemm(fibers->count, size, size, (qrl_operand){p.gathered, size, QRL_AS_IS},
              (qrl_operand){p.matrix + 1, p.width, QRL_TRANSPOSED}, false, p.results, p.width);
    for (size_t fiber = 0; fiber < fibers->count; fiber++) {
        for (size_t j = 0; j < size; j++) {
            out[place(block, fibers, fiber, j)] = p.results[fiber * p.width + j];
        }
    }
}

static double backward(const qrl_fock_block *block, const qrl_fock_fibers *fibers,
                       const double *couplings, const qrl_complex *in, qrl_complex *cotangent,
                       double *d_phases) {
    const size_t size = block->size;
    const panels p = gather(block, fibers, cotangent);
    /* Here the results have a row for each column of the matrix. */
    const size_t count = fibers->count;
    qrl_zgemm(p.width, count, size, (qrl_operand){p.matrix, p.width, QRL_ADJOINT},
              (qrl_operand){p.gathered, size, QRL_TRANSPOSED}, false, p.results, count);
    double d_strength = 0;
    for (size_t j = 0; j < size; j++) {
        const qrl_complex *lower = p.results + j * count;
        const qrl_complex *own = lower + count;
        const qrl_complex *upper = own + count;
        double d_phase = 0;
        for (size_t fiber = 0; fiber < count; fiber++) {
            const ptrdiff_t at = place(block, fibers, fiber, j);
            const qrl_complex moved = couplings[j + 1] * upper[fiber] - couplings[j] * lower[fiber];
            d_strength += creal(moved) * creal(in[at]) + cimag(moved) * cimag(in[at]);
            d_phase += cimag(own[fiber]) * creal(in[at]) - creal(own[fiber]) * cimag(in[at]);
            cotangent[at] = own[fiber];
        }
        d_phases[j] = d_phase;
    }
    return d_strength;
}

const qrl_fock_multiplier qrl_fock_blas = {forward, backward};
