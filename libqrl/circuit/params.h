/* What a circuit's use of its parameters says about them. */
#ifndef QRL_CIRCUIT_PARAMS_H
#define QRL_CIRCUIT_PARAMS_H

#include "base/random.h"
#include "circuit/circuit.h"

/* Draws each parameter's start value in turn, as qrl_policy_options describes. */
qrl_status qrl_circuit_start_values(const qrl_circuit *circuit, qrl_random *stream, double *params);

/* Writes, for each parameter, whether it multiplies an input anywhere. */
void qrl_circuit_find_scaling_params(const qrl_circuit *circuit, bool *scales_an_input);

#endif
