/* A callback or an interrupt hook may free any handle, which then lasts until the call ends. If it
 * tries to change or run one that the call uses, it is refused. The sanitizer sees the rest. */
#include "support/policies.h"
#include "support/scratch.h"

#include <string.h>

TestSuite(reentry, .init = scratch_create, .fini = scratch_remove);

enum { BATCH = 5000, GATES = 3000 };

static struct {
    qrl_circuit *circuit;
    qrl_env *env;
    qrl_policy *policy;
    qrl_trainer *trainer;
    char *checkpoint, *text;
    double numbers[BATCH], results[2 * BATCH];

    void (*meddle)(void); /* what the next callback does */
    bool from_env;        /* that is the environment's, and not the hook */
    int destroyed, destroyed_early;
} w;

static void meddle_once(void) {
    void (*meddle)(void) = w.meddle;
    w.meddle = NULL;
    if (meddle) {
        meddle();
    }
}

static int32_t hook(void *unused) {
    (void)unused;
    if (!w.from_env) {
        meddle_once();
    }
    return 0;
}

static int32_t step(void *unused, const qrl_env_batch *batch) {
    (void)unused;
    if (w.from_env) {
        meddle_once();
    }
    for (size_t i = 0; i < batch->count; i++) {
        batch->observations[i] = (double)(batch->seeds[i] % 100) / 50;
        batch->rewards[i] = batch->actions[i] * batch->observations[i];
    }
    w.destroyed_early += w.destroyed;
    return 0;
}

static void destroy(void *unused) {
    (void)unused;
    w.destroyed++;
}

/* It is long enough for compiling, saving and exporting to poll. */
static qrl_circuit *long_circuit(void) {
    qrl_circuit *circuit = empty_circuit(2, 1, 1);
    for (uint32_t i = 0; i < GATES; i++) {
        OK(qrl_circuit_add(circuit, "cx", (uint32_t[]){i % 2, 1 - i % 2}, 2, NULL, 0));
    }
    add_rotation(circuit, "ry", 0, (qrl_term){1, 0, 0});
    OK(qrl_circuit_observe(circuit, NULL, &(const char *){"Z0"}, 1));
    return circuit;
}

static void create_all(void) {
    qrl_set_interrupt(NULL, NULL);
    memset(&w, 0, sizeof w);
    fill_uniform(&(qrl_random){1}, -1, 1, w.numbers, BATCH);
    qrl_env_options options;
    OK(qrl_env_options_init(&options, sizeof options));
    options.observation_size = 1;
    options.actions = 2;
    options.max_steps = 4;
    options.start_size = 1;
    options.start_names = &(const char *){"start"};
    options.start_ranges = (double[]){0, 1};
    options.reset = options.step = step;
    options.destroy = destroy;
    OK(qrl_env_create_custom(&options, &w.env));
    w.circuit = long_circuit();
    OK(qrl_policy_create(w.circuit, NULL, &w.policy));
    qrl_trainer_options training = options_for(w.policy, w.env, QRL_ALGORITHM_AUTO, 0);
    training.batch_episodes = training.validation_episodes = training.critic_units = 2;
    training.max_episodes = 4;
    w.trainer = trainer_with(w.policy, w.env, &training);
    OK(qrl_trainer_to_json(w.trainer, &w.checkpoint));
    OK(qrl_env_reset(w.env, 0, 1, w.results, 1));
    qrl_set_interrupt(hook, NULL);
}

static void free_all(void) {
    qrl_circuit_free(w.circuit);
    qrl_env_free(w.env);
    qrl_policy_free(w.policy);
    qrl_trainer_free(w.trainer);
    w.circuit = NULL;
    w.env = NULL;
    w.policy = NULL;
    w.trainer = NULL;
}

/* ---- The calls. Each leaves its results in the text or the numbers. ---- */

#define CALL(name, ...)                                                                            \
    static qrl_status name(void) { return __VA_ARGS__; }

static qrl_status make_policy(void) {
    qrl_policy *made = NULL;
    QRL_TRY(qrl_policy_create(w.circuit, NULL, &made));
    qrl_set_interrupt(NULL, NULL);
    OK(qrl_policy_to_json(made, &w.text));
    qrl_policy_free(made);
    return QRL_OK;
}

static qrl_status resume(void) {
    qrl_trainer *made = NULL;
    QRL_TRY(qrl_trainer_from_json(w.checkpoint, strlen(w.checkpoint), w.env, NULL, &made));
    qrl_set_interrupt(NULL, NULL);
    OK(qrl_trainer_to_json(made, &w.text));
    qrl_trainer_free(made);
    return QRL_OK;
}

static qrl_status report(qrl_status (*call)(qrl_trainer *, qrl_progress *, size_t)) {
    qrl_progress progress;
    QRL_TRY(call(w.trainer, &progress, sizeof progress));
    w.results[0] = progress.mean_return;
    return QRL_OK;
}

CALL(expect,
     qrl_circuit_expectation(w.circuit, w.numbers, 1, BATCH, w.numbers, BATCH, w.results, BATCH))
CALL(find_state, qrl_circuit_state(w.circuit, w.numbers, 1, w.numbers, 1, w.results, 8))
CALL(write_circuit, qrl_circuit_to_json(w.circuit, &w.text))
CALL(find_probabilities,
     qrl_policy_probabilities(w.policy, BATCH, w.numbers, BATCH, w.results, 2UL * BATCH))
CALL(differentiate, qrl_policy_gradient(w.policy, BATCH / 2, w.numbers, BATCH / 2, w.numbers, BATCH,
                                        w.results, 1, NULL, 0))
CALL(write_model, qrl_policy_to_json(w.policy, &w.text))
CALL(save_model, qrl_policy_save(w.policy, scratch_file))
CALL(export_c, qrl_policy_to_c(w.policy, "p", QRL_PRECISION_FLOAT64, &w.text))
CALL(reset_env, qrl_env_reset(w.env, 1, 1, w.results, 1))
CALL(step_env, qrl_env_step(w.env, 1, &(int32_t){1}, w.results, 1, w.results + 1, &(uint8_t){0},
                            &(uint8_t){0}))
CALL(evaluate, qrl_evaluate(w.policy, w.env, NULL, w.results, 100, NULL, 0, NULL, 0))
CALL(take_step, report(qrl_trainer_step))
CALL(train, report(qrl_trainer_train))
CALL(write_checkpoint, qrl_trainer_to_json(w.trainer, &w.text))

/* ---- What a callback must not get away with ---- */

#define BUSY(call) FAILS(call, QRL_ERROR_BUSY, "is busy")

static void change_circuit(void) {
    static const double identity[] = {1, 0, 0, 0, 0, 0, 1, 0};
    BUSY(qrl_circuit_add(w.circuit, "x", &(uint32_t){0}, 1, NULL, 0));
    BUSY(qrl_circuit_add_unitary(w.circuit, &(uint32_t){0}, 1, identity, 8));
    BUSY(qrl_circuit_observe(w.circuit, NULL, &(const char *){"Z1"}, 1));
    BUSY(qrl_circuit_set_threads(w.circuit, 2));
    BUSY(expect());
}

static void change_policy(void) {
    BUSY(qrl_policy_set_params(w.policy, &(double){3}, 1));
    BUSY(qrl_policy_update_from(w.policy, w.policy));
    BUSY(qrl_policy_set_threads(w.policy, 2));
    BUSY(take_step());
}

static void run_policy(void) {
    change_policy();
    BUSY(qrl_policy_set_seed(w.policy, 1));
    BUSY(qrl_policy_act(w.policy, w.numbers, 1, 1, &(int32_t){0}));
    BUSY(qrl_policy_certified_radius(w.policy, w.numbers, 1, &(double){0}, 1));
    BUSY(find_probabilities());
    BUSY(evaluate());
}

static void change_env(void) {
    BUSY(qrl_env_set_noise(w.env, 1));
    BUSY(qrl_env_set_start(w.env, "start", 1, 2));
}

static void run_env(void) {
    change_env();
    BUSY(reset_env());
    BUSY(step_env());
    BUSY(evaluate());
    BUSY(take_step());
}

/* An environment may ask the policy what it would do. */
static void disturb_episodes(void) {
    run_env();
    change_policy();
    OK(qrl_policy_act(w.policy, w.numbers, 1, 1, &(int32_t){0}));
}

static void change_trainer(void) {
    change_policy();
    BUSY(qrl_trainer_set_budget(w.trainer, 1, 0));
    BUSY(qrl_trainer_set_policy(w.trainer, w.policy));
}

static void disturb_training(void) {
    disturb_episodes();
    change_trainer();
    BUSY(write_checkpoint());
}

static const struct {
    qrl_status (*call)(void);
    void (*refused)(void);
    bool from_env;
} CASES[] = {
    {expect, change_circuit, false},
    {find_state, change_circuit, false},
    {write_circuit, change_circuit, false},
    {make_policy, free_all, false}, /* it works on a copy */
    {find_probabilities, run_policy, false},
    {differentiate, run_policy, false},
    {write_model, change_policy, false},
    {save_model, change_policy, false},
    {export_c, change_policy, false},
    {reset_env, run_env, true},
    {step_env, run_env, true},
    {evaluate, disturb_episodes, true},
    {evaluate, disturb_episodes, false},
    {take_step, disturb_training, true},
    {train, disturb_training, false},
    {write_checkpoint, change_trainer, false},
    {resume, change_env, false},
};

/* Returns the text, and leaves the numbers in `results`. */
static char *play(size_t index, void (*meddle)(void), double *results) {
    create_all();
    w.meddle = meddle;
    w.from_env = CASES[index].from_env;
    OK(CASES[index].call());
    cr_assert(w.meddle == NULL, "call %zu never called back", index);
    free_all();
    CHECK(w.destroyed == 1 && w.destroyed_early == 0);
    qrl_text_free(w.checkpoint);
    memcpy(results, w.results, sizeof w.results);
    return w.text;
}

static void check_unharmed(size_t index, void (*meddle)(void)) {
    static double results[2][2 * BATCH];
    char *usual = play(index, NULL, results[0]);
    char *text = play(index, meddle, results[1]);
    ALL_NEAR(results[1], results[0], QRL_COUNT(results[0]), 0);
    CHECK(usual ? strcmp(text, usual) == 0 : !text);
    qrl_text_free(usual);
    qrl_text_free(text);
}

Test(reentry, freeing_is_put_off_until_the_call_has_given_its_usual_results) {
    for (size_t i = 0; i < QRL_COUNT(CASES); i++) {
        check_unharmed(i, free_all);
    }
}

Test(reentry, running_or_changing_a_handle_in_use_is_refused) {
    for (size_t i = 0; i < QRL_COUNT(CASES); i++) {
        check_unharmed(i, CASES[i].refused);
    }
}
