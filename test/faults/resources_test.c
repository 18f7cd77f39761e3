/* Memory stays flat, and no thread starts unasked. */
#include "specimens.h"
#include "support/checks.h"
#include "watch.h"

#include <string.h>

static const double NUMBERS[SPECIMEN_INPUTS] = {0.1, -0.2, 0.05, 0.3};

static void differentiate(const specimen_set *set) {
    double gradient[SPECIMEN_INPUTS];
    OK(qrl_circuit_gradient(set->circuit, NUMBERS, SPECIMEN_PARAMS, 1, NUMBERS, SPECIMEN_INPUTS,
                            NULL, 0, NULL, 0, gradient, SPECIMEN_PARAMS, NULL, 0));
    if (set->kind != SPECIMEN_GAUSSIAN) {
        OK(qrl_policy_gradient(set->policy, 1, NUMBERS, SPECIMEN_INPUTS, NUMBERS, SPECIMEN_SCORES,
                               NULL, 0, gradient, SPECIMEN_INPUTS));
    }
}

Test(resources, gradients_keep_memory_flat) {
    for (specimen kind = 0; kind < SPECIMENS; kind++) {
        specimen_set set = specimens_create(kind, 0);
        differentiate(&set);
        const long bytes = watch.live_bytes;
        for (int pair = 0; pair < 100000 / 2; pair++) {
            differentiate(&set);
        }
        CHECK(bytes > 0 && watch.live_bytes == bytes);
        specimens_free(&set);
    }
}

Test(resources, handles_free_all_their_memory_and_start_no_thread) {
    for (int cycle = 0; cycle < 1000; cycle++) {
        specimen_set set = specimens_create(cycle % SPECIMENS, 1);
        differentiate(&set);
        char *text = NULL;
        qrl_trainer *resumed = NULL;
        OK(qrl_trainer_to_json(set.trainer, &text));
        OK(qrl_trainer_from_json(text, strlen(text), set.env, NULL, &resumed));
        qrl_text_free(text);
        specimens_free(&set);
        qrl_trainer_free(resumed);
        CHECK(watch.live_blocks == 0 && watch.live_bytes == 0);
    }
    CHECK(watch.allocations > 0 && watch.threads_started == 0);
}

static double mean_return(const specimen_set *set, uint32_t threads) {
    qrl_evaluate_options options;
    qrl_evaluation evaluation;
    OK(qrl_evaluate_options_init(&options, sizeof options));
    options.episodes = 5000;
    options.threads = threads ? threads : options.threads;
    OK(qrl_evaluate(set->policy, set->env, &options, NULL, 0, NULL, 0, &evaluation,
                    sizeof evaluation));
    return evaluation.mean_return;
}

Test(resources, large_jobs_use_threads_only_when_asked_and_do_without_them) {
    for (specimen kind = 0; kind < SPECIMENS; kind++) {
        specimen_set set = specimens_create(kind, 0);
        watch.threads_started = 0;
        const double alone = mean_return(&set, 0);
        CHECK(watch.threads_started == 0);
        watch.refuse_threads = true;
        NEAR(mean_return(&set, 3), alone, 0);
        CHECK(watch.threads_started > 0);
        specimens_free(&set);
    }
}

Test(resources, a_small_job_starts_no_thread_even_if_allowed) {
    specimen_set set = specimens_create(SPECIMEN_LANES, 0);
    OK(qrl_circuit_set_threads(set.circuit, 4));
    OK(qrl_policy_set_threads(set.policy, 4));
    differentiate(&set);
    CHECK(watch.threads_started == 0);
    specimens_free(&set);
}
