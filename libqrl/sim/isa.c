#include "sim/isa.h"

#include "base/check.h"

#include <stdlib.h>
#include <string.h>

#define ISA_CONSTANT(name) ISA_##name,
#define ISA_NAME(name) #name,
#define ISA_LISTED(name) " " #name

enum { QRL_EACH_ISA(ISA_CONSTANT) ISA_COUNT };

static const char *const names[] = {QRL_EACH_ISA(ISA_NAME)};

static bool is_supported(size_t isa) {
#if defined(__x86_64__)
    /* The Makefile's flags for each set imply all of these. */
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                      __builtin_cpu_supports("avx") && __builtin_cpu_supports("sse4.2") &&
                      __builtin_cpu_supports("popcnt");
    if (isa == ISA_avx2) {
        return avx2;
    }
    if (isa == ISA_avx512) {
        return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
    }
#endif
    return isa < ISA_COUNT;
}

static qrl_status pick_named(const char *name, size_t *isa) {
    for (*isa = 0; *isa < ISA_COUNT; ++*isa) {
        if (strcmp(names[*isa], name) == 0) {
            return is_supported(*isa) ? QRL_OK
                                      : QRL_FAIL(QRL_ERROR_UNSUPPORTED,
                                                 "QRL_ISA is \"%s\", which this CPU lacks", name);
        }
    }
    return QRL_FAIL(QRL_ERROR_ARGUMENT,
                    "QRL_ISA is \"%.40s\", but must be one of" QRL_EACH_ISA(ISA_LISTED), name);
}

qrl_status qrl_pick_isa(size_t *isa) {
    const char *forced = getenv("QRL_ISA");
    if (forced && *forced) {
        return pick_named(forced, isa);
    }
    *isa = ISA_COUNT - 1;
    while (*isa == ISA_wide || !is_supported(*isa)) {
        --*isa;
    }
    return QRL_OK;
}

qrl_status qrl_instruction_set(const char **name) {
    QRL_REQUIRE(name);
    size_t isa = 0;
    QRL_TRY(qrl_pick_isa(&isa));
    *name = names[isa];
    return QRL_OK;
}
