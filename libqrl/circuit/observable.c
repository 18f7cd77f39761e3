/* Parsing observables and appending them. */
#include "base/check.h"
#include "base/memory.h"
#include "circuit/circuit.h"

#include <stdio.h>
#include <string.h>

static const char BLANKS[] = " \t\r\n";

/* Reads one operator, such as "Z12", and moves the cursor past it. */
static qrl_status parse_factor(const qrl_circuit *circuit, const char **cursor,
                               qrl_factor *factor) {
    const bool photonic = qrl_circuit_is_photonic(circuit);
    const char *text = *cursor;
    const size_t digits = strspn(text + 1, "0123456789");
    if (!strchr(photonic ? "nxp" : "XYZ", *text) || digits == 0) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT, "expected %s and a wire at \"%.20s\"",
                        photonic ? "n, x or p" : "X, Y or Z", text);
    }
    const unsigned long wire = strtoul(text + 1, NULL, 10);
    if (wire >= qrl_circuit_wires(circuit)) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT, "wire %.*s must be from 0 to %u",
                        (int)qrl_min(digits, 20), text + 1, qrl_circuit_wires(circuit) - 1);
    }
    *factor = (qrl_factor){.wire = (uint8_t)wire, .letter = *text};
    *cursor = text + 1 + digits;
    return QRL_OK;
}

/* Stores the product's factors from summand->first_factor on, past those that the circuit counts.
 */
static qrl_status parse_product(qrl_circuit *circuit, const char *text, qrl_summand *summand) {
    text += strspn(text, BLANKS);
    if (*text == '\0') {
        return QRL_FAIL(QRL_ERROR_ARGUMENT, "it is empty; the identity is \"I\"");
    }
    if (*text == 'I' && text[1 + strspn(text + 1, BLANKS)] == '\0') {
        return QRL_OK;
    }
    uint32_t wires_seen = 0;
    for (; *text != '\0'; text += strspn(text, BLANKS)) {
        qrl_factor factor;
        QRL_TRY(parse_factor(circuit, &text, &factor));
        if (wires_seen >> factor.wire & 1) {
            return QRL_FAIL(QRL_ERROR_ARGUMENT, "wire %d is repeated", factor.wire);
        }
        wires_seen |= UINT32_C(1) << factor.wire;
        const size_t place = (size_t)summand->first_factor + summand->factor_count++;
        QRL_TRY(qrl_check_count("the number of factors", place + 1, 0, QRL_MAX_TERMS));
        QRL_RESERVE(circuit->factors, circuit->factor_capacity, place + 1);
        circuit->factors[place] = factor;
    }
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
    QRL_REQUIRE(circuit);
    QRL_TRY(qrl_check_count("the number of an observable's products", length, 1,
                            QRL_MAX_TERMS - circuit->summand_count));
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
        const qrl_status status = parse_product(circuit, products[i], summand);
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
    QRL_REQUIRE(circuit);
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
    qrl_pauli_masks masks = {0};
    for (size_t i = 0; i < summand->factor_count; i++) {
        const qrl_factor *factor = &circuit->factors[summand->first_factor + i];
        masks.flips |= (uint32_t)(factor->letter != 'Z') << factor->wire;
        masks.signs |= (uint32_t)(factor->letter != 'X') << factor->wire;
    }
    const int ys = __builtin_popcount(masks.flips & masks.signs);
    masks.imaginary = ys & 1;
    masks.coefficient = ys & 2 ? -summand->coefficient : summand->coefficient;
    return masks;
}

void qrl_spell_product(const qrl_circuit *circuit, const qrl_summand *summand,
                       char text[QRL_PRODUCT_BYTES]) {
    memcpy(text, "I", 2);
    size_t used = 0;
    for (size_t i = 0; i < summand->factor_count; i++) {
        const qrl_factor *factor = &circuit->factors[summand->first_factor + i];
        used += (size_t)snprintf(text + used, QRL_PRODUCT_BYTES - used, "%s%c%d", i > 0 ? " " : "",
                                 factor->letter, factor->wire);
    }
}
