#include "export/c_parts.h"

#define CALLS(helper) (1U << QRL_C_##helper)

static const char MULTIPLY_ADD[] =
    "/* Returns sum + a * b. */\n"
    "static @_complex @_multiply_add(@_complex sum, @_complex a, @_complex b) {\n"
    "    sum.re += a.re * b.re - a.im * b.im;\n"
    "    sum.im += a.re * b.im + a.im * b.re;\n"
    "    return sum;\n"
    "}\n";

static const char APPLY[] =
    "/* Applies a 2 x 2 matrix to a qubit, where the qubits in the mask are all 1. */\n"
    "static void @_apply(@_complex *state, unsigned mask, int qubit, const @_complex *m) {\n"
    "    const @_complex zero = {0, 0};\n"
    "    const unsigned bit = 1u << qubit;\n"
    "    for (unsigned i = 0; i < @_AMPLITUDES; i++) {\n"
    "        if ((i & (mask | bit)) == mask) {\n"
    "            const @_complex a = state[i], b = state[i | bit];\n"
    "            state[i] = @_multiply_add(@_multiply_add(zero, m[0], a), m[1], b);\n"
    "            state[i | bit] = @_multiply_add(@_multiply_add(zero, m[2], a), m[3], b);\n"
    "        }\n"
    "    }\n"
    "}\n";

static const char SPREAD[] =
    "/* Moves bit j of a matrix's index to the place of wires[j] in the state's index. */\n"
    "static unsigned @_spread(const int *wires, unsigned index) {\n"
    "    unsigned spread = 0;\n"
    "    for (; index > 0; index >>= 1) {\n"
    "        spread |= (index & 1) << *wires++;\n"
    "    }\n"
    "    return spread;\n"
    "}\n";

static const char TRANSFORM[] =
    "/* Applies an n x n matrix, or its adjoint, to some wires. */\n"
    "static void @_transform(@_complex *state, const int *wires, unsigned n,\n"
    "        const @_complex *matrix, int adjoint) {\n"
    "    const unsigned mask = @_spread(wires, n - 1);\n"
    "    @_complex old[@_LARGEST_MATRIX];\n"
    "    for (unsigned rest = 0; rest < @_AMPLITUDES; rest++) {\n"
    "        if (rest & mask) {\n"
    "            continue;\n"
    "        }\n"
    "        for (unsigned j = 0; j < n; j++) {\n"
    "            old[j] = state[rest | @_spread(wires, j)];\n"
    "        }\n"
    "        for (unsigned i = 0; i < n; i++) {\n"
    "            @_complex sum = {0, 0};\n"
    "            for (unsigned j = 0; j < n; j++) {\n"
    "                @_complex entry = matrix[adjoint ? j * n + i : i * n + j];\n"
    "                entry.im = adjoint ? -entry.im : entry.im;\n"
    "                sum = @_multiply_add(sum, entry, old[j]);\n"
    "            }\n"
    "            state[rest | @_spread(wires, i)] = sum;\n"
    "        }\n"
    "    }\n"
    "}\n";

static const char EVOLVE[] =
    "/* Applies exp(-i angle H), given the eigenvectors and eigenvalues of H. */\n"
    "static void @_evolve(@_complex *state, const int *wires, unsigned n,\n"
    "        const @_complex *vectors, const $ *values, $ angle) {\n"
    "    const @_complex zero = {0, 0};\n"
    "    const unsigned mask = @_spread(wires, n - 1);\n"
    "    @_transform(state, wires, n, vectors, 1);\n"
    "    for (unsigned j = 0; j < n; j++) {\n"
    "        const @_complex phase = {cos`(angle * values[j]), -sin`(angle * values[j])};\n"
    "        const unsigned bits = @_spread(wires, j);\n"
    "        for (unsigned i = 0; i < @_AMPLITUDES; i++) {\n"
    "            if ((i & mask) == bits) {\n"
    "                state[i] = @_multiply_add(zero, phase, state[i]);\n"
    "            }\n"
    "        }\n"
    "    }\n"
    "    @_transform(state, wires, n, vectors, 0);\n"
    "}\n";

static const char PAULI[] =
    "/* The expectation of a Pauli product, given as a letter a qubit from qubit 0 on. */\n"
    "static $ @_pauli(const @_complex *state, const char *letters) {\n"
    "    $ sum = 0;\n"
    "    for (unsigned i = 0; i < @_AMPLITUDES; i++) {\n"
    "        @_complex a = state[i];\n"
    "        unsigned image = i;\n"
    "        for (int q = 0; q < @_QUBITS; q++) {\n"
    "            const int flips = letters[q] == 'X' || letters[q] == 'Y';\n"
    "            const int negates = (letters[q] == 'Y' || letters[q] == 'Z') && (i >> q & 1);\n"
    "            image ^= (unsigned)flips << q;\n"
    "            a = letters[q] == 'Y' ? (@_complex){-a.im, a.re} : a;\n"
    "            a = negates ? (@_complex){-a.re, -a.im} : a;\n"
    "        }\n"
    "        sum += state[image].re * a.re + state[image].im * a.im;\n"
    "    }\n"
    "    return sum;\n"
    "}\n";

static const char EXPECT[] =
    "/* The expectation of an n x n Hermitian matrix on some wires. */\n"
    "static $ @_expect(const @_complex *state, const int *wires, unsigned n,\n"
    "        const @_complex *matrix) {\n"
    "    const unsigned mask = @_spread(wires, n - 1);\n"
    "    $ total = 0;\n"
    "    for (unsigned rest = 0; rest < @_AMPLITUDES; rest++) {\n"
    "        for (unsigned i = 0; i < n && !(rest & mask); i++) {\n"
    "            const @_complex a = state[rest | @_spread(wires, i)];\n"
    "            @_complex sum = {0, 0};\n"
    "            for (unsigned j = 0; j < n; j++) {\n"
    "                sum = @_multiply_add(sum, matrix[i * n + j], state[rest | @_spread(wires, "
    "j)]);\n"
    "            }\n"
    "            total += a.re * sum.re + a.im * sum.im;\n"
    "        }\n"
    "    }\n"
    "    return total;\n"
    "}\n";

const qrl_c_part qrl_c_helpers[QRL_C_HELPERS] = {
    [QRL_C_MULTIPLY_ADD] = {MULTIPLY_ADD, 0},
    [QRL_C_APPLY] = {APPLY, CALLS(MULTIPLY_ADD)},
    [QRL_C_SPREAD] = {SPREAD, 0},
    [QRL_C_TRANSFORM] = {TRANSFORM, CALLS(MULTIPLY_ADD) | CALLS(SPREAD)},
    [QRL_C_EVOLVE] = {EVOLVE, CALLS(MULTIPLY_ADD) | CALLS(SPREAD) | CALLS(TRANSFORM)},
    [QRL_C_PAULI] = {PAULI, 0},
    [QRL_C_EXPECT] = {EXPECT, CALLS(MULTIPLY_ADD) | CALLS(SPREAD)},
};

const char *qrl_c_gate_matrix(qrl_op op) {
    static const char *const matrices[] = {
        [QRL_OP_RX] = "{c, 0}, {0, -s}, {0, -s}, {c, 0}",
        [QRL_OP_RY] = "{c, 0}, {-s, 0}, {s, 0}, {c, 0}",
        [QRL_OP_RZ] = "{c, -s}, {0, 0}, {0, 0}, {c, s}",
        [QRL_OP_PHASE] = "{1, 0}, {0, 0}, {0, 0}, {c, s}",
        [QRL_OP_SWAP] = "{1, 0}, {0, 0}, {0, 0}, {0, 0},\n"
                        "        {0, 0}, {0, 0}, {1, 0}, {0, 0},\n"
                        "        {0, 0}, {1, 0}, {0, 0}, {0, 0},\n"
                        "        {0, 0}, {0, 0}, {0, 0}, {1, 0}",
        [QRL_OP_RXX] = "{c, 0}, {0, 0}, {0, 0}, {0, -s},\n"
                       "        {0, 0}, {c, 0}, {0, -s}, {0, 0},\n"
                       "        {0, 0}, {0, -s}, {c, 0}, {0, 0},\n"
                       "        {0, -s}, {0, 0}, {0, 0}, {c, 0}",
        [QRL_OP_RYY] = "{c, 0}, {0, 0}, {0, 0}, {0, s},\n"
                       "        {0, 0}, {c, 0}, {0, -s}, {0, 0},\n"
                       "        {0, 0}, {0, -s}, {c, 0}, {0, 0},\n"
                       "        {0, s}, {0, 0}, {0, 0}, {c, 0}",
        [QRL_OP_RZZ] = "{c, -s}, {0, 0}, {0, 0}, {0, 0},\n"
                       "        {0, 0}, {c, s}, {0, 0}, {0, 0},\n"
                       "        {0, 0}, {0, 0}, {c, s}, {0, 0},\n"
                       "        {0, 0}, {0, 0}, {0, 0}, {c, -s}",
    };
    return matrices[op];
}

const char qrl_c_declarations[] =
    "#include <math.h>\n"
    "\n"
    "#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__\n"
    "#error \"Build this file without -ffast-math, which removes its check for NaN.\"\n"
    "#endif\n"
    "\n"
    "/* The most probable action, the lowest at a tie; -1 if a number is not finite. */\n"
    "int @_act(const $ *observation);\n"
    "/* Writes each action's probability, or NaN for all where @_act() gives -1. */\n"
    "void @_probabilities(const $ *observation, $ *out);\n"
    "\n"
    "typedef struct {\n"
    "    $ re, im;\n"
    "} @_complex;\n";

const char qrl_c_parity_head[] =
    "/* An outcome's action is its top qubits, followed by the parity of the others. */\n"
    "static void @_head(const @_complex *state, $ *out) {\n"
    "    for (int action = 0; action < @_ACTIONS; action++) {\n"
    "        out[action] = 0;\n"
    "    }\n"
    "    for (unsigned i = 0; i < @_AMPLITUDES; i++) {\n"
    "        unsigned action = i >> @_PARITY_QUBITS << 1;\n"
    "        for (int q = 0; q < @_PARITY_QUBITS; q++) {\n"
    "            action ^= i >> q & 1;\n"
    "        }\n"
    "        out[action] += state[i].re * state[i].re + state[i].im * state[i].im;\n"
    "    }\n"
    "}\n";

const char qrl_c_map_head[] =
    "static void @_head(const @_complex *state, $ *out) {\n"
    "    for (int action = 0; action < @_ACTIONS; action++) {\n"
    "        out[action] = 0;\n"
    "    }\n"
    "    for (unsigned i = 0; i < @_AMPLITUDES; i++) {\n"
    "        out[@_action_of[i]] += state[i].re * state[i].re + state[i].im * state[i].im;\n"
    "    }\n"
    "}\n";

const char qrl_c_softmax_head[] =
    "/* The softmax of the weights times the outputs. */\n"
    "static void @_head(const @_complex *state, $ *out) {\n"
    "    $ outputs[@_OUTPUTS] = {0};\n"
    "    $ largest = -($)INFINITY, total = 0;\n"
    "    @_observe(state, outputs);\n"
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

const char qrl_c_entry_points[] =
    "static int @_all_finite(const $ *values, long count) {\n"
    "    int all = 1;\n"
    "    for (long i = 0; i < count; i++) {\n"
    "        all = all && isfinite(values[i]);\n"
    "    }\n"
    "    return all;\n"
    "}\n"
    "\n"
    "void @_probabilities(const $ *observation, $ *out) {\n"
    "    @_complex state[@_AMPLITUDES] = {{1, 0}};\n"
    "    if (@_all_finite(observation, @_INPUTS)) {\n"
    "        @_circuit(state, observation);\n"
    "        @_head(state, out);\n"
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
