/* A qubit policy as OpenQASM 3: its circuit, with comments on what goes in and what comes out. */
#include "base/check.h"
#include "base/memory.h"
#include "export/qasm_circuit.h"
#include "policy/policy.h"

static qrl_status check_observables(const qrl_circuit *circuit) {
    for (size_t i = 0; !circuit->groups && i < circuit->observable_count; i++) {
        if (circuit->observables[i].matrix) {
            return QRL_FAIL(QRL_ERROR_UNSUPPORTED,
                            "OpenQASM cannot express the matrix observable of output %zu", i);
        }
    }
    return QRL_OK;
}

/* Importers take only arithmetic in an angle, so the caller must do the rest of the input stage. */
static void explain_inputs(qrl_text *text, const qrl_input_stage *stage) {
    const qrl_space *space = &stage->space;
    for (uint32_t i = 0, input = 0; i < space->length; input += qrl_stage_width(stage, i++)) {
        const double reach = *stage->limit * stage->scale[i];
        if (space->discrete[i]) {
            qrl_text_printf(
                text,
                "// Inputs %u to %u stand for the values %.0f to %.0f of observed number "
                "%u: give 1 for its value, and 0 for the others.\n",
                input, input + qrl_stage_width(stage, i) - 1, space->low[i], space->high[i], i);
        } else if (isfinite(reach)) {
            qrl_text_printf(text, "// Input %u is observed number %u, clipped to [%.17g, %.17g].\n",
                            input, i, stage->centre[i] - reach, stage->centre[i] + reach);
        } else if (input != i) {
            qrl_text_printf(text, "// Input %u is observed number %u.\n", input, i);
        }
    }
}

static qrl_status write_circuit(qrl_text *text, const qrl_policy *policy) {
    const qrl_input_stage *stage = &policy->stage;
    double *centre = NULL;
    QRL_ALLOC(centre, 2 * (size_t)stage->inputs);
    double *scale = centre + stage->inputs;
    for (size_t i = 0, input = 0; i < stage->space.length; i++) {
        for (const size_t end = input + qrl_stage_width(stage, i); input < end; input++) {
            centre[input] = stage->space.discrete[i] ? 0 : stage->centre[i];
            scale[input] = stage->space.discrete[i] ? fmax(1, 1 / *stage->limit) : stage->scale[i];
        }
    }
    const qrl_status status = qrl_write_qasm_circuit(text, policy->model->circuit, policy->learnt,
                                                     (qrl_input_map){centre, scale});
    free(centre);
    return status;
}

static qrl_status write_program(const void *source, qrl_text *text) {
    const qrl_policy *policy = source;
    QRL_TRY(write_circuit(text, policy));
    QRL_TRY(check_observables(policy->model->circuit));
    qrl_text_printf(text, "\n");
    explain_inputs(text, &policy->stage);
    policy->head.table->explain(&policy->head, text);
    qrl_text_printf(text, "c = measure q;\n");
    return QRL_OK;
}

qrl_status qrl_policy_to_qasm(const qrl_policy *policy, char **text) {
    QRL_REQUIRE(policy);
    if (!policy->model->circuit) {
        return QRL_FAIL(QRL_ERROR_UNSUPPORTED, "a classical policy has no circuit for OpenQASM");
    }
    QRL_HOLD(policy, policy);
    return qrl_text_build(write_program, policy, text);
}
