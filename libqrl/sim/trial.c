#include "sim/trial.h"

#include "base/check.h"

enum { PARAMS = 5, INPUTS = 2 };

qrl_trial qrl_trial_begin(qrl_findings *findings, qrl_circuit_options shape) {
    qrl_trial t = {.findings = findings};
    qrl_fill_probe_numbers(t.numbers, QRL_COUNT(t.numbers));
    shape.size = sizeof shape;
    shape.params = PARAMS;
    shape.inputs = INPUTS;
    shape.max_leak = 1;
    t.status = qrl_circuit_create(&shape, &t.circuit);
    return t;
}

static void drop_plan(qrl_trial *t) {
    if (t->workspace) {
        t->engine->free_workspace(t->workspace);
    }
    if (t->plan) {
        t->engine->free_plan(t->plan);
    }
    t->plan = t->workspace = NULL;
}

qrl_status qrl_trial_finish(qrl_trial *t) {
    drop_plan(t);
    qrl_circuit_free(t->circuit);
    return t->status;
}

/* Angles have one, two or three terms in turn. */
static qrl_angle next_angle(qrl_trial *t, qrl_term terms[3]) {
    const int n = t->angles++;
    terms[0] = (qrl_term){0.5, n % PARAMS, QRL_NONE};
    terms[1] = (qrl_term){0.4, (n + 2) % PARAMS, n % INPUTS};
    terms[2] = (qrl_term){0.3, QRL_NONE, (n + 1) % INPUTS};
    return (qrl_angle){0.5 + 0.1 * (n % 7), terms, t->with_inputs ? 1 + (uint64_t)n % 3 : 1};
}

void qrl_trial_add(qrl_trial *t, const char *gate, const char *wires, size_t angle_count) {
    uint32_t numbers[3];
    size_t count = 0;
    for (; wires[count]; count++) {
        numbers[count] = (uint32_t)(wires[count] - '0');
    }
    qrl_term terms[2][3];
    qrl_angle angles[2];
    for (size_t i = 0; i < angle_count; i++) {
        angles[i] = next_angle(t, terms[i]);
    }
    QRL_ATTEMPT(t, qrl_circuit_add(t->circuit, gate, numbers, count, angles, angle_count));
}

void qrl_trial_add_row(qrl_trial *t, const char *wires) {
    static const char *const gates[] = {"rx", "ry", "rz"};
    for (; *wires; wires++) {
        const char wire[] = {*wires, '\0'};
        qrl_trial_add(t, gates[*wires % 3], wire, 1);
        qrl_trial_add(t, gates[(*wires + 1) % 3], wire, 1);
    }
}

void qrl_trial_observe(qrl_trial *t, const char *first, const char *second) {
    QRL_ATTEMPT(t, qrl_circuit_observe(t->circuit, (double[]){0.9, -0.7},
                                       (const char *[]){first, second}, 2));
}

static qrl_status record_gradient(const qrl_trial *t, size_t batch, bool per_sample) {
    const size_t outputs = batch * qrl_circuit_outputs(t->circuit);
    const size_t inputs = batch * INPUTS;
    double *found = NULL;
    QRL_TRY(qrl_extend_findings(t->findings, outputs + inputs + batch * PARAMS, &found));
    const qrl_job job = {.count = batch,
                         .inputs = t->numbers,
                         .outputs = found,
                         .d_outputs = t->numbers,
                         .d_inputs = found + outputs,
                         .d_params = found + outputs + inputs,
                         .per_sample = per_sample};
    return t->engine->backward(t->workspace, &job);
}

/* This runs forward alone, which keeps nothing for a gradient. */
static qrl_status record_outputs(const qrl_trial *t) {
    qrl_job job = {.count = 1, .inputs = t->numbers};
    QRL_TRY(qrl_extend_findings(t->findings, qrl_circuit_outputs(t->circuit), &job.outputs));
    return t->engine->forward(t->workspace, &job);
}

static qrl_status record_state(const qrl_trial *t) {
    double *found = NULL;
    QRL_TRY(qrl_extend_findings(t->findings, 2 * t->circuit->amplitudes, &found));
    return t->engine->state(t->workspace, t->numbers, 1, found);
}

void qrl_trial_compile(qrl_trial *t) {
    drop_plan(t);
    QRL_ATTEMPT(t, qrl_pick_engine(t->circuit, &t->engine));
    QRL_ATTEMPT(t, t->engine->compile(t->circuit, &t->plan));
    QRL_ATTEMPT(t, t->engine->create_workspace(t->plan, &t->workspace));
    if (t->status == QRL_OK) {
        t->engine->bind(t->workspace, t->numbers + INPUTS);
    }
}

void qrl_trial_record(qrl_trial *t) {
    QRL_ATTEMPT(t, record_outputs(t));
    QRL_ATTEMPT(t, record_state(t));
    QRL_ATTEMPT(t, record_gradient(t, 1, false));
}

void qrl_trial_record_batch(qrl_trial *t, size_t batch, bool per_sample) {
    QRL_ATTEMPT(t, record_gradient(t, batch, per_sample));
}
