/* Failing with a message. */
#ifndef QRL_BASE_STATUS_H
#define QRL_BASE_STATUS_H

#include "qrl.h"

/* Under dlopen, glibc would allocate a thread's variables at their first use, which the real-time
 * promise forbids. The initial-exec model has them in place when the thread starts. */
#ifdef __GLIBC__
#define QRL_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#else
#define QRL_THREAD_LOCAL _Thread_local
#endif

enum { QRL_MESSAGE_BYTES = 320 };

/* Sets this thread's message without allocating. The arguments may include qrl_last_error(). */
void qrl_set_message(const char *format, ...) __attribute__((format(printf, 1, 2), cold));

/* Sets the message and evaluates to `status`. */
#define QRL_FAIL(status, ...) (qrl_set_message(__VA_ARGS__), (qrl_status)(status))

/* Returns from the calling function if `call` fails. */
#define QRL_TRY(call)                                                                              \
    do {                                                                                           \
        const qrl_status tried_ = (call);                                                          \
        if (tried_ != QRL_OK) {                                                                    \
            return tried_;                                                                         \
        }                                                                                          \
    } while (0)

#endif
