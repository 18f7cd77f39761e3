/* Products of operators on single wires, as in "X0 Z1": their spelling, and their forms in memory.
 */
#ifndef QRL_CIRCUIT_PRODUCT_H
#define QRL_CIRCUIT_PRODUCT_H

#include "base/status.h"

#include <stdbool.h>

typedef struct {
    uint8_t wire;
    char letter; /* X, Y or Z on a qubit; n, x or p on a mode */
} qrl_factor;

enum { QRL_MAX_FACTORS = QRL_MAX_QUBITS, QRL_PRODUCT_BYTES = 4 * QRL_MAX_FACTORS + 1 };

/* A product multiplied out: no identities, and no wire twice but for powers of n. */
typedef struct {
    qrl_factor factors[QRL_MAX_FACTORS];
    size_t count;
    double sign;
} qrl_factors;

/* Reads a Hermitian product for a circuit with these options. */
qrl_status qrl_parse_product(const qrl_circuit_options *options, const char *text,
                             qrl_factors *product);
/* Writes what qrl_parse_product() reads. */
void qrl_spell_factors(const qrl_factor *factors, size_t count, char text[QRL_PRODUCT_BYTES]);

/* A product on qubits as masks of wires: X is in the first, Z in the second, and Y in both. */
typedef struct {
    uint32_t flips, signs;
} qrl_pauli_string;

/* These index the components of vectors. */
typedef enum { QRL_AXIS_X, QRL_AXIS_Y, QRL_AXIS_Z } qrl_axis;

static inline uint32_t qrl_pauli_wires(qrl_pauli_string string) {
    return string.flips | string.signs;
}

/* Z for a wire that the string lacks. */
static inline qrl_axis qrl_axis_on(qrl_pauli_string string, uint32_t wire) {
    if (!(string.flips >> wire & 1)) {
        return QRL_AXIS_Z;
    }
    return string.signs >> wire & 1 ? QRL_AXIS_Y : QRL_AXIS_X;
}

static inline char qrl_letter_on(qrl_pauli_string string, uint32_t wire) {
    static const char letters[] = {[QRL_AXIS_X] = 'X', [QRL_AXIS_Y] = 'Y', [QRL_AXIS_Z] = 'Z'};
    return letters[qrl_axis_on(string, wire)];
}

/* Any letter but X, Y and Z adds nothing. */
static inline void qrl_add_letter(qrl_pauli_string *string, char letter, uint32_t wire) {
    string->flips |= (uint32_t)(letter == 'X' || letter == 'Y') << wire;
    string->signs |= (uint32_t)(letter == 'Z' || letter == 'Y') << wire;
}

qrl_pauli_string qrl_string_of_factors(const qrl_factor *factors, size_t count);
/* By ascending wire. */
void qrl_spell_string(qrl_pauli_string string, char text[QRL_PRODUCT_BYTES]);

/* A multiple of a string, as it acts. Y is -i Z X, and these phases gather in the coefficient's
 * sign and `imaginary`. */
typedef struct {
    uint32_t flips, signs;
    bool imaginary; /* a factor of -i remains */
    double coefficient;
} qrl_pauli_masks;

qrl_pauli_masks qrl_string_masks(qrl_pauli_string string, double coefficient);

#endif
