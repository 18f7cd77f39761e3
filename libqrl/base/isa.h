/* The run-time choice of instruction set. The Makefile builds each *_kernel.c once for each of
 * QRL_EACH_ISA; see base/simd.h for the kernel's side. */
#ifndef QRL_BASE_ISA_H
#define QRL_BASE_ISA_H

#include "base/status.h"

#include <stdbool.h>

/* "wide" is AVX-512's lane count in baseline instructions, so that any machine can test it. */
#if defined(__x86_64__)
#define QRL_EACH_ISA(X) X(baseline) X(wide) X(avx2) X(avx512)
#else
#define QRL_EACH_ISA(X) X(baseline) X(wide)
#endif

#define QRL_ISA_CONSTANT(name) QRL_ISA_##name,
enum { QRL_EACH_ISA(QRL_ISA_CONSTANT) QRL_ISA_COUNT };

bool qrl_cpu_has_isa(size_t isa);

/* The best set that this CPU has and whose kernels pass the self-check, or the one that the
 * environment variable QRL_ISA names. A set's first use runs that check, which allocates and takes
 * milliseconds, so engines ask when they compile a plan. */
qrl_status qrl_pick_isa(size_t *isa);

#endif
