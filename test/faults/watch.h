/* Watches the library's allocations, and makes one of them fail. */
#ifndef TEST_FAULTS_WATCH_H
#define TEST_FAULTS_WATCH_H

#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    atomic_long allocations, live_blocks, live_bytes, threads_started;
    /* The value of `allocations` at which one fails, or 0. */
    atomic_long failing_allocation;
    atomic_long most_bytes; /* a cap on `live_bytes`, or 0 */
    atomic_bool refuse_threads;
    atomic_bool disk_full; /* fsync() says so */
} watch_counters;

extern watch_counters watch;

#endif
