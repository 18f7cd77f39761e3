#include "sim/fock/observe.h"

#include "base/interrupt.h"

#include <string.h>

/* The identity and single photon numbers all come from one pass over the state. Their figures are
 * indexed by mode, with the identity's last. Other products take a pass a factor. */
enum { IDENTITY = QRL_MAX_MODES, PRODUCT };

static size_t kind_of(const qrl_circuit *circuit, const qrl_summand *summand) {
    if (summand->factor_count == 0) {
        return IDENTITY;
    }
    const qrl_factor *factor = &circuit->factors[summand->first_factor];
    return summand->factor_count == 1 && factor->letter == 'n' ? factor->wire : PRODUCT;
}

size_t qrl_fock_observe_scratch(const qrl_fock_plan *plan) {
    const qrl_circuit *circuit = plan->circuit;
    for (size_t i = 0; i < circuit->summand_count; i++) {
        if (kind_of(circuit, &circuit->summands[i]) == PRODUCT) {
            return circuit->amplitudes;
        }
    }
    return circuit->amplitudes / plan->cutoff;
}

static double dot(qrl_complex a, qrl_complex b) {
    return creal(a) * creal(b) + cimag(a) * cimag(b);
}

/* Sums the probabilities over one axis after another, slowest first, noting each one's mean. */
static void measure_means(const qrl_fock_plan *plan, const qrl_complex *state, double *folded,
                          double *means) {
    const size_t modes = plan->circuit->options.modes;
    for (size_t axis = modes; axis-- > 0;) {
        const size_t mode = plan->axis_modes[axis];
        const size_t stride = plan->strides[mode];
        double mean = 0;
        QRL_FOR_UNTIL_STOP(i, stride) {
            /* A mean is the sum of the tails. */
            double tail = 0;
            double tails = 0;
            for (size_t n = plan->cutoff; n-- > 0;) {
                const size_t at = n * stride + i;
                tails += tail;
                tail += axis == modes - 1 ? dot(state[at], state[at]) : folded[at];
            }
            folded[i] = tail;
            mean += tails;
        }
        means[mode] = mean;
    }
    means[IDENTITY] = folded[0];
}

/* Writes (weights[IDENTITY] + sum of weights[mode] n[mode]) times the state. */
static void apply_means(const qrl_fock_plan *plan, const qrl_complex *state, const double *weights,
                        double *sums, qrl_complex *result) {
    const size_t modes = plan->circuit->options.modes;
    sums[0] = weights[IDENTITY];
    for (size_t axis = 0; axis < modes; axis++) {
        const size_t mode = plan->axis_modes[axis];
        const size_t stride = plan->strides[mode];
        for (size_t n = plan->cutoff; n-- > 0;) {
            const double weight = (double)n * weights[mode];
            QRL_FOR_UNTIL_STOP(i, axis < modes - 1 ? stride : 0) {
                sums[n * stride + i] = sums[i] + weight;
            }
            QRL_FOR_UNTIL_STOP(i, axis == modes - 1 ? stride : 0) {
                result[n * stride + i] = (sums[i] + weight) * state[n * stride + i];
            }
        }
    }
}

/* n, x = a + a^H or p = i (a^H - a), along one fiber. */
static void apply_letter(const qrl_fock_plan *plan, char letter, qrl_complex *fiber,
                         size_t stride) {
    qrl_complex below = 0;
    for (size_t n = 0; n < plan->cutoff; n++) {
        const qrl_complex own = fiber[n * stride];
        const qrl_complex raised = plan->roots[n] * below;
        const qrl_complex lowered =
            n + 1 < plan->cutoff ? plan->roots[n + 1] * fiber[(n + 1) * stride] : 0;
        if (letter == 'n') {
            fiber[n * stride] = (double)n * own;
        } else {
            fiber[n * stride] = letter == 'x' ? raised + lowered : I * (raised - lowered);
        }
        below = own;
    }
}

static void apply_product(const qrl_fock_plan *plan, const qrl_summand *summand,
                          const qrl_complex *state, qrl_complex *result) {
    const size_t amplitudes = plan->circuit->amplitudes;
    for (qrl_stretch s = {0}; qrl_next_stretch(&s, amplitudes);) {
        memcpy(result + s.first, state + s.first, (s.end - s.first) * sizeof *result);
    }
    for (size_t f = 0; f < summand->factor_count; f++) {
        const qrl_factor *factor = &plan->circuit->factors[summand->first_factor + f];
        const size_t stride = plan->strides[factor->wire];
        QRL_FOR_UNTIL_STOP(fiber, amplitudes / plan->cutoff) {
            const size_t inner = fiber % stride;
            apply_letter(plan, factor->letter, result + (fiber - inner) * plan->cutoff + inner,
                         stride);
        }
    }
}

static double measure_product(const qrl_fock_plan *plan, const qrl_summand *summand,
                              const qrl_complex *state, qrl_complex *scratch) {
    if (qrl_should_stop()) {
        return 0;
    }
    apply_product(plan, summand, state, scratch);
    double sum = 0;
    QRL_FOR_UNTIL_STOP(i, plan->circuit->amplitudes) { sum += dot(state[i], scratch[i]); }
    return sum;
}

double qrl_fock_observe(const qrl_fock_plan *plan, const qrl_complex *state, qrl_complex *scratch,
                        double *outputs) {
    const qrl_circuit *circuit = plan->circuit;
    double means[PRODUCT];
    measure_means(plan, state, (double *)scratch, means);
    for (size_t i = 0; outputs && i < circuit->observable_count; i++) {
        const qrl_observable *observable = &circuit->observables[i];
        outputs[i] = 0;
        for (size_t s = 0; s < observable->summand_count; s++) {
            const qrl_summand *summand = &circuit->summands[observable->first_summand + s];
            const size_t kind = kind_of(circuit, summand);
            outputs[i] +=
                summand->coefficient *
                (kind == PRODUCT ? measure_product(plan, summand, state, scratch) : means[kind]);
        }
    }
    return means[IDENTITY];
}

void qrl_fock_observe_backward(const qrl_fock_plan *plan, const qrl_complex *state,
                               qrl_complex *scratch, const double *d_outputs, double d_norm,
                               qrl_complex *cotangent) {
    const qrl_circuit *circuit = plan->circuit;
    double weights[PRODUCT + 1] = {[IDENTITY] = 2 * d_norm};
    for (size_t i = 0; i < circuit->observable_count; i++) {
        const qrl_observable *observable = &circuit->observables[i];
        for (size_t s = 0; s < observable->summand_count; s++) {
            const qrl_summand *summand = &circuit->summands[observable->first_summand + s];
            weights[kind_of(circuit, summand)] += 2 * d_outputs[i] * summand->coefficient;
        }
    }
    apply_means(plan, state, weights, (double *)scratch, cotangent);
    for (size_t i = 0; i < circuit->observable_count; i++) {
        const qrl_observable *observable = &circuit->observables[i];
        for (size_t s = 0; d_outputs[i] != 0 && s < observable->summand_count; s++) {
            const qrl_summand *summand = &circuit->summands[observable->first_summand + s];
            if (kind_of(circuit, summand) == PRODUCT && !qrl_should_stop()) {
                apply_product(plan, summand, state, scratch);
                QRL_FOR_UNTIL_STOP(j, circuit->amplitudes) {
                    cotangent[j] += 2 * d_outputs[i] * summand->coefficient * scratch[j];
                }
            }
        }
    }
}
