/* One batch of work for a simulator. */
#ifndef QRL_SIM_JOB_H
#define QRL_SIM_JOB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Arrays are row-major, one sample a row. Those that a run writes may be NULL to skip them. */
typedef struct {
    size_t count;
    const double *inputs;
    double *outputs;
    double *norms; /* the squared norm of each sample, if the engine leaks */

    /* The backward pass differentiates sum(d_outputs * outputs) + d_norm * sum(norms). */
    const double *d_outputs;
    double d_norm;
    double *d_params; /* one row for the whole batch, or one a sample if `per_sample` */
    double *d_inputs;
    bool per_sample;

    bool any_leak;    /* do not fail on max_leak */
    uint32_t threads; /* the most that the run may use; 0 means 1 */
} qrl_job;

#endif
