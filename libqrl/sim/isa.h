/* The run-time choice of instruction set. The Makefile builds each *_kernel.c once for each of
 * QRL_EACH_ISA; see sim/simd.h for the kernel's side. */
#ifndef QRL_SIM_ISA_H
#define QRL_SIM_ISA_H

#include "base/status.h"

/* "wide" is AVX-512's lane count in baseline instructions, so that any machine can test it. */
#if defined(__x86_64__)
#define QRL_EACH_ISA(X) X(baseline) X(wide) X(avx2) X(avx512)
#else
#define QRL_EACH_ISA(X) X(baseline) X(wide)
#endif

/* The place in QRL_EACH_ISA of the best set that this CPU has, or of the one that the environment
 * variable QRL_ISA names. Engines ask when they compile a plan. */
qrl_status qrl_pick_isa(size_t *isa);

#endif
