/* Gate arguments as functions of the parameters and inputs. */
#ifndef QRL_CIRCUIT_ANGLE_H
#define QRL_CIRCUIT_ANGLE_H

#include "circuit/circuit.h"

/* values[index], or 1 for QRL_NONE. */
static inline double qrl_factor_at(const double *values, int32_t index) {
    return index == QRL_NONE ? 1 : values[index];
}

bool qrl_angle_has_input(const qrl_circuit *circuit, const qrl_argument *angle);

double qrl_angle_value(const qrl_circuit *circuit, const qrl_argument *angle, const double *params,
                       const double *inputs);

/* The chain rule: adds d_angle times the angle's derivatives. Either target may be NULL. */
void qrl_angle_backward(const qrl_circuit *circuit, const qrl_argument *angle, const double *params,
                        const double *inputs, double d_angle, double *d_params, double *d_inputs);

/* With the parameters fixed, an angle is its constant plus a sum of slope * input. */
typedef struct {
    int32_t input; /* QRL_NONE for the terms that belong with the constant */
    double slope;
    const qrl_term *first, *end; /* the terms that make up the slope */
} qrl_slope;

/* Steps through an angle's slopes by rising input. Start from {0}; false follows the last. */
bool qrl_angle_next_slope(const qrl_circuit *circuit, const qrl_argument *angle,
                          const double *params, qrl_slope *slope);

#endif
