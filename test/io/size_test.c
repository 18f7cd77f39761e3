/* Whatever can be built or trained can be saved and loaded. test/bench/documents.c times these. */
#include "base/memory.h"
#include "giants.h"
#include "samples.h"
#include "support/scratch.h"
#include "train/trainer.h"

#include <string.h>

TestSuite(size, .init = scratch_create, .fini = scratch_remove);

Test(size, a_model_with_the_most_gates_and_parameters) {
    qrl_policy *policy = NULL;
    qrl_policy *loaded = NULL;
    OK(giant_policy(GIANT_PLAIN, &policy));
    OK(qrl_policy_save(policy, scratch_file));
    OK(qrl_policy_load(scratch_file, &loaded));
    const qrl_circuit *circuit = loaded->model->circuit;
    CHECK(circuit->gate_count == QRL_MAX_GATES && circuit->term_count == QRL_MAX_GATES);
    CHECK(memcmp((const void *)circuit->terms, (const void *)policy->model->circuit->terms,
                 QRL_MAX_GATES * sizeof(qrl_term)) == 0);
    ALL_NEAR(loaded->learnt, policy->learnt, QRL_MAX_PARAMS, 0);
    qrl_policy_free(loaded);
    qrl_policy_free(policy);
}

/* Training for so long would take most of the suite's time. */
static void invent_history(qrl_trainer *trainer) {
    qrl_random stream = {1};
    trainer->tally.progress.updates = GIANT_UPDATES;
    for (size_t series = 0; series < QRL_SERIES_COUNT; series++) {
        OK(qrl_reserve(&trainer->history[series], &trainer->history_capacity[series], GIANT_UPDATES,
                       sizeof(double)));
        fill_uniform(&stream, -1, 1, trainer->history[series], GIANT_UPDATES);
    }
}

Test(size, a_checkpoint_of_a_very_long_run) {
    qrl_env *env = NULL;
    OK(giant_env(&env));
    qrl_trainer *trainer = quick_trainer(env, QRL_ALGORITHM_BANDIT, QRL_OPTIMIZER_ADAM, ON_QUBITS);
    qrl_trainer *loaded = NULL;
    invent_history(trainer);
    OK(qrl_trainer_save(trainer, scratch_file));
    OK(qrl_trainer_load(scratch_file, env, NULL, &loaded));
    CHECK(loaded->tally.progress.updates == GIANT_UPDATES);
    for (size_t series = 0; series < QRL_SERIES_COUNT; series++) {
        ALL_NEAR(loaded->history[series], trainer->history[series], GIANT_UPDATES, 0);
    }
    take_steps(loaded, 1);
    qrl_trainer_free(loaded);
    qrl_trainer_free(trainer);
    qrl_env_free(env);
}
