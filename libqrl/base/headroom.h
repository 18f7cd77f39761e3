/* How much more memory the process can touch before the kernel kills it. */
#ifndef QRL_BASE_HEADROOM_H
#define QRL_BASE_HEADROOM_H

#include <stddef.h>

/* The least that the machine, any enclosing cgroup and the limit on address space allow. Cache that
 * the kernel can reclaim counts as free, and swap does not. It reads a dozen small files. */
size_t qrl_available_bytes(void);

#endif
