/* The circuits by which the self-check reaches the lanes kernel. */
#include "base/memory.h"
#include "sim/lanes/plan.h"
#include "sim/trial.h"

/* One sample runs spread across the lanes, and a batch runs a sample in each. The batches fill a
 * vector of any width, and then part of another. */
static void record_layouts(qrl_trial *t) {
    qrl_trial_record(t);
    qrl_trial_record_batch(t, 1, true);
    qrl_trial_record_batch(t, 31, false);
    qrl_trial_record_batch(t, 20, true);
}

/* Makes the kernel tabulate its own flips, as it does for a circuit too long to try here. */
static void drop_tables(const qrl_trial *t) {
    const qrl_lanes_plan *plan = t->plan;
    for (size_t i = 0; t->status == QRL_OK && i < plan->step_count; i++) {
        free(plan->steps[i].table);
        plan->steps[i].table = NULL;
    }
}

/* With five qubits, one lies beyond the lanes of even the widest vector. */
static qrl_status probe_layers(qrl_findings *findings, int32_t precision) {
    qrl_trial t = qrl_trial_begin(
        findings,
        (qrl_circuit_options){.qubits = 5, .engine = QRL_ENGINE_LANES, .precision = precision});
    qrl_trial_add_row(&t, "01234");
    /* An angle too large for the polynomials. */
    QRL_ATTEMPT(&t, qrl_circuit_add(t.circuit, "rx", &(uint32_t){1}, 1,
                                    &(qrl_angle){.constant = 0x1p23}, 1));
    qrl_trial_add(&t, "cx", "10", 0);
    qrl_trial_add(&t, "cx", "24", 0);
    qrl_trial_add_row(&t, "04");
    qrl_trial_add(&t, "ccx", "043", 0);
    t.with_inputs = true;
    qrl_trial_add_row(&t, "01234");
    qrl_trial_add(&t, "cz", "03", 0);
    qrl_trial_add(&t, "cz", "14", 0);
    qrl_trial_add_row(&t, "43210");
    qrl_trial_add(&t, "cx", "41", 0);
    qrl_trial_add(&t, "cry", "20", 1);
    qrl_trial_observe(&t, "Z0 Z4", "Y0");
    qrl_trial_observe(&t, "X1 Y4 Z2", "Y2 Y3");
    qrl_trial_observe(&t, "X4", "Z1");
    qrl_trial_compile(&t);
    record_layouts(&t);
    QRL_ATTEMPT(&t, qrl_circuit_set_groups(t.circuit, QRL_TRIAL_MOST_OUTPUTS, NULL));
    qrl_trial_compile(&t);
    drop_tables(&t);
    record_layouts(&t);
    return qrl_trial_finish(&t);
}

/* The backward pass works out the angles of all but a circuit's last segment again. */
static qrl_status probe_segments(qrl_findings *findings, int32_t precision) {
    qrl_trial t = qrl_trial_begin(
        findings,
        (qrl_circuit_options){.qubits = 3, .engine = QRL_ENGINE_LANES, .precision = precision});
    t.with_inputs = true;
    while (t.angles <= QRL_SEGMENT_ROTATIONS) {
        qrl_trial_add_row(&t, "012");
    }
    qrl_trial_observe(&t, "Z0 X1", "Y2");
    qrl_trial_compile(&t);
    qrl_trial_record(&t);
    qrl_trial_record_batch(&t, 2, true);
    return qrl_trial_finish(&t);
}

qrl_status qrl_probe_lanes(qrl_findings *findings) {
    QRL_TRY(probe_layers(findings, QRL_PRECISION_FLOAT64));
    return probe_segments(findings, QRL_PRECISION_FLOAT64);
}

qrl_status qrl_probe_lanes_float32(qrl_findings *findings) {
    QRL_TRY(probe_layers(findings, QRL_PRECISION_FLOAT32));
    return probe_segments(findings, QRL_PRECISION_FLOAT32);
}
