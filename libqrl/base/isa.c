#include "base/isa.h"

#include "base/check.h"
#include "base/self_check.h"

#include <stdlib.h>
#include <string.h>

#define ISA_NAME(name) #name,
#define ISA_LISTED(name) " " #name

static const char *const names[] = {QRL_EACH_ISA(ISA_NAME)};

bool qrl_cpu_has_isa(size_t isa) {
#if defined(__x86_64__)
    __builtin_cpu_init(); /* a host's constructor may get here before the compiler's own */
    /* The Makefile's flags for each set imply all of these. */
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                      __builtin_cpu_supports("avx") && __builtin_cpu_supports("sse4.2") &&
                      __builtin_cpu_supports("popcnt");
    if (isa == QRL_ISA_avx2) {
        return avx2;
    }
    if (isa == QRL_ISA_avx512) {
        return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
    }
#endif
    return isa < QRL_ISA_COUNT;
}

static qrl_status check_forced(size_t isa) {
    if (!qrl_cpu_has_isa(isa)) {
        return QRL_FAIL(QRL_ERROR_UNSUPPORTED, "QRL_ISA is \"%s\", which this CPU lacks",
                        names[isa]);
    }
    const char *fault = NULL;
    QRL_TRY(qrl_self_check(isa, &fault));
    if (fault) {
        return QRL_FAIL(QRL_ERROR_UNSUPPORTED,
                        "QRL_ISA is \"%s\", but on this machine its kernels for %s disagree with "
                        "the baseline's; unset QRL_ISA, or build with another compiler",
                        names[isa], fault);
    }
    return QRL_OK;
}

static qrl_status pick_named(const char *name, size_t *isa) {
    for (*isa = 0; *isa < QRL_ISA_COUNT; ++*isa) {
        if (strcmp(names[*isa], name) == 0) {
            return check_forced(*isa);
        }
    }
    return QRL_FAIL(QRL_ERROR_ARGUMENT,
                    "QRL_ISA is \"%.40s\", but must be one of" QRL_EACH_ISA(ISA_LISTED), name);
}

static qrl_status pick_best(size_t *isa) {
    for (*isa = QRL_ISA_COUNT - 1; *isa != QRL_ISA_baseline; --*isa) {
        if (*isa != QRL_ISA_wide && qrl_cpu_has_isa(*isa)) {
            const char *fault = NULL;
            QRL_TRY(qrl_self_check(*isa, &fault));
            if (!fault) {
                break;
            }
        }
    }
    return QRL_OK;
}

qrl_status qrl_pick_isa(size_t *isa) {
    if (qrl_is_probing(isa)) {
        return QRL_OK;
    }
    const char *forced = getenv("QRL_ISA");
    return forced && *forced ? pick_named(forced, isa) : pick_best(isa);
}

qrl_status qrl_instruction_set(const char **name) {
    QRL_REQUIRE(name);
    size_t isa = 0;
    QRL_TRY(qrl_pick_isa(&isa));
    *name = names[isa];
    return QRL_OK;
}
