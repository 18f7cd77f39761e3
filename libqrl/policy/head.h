/* Heads turn a circuit's outputs into action probabilities. */
#ifndef QRL_POLICY_HEAD_H
#define QRL_POLICY_HEAD_H

#include "policy/policy.h"

/* One sample on its way back through a head. */
typedef struct {
    const double *outputs, *probabilities, *d_probabilities;
    double *d_outputs; /* to overwrite */
    double *d_weights; /* to add to, unless NULL */
} qrl_head_sample;

struct qrl_head_table {
    /* Checks that the circuit suits the head, and gives it the outputs that the head reads. */
    qrl_status (*adapt)(qrl_circuit *circuit, const qrl_policy_options *options);
    void (*forward)(const qrl_policy *policy, size_t count, const double *outputs,
                    double *probabilities);
    /* NULL if the outputs are the probabilities. */
    void (*backward)(const qrl_policy *policy, const qrl_head_sample *sample);
    bool has_weights; /* actions x outputs of them */
};

extern const qrl_head_table qrl_born_head, qrl_softmax_head, qrl_proportional_head;

/* Whether the parity decoding can express this many actions. */
static inline bool qrl_parity_fits(uint32_t actions, uint32_t qubits) {
    return (actions & (actions - 1)) == 0 && actions <= (size_t)1 << qubits;
}

#endif
