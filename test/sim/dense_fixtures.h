/* Runs the dense engine with narrow tiles, so that a small register has many. */
#ifndef TEST_SIM_DENSE_FIXTURES_H
#define TEST_SIM_DENSE_FIXTURES_H

#include "sim/job.h"
#include "support/checks.h"

/* Runs the job backward, and writes its first sample's amplitudes unless `state` is NULL. */
void run_tiled(const qrl_circuit *circuit, unsigned tile_bits, const double *params,
               const qrl_job *job, double *state);

#endif
