#include "base/interrupt.h"

static const int64_t POLL_MILLISECONDS = 50;

static QRL_THREAD_LOCAL struct {
    qrl_interrupt_hook hook;
    int64_t last_poll;
    bool stopping;
} interrupt;

/* The coarse clock takes a few nanoseconds, and is never a system call. */
static int64_t milliseconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void qrl_set_interrupt(qrl_interrupt_fn hook, void *user) {
    interrupt.hook = (qrl_interrupt_hook){hook, user};
    if (hook) {
        interrupt.last_poll = milliseconds_now();
    }
}

qrl_interrupt_hook qrl_current_interrupt(void) { return interrupt.hook; }

struct timespec qrl_next_poll_time(void) {
    const int64_t billion = 1000000000;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const int64_t nanoseconds = now.tv_nsec + POLL_MILLISECONDS * 1000000;
    return (struct timespec){now.tv_sec + nanoseconds / billion, nanoseconds % billion};
}

bool qrl_should_stop(void) {
    if (interrupt.hook.ask && !interrupt.stopping) {
        const int64_t now = milliseconds_now();
        if (now - interrupt.last_poll >= POLL_MILLISECONDS) {
            interrupt.last_poll = now;
            interrupt.stopping = interrupt.hook.ask(interrupt.hook.user) != 0;
        }
    }
    return interrupt.stopping;
}

qrl_status qrl_collect_stop(void) {
    if (!interrupt.stopping) {
        return QRL_OK;
    }
    interrupt.stopping = false;
    return QRL_FAIL(QRL_ERROR_INTERRUPTED, "the interrupt hook stopped the call");
}

qrl_status qrl_poll_interrupt(void) { return qrl_should_stop() ? qrl_collect_stop() : QRL_OK; }
