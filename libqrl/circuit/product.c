#include "circuit/product.h"

#include "base/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char BLANKS[] = " \t\r\n";

/* Reads one operator, such as "Z12" or "I", and moves the cursor past it. */
static qrl_status parse_factor(const qrl_circuit_options *options, const char **cursor,
                               qrl_factor *factor) {
    const bool photonic = options->modes > 0;
    const uint32_t wires = options->qubits + options->modes;
    const char *text = *cursor;
    const size_t digits = strspn(text + 1, "0123456789");
    if (*text != 'I' && (!strchr(photonic ? "nxp" : "XYZ", *text) || digits == 0)) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT, "expected %s and a wire at \"%.20s\"",
                        photonic ? "n, x or p" : "X, Y or Z", text);
    }
    const unsigned long wire = digits > 0 ? strtoul(text + 1, NULL, 10) : 0;
    if (wire >= wires) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT, "wire %.*s must be from 0 to %u",
                        (int)qrl_min(digits, 20), text + 1, wires - 1);
    }
    *factor = (qrl_factor){.wire = (uint8_t)wire, .letter = *text};
    *cursor = text + 1 + digits;
    return QRL_OK;
}

/* The product's first factor on the wire, or its end. */
static qrl_factor *find_wire(qrl_factors *product, uint32_t wire) {
    qrl_factor *found = product->factors;
    while (found < product->factors + product->count && found->wire != wire) {
        found++;
    }
    return found;
}

/* Multiplies `left` by a later Pauli on its wire, and returns the power of i that comes out. */
static unsigned multiply_paulis(qrl_factors *product, qrl_factor *left, char right) {
    if (left->letter == right) {
        const qrl_factor *end = product->factors + product->count--;
        memmove(left, left + 1, (size_t)(end - (left + 1)) * sizeof *left);
        return 0;
    }
    const char pair[] = {left->letter, right, '\0'};
    left->letter = (char)('X' + 'Y' + 'Z' - left->letter - right);
    return strstr("XYZX", pair) ? 1 : 3;
}

static qrl_status multiply(qrl_factors *product, qrl_factor next, bool photonic,
                           unsigned *power_of_i) {
    qrl_factor *earlier = find_wire(product, next.wire);
    const bool repeated = earlier < product->factors + product->count;
    if (repeated && !photonic) {
        *power_of_i += multiply_paulis(product, earlier, next.letter);
        return QRL_OK;
    }
    /* A quadrature passes the cutoff, so only n multiplies exactly in a truncated mode. */
    if (repeated && (earlier->letter != 'n' || next.letter != 'n')) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT, "mode %d is repeated, which only powers of n may do",
                        next.wire);
    }
    QRL_TRY(qrl_check_count("the number of a product's factors", product->count + 1, 0,
                            QRL_MAX_FACTORS));
    product->factors[product->count++] = next;
    return QRL_OK;
}

qrl_status qrl_parse_product(const qrl_circuit_options *options, const char *text,
                             qrl_factors *product) {
    text += strspn(text, BLANKS);
    if (*text == '\0') {
        return QRL_FAIL(QRL_ERROR_ARGUMENT, "it is empty; the identity is \"I\"");
    }
    product->count = 0;
    unsigned power_of_i = 0;
    for (; *text != '\0'; text += strspn(text, BLANKS)) {
        qrl_factor factor;
        QRL_TRY(parse_factor(options, &text, &factor));
        if (factor.letter != 'I') {
            QRL_TRY(multiply(product, factor, options->modes > 0, &power_of_i));
        }
    }
    product->sign = power_of_i & 2 ? -1 : 1;
    if (power_of_i & 1) {
        char rest[QRL_PRODUCT_BYTES];
        qrl_spell_factors(product->factors, product->count, rest);
        return QRL_FAIL(QRL_ERROR_ARGUMENT,
                        "it is not Hermitian: its repeated wires multiply out to %si %s",
                        product->sign < 0 ? "-" : "", rest);
    }
    return QRL_OK;
}

void qrl_spell_factors(const qrl_factor *factors, size_t count, char text[QRL_PRODUCT_BYTES]) {
    memcpy(text, "I", 2);
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        used += (size_t)snprintf(text + used, QRL_PRODUCT_BYTES - used, "%s%c%d", i > 0 ? " " : "",
                                 factors[i].letter, factors[i].wire);
    }
}

qrl_pauli_string qrl_string_of_factors(const qrl_factor *factors, size_t count) {
    qrl_pauli_string string = {0, 0};
    for (size_t i = 0; i < count; i++) {
        qrl_add_letter(&string, factors[i].letter, factors[i].wire);
    }
    return string;
}

void qrl_spell_string(qrl_pauli_string string, char text[QRL_PRODUCT_BYTES]) {
    qrl_factor factors[QRL_MAX_FACTORS] = {{0}};
    size_t count = 0;
    for (uint32_t left = qrl_pauli_wires(string); left; left &= left - 1) {
        const uint8_t wire = (uint8_t)__builtin_ctz(left);
        factors[count++] = (qrl_factor){wire, qrl_letter_on(string, wire)};
    }
    qrl_spell_factors(factors, count, text);
}

qrl_pauli_masks qrl_string_masks(qrl_pauli_string string, double coefficient) {
    const int ys = __builtin_popcount(string.flips & string.signs);
    return (qrl_pauli_masks){string.flips, string.signs, ys & 1,
                             ys & 2 ? -coefficient : coefficient};
}
