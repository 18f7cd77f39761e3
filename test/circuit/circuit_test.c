#include "support/fixtures.h"

#include <math.h>

static double expectation(qrl_circuit *circuit, const double *params, size_t count) {
    double output = 0;
    OK(qrl_circuit_expectation(circuit, params, count, 1, NULL, 0, &output, 1));
    return output;
}

static qrl_status observe(qrl_circuit *circuit, const char *product) {
    return qrl_circuit_observe(circuit, NULL, &product, 1);
}

static qrl_status add_term(qrl_circuit *circuit, qrl_term term) {
    return qrl_circuit_add(circuit, "rx", &(uint32_t){0}, 1, &(qrl_angle){0, &term, 1}, 1);
}

Test(circuit, bad_gates_are_named_and_leave_it_as_it_was) {
    qrl_circuit *circuit = empty_circuit(2, 1, 0);
    add_rotation(circuit, "ry", 0, (qrl_term){1, 0, QRL_NONE});
    OK(observe(circuit, "Z0"));
    const int bad = QRL_ERROR_ARGUMENT;
    FAILS(qrl_circuit_add(NULL, "h", &(uint32_t){0}, 1, NULL, 0), bad, "circuit is NULL");
    FAILS(qrl_circuit_add(circuit, "cnot", &(uint32_t){0}, 1, NULL, 0), bad, "gate \"cnot\"");
    FAILS(qrl_circuit_add(circuit, "h", &(uint32_t){2}, 1, NULL, 0), bad,
          "is 2, but must be from 0 to 1");
    FAILS(qrl_circuit_add(circuit, "cx", (uint32_t[]){1, 1}, 2, NULL, 0), bad, "repeated");
    FAILS(qrl_circuit_add(circuit, "rx", &(uint32_t){0}, 1, NULL, 0), bad, "1 angle");
    FAILS(qrl_circuit_add(circuit, "rx", &(uint32_t){0}, 1, NULL, 1), bad, "angles is NULL");
    FAILS(qrl_circuit_add(circuit, "kerr", &(uint32_t){0}, 1, NULL, 1), bad, "acts on modes");
    FAILS(add_term(circuit, (qrl_term){NAN, 0, QRL_NONE}), bad, "coefficient");
    FAILS(add_term(circuit, (qrl_term){1, 1, QRL_NONE}), bad, "parameter 1");
    FAILS(add_term(circuit, (qrl_term){1, 0, 0}), bad, "input 0");
    NEAR(expectation(circuit, &(double){0.4}, 1), cos(0.4), 1e-15);
    qrl_circuit_free(circuit);
}

Test(circuit, bad_observables_are_named_and_leave_it_as_it_was) {
    static const char *const cases[][2] = {
        {"", "empty"},
        {"Z", "expected X, Y or Z"},
        {"n0", "expected X, Y or Z"},
        {"Z2", "from 0 to 1"},
        {"Z0 X0", "not Hermitian"},
        {"X0 Y0", "multiply out to i Z0"},
        {"Y1 X0 X1", "multiply out to -i Z1 X0"},
        {"Z0 I2", "from 0 to 1"},
        {"Z0 +", "at \"+\""},
        {"Z-1", "at \"Z-1\""},
        {"Z99999999999999999999999", "from 0 to 1"},
    };
    qrl_circuit *circuit = empty_circuit(2, 0, 0);
    for (size_t i = 0; i < QRL_COUNT(cases); i++) {
        FAILS(observe(circuit, cases[i][0]), QRL_ERROR_ARGUMENT, cases[i][1]);
    }
    FAILS(qrl_circuit_expectation(circuit, NULL, 0, 1, NULL, 0, NULL, 0), QRL_ERROR_ARGUMENT,
          "observe");
    OK(qrl_circuit_observe(circuit, (double[]){2, 3}, (const char *[]){" Z1\tZ0 ", "I"}, 2));
    NEAR(expectation(circuit, NULL, 0), 5, 1e-15);
    qrl_circuit_free(circuit);
}

Test(circuit, bad_runs_are_named) {
    qrl_circuit *circuit = empty_circuit(1, 1, 1);
    add_rotation(circuit, "ry", 0, (qrl_term){1, 0, 0});
    OK(observe(circuit, "Z0"));
    const double one = 1;
    const double huge = 1e300;
    double output = 0;
    FAILS(qrl_circuit_expectation(circuit, &one, 1, 2, &one, 1, &output, 2), QRL_ERROR_ARGUMENT,
          "inputs has length 1, but must have 2");
    FAILS(qrl_circuit_expectation(circuit, &(double){INFINITY}, 1, 1, &one, 1, &output, 1),
          QRL_ERROR_ARGUMENT, "params[0] is infinite");
    FAILS(qrl_circuit_expectation(circuit, &huge, 1, 1, &huge, 1, &output, 1), QRL_ERROR_NUMERIC,
          "overflowed");
    OK(qrl_circuit_expectation(circuit, &one, 1, 1, &one, 1, &output, 1));
    NEAR(output, cos(1), 1e-15);
    qrl_circuit_free(circuit);
}

Test(circuit, registers_past_the_limits_are_refused) {
    qrl_circuit_options options;
    qrl_circuit *circuit = NULL;
    OK(qrl_circuit_options_init(&options, sizeof options));
    FAILS(qrl_circuit_create(&options, &circuit), QRL_ERROR_ARGUMENT, "exactly one");
    options.qubits = 64;
    FAILS(qrl_circuit_create(&options, &circuit), QRL_ERROR_LIMIT, "qubits is 64");
    options.qubits = 0;
    options.modes = 30;
    FAILS(qrl_circuit_create(&options, &circuit), QRL_ERROR_LIMIT, "amplitudes");
}

Test(circuit, a_change_reaches_the_next_run_but_not_a_clone) {
    qrl_circuit *circuit = empty_circuit(1, 0, 0);
    OK(observe(circuit, "Z0"));
    NEAR(expectation(circuit, NULL, 0), 1, 1e-15);
    qrl_circuit *copy = NULL;
    OK(qrl_circuit_clone(circuit, &copy));
    OK(qrl_circuit_add(circuit, "x", &(uint32_t){0}, 1, NULL, 0));
    NEAR(expectation(circuit, NULL, 0), -1, 1e-15);
    qrl_circuit_free(circuit);
    NEAR(expectation(copy, NULL, 0), 1, 1e-15);
    qrl_circuit_free(copy);
}

static void check_gradient(qrl_circuit *circuit, const double *params, const double *expected) {
    double gradient[2];
    OK(observe(circuit, "Z0"));
    OK(qrl_circuit_gradient(circuit, params, 2, 1, NULL, 0, NULL, 0, NULL, 0, gradient, 2, NULL,
                            0));
    ALL_NEAR(gradient, expected, 2, 1e-6);
    qrl_circuit_free(circuit);
}

Test(circuit, a_shared_parameter_sums_its_gradients) {
    qrl_circuit *circuit = empty_circuit(1, 2, 0);
    add_rotation(circuit, "rx", 0, (qrl_term){1, 0, QRL_NONE});
    add_rotation(circuit, "rx", 0, (qrl_term){1, 0, QRL_NONE});
    check_gradient(circuit, (double[]){0.3, 0}, (double[]){-1.129285, 0});
}

Test(circuit, a_gradient_lands_in_its_own_slot) {
    qrl_circuit *circuit = empty_circuit(2, 2, 0);
    add_rotation(circuit, "ry", 0, (qrl_term){1, 0, QRL_NONE});
    add_rotation(circuit, "ry", 1, (qrl_term){1, 1, QRL_NONE});
    check_gradient(circuit, (double[]){1, 1}, (double[]){-0.841471, 0});
}

static void ansatz_state_at_zero(uint32_t qubits, double *state) {
    const double zeros[12] = {0};
    qrl_circuit_options options;
    OK(qrl_circuit_options_init(&options, sizeof options));
    options.qubits = qubits;
    qrl_circuit *circuit = NULL;
    OK(qrl_circuit_create_regqpg(&options, 1, &circuit));
    OK(qrl_circuit_state(circuit, zeros, 6 * (size_t)qubits, zeros, qubits, state,
                         (size_t)2 << qubits));
    qrl_circuit_free(circuit);
}

Test(ansatz, entangles_two_qubits_and_works_on_one) {
    double state[8];
    ansatz_state_at_zero(2, state);
    ALL_NEAR(state, ((double[]){0.5, 0, 0.5, 0, 0.5, 0, -0.5, 0}), 8, 1e-15);
    ansatz_state_at_zero(1, state);
    ALL_NEAR(state, ((double[]){sqrt(0.5), 0, sqrt(0.5), 0}), 4, 1e-15);
}
