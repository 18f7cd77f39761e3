/* Ready-made circuits without observables, for a head to add those that it reads. The arguments are
 * those of qrl_circuit_create_regqpg() and qrl_circuit_create_photonic(). */
#ifndef QRL_CIRCUIT_ANSATZ_H
#define QRL_CIRCUIT_ANSATZ_H

#include "circuit/circuit.h"

typedef qrl_status qrl_ansatz_fn(const qrl_circuit_options *options, uint32_t layers, bool entangle,
                                 qrl_circuit **circuit);

qrl_ansatz_fn qrl_ansatz_regqpg, qrl_ansatz_affine, qrl_ansatz_photonic;

#endif
