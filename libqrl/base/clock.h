/* The time, for budgets. */
#ifndef QRL_BASE_CLOCK_H
#define QRL_BASE_CLOCK_H

#include <time.h>

/* Seconds since some moment. They never run backwards. */
static inline double qrl_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
