/* A circuit compiled for the dense engine; docs/dense.md gives the overview.
 *
 * Gates become turns, which multiply into blocks, and operations. The operations are ordered into
 * passes over the state. A pass takes one cache-sized tile at a time through all its steps. */
#ifndef QRL_SIM_DENSE_PLAN_H
#define QRL_SIM_DENSE_PLAN_H

#include "circuit/spin.h"
#include "sim/dense/kernels.h"
#include "sim/engine.h"

enum {
    /* A register up to this width is one tile: a cache holds it, and tiling it measures slower. */
    QRL_MOST_TILE_BITS = QRL_DENSE_SHARED_STATE_QUBITS - 1,
    /* The tile of a wider one. A sweep's 256 KiB stay in the second-level cache. */
    QRL_USUAL_TILE_BITS = 14,
};

/* exp(-i angle (shift + rate axis . sigma)), or `fixed` if there is no angle. A block is the
 * product of its turns, in the order of the plan's list. */
typedef struct {
    const qrl_argument *angle;
    union {
        struct {
            double shift, rate, axis[3];
        };
        qrl_spin fixed;
    };
    uint32_t block;
    bool has_input;
} qrl_turn;

typedef enum {
    QRL_STEP_ROTATE,  /* a block, which may have controls */
    QRL_STEP_TILT,    /* the real factors of blocks on distinct wires */
    QRL_STEP_TWIST,   /* the diagonal factors that end one row of blocks and begin the next */
    QRL_STEP_SIGN,    /* CZ gates */
    QRL_STEP_PHASE,   /* couplings, which are blocks that turn the parity of some wires about Z */
    QRL_STEP_PERMUTE, /* CX gates and exchanges of two wires */
    QRL_STEP_MATRIX,  /* a matrix gate on several wires; an evolution's block takes its gradient */
} qrl_step_kind;

/* A gate or a block that awaits its place in a pass. */
typedef struct {
    qrl_step_kind kind;
    uint32_t targets;  /* the wires that it mixes, which must lie within a tile */
    uint32_t controls; /* the wires on which it is diagonal */
    uint32_t block;
    uint32_t rank; /* its wires within a tile, which order sweeps and parities */
    bool has_block, trainable;
    const qrl_gate *gate;
} qrl_operation;

/* Adds weight * (a tile's values, each signed by the parity of index & mask) to sums[slot]. */
typedef struct {
    uint32_t mask, slot;
    double weight;
} qrl_parity;

/* Consecutive blocks, one on each of `qubits` in ascending order. */
typedef struct {
    uint32_t qubits, first_block;
} qrl_block_row;

/* Operations of one kind, merged. Wires are numbered as the pass has them. */
typedef struct {
    qrl_step_kind kind;
    bool trainable;
    uint32_t first_block, block_count;
    uint32_t first_parity; /* of a phase step, which has one for each block */
    const qrl_gate *gate;  /* of a matrix step */
    union {
        qrl_sweep sweep;
        struct {
            qrl_block_row ending, beginning;
        } twist;
        /* Of a sign step: the wires that share a CZ with each wire. */
        uint32_t partners[QRL_MAX_QUBITS];
        /* Of a permutation or a matrix step: an amplitude comes from the place in its tile that is
         * the exclusive or of the columns of its index's bits. */
        uint32_t columns[QRL_MAX_QUBITS];
    };
} qrl_step;

/* A pass numbers its wires so that those within a tile come first, each kind in ascending order. */
typedef struct {
    uint32_t local;                 /* the qubits that vary within a tile */
    uint8_t qubits[QRL_MAX_QUBITS]; /* by wire */
    uint8_t wires[QRL_MAX_QUBITS];  /* by qubit */
    size_t first_step, step_count;
    uint32_t first_block, block_count;
} qrl_pass;

/* Pauli products that flip the same qubits, and whose counts of Y are all odd or all even. */
typedef struct {
    uint32_t flips;
    bool imaginary;
    size_t first_parity, parity_count;
} qrl_pauli_family;

typedef struct {
    const qrl_circuit *circuit;
    const qrl_sweep_kernels *sweeps;
    const qrl_array_kernels *arrays;
    unsigned qubits, tile_bits;

    /* Block q comes before all that joins qubit q to another, so the run starts from a product
     * state. The other blocks are numbered in the order of the steps. */
    qrl_turn *turns;
    size_t turn_count, turn_capacity;
    uint32_t block_count;
    bool *block_has_input;

    qrl_operation *operations;
    size_t operation_count, operation_capacity;
    qrl_step *steps;
    size_t step_count, step_capacity;
    qrl_pass *passes;
    size_t pass_count, pass_capacity;

    qrl_parity *parities;
    size_t parity_count, parity_capacity;
    qrl_pauli_family *families;
    size_t family_count, family_capacity;
} qrl_dense_plan;

/* The engine's `compile`, for tiles of a given width: at least a row, and the wires of any gate. */
qrl_status qrl_dense_compile(const qrl_circuit *circuit, unsigned tile_bits, void **result);

/* The stages of compiling, in order. The second uses up the operations that the first makes. */
qrl_status qrl_dense_fuse(qrl_dense_plan *plan);
qrl_status qrl_dense_schedule(qrl_dense_plan *plan);
qrl_status qrl_dense_list_paulis(qrl_dense_plan *plan);

static inline uint32_t qrl_bit(unsigned place) { return UINT32_C(1) << place; }
static inline uint32_t qrl_tile_size(const qrl_dense_plan *plan) {
    return qrl_bit(plan->tile_bits);
}

static inline uint32_t qrl_place_in_tile(const qrl_dense_plan *plan, uint32_t index) {
    return index & (qrl_tile_size(plan) - 1);
}

/* Writes the columns that bring `wires` to the top of a tile, with the other wires below them and
 * beyond the tile in ascending order. */
void qrl_raise_wires(const qrl_dense_plan *plan, const uint8_t *wires, unsigned count,
                     uint32_t columns[QRL_MAX_QUBITS]);

#endif
