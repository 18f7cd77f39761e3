/* The product state that a run starts from. It costs as much as one gate, at any width. */
#include "sim/dense/run.h"

static const qrl_rotation *first_block(const qrl_tile *tile, unsigned wire) {
    return &tile->binding->rotations[tile->pass->qubits[wire]];
}

/* What the wires beyond the tile give it, if those of `raised` start from |1>. */
static qrl_complex outer_factor(const qrl_tile *tile, uint32_t raised) {
    qrl_complex factor = 1;
    for (unsigned wire = tile->plan->tile_bits; wire < tile->plan->qubits; wire++) {
        factor = qrl_times(
            factor, first_block(tile, wire)->matrix[tile->origin >> wire & 1][raised >> wire & 1]);
    }
    return factor;
}

/* Each wire doubles the part that is known. Starting at the largest amplitude keeps ratios small.
 */
void qrl_tile_start(const qrl_tile *tile) {
    const qrl_dense_plan *plan = tile->plan;
    qrl_complex ratios[QRL_MOST_TILE_BITS];
    qrl_complex largest = outer_factor(tile, 0);
    uint32_t known = 0;
    for (unsigned wire = 0; wire < plan->tile_bits; wire++) {
        const qrl_rotation *block = first_block(tile, wire);
        const unsigned larger = block->tangent > 1;
        const qrl_complex pivot = block->matrix[larger][0];
        ratios[wire] = qrl_times(block->matrix[1 - larger][0], conj(pivot)) /
                       creal(qrl_times(pivot, conj(pivot)));
        largest = qrl_times(largest, pivot);
        known |= larger << wire;
    }
    tile->psi.amplitudes[known] = largest;
    for (unsigned wire = 0; wire < plan->tile_bits; wire++) {
        const uint32_t size = qrl_bit(wire);
        plan->arrays->scale(tile->psi.amplitudes + (known ^ size), ratios[wire],
                            tile->psi.amplitudes + known, size);
        known &= ~size;
    }
}

/* Projects the top wire of `in` onto what its block makes of |column>. */
static void project(const qrl_tile *tile, unsigned wire, unsigned column, const qrl_complex *in,
                    qrl_complex *out) {
    const qrl_rotation *block = first_block(tile, wire);
    tile->plan->arrays->fold(out, conj(block->matrix[0][column]), conj(block->matrix[1][column]),
                             in, qrl_bit(wire));
}

/* Before the first blocks psi is |0...0>, so a wire's overlaps need one amplitude of lambda there:
 * that in which this wire alone is 1. */
void qrl_tile_start_overlaps(const qrl_tile *tile, double *overlaps) {
    const qrl_dense_plan *plan = tile->plan;
    qrl_complex raised[QRL_MAX_QUBITS];
    for (unsigned wire = plan->tile_bits; wire-- > 0;) {
        project(tile, wire, 1, tile->lambda.amplitudes, tile->psi.spare);
        project(tile, wire, 0, tile->lambda.amplitudes, tile->lambda.amplitudes);
        for (unsigned lower = wire; lower-- > 0;) {
            project(tile, lower, 0, tile->psi.spare, tile->psi.spare);
        }
        raised[wire] = *tile->psi.spare;
    }
    for (unsigned wire = 0; wire < plan->qubits; wire++) {
        const qrl_complex amplitude =
            qrl_times(wire < plan->tile_bits ? raised[wire] : *tile->lambda.amplitudes,
                      conj(outer_factor(tile, qrl_bit(wire))));
        double *of_wire = overlaps + 3 * (size_t)tile->pass->qubits[wire];
        of_wire[0] -= cimag(amplitude);
        of_wire[1] += creal(amplitude);
    }
}
