/* Sums as text, for drawings and exports. */
#ifndef QRL_CIRCUIT_SPELL_H
#define QRL_CIRCUIT_SPELL_H

#include "base/text.h"
#include "circuit/circuit.h"

/* Writes what goes before the magnitude of a sum's term. */
void qrl_write_sign(qrl_text *text, bool first, double value);

/* Writes an observable on one line, as in "0.5 X0 Z1 - Y1". */
void qrl_write_observable(qrl_text *text, const qrl_circuit *circuit,
                          const qrl_observable *observable, int digits);

#endif
