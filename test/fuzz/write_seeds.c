/* Writes valid inputs of each kind into the folders model, checkpoint and observable. */
#include "faults/specimens.h"

#include <stdio.h>

/* It has a Pauli rotation, and enough parameters for them to be packed. */
static void write_wide_model(void) {
    qrl_circuit_options options;
    qrl_circuit *circuit = NULL;
    qrl_policy *policy = NULL;
    MUST(qrl_circuit_options_init(&options, sizeof options));
    options.qubits = 2;
    options.params = 1025;
    MUST(qrl_circuit_create(&options, &circuit));
    MUST(qrl_circuit_add_pauli_rotation(circuit, "X0 Y1", &(qrl_angle){.constant = 0.5}));
    MUST(qrl_policy_create(circuit, NULL, &policy));
    MUST(qrl_policy_save(policy, "model/seed_wide"));
    qrl_policy_free(policy);
    qrl_circuit_free(circuit);
}

static void write_specimen(specimen kind) {
    specimen_set set = specimens_create(kind, 2);
    qrl_policy *spaced = NULL;
    char path[32];
    snprintf(path, sizeof path, "model/seed%d", kind);
    MUST(qrl_policy_save(set.policy, path));
    snprintf(path, sizeof path, "model/seed_spaced%d", kind);
    MUST(spaced_policy(set.circuit, &spaced));
    MUST(qrl_policy_save(spaced, path));
    snprintf(path, sizeof path, "checkpoint/seed%d", kind);
    MUST(qrl_trainer_save(set.trainer, path));
    snprintf(path, sizeof path, "observable/seed%d", kind);
    FILE *file = fopen(path, "w");
    MUST_HOLD(file != NULL);
    fputs(kind == SPECIMEN_FOCK ? "n0 x1\np0\nI" : "X0 Y1 Z2\nI\nZ1", file);
    MUST_HOLD(fclose(file) == 0);
    qrl_policy_free(spaced);
    specimens_free(&set);
}

int main(void) {
    for (specimen kind = 0; kind < SPECIMENS; kind++) {
        write_specimen(kind);
    }
    write_wide_model();
    return 0;
}
