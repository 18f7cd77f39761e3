/* Stands in front of glibc's allocator and locks, then brings libqrl in with dlopen(), which is the
 * hard case for thread-local storage. The checks are in the plugin. */
#define _GNU_SOURCE
#include "host.h"

#include <dlfcn.h>
#include <errno.h>
#include <stddef.h>
#include <stdio.h>

atomic_long allocator_calls, lock_calls;

#define COUNT_ALLOCATOR(type, name, parameters, ...)                                               \
    type __libc_##name parameters;                                                                 \
    type name parameters;                                                                          \
    type name parameters {                                                                         \
        allocator_calls++;                                                                         \
        return __libc_##name(__VA_ARGS__);                                                         \
    }

COUNT_ALLOCATOR(void *, malloc, (size_t size), size)
COUNT_ALLOCATOR(void *, calloc, (size_t count, size_t size), count, size)
COUNT_ALLOCATOR(void *, realloc, (void *block, size_t size), block, size)
COUNT_ALLOCATOR(void *, memalign, (size_t alignment, size_t size), alignment, size)

void __libc_free(void *block);
void free(void *block);
void *aligned_alloc(size_t alignment, size_t size);
int posix_memalign(void **block, size_t alignment, size_t size);

void free(void *block) {
    allocator_calls += block != NULL;
    __libc_free(block);
}

void *aligned_alloc(size_t alignment, size_t size) { return memalign(alignment, size); }

int posix_memalign(void **block, size_t alignment, size_t size) {
    *block = memalign(alignment, size);
    return *block ? 0 : ENOMEM;
}

#define COUNT_LOCK(name, parameters, ...)                                                          \
    int name parameters;                                                                           \
    int name parameters {                                                                          \
        __typeof__(name) *next = NULL;                                                             \
        *(void **)&next = dlsym(RTLD_NEXT, #name);                                                 \
        lock_calls++;                                                                              \
        return next(__VA_ARGS__);                                                                  \
    }

COUNT_LOCK(pthread_mutex_lock, (void *lock), lock)
COUNT_LOCK(pthread_rwlock_rdlock, (void *lock), lock)
COUNT_LOCK(pthread_rwlock_wrlock, (void *lock), lock)
COUNT_LOCK(pthread_spin_lock, (void *lock), lock)
COUNT_LOCK(pthread_once, (void *once, void (*routine)(void)), once, routine)

int main(int argc, char **argv) {
    void *plugin = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!plugin) {
        fprintf(stderr, "%s\n", argc == 2 ? dlerror() : "usage: host PLUGIN");
        return 1;
    }
    void (*check)(void) = NULL;
    *(void **)&check = dlsym(plugin, "check_realtime_promise");
    check();
    return 0;
}
