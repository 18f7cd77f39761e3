/* A host's rounding mode, traps and flushing to zero change no result, and stay as they were. */
#define _GNU_SOURCE
#include "base/float_mode.h"
#include "support/fixtures.h"

#include <math.h>
#include <stdlib.h>

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

typedef struct {
    int rounding, traps;
    bool flushes;
} host_mode;

static const host_mode USUAL = {.rounding = FE_TONEAREST};
static const host_mode UNUSUAL[] = {
    {.rounding = FE_UPWARD},
    {.rounding = FE_DOWNWARD},
    {.rounding = FE_TOWARDZERO},
#ifdef __x86_64__
    {.rounding = FE_TONEAREST, .traps = FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO | FE_UNDERFLOW},
    {.rounding = FE_TONEAREST, .flushes = true},
#endif
};

static void set_mode(host_mode mode) {
    fesetenv(FE_DFL_ENV);
    fesetround(mode.rounding);
    feenableexcept(mode.traps);
#ifdef __x86_64__
    _mm_setcsr(_mm_getcsr() | (mode.flushes ? _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON : 0));
#endif
}

static bool is_in_mode(host_mode mode) {
#ifdef __x86_64__
    if ((_MM_GET_FLUSH_ZERO_MODE() && _MM_GET_DENORMALS_ZERO_MODE()) != mode.flushes) {
        return false;
    }
#endif
    return fegetround() == mode.rounding && fegetexcept() == mode.traps;
}

static qrl_status parse_a_tenth(double *value) {
    QRL_USE_DEFAULT_FLOAT_MODE();
    QRL_TRY(is_in_mode(USUAL) ? QRL_OK : QRL_ERROR_NUMERIC);
    *value = strtod("0.1", NULL);
    return QRL_OK;
}

Test(float_mode, the_guard_covers_the_c_library_and_gives_the_mode_back) {
    CHECK(qrl_float_mode_is_default());
    for (size_t i = 0; i < QRL_COUNT(UNUSUAL); i++) {
        double tenth = 0;
        set_mode(UNUSUAL[i]);
        OK(parse_a_tenth(&tenth));
        CHECK(is_in_mode(UNUSUAL[i]));
        set_mode(USUAL);
        NEAR(tenth, 0x1.999999999999ap-4, 0);
    }
}

enum { BATCH = 5000, AMPLITUDES = 8, TINY_SAMPLE = 1 };

typedef struct {
    double outputs[BATCH], d_inputs[BATCH], state[2 * AMPLITUDES];
} results;

/* A rotation observed by Z gives cos(4 x), and a displacement observed by n gives (4 x)^2. */
static qrl_circuit *one_gate(int32_t engine, int32_t precision) {
    const bool fock = engine == QRL_ENGINE_FOCK;
    qrl_circuit_options options;
    OK(qrl_circuit_options_init(&options, sizeof options));
    *(fock ? &options.modes : &options.qubits) = fock ? 1 : 3;
    options.cutoff = AMPLITUDES;
    options.max_leak = 1;
    options.inputs = 1;
    options.engine = engine;
    options.precision = precision;
    qrl_circuit *circuit = NULL;
    OK(qrl_circuit_create(&options, &circuit));
    const qrl_angle angles[2] = {{0, &(qrl_term){4, QRL_NONE, 0}, 1}};
    OK(qrl_circuit_add(circuit, fock ? "displace" : "ry", &(uint32_t){0}, 1, angles, 1 + fock));
    OK(qrl_circuit_observe(circuit, NULL, &(const char *){fock ? "n0" : "Z0"}, 1));
    OK(qrl_circuit_set_threads(circuit, 2));
    return circuit;
}

static void run_in(host_mode mode, qrl_circuit *circuit, const double *inputs, results *out) {
    const double huge = 1e308;
    double ignored = 0;
    set_mode(mode);
    OK(qrl_circuit_gradient(circuit, NULL, 0, BATCH, inputs, BATCH, NULL, 0, out->outputs, BATCH,
                            NULL, 0, out->d_inputs, BATCH));
    OK(qrl_circuit_state(circuit, NULL, 0, inputs + TINY_SAMPLE, 1, out->state,
                         QRL_COUNT(out->state)));
    FAILS(qrl_circuit_expectation(circuit, NULL, 0, 1, &huge, 1, &ignored, 1), QRL_ERROR_NUMERIC,
          "overflowed");
    CHECK(is_in_mode(mode));
    set_mode(USUAL);
    qrl_circuit_free(circuit);
}

static void check_engine(int32_t engine, int32_t precision) {
    static double inputs[BATCH];
    static results usual;
    static results found;
    fill_uniform(&(qrl_random){1}, -2, 2, inputs, BATCH);
    inputs[0] = 0.01;
    inputs[TINY_SAMPLE] = 1e-310;
    run_in(USUAL, one_gate(engine, precision), inputs, &usual);
    NEAR(usual.outputs[0], engine == QRL_ENGINE_FOCK ? 0.04 * 0.04 : cos(0.04), 1e-6);
    for (size_t i = 0; i < QRL_COUNT(UNUSUAL); i++) {
        run_in(UNUSUAL[i], one_gate(engine, precision), inputs, &found);
        ALL_NEAR(found.outputs, usual.outputs, BATCH, 0);
        ALL_NEAR(found.d_inputs, usual.d_inputs, BATCH, 0);
        ALL_NEAR(found.state, usual.state, QRL_COUNT(usual.state), 0);
    }
}

Test(float_mode, every_engine_gives_the_same_bits_in_any_mode) {
    check_engine(QRL_ENGINE_LANES, QRL_PRECISION_FLOAT64);
    check_engine(QRL_ENGINE_LANES, QRL_PRECISION_FLOAT32);
    check_engine(QRL_ENGINE_DENSE, QRL_PRECISION_FLOAT64);
    check_engine(QRL_ENGINE_FOCK, QRL_PRECISION_FLOAT64);
}
