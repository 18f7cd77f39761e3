#include "sim/dense_fixtures.h"

#include "sim/dense/plan.h"

void run_tiled(const qrl_circuit *circuit, unsigned tile_bits, const double *params,
               const qrl_job *job, double *state) {
    void *plan = NULL;
    void *workspace = NULL;
    OK(qrl_dense_compile(circuit, tile_bits, &plan));
    OK(qrl_dense_engine.create_workspace(plan, &workspace));
    qrl_dense_engine.bind(workspace, params);
    OK(qrl_dense_engine.backward(workspace, job));
    if (state) {
        OK(qrl_dense_engine.state(workspace, job->inputs, job->threads, state));
    }
    qrl_dense_engine.free_workspace(workspace);
    qrl_dense_engine.free_plan(plan);
}
