/* The Fock engine: photonic circuits in a truncated number basis, one sample at a time. */
#include "sim/engine.h"

#include "base/interrupt.h"
#include "base/memory.h"
#include "sim/fock/observe.h"
#include "sim/fock/tape.h"

#include <string.h>

typedef struct {
    const qrl_fock_plan *plan;
    qrl_fock_stepper stepper;
    qrl_fock_tape tape;
    double *inputs; /* those that the tables and the tape hold */
    qrl_complex *scratch, *cotangent;
    bool allocated, new_params;
} workspace;

static qrl_engine_traits traits(const qrl_circuit *circuit) {
    (void)circuit;
    return (qrl_engine_traits){.leaks = true, .samples_at_once = 1};
}

static void free_plan(void *plan) {
    qrl_fock_plan_release(plan);
    free(plan);
}

static qrl_status compile(const qrl_circuit *circuit, void **plan) {
    qrl_fock_plan *made = NULL;
    QRL_ALLOC(made, 1);
    const qrl_status status = qrl_fock_plan_build(made, circuit);
    if (status != QRL_OK) {
        free_plan(made);
        return status;
    }
    *plan = made;
    return QRL_OK;
}

static qrl_status create_workspace(const void *plan, void **created) {
    QRL_TRY(qrl_fock_prepare(plan));
    workspace *self = NULL;
    QRL_ALLOC(self, 1);
    self->plan = self->stepper.plan = plan;
    *created = self;
    return QRL_OK;
}

static void release_tables(workspace *self) {
    qrl_fock_stepper_release(&self->stepper);
    free(self->inputs);
    free(self->scratch);
    self->inputs = NULL;
    self->scratch = NULL;
}

static void free_workspace(void *context) {
    workspace *self = context;
    release_tables(self);
    qrl_fock_tape_release(&self->tape);
    free(self->cotangent);
    free(self);
}

static void bind(void *context, const double *params) {
    workspace *self = context;
    self->stepper.params = params;
    self->new_params = true;
}

/* Refuses a run before any of its states is allocated, if they would not all fit. */
static qrl_status check_fit(const workspace *self, size_t tape_states, bool backward) {
    const size_t states =
        tape_states - qrl_min(tape_states, self->tape.capacity) + (backward && !self->cotangent);
    const size_t scratch = self->allocated ? 0 : qrl_fock_observe_scratch(self->plan);
    return qrl_check_memory(
        backward ? "the photonic gradient" : "the photonic state",
        qrl_product(states * self->plan->circuit->amplitudes + scratch, sizeof(qrl_complex)));
}

/* Allocates what a run lacks, which after a failure may be only a part. */
static qrl_status provide(workspace *self, bool backward) {
    const qrl_fock_plan *plan = self->plan;
    const size_t tape_states = backward ? qrl_fock_tape_wanted(plan) : 1;
    QRL_TRY(check_fit(self, tape_states, backward));
    QRL_TRY(qrl_fock_tape_reserve(&self->tape, plan, tape_states));
    if (backward && !self->cotangent) {
        QRL_ALLOC(self->cotangent, plan->circuit->amplitudes);
    }
    if (!self->allocated) {
        release_tables(self);
        QRL_TRY(qrl_fock_stepper_allocate(&self->stepper));
        QRL_ALLOC(self->inputs, plan->circuit->options.inputs);
        QRL_ALLOC(self->scratch, qrl_fock_observe_scratch(plan));
        self->stepper.inputs = self->inputs;
        self->allocated = true;
    }
    return QRL_OK;
}

/* A sample that repeats the last one finds its states still on the tape. */
static qrl_status final_state(workspace *self, const double *inputs, size_t sample, bool record,
                              qrl_complex **state) {
    const size_t count = self->plan->circuit->options.inputs;
    const bool new_inputs =
        count > 0 && memcmp(self->inputs, inputs + sample * count, count * sizeof *inputs) != 0;
    if (new_inputs) {
        memcpy(self->inputs, inputs + sample * count, count * sizeof *inputs);
    }
    if (new_inputs || self->new_params) {
        qrl_fock_stepper_refresh(&self->stepper, self->new_params);
        qrl_fock_tape_clear(&self->tape);
        self->new_params = false;
    }
    return qrl_fock_tape_seek(&self->tape, &self->stepper, self->plan->step_count, record, state);
}

static double *row_of(double *rows, size_t row, size_t length) {
    return rows ? rows + row * length : NULL;
}

static qrl_status run_sample(workspace *self, const qrl_job *job, size_t sample, bool record,
                             qrl_complex **state) {
    QRL_TRY(final_state(self, job->inputs, sample, record, state));
    double *outputs = row_of(job->outputs, sample, self->plan->circuit->observable_count);
    const double norm = qrl_fock_observe(self->plan, *state, self->scratch, outputs);
    if (job->norms) {
        job->norms[sample] = norm;
    }
    return qrl_poll_interrupt();
}

static qrl_status forward(void *context, const qrl_job *job) {
    workspace *self = context;
    QRL_TRY(provide(self, false));
    /* Online training acts on a sample and then differentiates it, so a workspace that has a tape
     * for that records single samples. */
    const bool record = job->count == 1;
    for (size_t sample = 0; sample < job->count; sample++) {
        QRL_TRY(run_sample(self, job, sample, record, &(qrl_complex *){NULL}));
    }
    return QRL_OK;
}

static void clear(double *values, size_t length) {
    if (values) {
        memset(values, 0, length * sizeof *values);
    }
}

static qrl_status differentiate(workspace *self, const qrl_job *job, size_t sample) {
    const qrl_fock_plan *plan = self->plan;
    const qrl_circuit_options *options = &plan->circuit->options;
    const double *d_outputs = job->d_outputs + sample * plan->circuit->observable_count;
    double *d_params = row_of(job->d_params, job->per_sample ? sample : 0, options->params);
    double *d_inputs = row_of(job->d_inputs, sample, options->inputs);
    qrl_complex *state = NULL;
    QRL_TRY(run_sample(self, job, sample, true, &state));
    qrl_fock_observe_backward(plan, state, self->scratch, d_outputs, job->d_norm, self->cotangent);
    for (size_t i = plan->step_count; i-- > 0;) {
        QRL_TRY(qrl_fock_tape_seek(&self->tape, &self->stepper, i, true, &state));
        QRL_TRY(qrl_fock_step_backward(&self->stepper, &plan->steps[i], state, self->cotangent,
                                       d_params, d_inputs));
    }
    return QRL_OK;
}

static qrl_status backward(void *context, const qrl_job *job) {
    workspace *self = context;
    const qrl_circuit_options *options = &self->plan->circuit->options;
    QRL_TRY(provide(self, true));
    clear(job->d_params, (job->per_sample ? job->count : 1) * options->params);
    clear(job->d_inputs, job->count * options->inputs);
    for (size_t sample = 0; sample < job->count; sample++) {
        QRL_TRY(differentiate(self, job, sample));
    }
    return QRL_OK;
}

static qrl_status state(void *context, const double *inputs, uint32_t threads, double *out) {
    (void)threads;
    workspace *self = context;
    const qrl_fock_plan *plan = self->plan;
    QRL_TRY(provide(self, false));
    qrl_complex *amplitudes = NULL;
    QRL_TRY(final_state(self, inputs, 0, false, &amplitudes));
    /* Counts through the photon numbers in the public order, following along in ours. */
    size_t photons[QRL_MAX_MODES] = {0};
    size_t at = 0;
    QRL_FOR_UNTIL_STOP(i, plan->circuit->amplitudes) {
        out[2 * i] = creal(amplitudes[at]);
        out[2 * i + 1] = cimag(amplitudes[at]);
        for (size_t mode = plan->circuit->options.modes; mode-- > 0;) {
            at += plan->strides[mode];
            if (++photons[mode] < plan->cutoff) {
                break;
            }
            at -= plan->cutoff * plan->strides[mode];
            photons[mode] = 0;
        }
    }
    return QRL_OK;
}

const qrl_engine_table qrl_fock_engine = {
    .traits = traits,
    .compile = compile,
    .free_plan = free_plan,
    .create_workspace = create_workspace,
    .free_workspace = free_workspace,
    .bind = bind,
    .forward = forward,
    .backward = backward,
    .state = state,
};
