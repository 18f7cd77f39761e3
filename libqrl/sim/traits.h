/* What an engine can do with a circuit. Ask these, and never which engine it is. */
#ifndef QRL_SIM_TRAITS_H
#define QRL_SIM_TRAITS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    /* A forward run on one thread is free of allocations, locks, system calls and BLAS. */
    bool realtime;
    /* The state can lose norm, so runs give norms and can fail with QRL_ERROR_LEAK. */
    bool leaks;
    /* Threads share one large state, so a caller should not run clones side by side. */
    bool shares_state;
    /* The samples that run together, at least 1. Batches are best cut at its multiples. */
    size_t samples_at_once;
} qrl_engine_traits;

#endif
