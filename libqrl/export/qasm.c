/* A qubit policy as OpenQASM 3. */
#include "base/check.h"
#include "export/formula.h"

#include <float.h>

static const qrl_notation NOTATION = {.before_input = "s", .after_input = ""};

/* Our other gates are in stdgates.inc, under our names. */
static const char *const DEFINITIONS[] = {
    [QRL_OP_RXX] = "gate rxx(theta) a, b { cx a, b; rx(theta) a; cx a, b; }",
    [QRL_OP_RYY] = "gate ryy(theta) a, b { s b; cx a, b; ry(-theta) a; cx a, b; sdg b; }",
    [QRL_OP_RZZ] = "gate rzz(theta) a, b { cx a, b; rz(theta) b; cx a, b; }",
};

static qrl_status check_expressible(const qrl_policy *policy) {
    QRL_TRY(qrl_check_qubit_policy(policy, "OpenQASM"));
    const qrl_circuit *circuit = policy->circuit;
    for (size_t i = 0; i < circuit->gate_count; i++) {
        if (circuit->gates[i].matrix) {
            return QRL_FAIL(QRL_ERROR_UNSUPPORTED,
                            "OpenQASM cannot express the matrix gate \"%s\", which is gate %zu",
                            circuit->gates[i].type->name, i);
        }
    }
    for (size_t i = 0; policy->head != QRL_HEAD_BORN && i < circuit->observable_count; i++) {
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
            qrl_write_number(text, &NOTATION, *weight++);
            qrl_text_printf(text, "%s", i + 1 < policy->outputs ? ", " : ")\n");
        }
    }
}

static void define_gates(qrl_text *text, const qrl_circuit *circuit) {
    bool defined[QRL_COUNT(DEFINITIONS)] = {0};
    for (size_t i = 0; i < circuit->gate_count; i++) {
        const qrl_op op = circuit->gates[i].type->op;
        if (op < QRL_COUNT(DEFINITIONS) && DEFINITIONS[op] && !defined[op]) {
            qrl_text_printf(text, "%s\n", DEFINITIONS[op]);
            defined[op] = true;
        }
    }
}

static void write_gate(qrl_text *text, const qrl_policy *policy, const qrl_gate *gate) {
    qrl_text_printf(text, "%s", gate->type->name);
    if (gate->type->angles > 0) {
        qrl_text_printf(text, "(");
        qrl_write_trained_angle(text, &NOTATION, policy, &gate->angles[0]);
        qrl_text_printf(text, ")");
    }
    for (uint32_t i = 0; i < gate->wire_count; i++) {
        qrl_text_printf(text, "%s q[%d]", i == 0 ? "" : ",", gate->wires[i]);
    }
    qrl_text_printf(text, ";\n");
}

static qrl_status write_program(const void *source, qrl_text *text) {
    const qrl_policy *policy = source;
    const qrl_circuit *circuit = policy->circuit;
    qrl_text_printf(text, "OPENQASM 3.0;\ninclude \"stdgates.inc\";\n");
    define_gates(text, circuit);
    qrl_text_printf(text,
                    "\n// The observation, in the environment's own units. Bind these by name:\n"
                    "// a tool that sorts them puts s10 before s2.\n");
    for (uint32_t i = 0; i < policy->inputs; i++) {
        qrl_text_printf(text, "input float[64] s%u;\n", i);
    }
    qrl_text_printf(text, "\nqubit[%u] q;\nbit[%u] c;\n\n", circuit->options.qubits,
                    circuit->options.qubits);
    for (size_t i = 0; i < circuit->gate_count; i++) {
        write_gate(text, policy, &circuit->gates[i]);
    }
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
    QRL_TRY(check_expressible(policy));
    return qrl_text_build(write_program, policy, text);
}
