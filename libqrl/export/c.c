/* A qubit policy as one C99 file: the scaling of its inputs, its head and its entry points, around
 * the circuit's model. */
#include "base/check.h"
#include "export/c_circuit.h"
#include "policy/policy.h"

static const char DECLARATIONS[] =
    " *\n"
    " * Observations are in the environment's own units. The functions are reentrant and\n"
    " * use no heap.\n"
    " */\n"
    "#include <math.h>\n"
    "\n"
    "#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__\n"
    "#error \"Build this file without -ffast-math, which removes its check for NaN.\"\n"
    "#endif\n"
    "\n"
    "/* The most probable action, the lowest at a tie; -1 if a number is not finite. */\n"
    "int @_act(const $ *observation);\n"
    "/* Writes each action's probability, or NaN for all where @_act() gives -1. */\n"
    "void @_probabilities(const $ *observation, $ *out);\n";

static const char BORN_HEAD[] = "static void @_head(const $ *inputs, $ *out) {\n"
                                "    @_model(inputs, out);\n"
                                "}\n";

static const char SOFTMAX_HEAD[] =
    "/* The softmax of the weights times the outputs. */\n"
    "static void @_head(const $ *inputs, $ *out) {\n"
    "    $ outputs[@_OUTPUTS];\n"
    "    $ largest = -($)INFINITY, total = 0;\n"
    "    @_model(inputs, outputs);\n"
    "    for (int action = 0; action < @_ACTIONS; action++) {\n"
    "        out[action] = 0;\n"
    "        for (int i = 0; i < @_OUTPUTS; i++) {\n"
    "            out[action] += @_weights[action * @_OUTPUTS + i] * outputs[i];\n"
    "        }\n"
    "        largest = out[action] > largest ? out[action] : largest;\n"
    "    }\n"
    "    for (int action = 0; action < @_ACTIONS; action++) {\n"
    "        out[action] = exp`(out[action] - largest);\n"
    "        total += out[action];\n"
    "    }\n"
    "    for (int action = 0; action < @_ACTIONS; action++) {\n"
    "        out[action] /= total;\n"
    "    }\n"
    "}\n";

static const char ENTRY_POINTS[] =
    "static int @_all_finite(const $ *values, long count) {\n"
    "    int all = 1;\n"
    "    for (long i = 0; i < count; i++) {\n"
    "        all = all && isfinite(values[i]);\n"
    "    }\n"
    "    return all;\n"
    "}\n"
    "\n"
    "void @_probabilities(const $ *observation, $ *out) {\n"
    "    if (@_all_finite(observation, @_INPUTS)) {\n"
    "        @_run(observation, out);\n"
    "        if (@_all_finite(out, @_ACTIONS)) {\n"
    "            for (int action = 0; action < @_ACTIONS; action++) {\n"
    "                out[action] = out[action] < 1 ? out[action] : 1;\n"
    "            }\n"
    "            return;\n"
    "        }\n"
    "    }\n"
    "    for (int action = 0; action < @_ACTIONS; action++) {\n"
    "        out[action] = ($)NAN;\n"
    "    }\n"
    "}\n"
    "\n"
    "int @_act(const $ *observation) {\n"
    "    $ probabilities[@_ACTIONS];\n"
    "    int best = 0;\n"
    "    @_probabilities(observation, probabilities);\n"
    "    for (int action = 1; action < @_ACTIONS; action++) {\n"
    "        best = probabilities[action] > probabilities[best] ? action : best;\n"
    "    }\n"
    "    return isnan(probabilities[best]) ? -1 : best;\n"
    "}\n";

static void emit_head(const qrl_source *source, const qrl_policy *policy) {
    if (policy->head != QRL_HEAD_SOFTMAX) {
        qrl_emit(source, BORN_HEAD);
        return;
    }
    qrl_emitf(source,
              "#define @_OUTPUTS %u\n\n/* A row an action. */\n"
              "static const $ @_weights[@_ACTIONS * @_OUTPUTS]",
              policy->outputs);
    qrl_emit_reals(source, qrl_policy_weights(policy), (size_t)policy->actions * policy->outputs);
    qrl_emit(source, "\n");
    qrl_emit(source, SOFTMAX_HEAD);
}

static void emit_scaling(const qrl_source *source, const qrl_policy *policy) {
    qrl_emit(source, "\nstatic void @_run(const $ *observation, $ *out) {\n");
    if (policy->inputs == 0) {
        qrl_emit(source, "    @_head(observation, out);\n}\n\n");
        return;
    }
    qrl_emit(source, "    $ inputs[@_INPUTS];\n");
    for (uint32_t i = 0; i < policy->inputs; i++) {
        qrl_emitf(source, "    inputs[%u] = observation[%u] * ", i, i);
        qrl_emit_real(source, 1 / policy->scale[i]);
        qrl_emit(source, ";\n");
    }
    qrl_emit(source, "    @_head(inputs, out);\n}\n\n");
}

typedef struct {
    const qrl_policy *policy;
    const char *name;
    bool single;
} request;

static qrl_status write_file(const void *context, qrl_text *text) {
    const request *asked = context;
    const qrl_policy *policy = asked->policy;
    const qrl_source source = {text, asked->name, asked->single};
    qrl_emitf(&source, "/* The policy \"@\", exported by libqrl %s.\n", qrl_version());
    qrl_emit(&source, DECLARATIONS);
    qrl_emitf(&source, "\n#define @_INPUTS %u\n#define @_ACTIONS %u\n\n", policy->inputs,
              policy->actions);
    QRL_TRY(qrl_emit_circuit(&source, policy->circuit, policy->params));
    qrl_emit(&source, "\n");
    emit_head(&source, policy);
    emit_scaling(&source, policy);
    qrl_emit(&source, ENTRY_POINTS);
    return QRL_OK;
}

qrl_status qrl_policy_to_c(const qrl_policy *policy, const char *name, int32_t precision,
                           char **text) {
    QRL_REQUIRE(policy);
    QRL_REQUIRE(name);
    QRL_TRY(qrl_check_source_name(name));
    QRL_TRY(qrl_check_choice("precision", precision, QRL_PRECISION_FLOAT64, QRL_PRECISION_FLOAT32));
    const request asked = {policy, name, precision == QRL_PRECISION_FLOAT32};
    return qrl_text_build(write_file, &asked, text);
}
