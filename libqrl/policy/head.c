/* What several heads share. */
#include "policy/head.h"

#include "circuit/spell.h"

#include <float.h>

qrl_status qrl_require_index(const qrl_space *space, const char *head) {
    return qrl_space_is_index(space)
               ? QRL_OK
               : QRL_FAIL(QRL_ERROR_UNSUPPORTED,
                          "the %s head needs an action that is one discrete number", head);
}

static bool ends_with_identity(const qrl_circuit *circuit) {
    const qrl_observable *last = &circuit->observables[circuit->observable_count - 1];
    const qrl_summand *summand =
        last->summand_count == 1 ? &circuit->summands[last->first_summand] : NULL;
    return summand && summand->factor_count == 0 && summand->coefficient == 1;
}

qrl_status qrl_observe_features(qrl_circuit *circuit, bool bias) {
    if (circuit->observable_count == 0) {
        QRL_TRY(qrl_circuit_observe_wires(circuit, qrl_circuit_wires(circuit)));
    }
    return bias && !ends_with_identity(circuit)
               ? qrl_circuit_observe(circuit, NULL, &(const char *){"I"}, 1)
               : QRL_OK;
}

void qrl_explain_weights(const qrl_policy_head *head, qrl_text *text) {
    const qrl_model *model = head->model;
    qrl_text_printf(text,
                    "// Each output is a mean over shots, in which Zk is 1 - 2 * c[k]. For Xk put\n"
                    "// \"h q[k];\" before the measurement, and for Yk \"sdg q[k]; h q[k];\".\n");
    for (uint32_t i = 0; i < model->outputs; i++) {
        qrl_text_printf(text, "// out%u = ", i);
        qrl_write_observable(text, model->circuit, &model->circuit->observables[i],
                             DBL_DECIMAL_DIG);
        qrl_text_printf(text, "\n");
    }
    const double *weight = head->weights;
    for (uint32_t score = 0; score < head->scores; score++) {
        qrl_text_printf(text, "// weights_%u = (", score);
        for (uint32_t i = 0; i < model->outputs; i++) {
            qrl_text_printf(text, "%.17g%s", *weight++, i + 1 < model->outputs ? ", " : ")\n");
        }
    }
    qrl_text_printf(text, "// scoreK is the dot product of weights_K and (out0, out1, ...).\n");
}
