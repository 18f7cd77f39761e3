/* The named arrays that a learner and its optimiser keep between updates. A checkpoint holds them
 * all, and a failed step puts them back. */
#ifndef QRL_TRAIN_STATE_H
#define QRL_TRAIN_STATE_H

#include "base/status.h"

#include <stdbool.h>

enum { QRL_MOST_STATE_ARRAYS = 48 };

typedef struct {
    char name[40];
    double *values;
    size_t length, capacity;
    /* If not 0, the array grows up to this length. It is then too large to copy at each step, so
     * its owner puts it back. */
    size_t most;
} qrl_state_array;

typedef struct {
    qrl_state_array arrays[QRL_MOST_STATE_ARRAYS];
    size_t count;
    double *backup;
    size_t backup_capacity;
} qrl_state;

/* Adds `length` zeros named "owner.part". They stay where they are. */
qrl_status qrl_state_add(qrl_state *state, const char *owner, const char *part, size_t length,
                         double **values);
qrl_status qrl_state_add_growing(qrl_state *state, const char *owner, const char *part, size_t most,
                                 qrl_state_array **array);
/* Makes room in a growing array, and leaves its length alone. */
qrl_status qrl_state_reserve(qrl_state_array *array, size_t length);
void qrl_state_release(qrl_state *state);

/* These leave the growing arrays out. */
qrl_status qrl_state_back_up(qrl_state *state);
void qrl_state_restore(qrl_state *state);
bool qrl_state_is_finite(const qrl_state *state);

#endif
