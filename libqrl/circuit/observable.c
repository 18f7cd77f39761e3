/* Checking observables and appending them. */
#include "base/check.h"
#include "base/memory.h"
#include "circuit/circuit.h"

#include <stdio.h>
#include <string.h>

/* Stores the product from summand->first_factor on, past the factors that the circuit counts. */
static qrl_status stage_product(qrl_circuit *circuit, const char *text, qrl_summand *summand) {
    qrl_factors product;
    QRL_TRY(qrl_parse_product(&circuit->options, text, &product));
    QRL_TRY(
        qrl_circuit_check_room("factors in its observables", summand->first_factor, product.count));
    QRL_RESERVE(circuit->factors, circuit->factor_capacity, summand->first_factor + product.count);
    memcpy(circuit->factors + summand->first_factor, product.factors,
           product.count * sizeof *product.factors);
    summand->factor_count = (uint32_t)product.count;
    summand->coefficient *= product.sign;
    return QRL_OK;
}

static qrl_status reserve_observable(qrl_circuit *circuit) {
    const size_t count = circuit->observable_count + 1;
    QRL_TRY(qrl_check_count("the number of observables", count, 0, QRL_MAX_OUTPUTS));
    QRL_RESERVE(circuit->observables, circuit->observable_capacity, count);
    return QRL_OK;
}

qrl_status qrl_circuit_observe(qrl_circuit *circuit, const double *coefficients,
                               const char *const *products, size_t length) {
    QRL_ENTER_CIRCUIT(circuit);
    QRL_TRY(qrl_check_count("the number of an observable's products", length, 1, QRL_MAX_TERMS));
    QRL_TRY(qrl_circuit_check_room("products in its observables", circuit->summand_count, length));
    QRL_REQUIRE(products);
    if (coefficients) {
        QRL_TRY(qrl_check_numbers("coefficients", coefficients, length, length));
    }
    QRL_TRY(reserve_observable(circuit));
    QRL_RESERVE(circuit->summands, circuit->summand_capacity, circuit->summand_count + length);
    size_t factor_count = circuit->factor_count;
    for (size_t i = 0; i < length; i++) {
        QRL_REQUIRE(products[i]);
        qrl_summand *summand = &circuit->summands[circuit->summand_count + i];
        *summand = (qrl_summand){coefficients ? coefficients[i] : 1, (uint32_t)factor_count, 0};
        const qrl_status status = stage_product(circuit, products[i], summand);
        if (status != QRL_OK) {
            return QRL_FAIL(status, "observable \"%.60s\": %s", products[i], qrl_last_error());
        }
        factor_count += summand->factor_count;
    }
    qrl_circuit_drop_compiled(circuit);
    circuit->observables[circuit->observable_count++] = (qrl_observable){
        .first_summand = (uint32_t)circuit->summand_count, .summand_count = (uint32_t)length};
    circuit->summand_count += length;
    circuit->factor_count = factor_count;
    return QRL_OK;
}

qrl_status qrl_circuit_observe_matrix(qrl_circuit *circuit, const uint32_t *wires,
                                      size_t wires_length, const double *matrix,
                                      size_t matrix_length) {
    QRL_ENTER_CIRCUIT(circuit);
    QRL_TRY(reserve_observable(circuit));
    qrl_observable made = {.wire_count = (uint8_t)wires_length};
    QRL_TRY(qrl_circuit_read_matrix(circuit, QRL_MATRIX_HERMITIAN, wires, wires_length, matrix,
                                    matrix_length, made.wires, &made.matrix));
    qrl_circuit_drop_compiled(circuit);
    circuit->observables[circuit->observable_count++] = made;
    return QRL_OK;
}

qrl_status qrl_circuit_observe_wires(qrl_circuit *circuit, uint32_t count) {
    for (uint32_t wire = 0; wire < count; wire++) {
        char name[16];
        (void)snprintf(name, sizeof name, "%c%u", qrl_circuit_is_photonic(circuit) ? 'n' : 'Z',
                       wire);
        QRL_TRY(qrl_circuit_observe(circuit, NULL, &(const char *){name}, 1));
    }
    return QRL_OK;
}

qrl_pauli_masks qrl_summand_masks(const qrl_circuit *circuit, const qrl_summand *summand) {
    const qrl_factor *factors = circuit->factors + summand->first_factor;
    return qrl_string_masks(qrl_string_of_factors(factors, summand->factor_count),
                            summand->coefficient);
}

void qrl_spell_product(const qrl_circuit *circuit, const qrl_summand *summand,
                       char text[QRL_PRODUCT_BYTES]) {
    qrl_spell_factors(circuit->factors + summand->first_factor, summand->factor_count, text);
}
