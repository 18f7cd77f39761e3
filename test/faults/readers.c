#include "readers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Larger objects are legal, but too slow to run thousands of times. */
enum { SMALL = 64, MOST_PRODUCTS = 8 };

/* A failure must have a known status and a message. */
static bool succeeded(qrl_status status) {
    MUST_HOLD(status >= QRL_OK && status < QRL_ERROR_INTERRUPTED);
    MUST_HOLD(status == QRL_OK || *qrl_last_error() != '\0');
    return status == QRL_OK;
}

static void discard(qrl_status status, char **text) {
    MUST_HOLD(succeeded(status) == (*text != NULL));
    qrl_text_free(*text);
    *text = NULL;
}

static void check_same(char *first, char *second) {
    MUST_HOLD(strcmp(first, second) == 0);
    qrl_text_free(first);
    qrl_text_free(second);
}

static bool is_small(const qrl_policy *policy) {
    qrl_policy_info info;
    qrl_circuit_info shape;
    qrl_circuit *circuit = NULL;
    char *text = NULL;
    MUST(qrl_policy_get_info(policy, &info, sizeof info));
    MUST(qrl_policy_get_circuit(policy, &circuit));
    MUST(qrl_circuit_get_info(circuit, &shape, sizeof shape));
    discard(qrl_circuit_draw(circuit, &text), &text);
    qrl_circuit_free(circuit);
    return shape.amplitudes <= SMALL && info.observation_size <= SMALL && info.actions <= SMALL &&
           info.params <= SMALL;
}

static void run_policy(qrl_policy *policy) {
    static const double observation[SMALL] = {0.1, -0.2, 0.05, 0.3};
    double out[SMALL];
    qrl_policy_info info;
    MUST(qrl_policy_get_info(policy, &info, sizeof info));
    const size_t inputs = info.observation_size;
    if (succeeded(qrl_policy_probabilities(policy, 1, observation, inputs, out, info.actions))) {
        double total = 0;
        for (uint32_t action = 0; action < info.actions; action++) {
            MUST_HOLD(out[action] >= 0 && out[action] <= 1);
            total += out[action];
        }
        MUST_HOLD(fabs(total - 1) < 1e-3);
    }
    int32_t action = 0;
    const bool acted = succeeded(qrl_policy_act(policy, observation, inputs, 0, &action));
    MUST_HOLD(acted ? action >= 0 && action < (int32_t)info.actions : action == -1);
    if (succeeded(qrl_policy_certified_radius(policy, observation, inputs, out, inputs))) {
        for (size_t input = 0; input < inputs; input++) {
            MUST_HOLD(out[input] >= 0);
        }
    }
    succeeded(qrl_policy_gradient(policy, 1, observation, inputs, observation, info.actions, out,
                                  info.params, NULL, 0));
    char *text = NULL;
    discard(qrl_policy_to_qasm(policy, &text), &text);
    discard(qrl_policy_to_c(policy, "policy", QRL_PRECISION_FLOAT32, &text), &text);
}

bool read_model(const char *text, size_t length) {
    qrl_policy *policy = NULL;
    if (!succeeded(qrl_policy_from_json(text, length, &policy))) {
        MUST_HOLD(policy == NULL);
        return false;
    }
    char *first = NULL;
    char *second = NULL;
    qrl_policy *copy = NULL;
    MUST(qrl_policy_to_json(policy, &first));
    MUST(qrl_policy_from_json(first, strlen(first), &copy));
    MUST(qrl_policy_to_json(copy, &second));
    check_same(first, second);
    if (is_small(policy)) {
        run_policy(policy);
    }
    qrl_policy_free(copy);
    qrl_policy_free(policy);
    return true;
}

/* Whether or not a step succeeds, the trainer must save a checkpoint that loads. */
static void run_trainer(qrl_trainer *trainer, qrl_env *env) {
    qrl_trainer_options options;
    qrl_policy *policy = NULL;
    MUST(qrl_trainer_get_options(trainer, &options, sizeof options));
    MUST(qrl_trainer_get_policy(trainer, &policy));
    if (is_small(policy) && options.batch_episodes <= 4 && options.validation_episodes <= 4) {
        succeeded(qrl_trainer_step(trainer, NULL, 0));
    }
    qrl_policy_free(policy);
    char *first = NULL;
    char *second = NULL;
    qrl_trainer *copy = NULL;
    MUST(qrl_trainer_to_json(trainer, &first));
    MUST(qrl_trainer_from_json(first, strlen(first), env, NULL, &copy));
    MUST(qrl_trainer_to_json(copy, &second));
    check_same(first, second);
    qrl_trainer_free(copy);
}

static qrl_status resume_on(specimen kind, const char *text, size_t length) {
    qrl_env *env = NULL;
    qrl_trainer *trainer = NULL;
    MUST(specimen_env(kind, &env));
    const qrl_status status = qrl_trainer_from_json(text, length, env, NULL, &trainer);
    MUST_HOLD(succeeded(status) == (trainer != NULL));
    if (trainer) {
        run_trainer(trainer, env);
    }
    qrl_trainer_free(trainer);
    qrl_env_free(env);
    return status;
}

bool read_checkpoint(const char *text, size_t length) {
    const qrl_status status = resume_on(SPECIMEN_LANES, text, length);
    const bool other_env = status == QRL_ERROR_ARGUMENT;
    return (other_env ? resume_on(SPECIMEN_FOCK, text, length) : status) == QRL_OK;
}

static bool observe_on(specimen kind, const char *const *products, size_t count) {
    static const double numbers[SPECIMEN_INPUTS] = {0.1, -0.2, 0.05, 0.3};
    qrl_circuit *circuit = NULL;
    qrl_circuit_info before;
    qrl_circuit_info after;
    MUST(specimen_circuit(kind, &circuit));
    MUST(qrl_circuit_get_info(circuit, &before, sizeof before));
    const bool accepted = succeeded(qrl_circuit_observe(circuit, NULL, products, count));
    MUST(qrl_circuit_get_info(circuit, &after, sizeof after));
    MUST_HOLD(after.outputs == before.outputs + accepted);
    if (accepted) {
        double outputs[SMALL];
        char *text = NULL;
        qrl_circuit *copy = NULL;
        MUST(qrl_circuit_to_json(circuit, &text));
        MUST(qrl_circuit_from_json(text, strlen(text), &copy));
        MUST(qrl_circuit_expectation(copy, numbers, SPECIMEN_PARAMS, 1, numbers, SPECIMEN_INPUTS,
                                     outputs, after.outputs));
        MUST_HOLD(kind == SPECIMEN_FOCK || fabs(outputs[before.outputs]) <= (double)count + 1e-9);
        qrl_text_free(text);
        qrl_circuit_free(copy);
    }
    qrl_circuit_free(circuit);
    return accepted;
}

bool read_observable(const char *text, size_t length) {
    char *lines = strndup(text, length);
    MUST_HOLD(lines != NULL);
    const char *products[MOST_PRODUCTS] = {lines};
    size_t count = 1;
    for (char *end = strchr(lines, '\n'); end && count < MOST_PRODUCTS; end = strchr(end, '\n')) {
        *end++ = '\0';
        products[count++] = end;
    }
    const bool accepted =
        observe_on(SPECIMEN_LANES, products, count) || observe_on(SPECIMEN_FOCK, products, count);
    free(lines);
    return accepted;
}
