#include "watch.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>

watch_counters watch;

int __real_posix_memalign(void **block, size_t alignment, size_t size);
void *__real_realloc(void *block, size_t size);
void __real_free(void *block);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument);

static bool grants(size_t size, size_t in_place_of) {
    return ++watch.allocations != watch.failing_allocation &&
           (!watch.most_bytes || (double)watch.live_bytes + (double)size - (double)in_place_of <=
                                     (double)watch.most_bytes);
}

static void count(void *block, long sign) {
    watch.live_blocks += block ? sign : 0;
    watch.live_bytes += sign * (long)malloc_usable_size(block);
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t size) {
    if (!grants(size, 0) || __real_posix_memalign(block, alignment, size) != 0) {
        return ENOMEM;
    }
    count(*block, 1);
    return 0;
}

void *__wrap_realloc(void *block, size_t size) {
    if (!grants(size, malloc_usable_size(block))) {
        return NULL;
    }
    count(block, -1);
    void *moved = __real_realloc(block, size);
    count(moved ? moved : block, 1);
    return moved;
}

void __wrap_free(void *block) {
    count(block, -1);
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
