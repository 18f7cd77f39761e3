/* The dense engine's memory, and its passes over the state, tile by tile and on any threads. */
#include "sim/engine.h"

#include "base/check.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "sim/dense/run.h"

#include <string.h>

enum {
    /* Each task sums over its own consecutive tiles, so the bits do not depend on the threads. */
    MOST_TASKS = QRL_MAX_THREADS,
    /* Amplitudes between a thread's buffers, so that equal places fall in different cache sets. */
    STAGGER = 52,
    /* Doubles between the tasks' sums, so that no two threads write to one cache line. */
    SUMS_GAP = 16,
};

static void free_plan(void *opaque) {
    qrl_dense_plan *plan = opaque;
    free(plan->turns);
    free(plan->block_has_input);
    free(plan->operations);
    free(plan->steps);
    free(plan->passes);
    free(plan->parities);
    free(plan->families);
    free(plan);
}

#define SWEEP_KERNELS(isa) &qrl_sweep_kernels_##isa,
#define ARRAY_KERNELS(isa) &qrl_array_kernels_##isa,

static qrl_status fill_plan(const qrl_circuit *circuit, qrl_dense_plan *plan) {
    static const qrl_sweep_kernels *const sweeps[] = {QRL_EACH_ISA(SWEEP_KERNELS)};
    static const qrl_array_kernels *const arrays[] = {QRL_EACH_ISA(ARRAY_KERNELS)};
    size_t isa = 0;
    QRL_TRY(qrl_pick_isa(&isa));
    plan->circuit = circuit;
    plan->sweeps = sweeps[isa];
    plan->arrays = arrays[isa];
    /* Idle qubits widen the narrowest registers to a row. */
    plan->qubits = qrl_max(circuit->options.qubits, QRL_ROW_BITS);
    plan->tile_bits = qrl_min(plan->qubits, QRL_TILE_BITS);
    QRL_TRY(qrl_dense_fuse(plan));
    QRL_TRY(qrl_dense_schedule(plan));
    return qrl_dense_list_paulis(plan);
}

static qrl_status compile(const qrl_circuit *circuit, void **result) {
    qrl_dense_plan *plan = NULL;
    QRL_ALLOC(plan, 1);
    const qrl_status status = fill_plan(circuit, plan);
    if (status != QRL_OK) {
        free_plan(plan);
        return status;
    }
    *result = plan;
    return QRL_OK;
}

/* A register of one tile stays in the first thread's buffers, and needs no `psi` or `lambda`. */
typedef struct {
    const qrl_dense_plan *plan;
    qrl_binding binding;
    qrl_complex *psi, *lambda;
    size_t tile_count, task_count;
    size_t thread_count; /* of the current run */
    qrl_tile *tiles;     /* one a thread */
    qrl_complex *buffers;
    size_t thread_capacity;
    double *sums; /* a row a task */
    size_t sums_capacity;
} workspace;

static void free_workspace(void *opaque) {
    workspace *w = opaque;
    free(w->binding.turns);
    free(w->binding.blocks);
    free(w->binding.rotations);
    free(w->binding.overlaps);
    free(w->psi);
    free(w->lambda);
    free(w->tiles);
    free(w->buffers);
    free(w->sums);
    free(w);
}

static qrl_status fill_workspace(const qrl_dense_plan *plan, workspace *w) {
    w->plan = plan;
    w->tile_count = qrl_bit(plan->qubits - plan->tile_bits);
    w->task_count = qrl_min(w->tile_count, MOST_TASKS);
    QRL_ALLOC(w->binding.turns, plan->turn_count);
    QRL_ALLOC(w->binding.blocks, plan->block_count);
    QRL_ALLOC(w->binding.rotations, plan->block_count);
    QRL_ALLOC(w->binding.overlaps, 3 * (size_t)plan->block_count);
    return QRL_OK;
}

static qrl_status create_workspace(const void *plan, void **result) {
    workspace *w = NULL;
    QRL_ALLOC(w, 1);
    const qrl_status status = fill_workspace(plan, w);
    if (status != QRL_OK) {
        free_workspace(w);
        return status;
    }
    *result = w;
    return QRL_OK;
}

static void bind(void *opaque, const double *params) {
    workspace *w = opaque;
    w->binding.params = params;
    qrl_bind_turns(w->plan, false, &w->binding);
}

static qrl_status provide_tiles(workspace *w) {
    const size_t length = qrl_tile_size(w->plan) + STAGGER;
    free(w->tiles);
    free(w->buffers);
    w->buffers = NULL;
    w->thread_capacity = 0;
    QRL_ALLOC(w->tiles, w->thread_count);
    QRL_ALLOC(w->buffers, w->thread_count * 4 * length);
    for (size_t i = 0; i < w->thread_count; i++) {
        qrl_complex *own = w->buffers + i * 4 * length;
        w->tiles[i] = (qrl_tile){w->plan,          &w->binding,     0, own, own + length,
                                 own + 2 * length, own + 3 * length};
    }
    w->thread_capacity = w->thread_count;
    return QRL_OK;
}

static qrl_status provide_states(workspace *w, bool backward) {
    const size_t amplitudes = w->plan->circuit->amplitudes;
    const size_t missing = (size_t)!w->psi + (backward && !w->lambda);
    QRL_TRY(qrl_check_memory("the register", missing * amplitudes * sizeof *w->psi));
    if (!w->psi) {
        QRL_ALLOC(w->psi, amplitudes);
    }
    if (backward && !w->lambda) {
        QRL_ALLOC(w->lambda, amplitudes);
    }
    return QRL_OK;
}

static qrl_status provide_memory(workspace *w, uint32_t threads, bool backward) {
    const bool shared = threads > 1 && w->plan->qubits >= QRL_DENSE_SHARED_STATE_QUBITS;
    w->thread_count = shared ? qrl_min(threads, w->task_count) : 1;
    if (w->thread_count > w->thread_capacity) {
        QRL_TRY(provide_tiles(w));
    }
    return w->tile_count > 1 ? provide_states(w, backward) : QRL_OK;
}

/* Work on every tile, which adds up `width` numbers. */
typedef struct tour {
    workspace *w;
    void (*visit)(const struct tour *tour, qrl_tile *tile, double *sums);
    size_t width;
    const qrl_pass *pass;
    qrl_measurement measurement;
    size_t output;
} tour;

static qrl_status run_task(void *context, size_t task, size_t thread) {
    const tour *t = context;
    workspace *w = t->w;
    double *sums = w->sums + task * (t->width + SUMS_GAP);
    memset(sums, 0, t->width * sizeof *sums);
    const size_t count = w->tile_count / w->task_count;
    qrl_tile tile = w->tiles[thread];
    for (size_t i = task * count; i < (task + 1) * count; i++) {
        tile.origin = (uint32_t)i << w->plan->tile_bits;
        t->visit(t, &tile, sums);
    }
    w->tiles[thread] = tile;
    return qrl_poll_interrupt();
}

static qrl_status make_tour(tour *t, double *totals) {
    workspace *w = t->w;
    QRL_RESERVE(w->sums, w->sums_capacity, w->task_count * (t->width + SUMS_GAP));
    QRL_TRY(qrl_parallel_for(w->task_count, w->thread_count, run_task, t));
    for (size_t task = 0; totals && task < w->task_count; task++) {
        const double *sums = w->sums + task * (t->width + SUMS_GAP);
        for (size_t i = 0; i < t->width; i++) {
            totals[i] = task == 0 ? sums[i] : totals[i] + sums[i];
        }
    }
    return QRL_OK;
}

/* Copies a tile from the state or to it, unless the tile is all there is. */
static void exchange(const tour *t, uint32_t origin, qrl_complex *state, qrl_complex *buffer,
                     bool store) {
    if (!state) {
        return;
    }
    for (; origin; origin &= origin - 1) {
        state += qrl_bit(t->pass->wires[__builtin_ctz(origin)]);
    }
    const uint32_t run = qrl_bit((unsigned)__builtin_ctz(~t->pass->local));
    const uint32_t strides = t->pass->local & -run;
    uint32_t offset = 0;
    do {
        memcpy(store ? state + offset : buffer, store ? buffer : state + offset,
               run * sizeof *state);
        buffer += run;
        offset = (offset - strides) & strides;
    } while (offset);
}

// NOLINTNEXTLINE(readability-non-const-parameter): every visit has this type.
static void visit_forward(const tour *t, qrl_tile *tile, double *sums) {
    (void)sums;
    const qrl_step *steps = tile->plan->steps;
    if (t->pass == tile->plan->passes) {
        qrl_tile_start(tile);
    } else {
        exchange(t, tile->origin, t->w->psi, tile->psi, false);
    }
    for (size_t i = 0; i < t->pass->step_count; i++) {
        qrl_step_forward(tile, &steps[t->pass->first_step + i]);
    }
    exchange(t, tile->origin, t->w->psi, tile->psi, true);
}

static void visit_backward(const tour *t, qrl_tile *tile, double *overlaps) {
    exchange(t, tile->origin, t->w->psi, tile->psi, false);
    exchange(t, tile->origin, t->w->lambda, tile->lambda, false);
    for (size_t i = t->pass->step_count; i-- > 0;) {
        const qrl_step *step = &tile->plan->steps[t->pass->first_step + i];
        qrl_step_backward(tile, step,
                          overlaps + 3 * (size_t)(step->first_block - t->pass->first_block));
    }
    if (t->pass == tile->plan->passes) {
        qrl_tile_start_overlaps(tile, overlaps);
    } else {
        exchange(t, tile->origin, t->w->psi, tile->psi, true);
        exchange(t, tile->origin, t->w->lambda, tile->lambda, true);
    }
}

static void visit_outputs(const tour *t, qrl_tile *tile, double *outputs) {
    qrl_measure_tile(tile, &t->measurement, outputs);
}

static void visit_matrix(const tour *t, qrl_tile *tile, double *value) {
    qrl_measure_matrix(tile, &t->measurement, t->output, value);
}

static qrl_status evolve(workspace *w, const double *inputs) {
    w->binding.inputs = inputs;
    qrl_bind_turns(w->plan, true, &w->binding);
    for (size_t i = 0; i < w->plan->pass_count; i++) {
        QRL_TRY(make_tour(&(tour){w, visit_forward, .pass = &w->plan->passes[i]}, NULL));
    }
    return QRL_OK;
}

static const qrl_complex *final_state(const workspace *w) {
    return w->psi ? w->psi : w->tiles->psi;
}

/* The row for one sample in an array that may be NULL. */
#define ROW(array, sample, width) ((array) ? (array) + (sample) * (width) : NULL)

static qrl_status measure(workspace *w, const double *d_outputs, double *outputs) {
    const qrl_circuit *circuit = w->plan->circuit;
    qrl_complex *lambda = w->lambda ? w->lambda : w->tiles->lambda;
    tour t = {w, visit_outputs, qrl_circuit_outputs(circuit),
              .measurement = {final_state(w), d_outputs, d_outputs ? lambda : NULL}};
    QRL_TRY(make_tour(&t, outputs));
    t.visit = visit_matrix;
    t.width = 1;
    for (; !circuit->groups && t.output < circuit->observable_count; t.output++) {
        if (circuit->observables[t.output].matrix) {
            QRL_TRY(make_tour(&t, ROW(outputs, t.output, 1)));
        }
    }
    return QRL_OK;
}

static qrl_status differentiate(workspace *w, double *d_params, double *d_inputs) {
    for (size_t i = w->plan->pass_count; i-- > 0;) {
        const qrl_pass *pass = &w->plan->passes[i];
        QRL_TRY(make_tour(&(tour){w, visit_backward, 3 * (size_t)pass->block_count, .pass = pass},
                          w->binding.overlaps + 3 * (size_t)pass->first_block));
    }
    qrl_differentiate_turns(w->plan, &w->binding, d_params, d_inputs);
    return QRL_OK;
}

static qrl_status run_samples(workspace *w, const qrl_job *job, const double *d_outputs) {
    const qrl_circuit_options *shape = &w->plan->circuit->options;
    const size_t outputs = qrl_circuit_outputs(w->plan->circuit);
    QRL_TRY(provide_memory(w, job->threads, d_outputs));
    for (size_t i = 0; i < job->count; i++) {
        QRL_TRY(evolve(w, ROW(job->inputs, i, shape->inputs)));
        QRL_TRY(measure(w, ROW(d_outputs, i, outputs), ROW(job->outputs, i, outputs)));
        if (d_outputs) {
            QRL_TRY(differentiate(w, ROW(job->d_params, job->per_sample ? i : 0, shape->params),
                                  ROW(job->d_inputs, i, shape->inputs)));
        }
    }
    return QRL_OK;
}

static qrl_status forward(void *opaque, const qrl_job *job) {
    return run_samples(opaque, job, NULL);
}

static qrl_status backward(void *opaque, const qrl_job *job) {
    workspace *w = opaque;
    const qrl_circuit_options *shape = &w->plan->circuit->options;
    if (job->d_params) {
        const size_t rows = job->per_sample ? job->count : 1;
        memset(job->d_params, 0, rows * shape->params * sizeof *job->d_params);
    }
    if (job->d_inputs) {
        memset(job->d_inputs, 0, job->count * shape->inputs * sizeof *job->d_inputs);
    }
    return run_samples(w, job, job->d_outputs);
}

static qrl_status state(void *opaque, const double *inputs, uint32_t threads, double *amplitudes) {
    workspace *w = opaque;
    QRL_TRY(provide_memory(w, threads, false));
    QRL_TRY(evolve(w, inputs));
    memcpy(amplitudes, final_state(w), w->plan->circuit->amplitudes * sizeof(qrl_complex));
    return QRL_OK;
}

const qrl_engine_table qrl_dense_engine = {compile, free_plan, create_workspace, free_workspace,
                                           bind,    forward,   backward,         state};
