#include "circuit/angle.h"

bool qrl_angle_has_input(const qrl_circuit *circuit, const qrl_argument *angle) {
    return angle->term_count > 0 &&
           circuit->terms[angle->first_term + angle->term_count - 1].input != QRL_NONE;
}

double qrl_angle_value(const qrl_circuit *circuit, const qrl_argument *angle, const double *params,
                       const double *inputs) {
    double value = angle->constant;
    for (uint32_t i = 0; i < angle->term_count; i++) {
        const qrl_term *term = &circuit->terms[angle->first_term + i];
        value += term->coefficient * qrl_factor_at(params, term->param) *
                 qrl_factor_at(inputs, term->input);
    }
    return value;
}

void qrl_angle_backward(const qrl_circuit *circuit, const qrl_argument *angle, const double *params,
                        const double *inputs, double d_angle, double *d_params, double *d_inputs) {
    for (uint32_t i = 0; i < angle->term_count; i++) {
        const qrl_term *term = &circuit->terms[angle->first_term + i];
        const double weight = d_angle * term->coefficient;
        if (d_params && term->param != QRL_NONE) {
            d_params[term->param] += weight * qrl_factor_at(inputs, term->input);
        }
        if (d_inputs && term->input != QRL_NONE) {
            d_inputs[term->input] += weight * qrl_factor_at(params, term->param);
        }
    }
}

bool qrl_angle_next_slope(const qrl_circuit *circuit, const qrl_argument *angle,
                          const double *params, qrl_slope *slope) {
    if (angle->term_count == 0) {
        return false;
    }
    const qrl_term *begin = circuit->terms + angle->first_term;
    const qrl_term *end = begin + angle->term_count;
    const qrl_term *term = slope->end ? slope->end : begin;
    if (term == end) {
        return false;
    }
    *slope = (qrl_slope){.input = term->input, .first = term};
    for (; term < end && term->input == slope->input; term++) {
        slope->slope += term->coefficient * qrl_factor_at(params, term->param);
    }
    slope->end = term;
    return true;
}
