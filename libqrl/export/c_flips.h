/* Consecutive flips on a few qubits, merged into one signed permutation for exported C. */
#ifndef QRL_EXPORT_C_FLIPS_H
#define QRL_EXPORT_C_FLIPS_H

#include "circuit/lower.h"
#include "export/c_parts.h"

/* It covers the wires of any flip, and keeps a run's table short. */
enum { QRL_RUN_WIRES = QRL_MAX_MATRIX_WIRES };

/* Start from {0}. Bit j of an index here stands for wires[j]. */
typedef struct {
    uint32_t mask;
    size_t wire_count;
    uint8_t wires[QRL_RUN_WIRES];
    struct {
        uint8_t from;
        bool negated;
    } places[1 << QRL_RUN_WIRES];
} qrl_flip_run;

/* Adds a flip about X or Z. If the run has no room for its wires, that is written out first. */
void qrl_c_add_flip(qrl_c_model *model, qrl_flip_run *run, const qrl_primitive *flip);

/* Writes the run out and empties it, if it touches any of `wires`. */
void qrl_c_end_flips_on(qrl_c_model *model, qrl_flip_run *run, uint32_t wires);

#endif
