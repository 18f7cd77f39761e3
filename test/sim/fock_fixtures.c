#include "sim/fock_fixtures.h"

#include "circuit/circuit.h"

qrl_circuit *fock_create(uint32_t modes, uint32_t cutoff, uint32_t params, uint32_t inputs) {
    qrl_circuit_options options;
    OK(qrl_circuit_options_init(&options, sizeof options));
    options.modes = modes;
    options.cutoff = cutoff;
    options.params = params;
    options.inputs = inputs;
    options.max_leak = 1;
    qrl_circuit *circuit = NULL;
    OK(qrl_circuit_create(&options, &circuit));
    return circuit;
}

void fock_add_angles(qrl_circuit *circuit, const char *gate, uint32_t a, uint32_t b,
                     const qrl_angle angles[2]) {
    const qrl_gate_type *type = qrl_gate_type_named(gate);
    OK(qrl_circuit_add(circuit, gate, (const uint32_t[]){a, b}, type->targets, angles,
                       type->angles));
}

size_t fock_add_trained(qrl_circuit *circuit, const char *gate, uint32_t a, uint32_t b,
                        size_t first_param) {
    const qrl_term terms[] = {{1, (int32_t)first_param, QRL_NONE},
                              {1, (int32_t)first_param + 1, QRL_NONE}};
    fock_add_angles(circuit, gate, a, b, (const qrl_angle[]){{0, terms, 1}, {0, terms + 1, 1}});
    return qrl_gate_type_named(gate)->angles;
}

void fock_add(qrl_circuit *circuit, const char *gate, uint32_t a, uint32_t b, double strength,
              double phase) {
    fock_add_angles(circuit, gate, a, b,
                    (const qrl_angle[]){{.constant = strength}, {.constant = phase}});
}

void fock_observe(qrl_circuit *circuit, const char *product) {
    OK(qrl_circuit_observe(circuit, NULL, &product, 1));
}

void fock_observe_photons(qrl_circuit *circuit) {
    OK(qrl_circuit_observe_wires(circuit, fock_info(circuit).modes));
}

qrl_circuit_info fock_info(const qrl_circuit *circuit) {
    qrl_circuit_info info;
    OK(qrl_circuit_get_info(circuit, &info, sizeof info));
    return info;
}

double fock_run(qrl_circuit *circuit, const double *params, const double *inputs, double *outputs) {
    const qrl_circuit_info info = fock_info(circuit);
    if (outputs) {
        OK(qrl_circuit_expectation(circuit, params, info.params, 1, inputs, info.inputs, outputs,
                                   info.outputs));
    }
    double norm = 0;
    OK(qrl_circuit_norm(circuit, params, info.params, 1, inputs, info.inputs, &norm, 1));
    return norm;
}
