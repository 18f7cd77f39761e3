/* The outputs of the final state, and the lambda that starts a backward pass. */
#include "base/check.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "sim/dense/run.h"

#include <string.h>

/* A Pauli product P has (P psi)[i] = (-i)^(its Ys) (-1)^parity(i & mask) psi[i ^ flips]. */
typedef struct {
    uint32_t family; /* flips, then whether the Ys are odd */
    uint32_t place;  /* the mask within a tile */
    uint32_t summand;
    qrl_parity parity;
} pauli_product;

static pauli_product read_product(const qrl_dense_plan *plan, uint32_t output, uint32_t index) {
    const qrl_pauli_masks masks = qrl_summand_masks(plan->circuit, &plan->circuit->summands[index]);
    return (pauli_product){masks.flips << 1 | masks.imaginary,
                           qrl_place_in_tile(plan, masks.signs),
                           index,
                           {masks.signs, output, masks.coefficient}};
}

static int compare_products(const void *left, const void *right) {
    const pauli_product *a = left;
    const pauli_product *b = right;
    if (a->family != b->family) {
        return a->family < b->family ? -1 : 1;
    }
    return a->place != b->place ? (int)a->place - (int)b->place : (int)a->summand - (int)b->summand;
}

static qrl_status add_families(qrl_dense_plan *plan, const pauli_product *products, size_t count) {
    QRL_RESERVE(plan->parities, plan->parity_capacity, plan->parity_count + count);
    for (size_t i = 0; i < count; i++) {
        const uint32_t family = products[i].family;
        if (i == 0 || family != products[i - 1].family) {
            QRL_RESERVE(plan->families, plan->family_capacity, plan->family_count + 1);
            plan->families[plan->family_count++] =
                (qrl_pauli_family){family >> 1, family & 1, plan->parity_count, 0};
        }
        plan->families[plan->family_count - 1].parity_count++;
        plan->parities[plan->parity_count++] = products[i].parity;
    }
    return QRL_OK;
}

qrl_status qrl_dense_list_paulis(qrl_dense_plan *plan) {
    const qrl_circuit *circuit = plan->circuit;
    pauli_product *products = NULL;
    QRL_ALLOC(products, circuit->summand_count);
    size_t count = 0;
    for (uint32_t output = 0; !circuit->groups && output < circuit->observable_count; output++) {
        const qrl_observable *observable = &circuit->observables[output];
        for (uint32_t i = 0; i < observable->summand_count; i++) {
            products[count++] = read_product(plan, output, observable->first_summand + i);
        }
    }
    qsort(products, count, sizeof *products, compare_products);
    const qrl_status status = add_families(plan, products, count);
    free(products);
    return status;
}

/* The amplitudes that flipping some qubits brings to the tile. */
static const qrl_complex *flipped(const qrl_tile *tile, const qrl_complex *psi, uint32_t flips) {
    if (qrl_place_in_tile(tile->plan, flips) == 0) {
        return psi + (tile->origin ^ flips);
    }
    uint32_t identity[QRL_MAX_QUBITS];
    qrl_raise_wires(tile->plan, NULL, 0, identity);
    qrl_tile_gather(tile->plan, identity, tile->origin ^ flips, psi, tile->lambda.spare);
    return tile->lambda.spare;
}

static void measure_family(const qrl_tile *tile, const qrl_measurement *m,
                           const qrl_pauli_family *family, double *outputs) {
    const qrl_dense_plan *plan = tile->plan;
    const size_t size = qrl_tile_size(plan);
    const qrl_parity *parities = plan->parities + family->first_parity;
    const qrl_complex *partner = flipped(tile, m->psi, family->flips);
    double *values = (double *)tile->psi.spare;
    plan->arrays->correlate(values, m->psi + tile->origin, partner, family->imaginary, size);
    qrl_add_parities(tile, parities, family->parity_count, values, outputs);
    if (m->lambda) {
        qrl_spread_parities(tile, parities, family->parity_count, m->d_outputs, values);
        plan->arrays->add_weighted(m->lambda + tile->origin, values, partner, family->imaginary,
                                   size);
    }
}

/* The length of the runs of outcomes in which parity alone decides the group. */
static size_t parity_run(const qrl_circuit *circuit) {
    return circuit->outcome_map ? 1 : 2 * circuit->amplitudes / circuit->groups;
}

/* Leaves the sums over the places of even and of odd parity in the first two. */
static void fold_parity(double *values, size_t length) {
    for (size_t half = length / 2; half >= 2; half /= 2) {
        for (size_t i = 0; i < half; i += 2) {
            values[i] += values[half + i + 1];
            values[i + 1] += values[half + i];
        }
    }
}

/* Gives each place the first or the second value, as its parity is even or odd. */
static void unfold_parity(double *values, size_t length) {
    for (size_t half = 2; half < length; half *= 2) {
        for (size_t i = 0; i < half; i += 2) {
            values[half + i] = values[i + 1];
            values[half + i + 1] = values[i];
        }
    }
}

/* Only adds probabilities, so that a small one keeps its digits and its sign. */
static void measure_groups(const qrl_tile *tile, const qrl_measurement *m, double *outputs) {
    const qrl_dense_plan *plan = tile->plan;
    const size_t size = qrl_tile_size(plan);
    const size_t run = qrl_min(parity_run(plan->circuit), size);
    const qrl_complex *psi = m->psi + tile->origin;
    double *values = (double *)tile->psi.spare;
    plan->arrays->correlate(values, psi, psi, false, size);
    for (size_t first = 0; first < qrl_min(size, plan->circuit->amplitudes); first += run) {
        fold_parity(values + first, run);
        for (size_t i = first; i < first + qrl_min(run, 2); i++) {
            const uint32_t group = qrl_circuit_group_of(plan->circuit, tile->origin + i);
            outputs[group] += values[i];
            values[i] = m->lambda ? m->d_outputs[group] : 0;
        }
        unfold_parity(values + first, m->lambda ? run : 0);
    }
    if (m->lambda) {
        plan->arrays->add_weighted(m->lambda + tile->origin, values, psi, false, size);
    }
}

void qrl_measure_tile(const qrl_tile *tile, const qrl_measurement *measurement, double *outputs) {
    const qrl_dense_plan *plan = tile->plan;
    if (measurement->lambda) {
        memset(measurement->lambda + tile->origin, 0, qrl_tile_size(plan) * sizeof(qrl_complex));
    }
    if (plan->circuit->groups) {
        measure_groups(tile, measurement, outputs);
    }
    for (size_t i = 0; i < plan->family_count && (i == 0 || !qrl_should_stop()); i++) {
        measure_family(tile, measurement, &plan->families[i], outputs);
    }
}

void qrl_measure_matrix(const qrl_tile *tile, const qrl_measurement *measurement, size_t output,
                        double *value) {
    const qrl_dense_plan *plan = tile->plan;
    const qrl_observable *observable = &plan->circuit->observables[output];
    const size_t size = qrl_tile_size(plan);
    uint32_t columns[QRL_MAX_QUBITS];
    qrl_raise_wires(plan, observable->wires, observable->wire_count, columns);
    const uint32_t shift = qrl_map_index(columns, tile->origin);
    qrl_complex *part = tile->psi.spare;
    qrl_complex *image = tile->lambda.spare;
    qrl_tile_gather(plan, columns, shift, measurement->psi, part);
    qrl_tile_multiply(plan, observable->matrix->dimension, observable->matrix->entries, QRL_AS_IS,
                      part, image);
    plan->arrays->correlate((double *)part, part, image, false, size);
    *value += plan->arrays->sum((double *)part, size);
    if (measurement->lambda) {
        qrl_tile_gather(plan, columns, shift, measurement->lambda, part);
        for (size_t i = 0; i < size; i++) {
            part[i] += measurement->d_outputs[output] * image[i];
        }
        qrl_tile_scatter(plan, columns, shift, part, measurement->lambda);
    }
}
