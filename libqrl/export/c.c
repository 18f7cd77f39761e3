/* A qubit policy as one C99 file: a function for each kind of gate, a call for each gate, and the
 * head. */
#include "base/check.h"
#include "export/c_parts.h"
#include "export/formula.h"

#include <stdio.h>
#include <string.h>

/* The state lies on the stack, and takes 1 MiB at the most. */
enum { MOST_QUBITS = 16, LONGEST_NAME = 64 };
enum { MOST_CONTROLS = 2, NUMBERS_A_LINE = 4 };

typedef struct {
    const qrl_policy *policy;
    const qrl_circuit *circuit;
    const char *name;
    qrl_notation notation;
    size_t observables; /* those that the head reads */
    qrl_text *text;
} exporter;

/* Appends source text, expanding @, $ and ` as export/c_parts.h describes. */
static void emit(const exporter *file, const char *source) {
    static const char marks[] = "@$`";
    const bool single = file->notation.single;
    const char *const expansions[] = {file->name, single ? "float" : "double", single ? "f" : ""};
    while (*source) {
        const size_t plain = strcspn(source, marks);
        qrl_text_append(file->text, source, plain);
        source += plain;
        if (*source) {
            const char *expansion = expansions[strchr(marks, *source++) - marks];
            qrl_text_append(file->text, expansion, strlen(expansion));
        }
    }
}

/* The same for one formatted line, or part of one. */
#define EMIT(file, ...)                                                                            \
    do {                                                                                           \
        char line_[256];                                                                           \
        (void)snprintf(line_, sizeof line_, __VA_ARGS__);                                          \
        emit((file), line_);                                                                       \
    } while (0)

static void emit_reals(const exporter *file, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        emit(file, i % NUMBERS_A_LINE == 0 ? "\n    " : " ");
        qrl_write_number(file->text, &file->notation, values[i]);
        emit(file, ",");
    }
    emit(file, "\n};\n");
}

static void emit_complexes(const exporter *file, const qrl_complex *values, size_t count,
                           const char *new_line) {
    for (size_t i = 0; i < count; i++) {
        emit(file, i % (NUMBERS_A_LINE / 2) == 0 ? new_line : " ");
        emit(file, "{");
        qrl_write_number(file->text, &file->notation, creal(values[i]));
        emit(file, ", ");
        qrl_write_number(file->text, &file->notation, cimag(values[i]));
        emit(file, "},");
    }
}

static void emit_preamble(const exporter *file) {
    const qrl_policy *policy = file->policy;
    const size_t real_bytes = file->notation.single ? sizeof(float) : sizeof(double);
    EMIT(file, "/* The policy \"@\", exported by libqrl %s.\n *\n", qrl_version());
    emit(file,
         " * Observations are in the environment's own units. The functions are reentrant and\n");
    EMIT(file,
         " * use no heap. The state takes %zu bytes of stack; qubit q is bit q of its index.\n",
         2 * real_bytes * file->circuit->amplitudes);
    emit(file, " */\n");
    emit(file, qrl_c_declarations);
    EMIT(file, "\n#define @_INPUTS %u\n#define @_ACTIONS %u\n", policy->inputs, policy->actions);
    EMIT(file, "#define @_QUBITS %u\n#define @_AMPLITUDES (1u << @_QUBITS)\n",
         file->circuit->options.qubits);
}

static qrl_c_helper helper_of(const qrl_gate *gate) {
    if (gate->type->op == QRL_OP_EVOLUTION) {
        return QRL_C_EVOLVE;
    }
    return gate->type->targets == 1 ? QRL_C_APPLY : QRL_C_TRANSFORM;
}

static unsigned with_callees(qrl_c_helper helper) {
    return 1U << helper | qrl_c_helpers[helper].calls;
}

static void emit_helpers(const exporter *file) {
    const qrl_circuit *circuit = file->circuit;
    unsigned used = 0;
    size_t widest = 0;
    for (size_t i = 0; i < circuit->gate_count; i++) {
        const qrl_gate *gate = &circuit->gates[i];
        used |= with_callees(helper_of(gate));
        widest = qrl_max(widest, (size_t)gate->wire_count - gate->type->controls);
    }
    for (size_t i = 0; i < file->observables; i++) {
        used |= with_callees(circuit->observables[i].matrix ? QRL_C_EXPECT : QRL_C_PAULI);
    }
    if (used >> QRL_C_TRANSFORM & 1) {
        EMIT(file, "#define @_LARGEST_MATRIX %u\n", 1U << widest);
    }
    for (unsigned helper = 0; helper < QRL_C_HELPERS; helper++) {
        if (used >> helper & 1) {
            emit(file, "\n");
            emit(file, qrl_c_helpers[helper].source);
        }
    }
}

static void define_gate(const exporter *file, const qrl_gate_type *type) {
    static const char *const controls[MOST_CONTROLS + 1] = {"", "int control, ",
                                                            "int first, int second, "};
    static const char *const masks[MOST_CONTROLS + 1] = {"0", "1u << control",
                                                         "1u << first | 1u << second"};
    EMIT(file, "\nstatic void @_%s(@_complex *state, %s%s%s) {\n", type->name,
         controls[type->controls], type->targets == 1 ? "int qubit" : "int first, int second",
         type->angles > 0 ? ", $ angle" : "");
    if (type->angles > 0) {
        const char *angle = type->op == QRL_OP_PHASE ? "angle" : "angle / 2";
        EMIT(file, "    const $ c = cos`(%s), s = sin`(%s);\n", angle, angle);
    }
    EMIT(file, "    %sconst @_complex matrix[] = {", type->angles > 0 ? "" : "static ");
    if (qrl_c_gate_matrix(type->op)) {
        emit(file, "\n        ");
        emit(file, qrl_c_gate_matrix(type->op));
    } else {
        qrl_complex matrix[4];
        qrl_op_matrix(type->op, 0, matrix);
        emit_complexes(file, matrix, 4, "\n        ");
    }
    emit(file, "\n    };\n");
    if (type->targets == 1) {
        EMIT(file, "    @_apply(state, %s, qubit, matrix);\n}\n", masks[type->controls]);
    } else {
        emit(file, "    @_transform(state, (const int[]){first, second}, 4, matrix, 0);\n}\n");
    }
}

/* Defines the tables of gate or output `index`, whose names begin with `kind`. */
static void define_matrix(const exporter *file, const char *kind, size_t index,
                          const uint8_t *wires, size_t wire_count, const qrl_complex *entries) {
    EMIT(file, "\nstatic const int @_%s%zu_wires[] = {", kind, index);
    for (size_t i = 0; i < wire_count; i++) {
        EMIT(file, "%d%s", wires[i], i + 1 < wire_count ? ", " : "};\n");
    }
    EMIT(file, "static const @_complex @_%s%zu_matrix[] = {", kind, index);
    emit_complexes(file, entries, (size_t)1 << (2 * wire_count), "\n    ");
    emit(file, "\n};\n");
}

static void define_gates(const exporter *file) {
    bool defined[QRL_OP_UNITARY][MOST_CONTROLS + 1] = {0};
    for (size_t i = 0; i < file->circuit->gate_count; i++) {
        const qrl_gate *gate = &file->circuit->gates[i];
        const qrl_gate_type *type = gate->type;
        if (type->op == QRL_OP_UNITARY) {
            define_matrix(file, "gate", i, gate->wires, gate->wire_count, gate->matrix->entries);
        } else if (type->op == QRL_OP_EVOLUTION) {
            define_matrix(file, "gate", i, gate->wires, gate->wire_count,
                          gate->matrix->eigenvectors);
            EMIT(file, "static const $ @_gate%zu_values[] = {", i);
            emit_reals(file, gate->matrix->eigenvalues, gate->matrix->dimension);
        } else if (!defined[type->op][type->controls]) {
            define_gate(file, type);
            defined[type->op][type->controls] = true;
        }
    }
}

static void call_gate(const exporter *file, size_t index) {
    const qrl_gate *gate = &file->circuit->gates[index];
    if (gate->type->op == QRL_OP_UNITARY) {
        EMIT(file, "    @_transform(state, @_gate%zu_wires, %zu, @_gate%zu_matrix, 0", index,
             gate->matrix->dimension, index);
    } else if (gate->type->op == QRL_OP_EVOLUTION) {
        EMIT(file, "    @_evolve(state, @_gate%zu_wires, %zu, @_gate%zu_matrix, @_gate%zu_values",
             index, gate->matrix->dimension, index, index);
    } else {
        EMIT(file, "    @_%s(state", gate->type->name);
        for (uint32_t i = 0; i < gate->wire_count; i++) {
            EMIT(file, ", %d", gate->wires[i]);
        }
    }
    if (gate->type->angles > 0) {
        emit(file, ", ");
        qrl_write_trained_angle(file->text, &file->notation, file->policy, &gate->angles[0]);
    }
    emit(file, ");\n");
}

static void emit_circuit(const exporter *file) {
    emit(file, "\n/* The trained circuit, on the raw observation s. */\n"
               "static void @_circuit(@_complex *state, const $ *s) {\n"
               "    (void)state;\n    (void)s;\n");
    for (size_t i = 0; i < file->circuit->gate_count; i++) {
        call_gate(file, i);
    }
    emit(file, "}\n\n");
}

static void emit_summand(const exporter *file, size_t output, const qrl_summand *summand) {
    char letters[MOST_QUBITS + 1] = {0};
    memset(letters, 'I', file->circuit->options.qubits);
    for (uint32_t i = 0; i < summand->factor_count; i++) {
        const qrl_factor *factor = &file->circuit->factors[summand->first_factor + i];
        letters[factor->wire] = factor->letter;
    }
    EMIT(file, "    outputs[%zu] += ", output);
    qrl_write_number(file->text, &file->notation, summand->coefficient);
    EMIT(file, " * @_pauli(state, \"%s\");\n", letters);
}

static void emit_softmax(const exporter *file) {
    const qrl_circuit *circuit = file->circuit;
    EMIT(file, "#define @_OUTPUTS %zu\n", file->observables);
    for (size_t i = 0; i < file->observables; i++) {
        const qrl_observable *observable = &circuit->observables[i];
        if (observable->matrix) {
            define_matrix(file, "output", i, observable->wires, observable->wire_count,
                          observable->matrix->entries);
        }
    }
    emit(file, "\nstatic void @_observe(const @_complex *state, $ *outputs) {\n");
    for (size_t i = 0; i < file->observables; i++) {
        const qrl_observable *observable = &circuit->observables[i];
        if (observable->matrix) {
            EMIT(
                file,
                "    outputs[%zu] = @_expect(state, @_output%zu_wires, %zu, @_output%zu_matrix);\n",
                i, i, observable->matrix->dimension, i);
        }
        for (uint32_t j = 0; j < observable->summand_count; j++) {
            emit_summand(file, i, &circuit->summands[observable->first_summand + j]);
        }
    }
    emit(file, "}\n\n/* A row an action. */\nstatic const $ @_weights[@_ACTIONS * @_OUTPUTS] = {");
    emit_reals(file, qrl_policy_weights(file->policy), file->policy->actions * file->observables);
    emit(file, "\n");
    emit(file, qrl_c_softmax_head);
}

static void emit_born(const exporter *file) {
    const qrl_circuit *circuit = file->circuit;
    if (!circuit->outcome_map) {
        EMIT(file, "#define @_PARITY_QUBITS %u\n\n", qrl_circuit_parity_qubits(circuit));
        emit(file, qrl_c_parity_head);
        return;
    }
    emit(file, "/* The action of each measurement outcome. */\n"
               "static const short @_action_of[@_AMPLITUDES] = {");
    for (size_t i = 0; i < circuit->amplitudes; i++) {
        EMIT(file, "%s %d,", i % 16 == 0 ? "\n   " : "", circuit->outcome_map[i]);
    }
    emit(file, "\n};\n\n");
    emit(file, qrl_c_map_head);
}

static qrl_status write_file(const void *source, qrl_text *text) {
    exporter file = *(const exporter *)source;
    file.text = text;
    emit_preamble(&file);
    emit_helpers(&file);
    define_gates(&file);
    emit_circuit(&file);
    if (file.policy->head == QRL_HEAD_SOFTMAX) {
        emit_softmax(&file);
    } else {
        emit_born(&file);
    }
    emit(&file, "\n");
    emit(&file, qrl_c_entry_points);
    return QRL_OK;
}

static bool is_keyword(const char *name) {
    static const char keywords[] =
        " auto break case char const continue default do double else enum extern float for goto if"
        " inline int long register restrict return short signed sizeof static struct switch typedef"
        " union unsigned void volatile while ";
    char word[LONGEST_NAME + 3];
    (void)snprintf(word, sizeof word, " %s ", name);
    return strstr(keywords, word) != NULL;
}

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

static qrl_status check_name(const char *name) {
    const size_t length = strspn(name, CAPITALS "abcdefghijklmnopqrstuvwxyz0123456789_");
    QRL_TRY(qrl_check_count("the length of name", length, 0, LONGEST_NAME));
    if (length == 0 || name[length] != '\0' || strchr("0123456789", name[0]) || is_keyword(name)) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT, "name is \"%.64s\", but must be a C identifier", name);
    }
    /* strchr() finds the terminator too, as it should: "_" would make "__act". */
    if (name[0] == '_' && strchr(CAPITALS "_", name[1])) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT, "name is \"%s\", an identifier that C reserves", name);
    }
    return QRL_OK;
}

qrl_status qrl_policy_to_c(const qrl_policy *policy, const char *name, int32_t precision,
                           char **text) {
    QRL_REQUIRE(policy);
    QRL_REQUIRE(name);
    QRL_TRY(check_name(name));
    QRL_TRY(qrl_check_choice("precision", precision, QRL_PRECISION_FLOAT64, QRL_PRECISION_FLOAT32));
    QRL_TRY(qrl_check_qubit_policy(policy, "the C export"));
    QRL_TRY(qrl_check_count("the number of qubits in a C export", policy->circuit->options.qubits,
                            1, MOST_QUBITS));
    const exporter file = {
        .policy = policy,
        .circuit = policy->circuit,
        .name = name,
        .notation = {precision == QRL_PRECISION_FLOAT32, "s[", "]"},
        .observables = policy->head == QRL_HEAD_SOFTMAX ? policy->outputs : 0,
    };
    return qrl_text_build(write_file, &file, text);
}
