/* Fork-join parallelism. Threads live for one call, so none outlasts it, none is lost in a fork(),
 * and an idle library owns none. Starting one costs some 30 us: use it for longer work. */
#ifndef QRL_BASE_PARALLEL_H
#define QRL_BASE_PARALLEL_H

#include "base/status.h"

/* `worker` is below the call's `workers`, and no two running tasks share one. */
typedef qrl_status (*qrl_task_fn)(void *context, size_t task, size_t worker);

/* Runs tasks 0 to `tasks` - 1 on up to `workers` threads, of which the caller is worker 0. After a
 * failure no further task starts, and the lowest failed task gives the status and the message.
 * The caller's interrupt reaches the polls of every running task, and outranks other failures. */
qrl_status qrl_parallel_for(size_t tasks, size_t workers, qrl_task_fn run, void *context);

#endif
