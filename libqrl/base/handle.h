/* What every handle begins with. A call that may run a host's callback claims its handles, so that
 * the callback can neither disturb nor free them under it. */
#ifndef QRL_BASE_HANDLE_H
#define QRL_BASE_HANDLE_H

#include "base/status.h"

#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    atomic_size_t references;
    bool busy;
} qrl_handle;

static inline void qrl_handle_init(qrl_handle *handle) { atomic_init(&handle->references, 1); }
static inline void qrl_handle_retain(qrl_handle *handle) {
    atomic_fetch_add(&handle->references, 1);
}

/* Returns whether that was the last reference. */
static inline bool qrl_handle_release(qrl_handle *handle) {
    return atomic_fetch_sub(&handle->references, 1) == 1;
}

static inline qrl_status qrl_check_idle(bool busy, const char *kind) {
    return busy ? QRL_FAIL(QRL_ERROR_BUSY,
                           "the %s is busy: a call that uses it is still running; give a callback "
                           "a handle of its own",
                           kind)
                : QRL_OK;
}

/* The caller has checked that it is idle. It later clears `busy` and calls the handle's _free. */
static inline void qrl_handle_claim(qrl_handle *handle) {
    handle->busy = true;
    qrl_handle_retain(handle);
}

#endif
