#include "export/formula.h"

#include "circuit/angle.h"

#include <float.h>
#include <math.h>

enum { TERMS_A_LINE = 2 };

qrl_status qrl_check_qubit_policy(const qrl_policy *policy, const char *format) {
    const qrl_circuit *circuit = policy->circuit;
    if (!qrl_circuit_is_photonic(circuit)) {
        return QRL_OK;
    }
    if (circuit->gate_count == 0) {
        return QRL_FAIL(QRL_ERROR_UNSUPPORTED, "%s cannot express photonic modes", format);
    }
    return QRL_FAIL(QRL_ERROR_UNSUPPORTED, "%s cannot express the photonic gate \"%s\"", format,
                    circuit->gates[0].type->name);
}

void qrl_write_number(qrl_text *text, const qrl_notation *notation, double value) {
    if (!(fabs(value) <= (notation->single ? FLT_MAX : DBL_MAX))) {
        text->status =
            QRL_FAIL(QRL_ERROR_NUMERIC, "the export needs the number %g, which no %s holds", value,
                     notation->single ? "float" : "double");
        return;
    }
    /* Rounding first turns what a compiler would warn of as an underflow into 0. */
    const double rounded = (notation->single ? (float)value : value) + 0.0;
    const char *suffix = notation->single ? "f" : "";
    const int digits = notation->single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    if (rounded == trunc(rounded) && fabs(rounded) < pow(10, digits)) {
        qrl_text_printf(text, "%.1f%s", rounded, suffix);
    } else {
        qrl_text_printf(text, "%.*g%s", digits, rounded, suffix);
    }
}

void qrl_write_trained_angle(qrl_text *text, const qrl_notation *notation, const qrl_policy *policy,
                             const qrl_argument *angle) {
    qrl_slope slope = {0};
    bool more = qrl_angle_next_slope(policy->circuit, angle, policy->params, &slope);
    double constant = angle->constant;
    if (more && slope.input == QRL_NONE) {
        constant += slope.slope;
        more = qrl_angle_next_slope(policy->circuit, angle, policy->params, &slope);
    }
    size_t written = constant != 0 || !more;
    if (written) {
        qrl_write_number(text, notation, constant);
    }
    for (; more; more = qrl_angle_next_slope(policy->circuit, angle, policy->params, &slope)) {
        const double factor = slope.slope / policy->scale[slope.input];
        if (written > 0 && written % TERMS_A_LINE == 0) {
            qrl_text_printf(text, "\n       ");
        }
        qrl_write_sign(text, written++ == 0, factor);
        qrl_write_number(text, notation, fabs(factor));
        qrl_text_printf(text, " * %s%d%s", notation->before_input, slope.input,
                        notation->after_input);
    }
}
