#include "sim/lanes/lower.h"

#include "circuit/angle.h"

#include <math.h>

typedef enum { END, RX, RY, RZ, CX, CZ } action;

/* `place` is an index into the gate's wires. CX has its target there and controls on all the
 * others. A rotation is by eighths * pi / 4 + share * the gate's angle. */
typedef struct {
    action action;
    uint8_t place;
    int eighths;
    double share;
} part;

/* A gate is its parts in order, times exp(i * (sixteenths * pi / 8 + phase_share * its angle)). */
typedef struct {
    part parts[QRL_MAX_PRIMITIVES];
    int sixteenths;
    double phase_share;
} recipe;

// clang-format off
#define FIXED(action, place, eighths) {action, place, eighths, 0}
#define TURN(action, place, share) {action, place, 0, share}
#define FLIP(action, place) {action, place, 0, 0}
// clang-format on
/* Between two flips that anticommute with it, a rotation runs backward if the control is 1. */
#define CONTROLLED(action, flip)                                                                   \
    TURN(action, 1, 0.5), FLIP(flip, 1), TURN(action, 1, -0.5), FLIP(flip, 1)

/* By operation and number of controls. */
static const recipe recipes[][3] = {
    [QRL_OP_H][0] = {.parts = {FIXED(RZ, 0, 4), FIXED(RY, 0, 2)}, .sixteenths = 4},
    [QRL_OP_X][0] = {.parts = {FIXED(RX, 0, 4)}, .sixteenths = 4},
    [QRL_OP_X][1] = {.parts = {FLIP(CX, 1)}},
    [QRL_OP_X][2] = {.parts = {FLIP(CX, 2)}},
    [QRL_OP_Y][0] = {.parts = {FIXED(RY, 0, 4)}, .sixteenths = 4},
    [QRL_OP_Y][1] = {.parts = {FIXED(RZ, 1, -2), FLIP(CX, 1), FIXED(RZ, 1, 2)}},
    [QRL_OP_Z][0] = {.parts = {FIXED(RZ, 0, 4)}, .sixteenths = 4},
    [QRL_OP_Z][1] = {.parts = {FLIP(CZ, 1)}},
    [QRL_OP_S][0] = {.parts = {FIXED(RZ, 0, 2)}, .sixteenths = 2},
    [QRL_OP_SDG][0] = {.parts = {FIXED(RZ, 0, -2)}, .sixteenths = -2},
    [QRL_OP_T][0] = {.parts = {FIXED(RZ, 0, 1)}, .sixteenths = 1},
    [QRL_OP_TDG][0] = {.parts = {FIXED(RZ, 0, -1)}, .sixteenths = -1},
    [QRL_OP_SX][0] = {.parts = {FIXED(RX, 0, 2)}, .sixteenths = 2},
    [QRL_OP_RX][0] = {.parts = {TURN(RX, 0, 1)}},
    [QRL_OP_RX][1] = {.parts = {CONTROLLED(RX, CZ)}},
    [QRL_OP_RY][0] = {.parts = {TURN(RY, 0, 1)}},
    [QRL_OP_RY][1] = {.parts = {CONTROLLED(RY, CZ)}},
    [QRL_OP_RZ][0] = {.parts = {TURN(RZ, 0, 1)}},
    [QRL_OP_RZ][1] = {.parts = {CONTROLLED(RZ, CX)}},
    [QRL_OP_PHASE][0] = {.parts = {TURN(RZ, 0, 1)}, .phase_share = 0.5},
    [QRL_OP_PHASE][1] = {.parts = {TURN(RZ, 0, 0.5), CONTROLLED(RZ, CX)}, .phase_share = 0.25},
    [QRL_OP_SWAP][0] = {.parts = {FLIP(CX, 1), FLIP(CX, 0), FLIP(CX, 1)}},
    [QRL_OP_RXX][0] = {.parts = {FLIP(CX, 1), TURN(RX, 0, 1), FLIP(CX, 1)}},
    [QRL_OP_RYY][0] = {.parts = {FIXED(RZ, 1, -2), FLIP(CX, 1), TURN(RY, 0, 1), FLIP(CX, 1),
                                 FIXED(RZ, 1, 2)}},
    [QRL_OP_RZZ][0] = {.parts = {FLIP(CX, 1), TURN(RZ, 1, 1), FLIP(CX, 1)}},
};

static const recipe *recipe_of(const qrl_gate *gate) {
    return &recipes[gate->type->op][gate->type->controls];
}

static qrl_primitive lower_part(const qrl_gate *gate, const part *source) {
    const uint32_t wire = gate->wires[source->place];
    if (source->action != CX && source->action != CZ) {
        return (qrl_primitive){.axis = (qrl_axis)(source->action - RX),
                               .wire = wire,
                               .eighths = source->eighths,
                               .share = source->share,
                               .angle = source->share != 0 ? gate->angles : NULL};
    }
    uint32_t wires = 0;
    for (size_t i = 0; i < gate->wire_count; i++) {
        wires |= 1U << gate->wires[i];
    }
    const uint32_t target = source->action == CX ? 1U << wire : QRL_SIGN_BIT;
    return (qrl_primitive){.flip = {wires & ~target, target}};
}

size_t qrl_lower_gate(const qrl_gate *gate, qrl_primitive primitives[QRL_MAX_PRIMITIVES]) {
    const part *parts = recipe_of(gate)->parts;
    size_t count = 0;
    for (; count < QRL_MAX_PRIMITIVES && parts[count].action != END; count++) {
        primitives[count] = lower_part(gate, &parts[count]);
    }
    return count;
}

qrl_complex qrl_lowered_phase(const qrl_circuit *circuit, const double *params,
                              const double *inputs) {
    qrl_complex phase = 1;
    int sixteenths = 0;
    for (size_t i = 0; i < circuit->gate_count; i++) {
        const qrl_gate *gate = &circuit->gates[i];
        const recipe *how = recipe_of(gate);
        sixteenths = (sixteenths + how->sixteenths) % 16;
        if (how->phase_share != 0) {
            const double angle = qrl_angle_value(circuit, gate->angles, params, inputs);
            phase *= cexp(I * (how->phase_share * angle));
        }
    }
    return phase * cexp(I * (sixteenths * M_PI / 8));
}
