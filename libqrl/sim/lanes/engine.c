#include "sim/engine.h"

static qrl_status compile(const qrl_circuit *circuit, void **plan) {
    (void)circuit;
    (void)plan;
    return QRL_FAIL(QRL_ERROR_UNSUPPORTED, "this build has no lanes engine");
}

const qrl_engine_table qrl_lanes_engine = {.compile = compile};
