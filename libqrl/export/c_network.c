#include "export/c_network.h"

static const char LAYER[] =
    "\n"
    "/* The parameters are the weights, a row a unit, and then the biases. */\n"
    "static void @_layer(const $ *params, long inputs, long units, const $ *in, $ *out) {\n"
    "    for (long unit = 0; unit < units; unit++) {\n"
    "        $ sum = params[units * inputs + unit];\n"
    "        for (long i = 0; i < inputs; i++) {\n"
    "            sum += params[unit * inputs + i] * in[i];\n"
    "        }\n"
    "        out[unit] = tanh`(sum);\n"
    "    }\n"
    "}\n\n";

void qrl_emit_network(const qrl_source *source, const qrl_network_shape *shape,
                      const double *params) {
    for (uint32_t layer = 0; layer < shape->layers; layer++) {
        const size_t first = qrl_layer_offset(shape, layer);
        const size_t count = qrl_layer_offset(shape, layer + 1) - first;
        qrl_emitf(source, "static const $ @_params%u[%zu]", layer + 1, count);
        qrl_emit_reals(source, params + first, count);
    }
    qrl_emit(source, shape->layers > 0 ? LAYER : "");
    qrl_emit(source, "static void @_model(const $ *level0, $ *outputs) {\n");
    for (uint32_t i = 1; i <= shape->layers; i++) {
        qrl_emitf(source,
                  "    $ level%u[%u];\n    @_layer(@_params%u, %u, %u, level%u, level%u);\n", i,
                  shape->widths[i], i, shape->widths[i - 1], shape->widths[i], i - 1, i);
    }
    const uint32_t units = shape->widths[shape->layers];
    qrl_emitf(source,
              "    for (long i = 0; i < %u; i++) {\n        outputs[i] = level%u[i];\n    }\n"
              "    outputs[%u] = 1;\n}\n",
              units, shape->layers, units);
}
