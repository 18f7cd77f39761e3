/* What the host program, which watches the C library, shares with the plugin that it opens. */
#ifndef TEST_REALTIME_HOST_H
#define TEST_REALTIME_HOST_H

#include <stdatomic.h>

/* Calls so far, by any code in the process, the dynamic linker included. */
extern atomic_long allocator_calls, lock_calls;

/* The plugin's entry point. It aborts on a failure. */
void check_realtime_promise(void);

#endif
