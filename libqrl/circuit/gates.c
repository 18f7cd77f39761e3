#include "circuit/gates.h"

#include "base/check.h"

#include <math.h>
#include <string.h>

// clang-format off

/* Parts whose amount is a multiple of one of the gate's angles. */
#define TURN(letters, angle, factor) {QRL_ROTATION, letters, angle, factor, 0}
#define PHASE(angle, factor) {QRL_GLOBAL_PHASE, "", angle, factor, 0}
#define OPTIC(op, letters, angle, factor) {QRL_PHOTONIC, letters, angle, factor, QRL_OP_##op}
/* Parts whose amount is a multiple of pi, or which have none. */
#define FIXED_TURN(letters, factor) TURN(letters, QRL_NONE, factor)
#define FIXED_PHASE(factor) PHASE(QRL_NONE, factor)
#define FLIP(letters) {QRL_FLIP, letters, QRL_NONE, 0, 0}

#define RECIPE(...) .recipe = (const qrl_part[]){__VA_ARGS__}, \
                    .parts = QRL_COUNT(((const qrl_part[]){__VA_ARGS__}))

/* Qubit angles by their generator's eigenvalues: +-1/2; 0 and +-1/2; 0 and -1. */
#define PAULI(name) {name, QRL_QUBIT_ANGLE, 0.5, 1, true}
#define CONTROLLED_PAULI(name) {name, QRL_QUBIT_ANGLE, 0.5, 1, false}
#define PROJECTOR(name) {name, QRL_QUBIT_ANGLE, 1, 1, true}
#define OPTICAL_ANGLE(name) {name, QRL_OPTICAL_ANGLE, INFINITY, INFINITY, true}
#define STRENGTH(name) {name, QRL_OPTICAL_STRENGTH, INFINITY, INFINITY, false}

#define ANGLES(...) .angle_types = {__VA_ARGS__}, \
                    .angles = QRL_COUNT(((const qrl_angle_type[]){__VA_ARGS__}))

const qrl_gate_type qrl_gate_types[] = {
    {"h", "Hadamard", .targets = 1,
     RECIPE(FIXED_TURN("Z", 1), FIXED_TURN("Y", 0.5), FIXED_PHASE(0.5))},
    {"x", "Pauli X", .targets = 1,
     RECIPE(FIXED_TURN("X", 1), FIXED_PHASE(0.5))},
    {"y", "Pauli Y", .targets = 1,
     RECIPE(FIXED_TURN("Y", 1), FIXED_PHASE(0.5))},
    {"z", "Pauli Z", .targets = 1,
     RECIPE(FIXED_TURN("Z", 1), FIXED_PHASE(0.5))},
    {"s", "diag(1, i)", .targets = 1,
     RECIPE(FIXED_TURN("Z", 0.5), FIXED_PHASE(0.25))},
    {"sdg", "The inverse of s", .targets = 1,
     RECIPE(FIXED_TURN("Z", -0.5), FIXED_PHASE(-0.25))},
    {"t", "diag(1, exp(i pi / 4))", .targets = 1,
     RECIPE(FIXED_TURN("Z", 0.25), FIXED_PHASE(0.125))},
    {"tdg", "The inverse of t", .targets = 1,
     RECIPE(FIXED_TURN("Z", -0.25), FIXED_PHASE(-0.125))},
    {"sx", "The square root of x, with the eigenvalues 1 and i", .targets = 1,
     RECIPE(FIXED_TURN("X", 0.5), FIXED_PHASE(0.25))},
    {"sxdg", "The inverse of sx", .targets = 1,
     RECIPE(FIXED_TURN("X", -0.5), FIXED_PHASE(-0.25))},
    {"id", "The identity", .targets = 1},

    {"rx", "exp(-i theta X / 2)", .targets = 1, ANGLES(PAULI("theta")),
     RECIPE(TURN("X", 0, 1))},
    {"ry", "exp(-i theta Y / 2)", .targets = 1, ANGLES(PAULI("theta")),
     RECIPE(TURN("Y", 0, 1))},
    {"rz", "exp(-i theta Z / 2)", .targets = 1, ANGLES(PAULI("theta")),
     RECIPE(TURN("Z", 0, 1))},
    {"p", "diag(1, exp(i lambda))", .targets = 1, ANGLES(PROJECTOR("lambda")),
     RECIPE(TURN("Z", 0, 1), PHASE(0, 0.5))},
    {"u", "p(lambda), then ry(theta), then p(phi)", .targets = 1,
     ANGLES(PAULI("theta"), PROJECTOR("phi"), PROJECTOR("lambda")),
     RECIPE(TURN("Z", 2, 1), PHASE(2, 0.5), TURN("Y", 0, 1), TURN("Z", 1, 1), PHASE(1, 0.5))},
    {"rot", "rz(phi), then ry(theta), then rz(omega)", .targets = 1,
     ANGLES(PAULI("phi"), PAULI("theta"), PAULI("omega")),
     RECIPE(TURN("Z", 0, 1), TURN("Y", 1, 1), TURN("Z", 2, 1))},

    {"cx", "Controlled x (CNOT)", .controls = 1, .targets = 1,
     RECIPE(FLIP("CX"))},
    {"cy", "Controlled y", .controls = 1, .targets = 1,
     RECIPE(FLIP("CY"))},
    {"cz", "Controlled z", .controls = 1, .targets = 1, .symbol = "●",
     RECIPE(FLIP("CZ"))},
    {"ch", "Controlled h", .controls = 1, .targets = 1,
     RECIPE(FIXED_TURN("IY", -0.25), FLIP("CZ"), FIXED_TURN("IY", 0.25))},
    {"swap", "Exchanges two qubits", .targets = 2, .symbol = "×",
     RECIPE(FLIP("CX"), FLIP("XC"), FLIP("CX"))},
    {"iswap", "Exchanges two qubits, times i where they differ", .targets = 2,
     RECIPE(FIXED_TURN("ZI", 0.5), FIXED_PHASE(0.25), FIXED_TURN("IZ", 0.5), FIXED_PHASE(0.25),
            FLIP("CZ"), FLIP("CX"), FLIP("XC"), FLIP("CX"))},
    {"ecr", "Echoed cross-resonance: (X I - Y X) / sqrt(2)", .targets = 2,
     RECIPE(FIXED_TURN("ZX", 0.5), FIXED_TURN("XI", 1), FIXED_PHASE(0.5))},
    {"ccx", "x with two controls (Toffoli)", .controls = 2, .targets = 1,
     RECIPE(FLIP("CCX"))},
    {"cswap", "Controlled swap (Fredkin)", .controls = 1, .targets = 2, .symbol = "×",
     RECIPE(FLIP("IXC"), FLIP("CCX"), FLIP("IXC"))},

    {"crx", "Controlled rx", .controls = 1, .targets = 1, ANGLES(CONTROLLED_PAULI("theta")),
     RECIPE(TURN("CX", 0, 1))},
    {"cry", "Controlled ry", .controls = 1, .targets = 1, ANGLES(CONTROLLED_PAULI("theta")),
     RECIPE(TURN("CY", 0, 1))},
    {"crz", "Controlled rz", .controls = 1, .targets = 1, ANGLES(CONTROLLED_PAULI("theta")),
     RECIPE(TURN("CZ", 0, 1))},
    {"cp", "Controlled p", .controls = 1, .targets = 1, ANGLES(PROJECTOR("lambda")),
     RECIPE(TURN("ZI", 0, 0.5), PHASE(0, 0.25), TURN("CZ", 0, 1))},
    {"cu", "Controlled exp(i gamma) u(theta, phi, lambda)", .controls = 1, .targets = 1,
     ANGLES(CONTROLLED_PAULI("theta"), PROJECTOR("phi"), PROJECTOR("lambda"), PROJECTOR("gamma")),
     RECIPE(TURN("ZI", 3, 1), PHASE(3, 0.5), TURN("ZI", 1, 0.5), PHASE(1, 0.25),
            TURN("ZI", 2, 0.5), PHASE(2, 0.25),
            TURN("IZ", 2, 0.5), TURN("IZ", 1, -0.5), FLIP("CX"),
            TURN("IZ", 2, -0.5), TURN("IZ", 1, -0.5), TURN("IY", 0, -0.5), FLIP("CX"),
            TURN("IY", 0, 0.5), TURN("IZ", 1, 1))},
    {"rxx", "exp(-i theta X X / 2)", .targets = 2, ANGLES(PAULI("theta")),
     RECIPE(TURN("XX", 0, 1))},
    {"ryy", "exp(-i theta Y Y / 2)", .targets = 2, ANGLES(PAULI("theta")),
     RECIPE(TURN("YY", 0, 1))},
    {"rzz", "exp(-i theta Z Z / 2)", .targets = 2, ANGLES(PAULI("theta")),
     RECIPE(TURN("ZZ", 0, 1))},
    {"rzx", "exp(-i theta Z X / 2), with Z on the first wire", .targets = 2, ANGLES(PAULI("theta")),
     RECIPE(TURN("ZX", 0, 1))},

    {"displace", "Displacement by r exp(i phi)", .targets = 1, .photonic = true,
     ANGLES(STRENGTH("r"), OPTICAL_ANGLE("phi")),
     RECIPE(OPTIC(ROTATE, "M", 1, -1), OPTIC(DISPLACE, "M", 0, 1), OPTIC(ROTATE, "M", 1, 1))},
    {"squeeze", "Squeezing by r exp(i phi)", .targets = 1, .photonic = true,
     ANGLES(STRENGTH("r"), OPTICAL_ANGLE("phi")),
     RECIPE(OPTIC(ROTATE, "M", 1, -0.5), OPTIC(SQUEEZE, "M", 0, 1), OPTIC(ROTATE, "M", 1, 0.5))},
    {"rotate", "exp(i phi n)", .targets = 1, .photonic = true, ANGLES(OPTICAL_ANGLE("phi")),
     RECIPE(OPTIC(ROTATE, "M", 0, 1))},
    {"kerr", "exp(i kappa n^2)", .targets = 1, .photonic = true, ANGLES(STRENGTH("kappa")),
     RECIPE(OPTIC(KERR, "M", 0, 1))},
    {"beamsplitter", "Transmits the amplitude cos(theta), and reflects exp(i phi) sin(theta)",
     .targets = 2, .photonic = true, ANGLES(OPTICAL_ANGLE("theta"), OPTICAL_ANGLE("phi")),
     RECIPE(OPTIC(ROTATE, "IM", 1, -1), OPTIC(BEAMSPLITTER, "MM", 0, 1),
            OPTIC(ROTATE, "IM", 1, 1))},
    {"cross_kerr", "exp(i kappa n n)", .targets = 2, .photonic = true, ANGLES(STRENGTH("kappa")),
     RECIPE(OPTIC(CROSS_KERR, "MM", 0, 1))},
};

const qrl_gate_type qrl_unitary_type =
    {"unitary", "A fixed matrix", RECIPE({QRL_MATRIX, "", QRL_NONE, 0, 0})};
/* The norm and the spread are the matrix's own. */
const qrl_gate_type qrl_evolution_type =
    {"evolution", "exp(-i time H) for a Hermitian matrix H",
     ANGLES({"time", QRL_QUBIT_ANGLE, NAN, NAN, false}), RECIPE({QRL_MATRIX, "", 0, 1, 0})};
const qrl_gate_type qrl_pauli_rotation_type =
    {"pauli_rotation", "exp(-i theta P / 2) for a Pauli product P", ANGLES(PAULI("theta")),
     RECIPE(TURN("", 0, 1))};

// clang-format on

const size_t qrl_gate_type_count = QRL_COUNT(qrl_gate_types);

const qrl_gate_type *qrl_gate_type_named(const char *name) {
    for (size_t i = 0; i < qrl_gate_type_count; i++) {
        if (qrl_gate_types[i].name[0] == name[0] && strcmp(qrl_gate_types[i].name, name) == 0) {
            return &qrl_gate_types[i];
        }
    }
    return NULL;
}
