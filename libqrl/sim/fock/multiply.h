/* Multiplying a state by one block of a gate: kernels for small blocks, a product for others. */
#ifndef QRL_SIM_FOCK_MULTIPLY_H
#define QRL_SIM_FOCK_MULTIPLY_H

#include "base/isa.h"
#include "base/linalg.h"

enum {
    QRL_FOCK_KERNEL_SIZE = 32, /* the largest block that the vector kernels take */
    QRL_FOCK_FIBER_GROUP = 8,  /* the most fibers that a kernel takes at once */
};

/* Maps the `size` amplitudes x, `stride` apart from `first`, to diag(phases) U x. */
typedef struct {
    size_t size;
    ptrdiff_t first, stride;
    const double *matrix; /* U, laid out as in blocks.h */
    const qrl_complex *phases;
} qrl_fock_block;

/* A fiber is one choice of photon numbers for the modes that a gate leaves alone. */
typedef struct {
    size_t count;
    size_t run;           /* they come in runs of this many adjacent ones */
    uint32_t *offsets;    /* the last one repeats for a group more */
    qrl_complex *scratch; /* for large blocks; see qrl_fock_large_scratch() */
    size_t isa;           /* that multiplies those */
} qrl_fock_fibers;

typedef struct {
    /* `out` may be `in`. */
    qrl_status (*forward)(const qrl_fock_block *block, const qrl_fock_fibers *fibers,
                          const qrl_complex *in, qrl_complex *out);
    /* Takes the cotangent from after the block to before it, and adds to the derivative by the
     * gate's strength. d_phases[j] gets the derivative by a phase on amplitude j of the input. */
    qrl_status (*backward)(const qrl_fock_block *block, const qrl_fock_fibers *fibers,
                           const double *couplings, const qrl_complex *in, qrl_complex *cotangent,
                           double *d_phases, double *d_strength);
} qrl_fock_multiplier;

#define QRL_FOCK_DECLARE_KERNEL(isa) extern const qrl_fock_multiplier qrl_fock_kernel_##isa;
QRL_EACH_ISA(QRL_FOCK_DECLARE_KERNEL)
extern const qrl_fock_multiplier qrl_fock_large;

/* The elements of scratch that any large block needs. */
size_t qrl_fock_large_scratch(size_t cutoff, size_t fibers);
/* qrl_prepare_multiply() for any large block. */
qrl_status qrl_fock_prepare_large(size_t cutoff, size_t fibers);

#endif
