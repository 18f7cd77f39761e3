/* Builds and runs the circuits of the engines' probes; see base/self_check.h. */
#ifndef QRL_SIM_TRIAL_H
#define QRL_SIM_TRIAL_H

#include "base/self_check.h"
#include "sim/engine.h"

enum { QRL_TRIAL_MOST_SAMPLES = 32, QRL_TRIAL_MOST_OUTPUTS = 4 };

/* After a failure, the calls that follow do nothing, and qrl_trial_finish() reports it. */
typedef struct {
    qrl_circuit *circuit;
    const qrl_engine_table *engine;
    void *plan, *workspace;
    qrl_status status;
    qrl_findings *findings;
    int angles;       /* made so far */
    bool with_inputs; /* whether the next ones may depend on inputs */
    /* These serve as parameters, inputs and weights. */
    double numbers[QRL_TRIAL_MOST_SAMPLES * QRL_TRIAL_MOST_OUTPUTS];
} qrl_trial;

#define QRL_ATTEMPT(t, call) ((t)->status = (t)->status == QRL_OK ? (call) : (t)->status)

/* `shape` gives the register, and perhaps the engine and precision. */
qrl_trial qrl_trial_begin(qrl_findings *findings, qrl_circuit_options shape);
qrl_status qrl_trial_finish(qrl_trial *t);

/* `wires` has a digit for each. Every angle is trainable, and differs from the last. */
void qrl_trial_add(qrl_trial *t, const char *gate, const char *wires, size_t angle_count);
/* Turns each qubit about two axes, which differ from wire to wire. */
void qrl_trial_add_row(qrl_trial *t, const char *wires);
/* Adds an output that weighs two products. */
void qrl_trial_observe(qrl_trial *t, const char *first, const char *second);

/* Compiles the circuit as it stands, for the two calls below. */
void qrl_trial_compile(qrl_trial *t);
/* Records the state, outputs and gradients of one sample. */
void qrl_trial_record(qrl_trial *t);
/* Records a batch's outputs and gradients. */
void qrl_trial_record_batch(qrl_trial *t, size_t batch, bool per_sample);

#endif
