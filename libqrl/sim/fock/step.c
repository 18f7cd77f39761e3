#include "sim/fock/step.h"

#include "base/interrupt.h"
#include "base/memory.h"
#include "circuit/angle.h"
#include "sim/fock/blocks.h"

#include <math.h>
#include <string.h>

/* A batch of fibers spans the fastest axes that the gate leaves alone, until it has this many. It
 * is then enough to repay a block's set-up, and few enough to stay in cache for the next block. */
enum { LEAST_BATCH = 48 };

static size_t largest_batch(const qrl_fock_plan *plan) {
    size_t count = 1;
    while (count < LEAST_BATCH && count * plan->cutoff < plan->circuit->amplitudes) {
        count *= plan->cutoff;
    }
    return count;
}

qrl_status qrl_fock_prepare(const qrl_fock_plan *plan) {
    return qrl_fock_prepare_large(plan->cutoff, largest_batch(plan));
}

qrl_status qrl_fock_stepper_allocate(qrl_fock_stepper *stepper) {
    const qrl_fock_plan *plan = stepper->plan;
    const size_t cutoff = plan->cutoff;
    const size_t amplitudes = plan->circuit->amplitudes;
    QRL_ALLOC(stepper->matrices, plan->kept_matrices + 2 * qrl_fock_block_entries(cutoff));
    QRL_ALLOC(stepper->phases, plan->kept_phases + qrl_min(cutoff * cutoff, amplitudes));
    QRL_ALLOC(stepper->wire_phases, 2 * cutoff);
    QRL_ALLOC(stepper->couplings, cutoff + 1);
    QRL_ALLOC(stepper->d_phases, cutoff);
    QRL_ALLOC(stepper->fibers.offsets, largest_batch(plan) + QRL_FOCK_FIBER_GROUP);
    QRL_ALLOC(stepper->fibers.scratch, qrl_fock_large_scratch(cutoff, largest_batch(plan)));
    stepper->fibers.isa = plan->isa;
    return QRL_OK;
}

void qrl_fock_stepper_release(qrl_fock_stepper *stepper) {
    free(stepper->matrices);
    free(stepper->phases);
    free(stepper->wire_phases);
    free(stepper->couplings);
    free(stepper->d_phases);
    free(stepper->fibers.offsets);
    free(stepper->fibers.scratch);
    *stepper = (qrl_fock_stepper){.plan = stepper->plan, .params = stepper->params};
}

/* ---- Tables ---- */

static double value_of(const qrl_fock_stepper *stepper, const qrl_argument *angle) {
    return qrl_angle_value(stepper->plan->circuit, angle, stepper->params, stepper->inputs);
}

static qrl_complex unit(double angle) { return __builtin_complex(cos(angle), sin(angle)); }

/* The product of a list of phases, for each photon number. */
static void fill_wire_phases(const qrl_fock_stepper *stepper, const qrl_fock_phase *phase,
                             qrl_complex *levels) {
    const size_t cutoff = stepper->plan->cutoff;
    qrl_complex rotation = 1;
    double kerr = 0;
    for (; phase; phase = phase->next) {
        const double angle = phase->weight * value_of(stepper, phase->angle);
        if (phase->kerr) {
            kerr += angle;
        } else {
            rotation = qrl_times(rotation, unit(angle));
        }
    }
    qrl_complex power = 1;
    for (size_t n = 0; n < cutoff; n++) {
        levels[n] = kerr == 0 || n == 0 ? power : qrl_times(power, unit(kerr * (double)(n * n)));
        power = qrl_times(power, rotation);
    }
}

/* Writes the phases of all the step's blocks, one after another. */
static void fill_phases(const qrl_fock_stepper *stepper, const qrl_fock_step *step,
                        qrl_complex *phases) {
    const size_t cutoff = stepper->plan->cutoff;
    qrl_complex *first = stepper->wire_phases;
    qrl_complex *second = first + cutoff;
    fill_wire_phases(stepper, step->after[0], first);
    fill_wire_phases(stepper, step->after[1], second);
    const double cross = step->op == QRL_OP_CROSS_KERR ? value_of(stepper, step->strength) : 0;
    for (size_t i = 0; i < qrl_fock_block_count(step->op, cutoff); i++) {
        const qrl_fock_shape shape = qrl_fock_shape_of(step->op, cutoff, i);
        for (size_t j = 0; j < shape.size; j++) {
            const size_t a = qrl_fock_photons(&shape, 0, j);
            const size_t b = qrl_fock_photons(&shape, 1, j);
            const qrl_complex phase = qrl_times(first[a], second[b]);
            *phases++ = cross == 0 ? phase : qrl_times(phase, unit(cross * (double)(a * b)));
        }
    }
}

static qrl_fock_generator start_matrices(const qrl_fock_stepper *stepper,
                                         const qrl_fock_step *step) {
    return qrl_fock_generator_start(step->op, stepper->plan->cutoff, stepper->plan->roots,
                                    value_of(stepper, step->strength));
}

static void fill_matrices(const qrl_fock_stepper *stepper, const qrl_fock_step *step,
                          double *matrices) {
    const size_t cutoff = stepper->plan->cutoff;
    qrl_fock_generator generator = start_matrices(stepper, step);
    for (size_t i = 0; i < qrl_fock_block_count(step->op, cutoff); i++) {
        qrl_fock_generate(&generator, matrices);
        matrices += qrl_fock_block_entries(qrl_fock_shape_of(step->op, cutoff, i).size);
    }
}

void qrl_fock_stepper_refresh(qrl_fock_stepper *stepper, bool new_params) {
    const qrl_fock_plan *plan = stepper->plan;
    QRL_FOR_UNTIL_STOP(i, plan->step_count) {
        const qrl_fock_step *step = &plan->steps[i];
        if (step->phases_at != QRL_FOCK_NOT_KEPT && (new_params || step->phases_vary)) {
            fill_phases(stepper, step, stepper->phases + step->phases_at);
        }
        if (step->matrices_at != QRL_FOCK_NOT_KEPT && (new_params || step->matrices_vary) &&
            !qrl_fock_is_diagonal(step->op)) {
            fill_matrices(stepper, step, stepper->matrices + step->matrices_at);
        }
    }
}

/* ---- Walking through a step: batches of fibers, and within each all the blocks ---- */

typedef struct {
    qrl_fock_stepper *stepper;
    const qrl_fock_step *step;
    size_t block_count, next_block;
    size_t batch_start, batch_span;
    const qrl_complex *phases;
    qrl_fock_generator generator; /* for matrices that are not kept */
    qrl_fock_shape shape;
    qrl_fock_block block;
} walk;

/* Lists a batch's offsets, and returns the stride of the first axis that they do not span. */
static size_t list_fibers(const qrl_fock_step *step, size_t cutoff, qrl_fock_fibers *fibers) {
    uint32_t *offsets = fibers->offsets;
    size_t count = 1;
    size_t stride = 1;
    offsets[0] = 0;
    fibers->run = 1;
    for (; stride < step->amplitudes && count < LEAST_BATCH; stride *= cutoff) {
        if (stride == step->strides[0] || stride == step->strides[1]) {
            continue;
        }
        for (size_t n = 1; n < cutoff; n++) {
            for (size_t i = 0; i < count; i++) {
                offsets[n * count + i] = offsets[i] + (uint32_t)(n * stride);
            }
        }
        fibers->run *= count == stride ? cutoff : 1;
        count *= cutoff;
    }
    for (size_t i = 0; i < QRL_FOCK_FIBER_GROUP; i++) {
        offsets[count + i] = offsets[count - 1];
    }
    fibers->count = count;
    return stride;
}

static void start_walk(walk *w, qrl_fock_stepper *stepper, const qrl_fock_step *step,
                       qrl_complex *in) {
    const qrl_fock_plan *plan = stepper->plan;
    w->stepper = stepper;
    w->step = step;
    w->block_count = qrl_fock_block_count(step->op, plan->cutoff);
    w->next_block = w->batch_start = 0;
    w->batch_span = list_fibers(step, plan->cutoff, &stepper->fibers);
    const bool kept = step->phases_at != QRL_FOCK_NOT_KEPT;
    qrl_complex *phases = stepper->phases + (kept ? step->phases_at : plan->kept_phases);
    if (!kept) {
        fill_phases(stepper, step, phases);
    }
    w->phases = phases;
    for (qrl_stretch s = {0}; qrl_next_stretch(&s, step->amplitudes - step->amplitudes_before);) {
        memset(in + step->amplitudes_before + s.first, 0, (s.end - s.first) * sizeof *in);
    }
}

/* Counts on along the slower axes, carrying straight past the gate's own. */
static bool next_batch(walk *w) {
    const size_t cutoff = w->stepper->plan->cutoff;
    const size_t *strides = w->step->strides;
    const size_t rising[] = {qrl_min(strides[0], strides[1]), qrl_max(strides[0], strides[1])};
    w->batch_start += w->batch_span;
    for (size_t i = 0; i < 2; i++) {
        if (rising[i] >= w->batch_span && w->batch_start / rising[i] % cutoff != 0) {
            w->batch_start += (cutoff - 1) * rising[i];
        }
    }
    w->next_block = 0;
    return w->batch_start < w->step->amplitudes;
}

static inline const double *next_matrix(walk *w) {
    static const double identity[] = {0, 1, 0};
    const qrl_fock_stepper *stepper = w->stepper;
    const qrl_fock_plan *plan = stepper->plan;
    if (qrl_fock_is_diagonal(w->step->op)) {
        return identity;
    }
    if (w->step->matrices_at != QRL_FOCK_NOT_KEPT) {
        return w->next_block == 0 ? stepper->matrices + w->step->matrices_at
                                  : w->block.matrix + qrl_fock_block_entries(w->block.size);
    }
    if (w->next_block == 0) {
        w->generator = start_matrices(stepper, w->step);
    }
    double *matrix = stepper->matrices + plan->kept_matrices +
                     w->next_block % 2 * qrl_fock_block_entries(plan->cutoff);
    qrl_fock_generate(&w->generator, matrix);
    return matrix;
}

/* Moves to the next block, and returns what multiplies by it, or NULL at the end. */
static inline __attribute__((always_inline)) const qrl_fock_multiplier *next_block(walk *w) {
    const qrl_fock_step *step = w->step;
    if (w->next_block == w->block_count && !next_batch(w)) {
        return NULL;
    }
    const ptrdiff_t a = (ptrdiff_t)step->strides[0];
    const ptrdiff_t b = (ptrdiff_t)step->strides[1];
    w->shape = qrl_fock_shape_of(step->op, w->stepper->plan->cutoff, w->next_block);
    w->block = (qrl_fock_block){
        .size = w->shape.size,
        .first = (ptrdiff_t)w->batch_start + w->shape.first[0] * a + w->shape.first[1] * b,
        .stride = w->shape.rise[0] * a + w->shape.rise[1] * b,
        .matrix = next_matrix(w),
        .phases = w->next_block == 0 ? w->phases : w->block.phases + w->block.size,
    };
    w->next_block++;
    return w->block.size <= QRL_FOCK_KERNEL_SIZE ? w->stepper->plan->kernel : &qrl_fock_large;
}

/* Most blocks take less time than a poll. */
static inline qrl_status poll_after_block(const walk *w) {
    const size_t work_between_polls = 1 << 16;
    qrl_fock_stepper *stepper = w->stepper;
    stepper->unpolled += w->block.size * w->block.size * stepper->fibers.count;
    if (stepper->unpolled < work_between_polls) {
        return QRL_OK;
    }
    stepper->unpolled = 0;
    return qrl_poll_interrupt();
}

qrl_status qrl_fock_step_forward(qrl_fock_stepper *stepper, const qrl_fock_step *step,
                                 qrl_complex *in, qrl_complex *out) {
    walk w;
    start_walk(&w, stepper, step, in);
    for (const qrl_fock_multiplier *multiplier; (multiplier = next_block(&w));) {
        QRL_TRY(multiplier->forward(&w.block, &stepper->fibers, in, out));
        QRL_TRY(poll_after_block(&w));
    }
    return QRL_OK;
}

/* Derivatives by the step's strength, and by the phases that precede it on each wire. */
typedef struct {
    double strength, cross_kerr, rotation[2], kerr[2];
} derivatives;

static void add_phase_derivatives(const qrl_fock_shape *shape, const double *d_phases,
                                  derivatives *d) {
    for (size_t j = 0; j < shape->size; j++) {
        const double a = (int)qrl_fock_photons(shape, 0, j);
        const double b = (int)qrl_fock_photons(shape, 1, j);
        d->rotation[0] += a * d_phases[j];
        d->rotation[1] += b * d_phases[j];
        d->kerr[0] += a * a * d_phases[j];
        d->kerr[1] += b * b * d_phases[j];
        d->cross_kerr += a * b * d_phases[j];
    }
}

qrl_status qrl_fock_step_backward(qrl_fock_stepper *stepper, const qrl_fock_step *step,
                                  qrl_complex *in, qrl_complex *cotangent, double *d_params,
                                  double *d_inputs) {
    const qrl_circuit *circuit = stepper->plan->circuit;
    derivatives d = {0};
    walk w;
    start_walk(&w, stepper, step, in);
    for (const qrl_fock_multiplier *multiplier; (multiplier = next_block(&w));) {
        qrl_fock_couplings(step->op, &w.shape, stepper->plan->roots, stepper->couplings);
        QRL_TRY(multiplier->backward(&w.block, &stepper->fibers, stepper->couplings, in, cotangent,
                                     stepper->d_phases, &d.strength));
        add_phase_derivatives(&w.shape, stepper->d_phases, &d);
        QRL_TRY(poll_after_block(&w));
    }
    if (step->strength) {
        qrl_angle_backward(circuit, step->strength, stepper->params, stepper->inputs,
                           step->op == QRL_OP_CROSS_KERR ? d.cross_kerr : d.strength, d_params,
                           d_inputs);
    }
    for (size_t i = 0; i < step->wire_count; i++) {
        for (const qrl_fock_phase *phase = step->before[i]; phase; phase = phase->next) {
            const double d_angle = phase->weight * (phase->kerr ? d.kerr[i] : d.rotation[i]);
            qrl_angle_backward(circuit, phase->angle, stepper->params, stepper->inputs, d_angle,
                               d_params, d_inputs);
        }
    }
    return QRL_OK;
}
