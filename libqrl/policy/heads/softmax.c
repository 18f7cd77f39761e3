/* The softmax head of Jerbi et al. (2021): logits are weighted sums of the outputs. Each number of
 * an action has logits of its own. */
#include "policy/heads/softmax.h"

#include <math.h>

static qrl_status adapt(qrl_circuit *circuit, const qrl_space *space,
                        const qrl_policy_options *options) {
    (void)space;
    (void)options;
    return qrl_observe_features(circuit, false);
}

static void softmax(const double *logits, size_t count, double *probabilities) {
    double largest = logits[0];
    for (size_t i = 1; i < count; i++) {
        largest = logits[i] > largest ? logits[i] : largest;
    }
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        probabilities[i] = exp(logits[i] - largest);
        total += probabilities[i];
    }
    for (size_t i = 0; i < count; i++) {
        probabilities[i] /= total;
    }
}

void qrl_softmax_probabilities(const qrl_policy_head *head, size_t count, const double *scores,
                               double *probabilities) {
    for (size_t row = 0, at = 0; row < count; row++) {
        for (size_t i = 0; i < head->space->length; i++) {
            const size_t values = qrl_space_values(head->space, i);
            softmax(scores + at, values, probabilities + at);
            at += values;
        }
    }
}

void qrl_softmax_backward(const qrl_policy_head *head, size_t count, const double *scores,
                          const double *probabilities, const double *d_probabilities,
                          double *d_scores) {
    (void)scores;
    for (size_t row = 0, at = 0; row < count; row++) {
        for (size_t i = 0; i < head->space->length; i++) {
            const size_t values = qrl_space_values(head->space, i);
            const double mean = qrl_dot(probabilities + at, d_probabilities + at, values);
            for (const size_t end = at + values; at < end; at++) {
                d_scores[at] = probabilities[at] * (d_probabilities[at] - mean);
            }
        }
    }
}

/* Of the difference of two logits. */
static qrl_extent gap_extent(const qrl_policy_head *head, size_t first, size_t second) {
    const qrl_model *model = head->model;
    return model->bounds->extent(model, head->weights + first * model->outputs,
                                 head->weights + second * model->outputs);
}

double qrl_softmax_gain(const qrl_policy_head *head) {
    double gain = 0;
    for (size_t i = 0, start = 0; i < head->space->length; i++) {
        const size_t end = start + qrl_space_values(head->space, i);
        double widest = 0;
        for (size_t first = start + 1; first < end; first++) {
            for (size_t second = start; second < first; second++) {
                widest = fmax(widest, gap_extent(head, first, second).half_spread);
            }
        }
        gain = hypot(gain, widest);
        start = end;
    }
    return gain / (2 * sqrt(2));
}

double qrl_softmax_margin(const qrl_policy_head *head, const qrl_decision *decision) {
    double margin = INFINITY;
    for (size_t i = 0, other = 0; i < head->space->length; i++) {
        const size_t best = (size_t)decision->best[i];
        for (const size_t end = other + qrl_space_values(head->space, i); other < end; other++) {
            if (other != best) {
                const qrl_extent pair = gap_extent(head, best, other);
                const double lead = decision->scores[best] - decision->scores[other] -
                                    4 * decision->error * (1 + pair.norm);
                margin = lead > 0 ? fmin(margin, lead / pair.half_spread) : 0;
            }
        }
    }
    return margin;
}

void qrl_softmax_explain(const qrl_policy_head *head, qrl_text *text) {
    const qrl_space *space = head->space;
    qrl_explain_weights(head, text);
    qrl_text_printf(text, "// The greedy value has the highest score, and a sampled one has a "
                          "probability\n// proportional to exp(score).\n");
    for (uint32_t i = 0, first = 0; i < space->length; first += qrl_space_values(space, i++)) {
        qrl_text_printf(text, "// action[%u] takes the values %d to %d, with score%u to score%u.\n",
                        i, (int)space->low[i], (int)space->high[i], first,
                        first + qrl_space_values(space, i) - 1);
    }
}

const char qrl_softmax_c_source[] = "/* Turns logits into their softmax. */\n"
                                    "static void @_normalise($ *scores, int count) {\n"
                                    "    $ largest = scores[0], total = 0;\n"
                                    "    for (int i = 1; i < count; i++) {\n"
                                    "        largest = scores[i] > largest ? scores[i] : largest;\n"
                                    "    }\n"
                                    "    for (int i = 0; i < count; i++) {\n"
                                    "        scores[i] = exp`(scores[i] - largest);\n"
                                    "        total += scores[i];\n"
                                    "    }\n"
                                    "    for (int i = 0; i < count; i++) {\n"
                                    "        scores[i] /= total;\n"
                                    "    }\n"
                                    "}\n";

const qrl_head_table qrl_softmax_head = {QRL_SOFTMAX_PARTS, .adapt = adapt};
