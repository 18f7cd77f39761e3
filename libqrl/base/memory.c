#include "base/memory.h"

#include "base/check.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static const size_t MIB = (size_t)1 << 20;

/* The number after `label` at the start of a line of the file, or SIZE_MAX. */
static size_t read_figure(const char *path, const char *label) {
    FILE *file = fopen(path, "re");
    if (!file) {
        return SIZE_MAX;
    }
    size_t figure = SIZE_MAX;
    char line[128];
    while (figure == SIZE_MAX && fgets(line, sizeof line, file)) {
        if (strncmp(line, label, strlen(label)) == 0) {
            char *end = NULL;
            const size_t value = strtoull(line + strlen(label), &end, 10);
            figure = end == line + strlen(label) ? SIZE_MAX : value;
        }
    }
    (void)fclose(file);
    return figure;
}

static size_t available_bytes(void) {
    size_t bytes = qrl_product((size_t)sysconf(_SC_PHYS_PAGES), (size_t)sysconf(_SC_PAGESIZE));
    bytes = qrl_min(bytes, qrl_product(read_figure("/proc/meminfo", "MemAvailable:"), 1024));
    bytes = qrl_min(bytes, read_figure("/sys/fs/cgroup/memory.max", ""));
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 ? qrl_min(bytes, limit.rlim_cur) : bytes;
}

qrl_status qrl_check_memory(const char *what, size_t bytes) {
    if (bytes < 64 * MIB) {
        return QRL_OK;
    }
    const size_t available = available_bytes();
    if (bytes > available) {
        return QRL_FAIL(QRL_ERROR_MEMORY, "%s needs %zu MiB of memory, but %zu MiB are available",
                        what, bytes / MIB, available / MIB);
    }
    return QRL_OK;
}

void *qrl_alloc(size_t count, size_t size) {
    const size_t bytes = qrl_max(qrl_product(count, size), 1);
    if (qrl_check_memory("the call", bytes) != QRL_OK) {
        return NULL;
    }
    void *block = NULL;
    if (posix_memalign(&block, QRL_ALIGNMENT, bytes) != 0) {
        qrl_set_message("out of memory for %zu bytes", bytes);
        return NULL;
    }
    return memset(block, 0, bytes);
}

void *qrl_duplicate(const void *source, size_t count, size_t size) {
    void *copy = qrl_alloc(count, size);
    if (copy && count > 0) {
        memcpy(copy, source, count * size);
    }
    return copy;
}

qrl_status qrl_reserve(void *array, size_t *capacity, size_t needed, size_t size) {
    void *old = NULL;
    memcpy(&old, array, sizeof old);
    if (old && needed <= *capacity) {
        return QRL_OK;
    }
    const size_t grown = qrl_max(needed, qrl_product(*capacity, 2));
    void *block = qrl_alloc(grown, size);
    if (!block) {
        return QRL_ERROR_MEMORY;
    }
    if (old) {
        memcpy(block, old, *capacity * size);
    }
    free(old);
    memcpy(array, &block, sizeof block);
    *capacity = grown;
    return QRL_OK;
}
