/* The library computes in the default floating-point mode: rounding to nearest, with subnormal
 * numbers and no traps. A host may have set another, so calls switch to it and back. */
#ifndef QRL_BASE_FLOAT_MODE_H
#define QRL_BASE_FLOAT_MODE_H

#include <fenv.h>
#include <float.h>
#include <stdbool.h>
#include <stdint.h>

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || defined(__ASSOCIATIVE_MATH__) ||             \
    defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__) || FLT_EVAL_METHOD == 2 ||        \
    FLT_EVAL_METHOD < 0
#error "libqrl needs IEEE arithmetic: build it without -ffast-math, its parts, or -mfpmath=387"
#endif

_Static_assert(sizeof 0.1 == sizeof(double), "build libqrl without -fsingle-precision-constant");

typedef struct {
    bool switched;
    fenv_t host;
} qrl_float_mode;

static inline bool qrl_float_mode_is_default(void) {
#if defined(__x86_64__)
    /* Arithmetic follows the first register, but strtod() and printf() follow the x87's. */
    const uint32_t raised_flags = 0x3f;
    uint32_t sse = 0;
    uint16_t x87 = 0;
    __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(sse), "=m"(x87));
    return (sse & ~raised_flags) == 0x1f80 && x87 == 0x37f;
#elif defined(__aarch64__)
    uint64_t control = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return control == 0;
#else
    return false;
#endif
}

/* These nest, make no system call, and take a few nanoseconds when the mode is the default. */
static inline void qrl_float_mode_enter(qrl_float_mode *mode) {
    mode->switched = !qrl_float_mode_is_default();
    if (mode->switched) {
        fegetenv(&mode->host);
        fesetenv(FE_DFL_ENV);
    }
}

static inline void qrl_float_mode_leave(const qrl_float_mode *mode) {
    if (mode->switched) {
        fesetenv(&mode->host);
    }
}

/* Enters the default mode, and leaves it on any way out of the enclosing block. */
#define QRL_USE_DEFAULT_FLOAT_MODE()                                                               \
    qrl_float_mode float_mode_ __attribute__((cleanup(qrl_float_mode_leave)));                     \
    qrl_float_mode_enter(&float_mode_)

#endif
