/* A trainer's state. A checkpoint holds all of it. */
#ifndef QRL_TRAIN_TRAINER_H
#define QRL_TRAIN_TRAINER_H

#include "env/env.h"
#include "policy/policy.h"

enum { QRL_SERIES_COUNT = QRL_SERIES_REGRET + 1 };

/* What a failed call must put back, beside the parameters and the memory. */
typedef struct {
    qrl_progress progress; /* `size` and `finished` are filled in on the way out */
    int32_t validated;     /* whether a validation has run since the last update */
} qrl_tally;

typedef struct {
    uint64_t episodes, failures;
} qrl_passed_stage;

struct qrl_trainer {
    qrl_policy *policy;
    qrl_env *env;
    qrl_trainer_options options; /* it retains validation_env, and its arrays are the two below */
    double *lipschitz_weights, *curriculum;
    size_t stage_count;

    qrl_tally tally;

    /* One block: the loss's memory, the optimiser's, then the best validated parameters. */
    double *memory;
    size_t memory_length, loss_length, optimizer_length;
    double *backup; /* room for the memory and the parameters */

    double *history; /* a row of QRL_SERIES_COUNT for each update */
    size_t history_capacity;
    qrl_passed_stage *stages;
    double *stage_params; /* a row for each passed stage */
    size_t stage_params_capacity;
};

static inline double *qrl_trainer_best_params(const qrl_trainer *trainer) {
    return trainer->memory + trainer->loss_length + trainer->optimizer_length;
}

/* Reads and checks the caller's options. NULL means the defaults. */
qrl_status qrl_trainer_read_options(const qrl_policy *policy, const qrl_env *env,
                                    const qrl_trainer_options *theirs,
                                    qrl_trainer_options *options);

qrl_status qrl_check_budget(const qrl_env *env, uint64_t max_episodes, uint64_t max_failures);

/* Reads and checks the caller's episodes. */
qrl_status qrl_read_episodes(const qrl_policy *policy, const qrl_episodes *theirs,
                             qrl_episodes *episodes);

bool qrl_trainer_is_finished(const qrl_trainer *trainer);

#endif
