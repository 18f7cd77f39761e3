/* The dense engine's vector loops. A tile is 2^bits consecutive amplitudes, at least a row. Arrays
 * are aligned to their length or to a vector, and every length is a power of two. */
#ifndef QRL_SIM_DENSE_KERNELS_H
#define QRL_SIM_DENSE_KERNELS_H

#include "base/isa.h"
#include "base/linalg.h"

enum {
    QRL_ROW_BITS = 3, /* a row's probabilities fill the widest vector */
    QRL_ROW = 1 << QRL_ROW_BITS,
    QRL_SWEEP_STRIDES = 3,                   /* wires of a sweep that pair whole vectors */
    QRL_SWEEP_WIRES = QRL_SWEEP_STRIDES + 2, /* with those inside the widest vector */
    QRL_SIGN_WORD_BITS = 6,                  /* a word holds the signs of 2^6 amplitudes */
};

/* A one-qubit unitary, whole and as diag(after) cosine [1 -tangent; tangent 1] diag(1, before).
 * Merging the diagonals of many wires leaves one real multiply-add for each wire. */
typedef struct {
    qrl_complex matrix[2][2];
    qrl_complex before, after[2];
    double cosine, tangent;
} qrl_rotation;

/* One visit to each amplitude of a tile whose `controls` bits are all set. */
typedef struct {
    uint32_t controls;
    uint8_t count;
    uint8_t wires[QRL_SWEEP_WIRES]; /* ascending */
} qrl_sweep;

typedef struct {
    /* A vector holds 2^vector_bits amplitudes. */
    unsigned vector_bits;
    /* Applies a whole rotation, or its inverse, to the sweep's only wire. */
    void (*rotate)(qrl_complex *tile, unsigned bits, const qrl_sweep *sweep,
                   const qrl_rotation *rotation, bool inverse);
    /* Applies the real factor of rotations[k], or its inverse, to wire k. It takes no controls. */
    void (*tilt)(qrl_complex *tile, unsigned bits, const qrl_sweep *sweep,
                 const qrl_rotation *rotations, bool inverse);
    /* Adds Im <lambda| P |psi> to sums[3 k ...], for P = X, Y and Z on the sweep's wire k. */
    void (*overlap)(const qrl_complex *lambda, const qrl_complex *psi, unsigned bits,
                    const qrl_sweep *sweep, double *sums);
} qrl_sweep_kernels;

/* out = matrix in, or its adjoint times in, where both have `dimension` rows of `columns`. */
typedef void qrl_apply_matrix_fn(qrl_complex *out, const qrl_complex *matrix, size_t dimension,
                                 bool adjoint, const qrl_complex *in, size_t columns);

typedef struct {
    /* out = a x; out may be x. */
    void (*scale)(qrl_complex *out, qrl_complex a, const qrl_complex *x, size_t count);
    /* out = a x + b y, where y follows x in memory; out may be x. */
    void (*fold)(qrl_complex *out, qrl_complex a, qrl_complex b, const qrl_complex *x,
                 size_t count);
    /* x *= y */
    void (*multiply)(qrl_complex *x, const qrl_complex *y, size_t count);
    /* Multiplies a tile by the outer product of a factor for each row and one for each column. */
    void (*multiply_outer)(qrl_complex *tile, const qrl_complex *by_row,
                           const qrl_complex *by_column, size_t count);
    /* Negates the amplitudes whose bit in `words` is set. */
    void (*negate)(qrl_complex *tile, const uint64_t *words, size_t count);
    /* out = Re conj(x) y, or Im conj(x) y, over a tile; out may be x. */
    void (*correlate)(double *out, const qrl_complex *x, const qrl_complex *y, bool imaginary,
                      size_t count);
    /* out += weights y, or -i weights y, over a tile: the adjoint of `correlate`. */
    void (*add_weighted)(qrl_complex *out, const double *weights, const qrl_complex *y,
                         bool imaginary, size_t count);
    /* (x, y) = (x + y, x - y), where y follows x in memory. */
    void (*butterfly)(double *x, size_t count);
    double (*sum)(const double *x, size_t count);
    qrl_apply_matrix_fn *apply_matrix;
} qrl_array_kernels;

#define QRL_DECLARE_DENSE_KERNELS(isa)                                                             \
    qrl_apply_matrix_fn qrl_apply_matrix_##isa;                                                    \
    extern const qrl_sweep_kernels qrl_sweep_kernels_##isa;                                        \
    extern const qrl_array_kernels qrl_array_kernels_##isa;
QRL_EACH_ISA(QRL_DECLARE_DENSE_KERNELS)

#endif
