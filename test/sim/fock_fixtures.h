/* Building and running photonic circuits in the Fock engine's tests. */
#ifndef TEST_SIM_FOCK_FIXTURES_H
#define TEST_SIM_FOCK_FIXTURES_H

#include "support/checks.h"

/* A circuit that may leak any amount. */
qrl_circuit *fock_create(uint32_t modes, uint32_t cutoff, uint32_t params, uint32_t inputs);

/* Appends a gate whose arguments are parameters from `first_param` on, and returns their number.
 * A one-mode gate ignores `b`. */
size_t fock_add_trained(qrl_circuit *circuit, const char *gate, uint32_t a, uint32_t b,
                        size_t first_param);
/* The same with constants, of which a gate with one argument ignores the second. */
void fock_add(qrl_circuit *circuit, const char *gate, uint32_t a, uint32_t b, double strength,
              double phase);
void fock_add_angles(qrl_circuit *circuit, const char *gate, uint32_t a, uint32_t b,
                     const qrl_angle angles[2]);

void fock_observe(qrl_circuit *circuit, const char *product);
void fock_observe_photons(qrl_circuit *circuit);

/* One sample's outputs and squared norm. `outputs` may be NULL. */
double fock_run(qrl_circuit *circuit, const double *params, const double *inputs, double *outputs);

qrl_circuit_info fock_info(const qrl_circuit *circuit);

#endif
