#include "platform/ticking.h"

#include <time.h>

atomic_long clock_readings;

int __real_clock_gettime(clockid_t clock, struct timespec *now);

int __wrap_clock_gettime(clockid_t clock, struct timespec *now) {
    if (clock == CLOCK_REALTIME) {
        return __real_clock_gettime(clock, now);
    }
    *now = (struct timespec){.tv_sec = ++clock_readings};
    return 0;
}
