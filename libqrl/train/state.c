#include "train/state.h"

#include "base/check.h"
#include "base/memory.h"

#include <stdio.h>
#include <string.h>

qrl_status qrl_state_add_growing(qrl_state *state, const char *owner, const char *part, size_t most,
                                 qrl_state_array **array) {
    QRL_TRY(qrl_check_count("the number of a learner's arrays", state->count + 1, 0,
                            QRL_MOST_STATE_ARRAYS));
    *array = &state->arrays[state->count++];
    (void)snprintf((*array)->name, sizeof(*array)->name, "%s.%s", owner, part);
    (*array)->most = most;
    return QRL_OK;
}

qrl_status qrl_state_add(qrl_state *state, const char *owner, const char *part, size_t length,
                         double **values) {
    qrl_state_array *array = NULL;
    QRL_TRY(qrl_state_add_growing(state, owner, part, 0, &array));
    QRL_ALLOC(array->values, length);
    array->length = array->capacity = length;
    *values = array->values;
    return QRL_OK;
}

qrl_status qrl_state_reserve(qrl_state_array *array, size_t length) {
    if (length <= array->capacity) {
        return QRL_OK;
    }
    const size_t capacity = qrl_max(length, qrl_min(2 * array->capacity, array->most));
    double *values = NULL;
    QRL_ALLOC(values, capacity);
    if (array->length > 0) {
        memcpy(values, array->values, array->length * sizeof *values);
    }
    free(array->values);
    array->values = values;
    array->capacity = capacity;
    return QRL_OK;
}

void qrl_state_release(qrl_state *state) {
    for (size_t i = 0; i < state->count; i++) {
        free(state->arrays[i].values);
    }
    free(state->backup);
}

static size_t fixed_length(const qrl_state_array *array) { return array->most ? 0 : array->length; }

qrl_status qrl_state_back_up(qrl_state *state) {
    size_t total = 0;
    for (size_t i = 0; i < state->count; i++) {
        total += fixed_length(&state->arrays[i]);
    }
    QRL_RESERVE(state->backup, state->backup_capacity, total);
    double *next = state->backup;
    for (size_t i = 0; i < state->count; next += fixed_length(&state->arrays[i++])) {
        if (!state->arrays[i].most) {
            memcpy(next, state->arrays[i].values, state->arrays[i].length * sizeof *next);
        }
    }
    return QRL_OK;
}

void qrl_state_restore(qrl_state *state) {
    const double *next = state->backup;
    for (size_t i = 0; i < state->count; next += fixed_length(&state->arrays[i++])) {
        if (!state->arrays[i].most) {
            memcpy(state->arrays[i].values, next, state->arrays[i].length * sizeof *next);
        }
    }
}

bool qrl_state_is_finite(const qrl_state *state) {
    bool finite = true;
    for (size_t i = 0; i < state->count; i++) {
        finite &= qrl_all_finite(state->arrays[i].values, fixed_length(&state->arrays[i]));
    }
    return finite;
}
