/* A qubit policy as OpenQASM 3: its circuit, and a comment on how outcomes become actions. */
#include "base/check.h"
#include "circuit/spell.h"
#include "export/qasm_circuit.h"
#include "policy/policy.h"

#include <float.h>

static qrl_status check_observables(const qrl_circuit *circuit) {
    for (size_t i = 0; !circuit->groups && i < circuit->observable_count; i++) {
        if (circuit->observables[i].matrix) {
            return QRL_FAIL(QRL_ERROR_UNSUPPORTED,
                            "OpenQASM cannot express the matrix observable of output %zu", i);
        }
    }
    return QRL_OK;
}

static void explain_parity(qrl_text *text, const qrl_policy *policy) {
    const uint32_t qubits = policy->circuit->options.qubits;
    const uint32_t rest = qrl_circuit_parity_qubits(policy->circuit);
    qrl_text_printf(text,
                    "// Each shot samples an action; the greedy action is the most frequent.\n"
                    "// action = ");
    for (uint32_t qubit = qubits; qubit-- > rest;) {
        qrl_text_printf(text, "%u * c[%u] + ", 2U << (qubit - rest), qubit);
    }
    for (uint32_t qubit = 0; qubit < rest; qubit++) {
        qrl_text_printf(text, "%sc[%u]", qubit == 0 ? "(" : " ^ ", qubit);
    }
    qrl_text_printf(text, ")\n");
}

static void explain_map(qrl_text *text, const qrl_circuit *circuit) {
    qrl_text_printf(text,
                    "// Each shot samples an action; the greedy action is the most frequent.\n"
                    "// The actions of outcomes 0, 1, 2, ..., where c[k] is bit k:");
    for (size_t outcome = 0; outcome < circuit->amplitudes; outcome++) {
        qrl_text_printf(text, "%s %d", outcome % 16 == 0 ? "\n//  " : "",
                        circuit->outcome_map[outcome]);
    }
    qrl_text_printf(text, "\n");
}

static void explain_softmax(qrl_text *text, const qrl_policy *policy) {
    qrl_text_printf(text,
                    "// Action a has a probability proportional to exp(weights_a . (out0, ...)).\n"
                    "// Each output is a mean over shots, in which Zk is 1 - 2 * c[k]. For Xk put\n"
                    "// \"h q[k];\" before the measurement, and for Yk \"sdg q[k]; h q[k];\".\n");
    for (uint32_t i = 0; i < policy->outputs; i++) {
        qrl_text_printf(text, "// out%u = ", i);
        qrl_write_observable(text, policy->circuit, &policy->circuit->observables[i],
                             DBL_DECIMAL_DIG);
        qrl_text_printf(text, "\n");
    }
    const double *weight = qrl_policy_weights(policy);
    for (uint32_t action = 0; action < policy->actions; action++) {
        qrl_text_printf(text, "// weights_%u = (", action);
        for (uint32_t i = 0; i < policy->outputs; i++) {
            qrl_emit_real(&(qrl_source){.text = text}, *weight++);
            qrl_text_printf(text, "%s", i + 1 < policy->outputs ? ", " : ")\n");
        }
    }
}

static qrl_status write_program(const void *source, qrl_text *text) {
    const qrl_policy *policy = source;
    const qrl_circuit *circuit = policy->circuit;
    const qrl_input_map map = {.scale = policy->scale};
    QRL_TRY(qrl_write_qasm_circuit(text, circuit, policy->params, map));
    QRL_TRY(check_observables(circuit));
    qrl_text_printf(text, "\n");
    if (policy->head == QRL_HEAD_SOFTMAX) {
        explain_softmax(text, policy);
    } else if (circuit->outcome_map) {
        explain_map(text, circuit);
    } else {
        explain_parity(text, policy);
    }
    qrl_text_printf(text, "c = measure q;\n");
    return QRL_OK;
}

qrl_status qrl_policy_to_qasm(const qrl_policy *policy, char **text) {
    QRL_REQUIRE(policy);
    return qrl_text_build(write_program, policy, text);
}
