#include "base/interrupt.h"

#include <time.h>

static const double POLL_SECONDS = 0.05;

static QRL_THREAD_LOCAL struct {
    qrl_interrupt_fn hook;
    void *user;
    double last_poll;
} interrupt;

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void qrl_set_interrupt(qrl_interrupt_fn hook, void *user) {
    interrupt.hook = hook;
    interrupt.user = user;
    interrupt.last_poll = seconds_now();
}

qrl_status qrl_poll_interrupt(void) {
    if (!interrupt.hook || seconds_now() - interrupt.last_poll < POLL_SECONDS) {
        return QRL_OK;
    }
    interrupt.last_poll = seconds_now();
    if (interrupt.hook(interrupt.user) != 0) {
        return QRL_FAIL(QRL_ERROR_INTERRUPTED, "the interrupt hook stopped the call");
    }
    return QRL_OK;
}
