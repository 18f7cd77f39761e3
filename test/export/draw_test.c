#include "circuit/circuit.h"
#include "support/sketch.h"

#include <stdlib.h>
#include <string.h>

static qrl_circuit *empty_circuit(uint32_t qubits, uint32_t modes) {
    qrl_circuit_options options;
    OK(qrl_circuit_options_init(&options, sizeof options));
    options.qubits = qubits;
    options.modes = modes;
    options.params = options.inputs = 2;
    qrl_circuit *circuit = NULL;
    OK(qrl_circuit_create(&options, &circuit));
    return circuit;
}

static char *draw_and_free(qrl_circuit *circuit) {
    char *text = NULL;
    OK(qrl_circuit_draw(circuit, &text));
    qrl_circuit_free(circuit);
    return text;
}

static void check_drawing(qrl_circuit *circuit, const char *expected) {
    char *text = draw_and_free(circuit);
    cr_assert(strcmp(text, expected) == 0, "drew\n%s", text);
    qrl_text_free(text);
}

static size_t occurrences(const char *text, const char *word) {
    size_t count = 0;
    for (; *text; text++) {
        count += *text == *word && strncmp(text, word, strlen(word)) == 0;
    }
    return count;
}

Test(draw, qubit_gates_and_observables) {
    qrl_circuit *circuit = empty_circuit(3, 0);
    const qrl_angle angle = {0.3, &(qrl_term){-2, 0, 1}, 1};
    OK(qrl_circuit_add(circuit, "h", (uint32_t[]){0}, 1, NULL, 0));
    OK(qrl_circuit_add(circuit, "cry", (uint32_t[]){0, 2}, 2, &angle, 1));
    OK(qrl_circuit_add(circuit, "ccx", (uint32_t[]){0, 2, 1}, 3, NULL, 0));
    OK(qrl_circuit_add(circuit, "swap", (uint32_t[]){0, 1}, 2, NULL, 0));
    OK(qrl_circuit_add(circuit, "rzz", (uint32_t[]){2, 1}, 2, &(qrl_angle){0}, 1));
    OK(qrl_circuit_add(circuit, "cz", (uint32_t[]){1, 0}, 2, NULL, 0));
    OK(qrl_circuit_observe(circuit, (double[]){0.5, -1, 2}, (const char *[]){"X0 Z1", "Y2", "I"},
                           3));
    check_drawing(circuit, "q0: ──H─────────●─────────●──×──────────●──\n"
                           "                │         │  │          │\n"
                           "q1: ────────────┼─────────X──×───[1]────●──\n"
                           "                │         │       │\n"
                           "q2: ─────RY(0.3-2·θ0·s1)──●─────RZZ(0)─────\n"
                           "\n"
                           "out0 = 0.5 X0 Z1 - Y2 + 2\n");
}

Test(draw, matrices_and_long_angles) {
    qrl_circuit *circuit = empty_circuit(2, 0);
    const double identity[32] = {[0] = 1, [10] = 1, [20] = 1, [30] = 1};
    const qrl_angle angle = {1, (qrl_term[]){{1, 1, QRL_NONE}, {-1, QRL_NONE, 0}}, 2};
    OK(qrl_circuit_add_unitary(circuit, (uint32_t[]){1, 0}, 2, identity, 32));
    OK(qrl_circuit_add_evolution(circuit, (uint32_t[]){0, 1}, 2, identity, 32, &angle));
    OK(qrl_circuit_observe_matrix(circuit, (uint32_t[]){1, 0}, 2, identity, 32));
    check_drawing(circuit, "q0: ────[1]────evolution(a0)──\n"
                           "         │           │\n"
                           "q1: ──unitary───────[1]───────\n"
                           "\n"
                           "a0 = 1+θ1-s0\n"
                           "out0 = matrix on q1, q0\n");
}

Test(draw, several_angles_and_pauli_rotations) {
    qrl_circuit *circuit = empty_circuit(3, 0);
    const qrl_term term = {1, 0, QRL_NONE};
    const qrl_angle angles[] = {{0, &term, 1}, {0.5, &term, 1}, {2, NULL, 0}, {0, NULL, 0}};
    OK(qrl_circuit_add(circuit, "cu", (uint32_t[]){1, 0}, 2, angles, 4));
    OK(qrl_circuit_add(circuit, "cswap", (uint32_t[]){1, 2, 0}, 3, NULL, 0));
    OK(qrl_circuit_add_pauli_rotation(circuit, "Y2 X0", angles));
    OK(qrl_circuit_add_pauli_rotation(circuit, "I", angles + 2));
    check_drawing(circuit, "q0: ──U(θ0,a0,2,0)──×──R[X](θ0)──R[I](2)──\n"
                           "           │        │     │\n"
                           "q1: ───────●────────●─────┼───────────────\n"
                           "                    │     │\n"
                           "q2: ────────────────×────[Y]──────────────\n"
                           "\n"
                           "a0 = 0.5+θ0\n");
}

Test(draw, photonic_gates) {
    qrl_circuit *circuit = empty_circuit(0, 2);
    const qrl_angle angles[] = {{0, &(qrl_term){1, 0, QRL_NONE}, 1}, {0.5, NULL, 0}};
    OK(qrl_circuit_add(circuit, "beamsplitter", (uint32_t[]){0, 1}, 2, angles, 2));
    OK(qrl_circuit_observe(circuit, NULL, (const char *[]){"n1"}, 1));
    check_drawing(circuit, "m0: ──beamsplitter(θ0,0.5)──\n"
                           "               │\n"
                           "m1: ──────────[1]───────────\n"
                           "\n"
                           "out0 = n1\n");
}

Test(draw, no_gates) { check_drawing(empty_circuit(2, 0), "q0: ──\n\nq1: ──\n"); }

Test(draw, folds_to_a_terminal_and_loses_no_gate) {
    qrl_random stream = {1};
    for (uint32_t qubits = 1; qubits <= 12; qubits++) {
        sketch drawn;
        sketch_at_random(&stream, qubits, 100, &drawn);
        drawn.outputs = 0;
        size_t with_angles = 0;
        for (size_t i = 0; i < drawn.gate_count; i++) {
            with_angles += drawn.gates[i].angle_count > 0;
        }
        char *text = draw_and_free(sketch_build(&drawn, QRL_ENGINE_AUTO, QRL_PRECISION_FLOAT64));
        CHECK(occurrences(text, "(") == with_angles && occurrences(text, " \n") == 0);
        size_t width = 0;
        for (const char *byte = text; *byte; byte++) {
            width = *byte == '\n' ? 0 : width + ((*byte & 0xc0) != 0x80);
            CHECK(width <= 80);
        }
        qrl_text_free(text);
    }
}

/* Work that grew with the square of the gates would take minutes here. */
Test(draw, a_very_long_circuit, .timeout = 60) {
    enum { GATES = 200000 };
    qrl_circuit *circuit = empty_circuit(2, 0);
    for (uint32_t i = 0; i < GATES; i++) {
        OK(qrl_circuit_add(circuit, "cx", (uint32_t[]){i % 2, 1 - i % 2}, 2, NULL, 0));
    }
    char *text = draw_and_free(circuit);
    CHECK(occurrences(text, "X") == GATES);
    qrl_text_free(text);
}

Test(draw, null_arguments) {
    char *text = NULL;
    FAILS(qrl_circuit_draw(NULL, &text), QRL_ERROR_ARGUMENT, "circuit");
    qrl_circuit *circuit = empty_circuit(1, 0);
    FAILS(qrl_circuit_draw(circuit, NULL), QRL_ERROR_ARGUMENT, "text");
    qrl_circuit_free(circuit);
}
