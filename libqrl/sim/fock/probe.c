/* The circuits by which the self-check reaches the Fock kernel. */
#include "sim/trial.h"

/* A beamsplitter has a block of every size up to the cutoff. Its fibers are adjacent on the upper
 * two of three modes, if the cutoff is a multiple of the vector's width, and otherwise apart. */
static qrl_status probe_blocks(qrl_findings *findings, uint32_t modes, uint32_t cutoff) {
    qrl_trial t =
        qrl_trial_begin(findings, (qrl_circuit_options){.modes = modes, .cutoff = cutoff});
    qrl_trial_add(&t, "displace", "0", 2);
    qrl_trial_add(&t, "displace", "1", 2);
    qrl_trial_add(&t, "beamsplitter", "01", 2);
    qrl_trial_add(&t, "squeeze", "1", 2);
    if (modes == 3) {
        qrl_trial_add(&t, "displace", "2", 2);
        qrl_trial_add(&t, "beamsplitter", "12", 2);
    }
    qrl_trial_add(&t, "beamsplitter", "01", 2);
    qrl_trial_observe(&t, "n0", "n1");
    qrl_trial_compile(&t);
    qrl_trial_record(&t);
    return qrl_trial_finish(&t);
}

qrl_status qrl_probe_fock(qrl_findings *findings) {
    QRL_TRY(probe_blocks(findings, 3, 12));
    QRL_TRY(probe_blocks(findings, 3, 5));
    return probe_blocks(findings, 2, 17);
}
