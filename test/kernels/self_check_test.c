/* Each test is a new process, in which no instruction set has been checked yet. */
#include "kernels/planted.h"
#include "support/fixtures.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The best set that the CPU has. */
static size_t best;

static void start(void) {
    unsetenv("QRL_ISA");
    for (best = QRL_ISA_COUNT - 1; !qrl_cpu_has_isa(best);) {
        best--;
    }
}

TestSuite(self_check, .init = start);

static bool is_running(size_t isa) {
    const char *name = NULL;
    OK(qrl_instruction_set(&name));
    return strcmp(name, planted[isa].name) == 0;
}

/* <Y> after rx(a) is -sin a. */
static qrl_status differentiate_y(double *slope) {
    qrl_circuit *circuit = empty_circuit(11, 1, 0);
    add_rotation(circuit, "rx", 0, (qrl_term){1, 0, QRL_NONE});
    OK(qrl_circuit_observe(circuit, NULL, &(const char *){"Y0"}, 1));
    const qrl_status status = qrl_circuit_gradient(circuit, &(double){0.7}, 1, 1, NULL, 0, NULL, 0,
                                                   NULL, 0, slope, 1, NULL, 0);
    qrl_circuit_free(circuit);
    return status;
}

static void check_rejected(const char *subject) {
    double slope = 0;
    CHECK(!is_running(best));
    OK(differentiate_y(&slope));
    NEAR(slope, -cos(0.7), 1e-14);
    setenv("QRL_ISA", planted[best].name, 1);
    FAILS(differentiate_y(&slope), QRL_ERROR_UNSUPPORTED, subject);
    FAILS(qrl_instruction_set(&(const char *){NULL}), QRL_ERROR_UNSUPPORTED, "disagree");
}

static void check_y(const void *unused) {
    (void)unused;
    double slope = 0;
    OK(differentiate_y(&slope));
    NEAR(slope, -cos(0.7), 1e-14);
}

Test(self_check, passes_every_set_that_the_cpu_has_and_picks_the_best) {
    CHECK(is_running(best == QRL_ISA_wide ? QRL_ISA_baseline : best));
    for_each_isa(check_y, NULL);
    setenv("QRL_ISA", "mmx", 1);
    FAILS(qrl_instruction_set(&(const char *){NULL}), QRL_ERROR_ARGUMENT, "baseline");
}

/* ---- Broken kernels ---- */

/* What GCC 12 once made for AVX-512: a product by -i in only the first lane of each vector. */
static void turn_one_lane(qrl_complex *out, const double *weights, const qrl_complex *y,
                          bool imaginary, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const bool turned = imaginary && i % 4 == 0;
        out[i] += weights[i] * __builtin_complex(turned ? cimag(y[i]) : creal(y[i]), cimag(y[i]));
    }
}

Test(self_check, rejects_a_set_that_fails_only_on_odd_numbers_of_y) {
    planted[best].arrays->add_weighted = turn_one_lane;
    check_rejected("the dense engine");
}

static const double ERROR = 1e-6;

/* Replaces one entry with the real one followed by `damage`, and expects the set's rejection. */
#define BREAK(name, subject, entry, parameters, arguments, damage)                                 \
    static __typeof__(planted->entry) real_##name;                                                 \
    static void broken_##name parameters {                                                         \
        real_##name arguments;                                                                     \
        damage;                                                                                    \
    }                                                                                              \
    REJECTS(name, subject, entry)

#define BREAK_VALUED(type, name, subject, entry, parameters, arguments, damage)                    \
    static __typeof__(planted->entry) real_##name;                                                 \
    static type broken_##name parameters {                                                         \
        type result = real_##name arguments;                                                       \
        damage;                                                                                    \
        return result;                                                                             \
    }                                                                                              \
    REJECTS(name, subject, entry)

#define REJECTS(name, subject, entry)                                                              \
    Test(self_check, rejects_a_broken_##name) {                                                    \
        real_##name = planted[best].entry;                                                         \
        planted[best].entry = broken_##name;                                                       \
        check_rejected(subject);                                                                   \
    }

typedef qrl_complex z;

// clang-format off
BREAK(scale, "dense", arrays->scale, (z *out, z a, const z *x, size_t n), (out, a, x, n),
      out[n - 1] += n == 1 ? ERROR : 0)
BREAK(fold, "dense", arrays->fold, (z *out, z a, z b, const z *x, size_t n), (out, a, b, x, n),
      out[n - 1] += n >= 8 ? ERROR : 0)
BREAK(multiply, "dense", arrays->multiply, (z *x, const z *y, size_t n), (x, y, n),
      x[n - 1] += ERROR)
BREAK(multiply_outer, "dense", arrays->multiply_outer, (z *x, const z *r, const z *c, size_t n),
      (x, r, c, n), x[n - 1] += ERROR)
BREAK(negate, "dense", arrays->negate, (z *x, const uint64_t *words, size_t n), (x, words, n),
      x[n - 1] *= n > 64 ? -1 : 1)
BREAK(correlate, "dense", arrays->correlate, (double *out, const z *x, const z *y, bool i, size_t n),
      (out, x, y, i, n), out[1] += i ? ERROR : 0)
BREAK(butterfly, "dense", arrays->butterfly, (double *x, size_t n), (x, n), x[n] += ERROR)
BREAK_VALUED(double, sum, "dense", arrays->sum, (const double *x, size_t n), (x, n),
             result += n == 2 ? ERROR : 0)
BREAK(adjoint_matrix, "dense", arrays->apply_matrix,
      (z *out, const z *m, size_t d, bool adjoint, const z *in, size_t columns),
      (out, m, d, adjoint, in, columns), out[1] += adjoint && columns == 1 ? ERROR : 0)
BREAK(controlled_rotation, "dense", sweeps->rotate,
      (z *x, unsigned bits, const qrl_sweep *s, const qrl_rotation *r, bool inverse),
      (x, bits, s, r, inverse), x[3] += inverse && s->controls == 1 ? ERROR : 0)
BREAK(tilt, "dense", sweeps->tilt,
      (z *x, unsigned bits, const qrl_sweep *s, const qrl_rotation *r, bool inverse),
      (x, bits, s, r, inverse), x[3] += inverse && s->count == 2 ? ERROR : 0)
BREAK(overlap, "dense", sweeps->overlap,
      (const z *lambda, const z *psi, unsigned bits, const qrl_sweep *s, double *sums),
      (lambda, psi, bits, s, sums), sums[1] += s->count == 1 ? ERROR : 0)

BREAK(product, "matrix products", multiply, (const qrl_multiplication *job), (job),
      job->c[0] += job->lower && job->a.across > 1 ? ERROR : 0)

BREAK_VALUED(qrl_status, spread_layout, "lanes", lanes->backward, (void *w, const qrl_job *job),
             (w, job), job->d_params[0] += job->count == 1 ? ERROR : 0)
BREAK_VALUED(qrl_status, packed_layout, "lanes", lanes->backward, (void *w, const qrl_job *job),
             (w, job), job->d_inputs[job->count - 1] += job->count > 16 ? ERROR : 0)
BREAK_VALUED(qrl_status, forward_run, "lanes", lanes->forward, (void *w, const qrl_job *job),
             (w, job), job->outputs[0] += ERROR)
BREAK_VALUED(qrl_status, state, "lanes", lanes->state,
             (void *w, const double *in, uint32_t threads, double *out), (w, in, threads, out),
             out[1] = NAN)
BREAK_VALUED(qrl_status, float32, "float32", lanes_f32->backward, (void *w, const qrl_job *job),
             (w, job), job->d_params[0] += 0.05)

BREAK_VALUED(qrl_status, small_block, "Fock", fock->forward,
             (const qrl_fock_block *b, const qrl_fock_fibers *f, const z *in, z *out),
             (b, f, in, out), out[b->first] += b->size == 7 ? ERROR : 0)
BREAK_VALUED(qrl_status, large_block, "Fock", fock->backward,
             (const qrl_fock_block *b, const qrl_fock_fibers *f, const double *g, const z *in,
              z *cotangent, double *phases, double *strength),
             (b, f, g, in, cotangent, phases, strength), *strength += b->size == 16 ? ERROR : 0)

BREAK(network_forward, "neural networks", network->forward,
      (const qrl_network *n, const double *in, double *out), (n, in, out),
      out[n->count - 1] += n->shape.inner == QRL_TANH ? ERROR : 0)
BREAK(network_backward, "neural networks", network->backward,
      (const qrl_network *n, const double *d_out, double *d_params, double *d_in),
      (n, d_out, d_params, d_in), d_in[0] += n->shape.inner == QRL_RELU ? ERROR : 0)
BREAK(network_float32, "networks in float32", network_f32->backward,
      (const qrl_network *n, const double *d_out, double *d_params, double *d_in),
      (n, d_out, d_params, d_in), d_params[0] += 0.05)
// clang-format on

Test(self_check, falls_back_to_the_baseline_when_every_set_is_broken) {
    for (size_t isa = QRL_ISA_baseline + 1; isa < QRL_ISA_COUNT; isa++) {
        planted[isa].arrays->add_weighted = turn_one_lane;
    }
    CHECK(is_running(QRL_ISA_baseline));
    check_y(NULL);
}

/* ---- What is no verdict ---- */

static long allocations, failing_allocation;

int __real_posix_memalign(void **block, size_t alignment, size_t size);

int __wrap_posix_memalign(void **block, size_t alignment, size_t size) {
    return ++allocations == failing_allocation ? ENOMEM
                                               : __real_posix_memalign(block, alignment, size);
}

Test(self_check, keeps_no_verdict_from_a_lack_of_memory_and_then_runs_once) {
    setenv("QRL_ISA", planted[best].name, 1);
    const char *name = NULL;
    qrl_status status = QRL_ERROR_MEMORY;
    for (failing_allocation = 1; status == QRL_ERROR_MEMORY; failing_allocation += 7) {
        allocations = 0;
        status = qrl_instruction_set(&name);
        CHECK((status == QRL_OK) == (allocations < failing_allocation));
    }
    OK(status);
    CHECK(allocations > 100);
    allocations = 0;
    CHECK(is_running(best) && allocations == 0);
}

static int32_t count_and_stop(void *calls) { return ++*(int *)calls; }

Test(self_check, is_deaf_to_an_interrupt_which_stops_the_call_after_it) {
    int calls = 0;
    double slope = 0;
    const struct timespec until_a_poll_is_due = {.tv_nsec = 100000000};
    setenv("QRL_ISA", planted[best].name, 1);
    qrl_set_interrupt(count_and_stop, &calls);
    nanosleep(&until_a_poll_is_due, NULL);
    CHECK(is_running(best) && calls == 0);
    nanosleep(&until_a_poll_is_due, NULL);
    FAILS(differentiate_y(&slope), QRL_ERROR_INTERRUPTED, "interrupt");
}
