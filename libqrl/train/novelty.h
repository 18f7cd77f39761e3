/* A reward for seldom-seen inputs, from counts in a hashed grid (Tang et al., 2017). */
#ifndef QRL_TRAIN_NOVELTY_H
#define QRL_TRAIN_NOVELTY_H

#include "train/state.h"
#include "train/transitions.h"

typedef struct {
    size_t inputs;
    double *counts;
} qrl_novelty;

qrl_status qrl_novelty_init(qrl_novelty *novelty, qrl_state *state, size_t inputs);

/* Counts where each step led, and rewards it with 1 / sqrt(count * cells seen). The second factor
 * mutes the reward where nearly everything is new, as with many inputs. The rewards then lose their
 * mean, so that ending an episode is neither good nor bad. */
void qrl_novelty_rewards(const qrl_novelty *novelty, const qrl_transitions *batch, double *rewards);

/* From 0 to 1. Rewards that change smoothly from step to step already show the way, and seeking
 * novelty would only drive such a plant to its extremes. So this is 1 minus their autocorrelation,
 * as von Neumann's ratio estimates it. For rewards that never change it is 1, unless they are
 * positive and returns have differed: the task is then to last, and what is new is a failure. */
double qrl_need_for_novelty(const qrl_transitions *batch, bool returns_have_differed);

#endif
