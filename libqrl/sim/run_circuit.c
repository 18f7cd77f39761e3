/* The public calls that simulate a circuit. */
#include "base/check.h"
#include "base/memory.h"
#include "sim/simulator.h"

static void free_simulator(void *simulator) { qrl_simulator_free(simulator); }

/* Checks the arguments that all runs share, compiles if need be, and sets the parameters. */
static qrl_status prepare(qrl_circuit *circuit, const double *params, size_t params_length,
                          size_t batch, const double *inputs, size_t inputs_length) {
    QRL_TRY(qrl_check_numbers("params", params, params_length, circuit->options.params));
    QRL_TRY(qrl_check_numbers("inputs", inputs, inputs_length,
                              qrl_product(batch, circuit->options.inputs)));
    if (!circuit->compiled) {
        qrl_simulator *simulator = NULL;
        QRL_TRY(qrl_simulator_create(circuit, &simulator));
        circuit->compiled = simulator;
        circuit->free_compiled = free_simulator;
    }
    qrl_simulator_set_params(circuit->compiled, params);
    return QRL_OK;
}

static qrl_status require_observables(const qrl_circuit *circuit) {
    if (circuit->observable_count == 0) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT, "the circuit has no outputs; observe something first");
    }
    return QRL_OK;
}

qrl_status qrl_circuit_get_info(const qrl_circuit *circuit, qrl_circuit_info *info, size_t size) {
    QRL_REQUIRE(circuit);
    const qrl_circuit_options *options = &circuit->options;
    qrl_circuit_info ours = {
        .qubits = options->qubits,
        .modes = options->modes,
        .cutoff = options->cutoff,
        .params = options->params,
        .inputs = options->inputs,
        .outputs = (uint32_t)circuit->observable_count,
        .gates = (uint32_t)circuit->gate_count,
        .engine = qrl_engine_of(circuit),
        .precision = options->precision,
        .amplitudes = circuit->amplitudes,
        .max_leak = options->max_leak,
    };
    return qrl_struct_write("info", &ours, sizeof ours, info, size);
}

qrl_status qrl_circuit_state(qrl_circuit *circuit, const double *params, size_t params_length,
                             const double *inputs, size_t inputs_length, double *state,
                             size_t state_length) {
    QRL_ENTER_CIRCUIT(circuit);
    QRL_TRY(qrl_check_array("state", state, state_length, 2 * circuit->amplitudes));
    QRL_TRY(prepare(circuit, params, params_length, 1, inputs, inputs_length));
    return qrl_simulator_state(circuit->compiled, inputs, circuit->threads, state);
}

qrl_status qrl_circuit_expectation(qrl_circuit *circuit, const double *params, size_t params_length,
                                   size_t batch, const double *inputs, size_t inputs_length,
                                   double *outputs, size_t outputs_length) {
    QRL_ENTER_CIRCUIT(circuit);
    QRL_TRY(require_observables(circuit));
    QRL_TRY(qrl_check_array("outputs", outputs, outputs_length,
                            qrl_product(batch, circuit->observable_count)));
    QRL_TRY(prepare(circuit, params, params_length, batch, inputs, inputs_length));
    const qrl_job job = {
        .count = batch, .inputs = inputs, .outputs = outputs, .threads = circuit->threads};
    return qrl_simulator_run(circuit->compiled, &job);
}

qrl_status qrl_circuit_norm(qrl_circuit *circuit, const double *params, size_t params_length,
                            size_t batch, const double *inputs, size_t inputs_length, double *norms,
                            size_t norms_length) {
    QRL_ENTER_CIRCUIT(circuit);
    QRL_TRY(qrl_check_array("norms", norms, norms_length, batch));
    QRL_TRY(prepare(circuit, params, params_length, batch, inputs, inputs_length));
    if (!qrl_simulator_traits(circuit->compiled).leaks) {
        for (size_t i = 0; i < batch; i++) {
            norms[i] = 1;
        }
        return QRL_OK;
    }
    const qrl_job job = {.count = batch,
                         .inputs = inputs,
                         .norms = norms,
                         .any_leak = true,
                         .threads = circuit->threads};
    return qrl_simulator_run(circuit->compiled, &job);
}

static qrl_status run_with_unit_weights(qrl_circuit *circuit, qrl_job *job) {
    const size_t length = qrl_product(job->count, circuit->observable_count);
    double *ones = NULL;
    QRL_ALLOC(ones, length);
    for (size_t i = 0; i < length; i++) {
        ones[i] = 1;
    }
    job->d_outputs = ones;
    const qrl_status status = qrl_simulator_run(circuit->compiled, job);
    free(ones);
    return status;
}

qrl_status qrl_circuit_gradient(qrl_circuit *circuit, const double *params, size_t params_length,
                                size_t batch, const double *inputs, size_t inputs_length,
                                const double *weights, size_t weights_length, double *outputs,
                                size_t outputs_length, double *d_params, size_t d_params_length,
                                double *d_inputs, size_t d_inputs_length) {
    QRL_ENTER_CIRCUIT(circuit);
    QRL_TRY(require_observables(circuit));
    const size_t all_outputs = qrl_product(batch, circuit->observable_count);
    const size_t row = circuit->options.params;
    const bool per_sample = d_params_length != row && d_params_length == qrl_product(batch, row);
    if (weights || weights_length > 0) {
        QRL_TRY(qrl_check_numbers("weights", weights, weights_length, all_outputs));
    }
    QRL_TRY(qrl_check_optional("outputs", outputs, outputs_length, all_outputs));
    QRL_TRY(qrl_check_optional("d_params", d_params, d_params_length,
                               per_sample ? d_params_length : row));
    QRL_TRY(qrl_check_optional("d_inputs", d_inputs, d_inputs_length,
                               qrl_product(batch, circuit->options.inputs)));
    QRL_TRY(prepare(circuit, params, params_length, batch, inputs, inputs_length));
    qrl_job job = {.count = batch,
                   .inputs = inputs,
                   .outputs = outputs,
                   .d_outputs = weights,
                   .d_params = d_params,
                   .d_inputs = d_inputs,
                   .per_sample = per_sample,
                   .threads = circuit->threads};
    return weights ? qrl_simulator_run(circuit->compiled, &job)
                   : run_with_unit_weights(circuit, &job);
}
