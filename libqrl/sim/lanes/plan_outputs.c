/* Turns a circuit's outputs into bit masks and lists of outcomes. */
#include "base/memory.h"
#include "sim/lanes/plan.h"

static qrl_pauli pauli_of(const qrl_circuit *circuit, const qrl_summand *summand) {
    const qrl_pauli_masks masks = qrl_summand_masks(circuit, summand);
    return (qrl_pauli){.flips = (uint16_t)masks.flips,
                       .signs = (uint16_t)masks.signs,
                       .imaginary = masks.imaginary,
                       .coefficient = masks.coefficient};
}

/* A counting sort of the outcomes by group. */
static qrl_status list_members(qrl_lanes_plan *plan) {
    const qrl_circuit *circuit = plan->circuit;
    QRL_ALLOC(plan->members, circuit->amplitudes);
    QRL_ALLOC(plan->group_starts, circuit->groups + 1);
    for (size_t outcome = 0; outcome < circuit->amplitudes; outcome++) {
        plan->group_starts[qrl_circuit_group_of(circuit, outcome)]++;
    }
    for (size_t group = 0; group < circuit->groups; group++) {
        plan->group_starts[group + 1] += plan->group_starts[group];
    }
    for (size_t outcome = circuit->amplitudes; outcome-- > 0;) {
        const uint32_t place = --plan->group_starts[qrl_circuit_group_of(circuit, outcome)];
        plan->members[place] = (uint16_t)outcome;
    }
    return QRL_OK;
}

qrl_status qrl_plan_outputs(qrl_lanes_plan *plan) {
    const qrl_circuit *circuit = plan->circuit;
    if (circuit->groups) {
        return list_members(plan);
    }
    QRL_ALLOC(plan->paulis, circuit->summand_count);
    for (size_t i = 0; i < circuit->summand_count; i++) {
        plan->paulis[i] = pauli_of(circuit, &circuit->summands[i]);
    }
    return QRL_OK;
}
