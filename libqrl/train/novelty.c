#include "train/novelty.h"

#include "base/hash.h"
#include "train/advantages.h"

enum { CELLS = 4096, FARTHEST = 1000 };

qrl_status qrl_novelty_init(qrl_novelty *novelty, qrl_state *state, size_t inputs) {
    novelty->inputs = inputs;
    return qrl_state_add(state, "novelty", "counts", CELLS, &novelty->counts);
}

/* A cell is one unit of each input wide, and one is centred on 0. */
static size_t cell_of(const double *inputs, size_t length) {
    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++) {
        hash = qrl_hash_word(hash, (uint64_t)(qrl_cut_off(inputs[i], FARTHEST) + FARTHEST + 0.5));
    }
    return qrl_hash_word(hash, 0) % CELLS;
}

void qrl_novelty_rewards(const qrl_novelty *novelty, const qrl_transitions *batch,
                         double *rewards) {
    const size_t width = novelty->inputs;
    for (size_t episode = 0, t = 0; episode < batch->episodes; episode++) {
        for (const size_t end = t + batch->lengths[episode]; t < end; t++) {
            const size_t cell = cell_of(t + 1 < end ? batch->inputs + (t + 1) * width
                                                    : batch->final_inputs + episode * width,
                                        width);
            novelty->counts[cell]++;
            rewards[t] = (double)cell;
        }
    }
    double seen = 0;
    for (size_t cell = 0; cell < CELLS; cell++) {
        seen += novelty->counts[cell] > 0;
    }
    for (size_t t = 0; t < batch->steps; t++) {
        rewards[t] = 1 / sqrt(seen * novelty->counts[(size_t)rewards[t]]);
    }
    qrl_centre(rewards, batch->steps);
}

static bool never_change(const double *rewards, size_t count) {
    size_t same = 1;
    while (same < count && rewards[same] == *rewards) {
        same++;
    }
    return same == count;
}

double qrl_need_for_novelty(const qrl_transitions *batch, bool returns_have_differed) {
    const double *rewards = batch->rewards;
    if (never_change(rewards, batch->steps)) {
        return !(*rewards > 0 && returns_have_differed);
    }
    const double variance = qrl_moments_of((qrl_column){rewards, batch->steps, 1}).variance;
    double squares = 0;
    for (size_t episode = 0; episode < batch->episodes; rewards += batch->lengths[episode++]) {
        for (size_t t = 1; t < batch->lengths[episode]; t++) {
            squares += (rewards[t] - rewards[t - 1]) * (rewards[t] - rewards[t - 1]);
        }
    }
    return fmin(squares / (2 * variance * (double)batch->steps), 1);
}
