/* The real part of a gate, as blocks that mix no amplitudes with each other: one for a
 * displacement, one a parity for a squeezer, and one a total photon number for a beamsplitter.
 * Diagonal gates have blocks of size 1 and no matrices.
 *
 * Before truncation a block is U = exp(strength G), where G is tridiagonal and antisymmetric, so
 * its derivative U G needs just one more column of U on either side. A block's matrix is therefore
 * `size` rows of `size` + 2 columns, and has `size` + 1 couplings G[j + 1][j] between those. */
#ifndef QRL_SIM_FOCK_BLOCKS_H
#define QRL_SIM_FOCK_BLOCKS_H

#include "base/check.h"
#include "circuit/gates.h"

/* Amplitude j of a block has first[w] + j * rise[w] photons on the gate's wire w. */
typedef struct {
    size_t size;
    ptrdiff_t first[2], rise[2];
} qrl_fock_shape;

static inline bool qrl_fock_is_diagonal(qrl_op op) {
    return op == QRL_OP_ROTATE || op == QRL_OP_CROSS_KERR;
}

static inline size_t qrl_fock_block_count(qrl_op op, size_t cutoff) {
    switch (op) {
    case QRL_OP_DISPLACE:
        return 1;
    case QRL_OP_SQUEEZE:
        return 2;
    case QRL_OP_BEAMSPLITTER:
        return 2 * cutoff - 1;
    case QRL_OP_CROSS_KERR:
        return cutoff * cutoff;
    default:
        return cutoff;
    }
}

static inline qrl_fock_shape qrl_fock_shape_of(qrl_op op, size_t cutoff, size_t block) {
    const size_t most = qrl_min(block, cutoff - 1);
    switch (op) {
    case QRL_OP_DISPLACE:
        return (qrl_fock_shape){cutoff, {0}, {1}};
    case QRL_OP_SQUEEZE:
        return (qrl_fock_shape){(cutoff + 1 - block) / 2, {(ptrdiff_t)block}, {2}};
    case QRL_OP_BEAMSPLITTER:
        return (qrl_fock_shape){
            2 * most - block + 1, {(ptrdiff_t)(block - most), (ptrdiff_t)most}, {1, -1}};
    default:
        return (qrl_fock_shape){1, {(ptrdiff_t)(block % cutoff), (ptrdiff_t)(block / cutoff)}, {0}};
    }
}

static inline size_t qrl_fock_photons(const qrl_fock_shape *shape, size_t wire, size_t j) {
    return (size_t)(shape->first[wire] + (ptrdiff_t)j * shape->rise[wire]);
}

static inline size_t qrl_fock_block_entries(size_t size) { return size * (size + 2); }

/* The entries of all the gate's matrices. */
size_t qrl_fock_matrix_entries(qrl_op op, size_t cutoff);

/* Makes a gate's matrices in order, each from the one before, which must still be in place. */
typedef struct {
    qrl_op op;
    size_t cutoff;
    const double *roots;
    double strength, cosine, sine;
    size_t block;
    const double *previous;
} qrl_fock_generator;

qrl_fock_generator qrl_fock_generator_start(qrl_op op, size_t cutoff, const double *roots,
                                            double strength);
void qrl_fock_generate(qrl_fock_generator *generator, double *matrix);

void qrl_fock_couplings(qrl_op op, const qrl_fock_shape *shape, const double *roots,
                        double *couplings);

#endif
