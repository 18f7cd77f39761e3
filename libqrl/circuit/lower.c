#include "circuit/lower.h"

#include "circuit/angle.h"

#include <math.h>
#include <string.h>

static void place_letter(char letter, uint32_t wire, qrl_primitive *primitive) {
    if (!primitive->product.flips && letter != 'C' && letter != 'I') {
        primitive->wire = wire;
    }
    qrl_add_letter(&primitive->product, letter, wire);
    primitive->controls |= (uint32_t)(letter == 'C') << wire;
}

static void place_letters(const qrl_gate *gate, const char *letters, qrl_primitive *primitive) {
    for (size_t i = 0; letters[i]; i++) {
        place_letter(letters[i], gate->wires[i], primitive);
    }
    for (uint32_t own = qrl_pauli_wires(gate->product); own; own &= own - 1) {
        const uint32_t wire = (uint32_t)__builtin_ctz(own);
        place_letter(qrl_letter_on(gate->product, wire), wire, primitive);
    }
}

static void place_in_order(const qrl_gate *gate, const char *letters, qrl_primitive *primitive) {
    const size_t idle = strspn(letters, "I");
    primitive->wires = gate->wires + idle;
    primitive->wire_count =
        (uint32_t)(gate->matrix ? gate->wire_count : strspn(letters + idle, "M"));
    primitive->matrix = gate->matrix;
}

qrl_primitive qrl_lower(const qrl_circuit *circuit, const qrl_gate *gate, size_t index) {
    const qrl_part *part = &gate->type->recipe[index];
    qrl_primitive primitive = {.kind = part->kind, .op = part->op, .factor = part->factor};
    if (part->angle != QRL_NONE) {
        primitive.angle = qrl_gate_angle(circuit, gate, (size_t)part->angle);
    }
    switch (part->kind) {
    case QRL_ROTATION:
    case QRL_FLIP:
        place_letters(gate, part->letters, &primitive);
        if (!qrl_primitive_targets(&primitive)) {
            /* A rotation about the identity. */
            primitive.kind = QRL_GLOBAL_PHASE;
            primitive.factor /= -2;
        }
        break;
    case QRL_MATRIX:
    case QRL_PHOTONIC:
        place_in_order(gate, part->letters, &primitive);
        break;
    case QRL_GLOBAL_PHASE:
        break;
    }
    return primitive;
}

qrl_status qrl_refuse_gate(const char *reader, const qrl_circuit *circuit, const qrl_gate *gate) {
    const char *kind = gate->type->photonic ? "photonic" : "qubit";
    return QRL_FAIL(QRL_ERROR_UNSUPPORTED,
                    "%s cannot express the %s gate \"%s\", which is gate %td", reader,
                    gate->matrix ? "matrix" : kind, gate->type->name, gate - circuit->gates);
}

qrl_complex qrl_half_turns(double x) {
    static const qrl_complex axes[] = {1, I, -1, -I};
    const double quarters = round(2 * x);
    return axes[(int64_t)quarters & 3] * cexp(I * (M_PI * (x - quarters / 2)));
}

qrl_complex qrl_lowered_phase(const qrl_circuit *circuit, const double *params,
                              const double *inputs) {
    qrl_complex phase = 1;
    double fixed = 0;
    for (size_t i = 0; i < circuit->gate_count; i++) {
        const qrl_gate *gate = &circuit->gates[i];
        for (size_t j = 0; j < gate->type->parts; j++) {
            const qrl_primitive part = qrl_lower(circuit, gate, j);
            if (part.kind == QRL_GLOBAL_PHASE && part.angle) {
                phase *=
                    cexp(I * (part.factor * qrl_angle_value(circuit, part.angle, params, inputs)));
            } else if (part.kind == QRL_GLOBAL_PHASE) {
                fixed += part.factor;
            }
        }
    }
    return phase * qrl_half_turns(fixed);
}
