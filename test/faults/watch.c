#include "watch.h"

#include <errno.h>
#include <jansson.h>
#include <malloc.h>
#include <pthread.h>

watch_counters watch;

int __real_posix_memalign(void **block, size_t alignment, size_t size);
void __real_free(void *block);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument);

int __wrap_posix_memalign(void **block, size_t alignment, size_t size) {
    if (++watch.allocations == watch.failing_allocation ||
        __real_posix_memalign(block, alignment, size) != 0) {
        return ENOMEM;
    }
    watch.live_blocks++;
    watch.live_bytes += (long)malloc_usable_size(*block);
    return 0;
}

void __wrap_free(void *block) {
    if (block) {
        watch.live_blocks--;
        watch.live_bytes -= (long)malloc_usable_size(block);
    }
    __real_free(block);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument) {
    watch.threads_started++;
    return watch.refuse_threads ? EAGAIN : __real_pthread_create(thread, attributes, run, argument);
}

/* No test here cuts the power, so none needs to wait for the disk. */
int __wrap_fsync(int descriptor) {
    (void)descriptor;
    if (watch.disk_full) {
        errno = ENOSPC;
        return -1;
    }
    return 0;
}

/* Fails as malloc() does. */
static void *allocate(size_t size) {
    void *block = NULL;
    if (__wrap_posix_memalign(&block, 16, size) != 0) {
        errno = ENOMEM;
    }
    return block;
}

void watch_start(void) { json_set_alloc_funcs(allocate, __wrap_free); }
