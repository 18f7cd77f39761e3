/* In this suite the library's clock jumps at each reading, so every poll asks the hook. */
#ifndef TEST_PLATFORM_TICKING_H
#define TEST_PLATFORM_TICKING_H

#include <stdatomic.h>

extern atomic_long clock_readings;

#endif
