#include "circuit/spell.h"

#include <math.h>

void qrl_write_sign(qrl_text *text, bool first, double value) {
    if (first) {
        qrl_text_printf(text, "%s", value < 0 ? "-" : "");
    } else {
        qrl_text_printf(text, " %c ", value < 0 ? '-' : '+');
    }
}

static void write_summand(qrl_text *text, const qrl_circuit *circuit, const qrl_summand *summand,
                          int digits) {
    const bool bare = fabs(summand->coefficient) == 1 && summand->factor_count > 0;
    if (!bare) {
        qrl_text_printf(text, "%.*g", digits, fabs(summand->coefficient));
    }
    if (summand->factor_count > 0) {
        char product[QRL_PRODUCT_BYTES];
        qrl_spell_product(circuit, summand, product);
        qrl_text_printf(text, "%s%s", bare ? "" : " ", product);
    }
}

void qrl_write_observable(qrl_text *text, const qrl_circuit *circuit,
                          const qrl_observable *observable, int digits) {
    for (uint32_t i = 0; i < observable->wire_count; i++) {
        qrl_text_printf(text, "%s q%d", i == 0 ? "matrix on" : ",", observable->wires[i]);
    }
    for (uint32_t i = 0; i < observable->summand_count; i++) {
        const qrl_summand *summand = &circuit->summands[observable->first_summand + i];
        qrl_write_sign(text, i == 0, summand->coefficient);
        write_summand(text, circuit, summand, digits);
    }
}
