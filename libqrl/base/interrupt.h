/* The host's way to stop a long call. */
#ifndef QRL_BASE_INTERRUPT_H
#define QRL_BASE_INTERRUPT_H

#include "base/status.h"

/* Asks this thread's hook, if it has one and has not been asked lately. Cheap enough for a loop. */
qrl_status qrl_poll_interrupt(void);

#endif
