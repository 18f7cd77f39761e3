/* Writes a valid input of each kind into the folders model, checkpoint and observable. */
#include "faults/specimens.h"

#include <stdio.h>

int main(void) {
    for (specimen kind = 0; kind < SPECIMENS; kind++) {
        specimen_set set = specimens_create(kind, 1);
        char path[32];
        snprintf(path, sizeof path, "model/seed%d", kind);
        MUST(qrl_policy_save(set.policy, path));
        snprintf(path, sizeof path, "checkpoint/seed%d", kind);
        MUST(qrl_trainer_save(set.trainer, path));
        snprintf(path, sizeof path, "observable/seed%d", kind);
        FILE *file = fopen(path, "w");
        MUST_HOLD(file != NULL);
        fputs(kind == SPECIMEN_FOCK ? "n0 x1\np0\nI" : "X0 Y1 Z2\nI\nZ1", file);
        MUST_HOLD(fclose(file) == 0);
        specimens_free(&set);
    }
    return 0;
}
