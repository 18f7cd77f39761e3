/* The softmax of weighted outputs, for the heads that are built on it. */
#ifndef QRL_POLICY_HEADS_SOFTMAX_H
#define QRL_POLICY_HEADS_SOFTMAX_H

#include "policy/head.h"

void qrl_softmax_probabilities(const qrl_policy_head *head, size_t count, const double *scores,
                               double *probabilities);
void qrl_softmax_backward(const qrl_policy_head *head, size_t count, const double *scores,
                          const double *probabilities, const double *d_probabilities,
                          double *d_scores);
double qrl_softmax_gain(const qrl_policy_head *head);
double qrl_softmax_margin(const qrl_policy_head *head, const qrl_decision *decision);
void qrl_softmax_explain(const qrl_policy_head *head, qrl_text *text);
extern const char qrl_softmax_c_source[];

/* All of such a head's table but `adapt`. */
#define QRL_SOFTMAX_PARTS                                                                          \
    .distribution = &qrl_categorical, .weighted = true,                                            \
    .probabilities = qrl_softmax_probabilities, .probabilities_backward = qrl_softmax_backward,    \
    .gain = qrl_softmax_gain, .margin = qrl_softmax_margin, .c_source = qrl_softmax_c_source,      \
    .explain = qrl_softmax_explain

#endif
