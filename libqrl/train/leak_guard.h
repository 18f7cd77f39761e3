/* An optimiser will exploit a model that can lose its norm. The guard penalises the loss, and turns
 * down a step that raises it too far, on the samples and at the limits of the input stage. */
#ifndef QRL_TRAIN_LEAK_GUARD_H
#define QRL_TRAIN_LEAK_GUARD_H

#include "train/actor.h"

typedef struct {
    bool active;
    double weight; /* of the mean lost norm in the loss */
    qrl_policy *policy;
    double allowed, allowed_at_corners;
    qrl_pass corners; /* empty if the inputs have no limit */
} qrl_leak_guard;

/* Takes a zeroed guard, which stays so unless it is needed. It writes the corners' part of the
 * actor's penalty gradient. */
qrl_status qrl_leak_guard_start(qrl_leak_guard *guard, qrl_actor *actor, double loss_size);
qrl_status qrl_leak_guard_judge(qrl_leak_guard *guard, const qrl_pass *moved, bool *accepted);
void qrl_leak_guard_release(qrl_leak_guard *guard);

#endif
