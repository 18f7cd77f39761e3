#include "samples.h"

#include "base/schema.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static qrl_trainer_options quick_options(const qrl_policy *policy, const qrl_env *env,
                                         int32_t algorithm) {
    qrl_trainer_options options = options_for(policy, env, algorithm, UINT64_MAX - 1);
    options.batch_episodes = options.validation_episodes = options.validate_every = 3;
    options.keep_best = 1;
    options.minibatch = options.critic_units = 8;
    return options;
}

/* The head that suits an algorithm is found by trying each. */
qrl_trainer *quick_trainer(qrl_env *env, int32_t algorithm, int32_t optimizer, model_kind model) {
    qrl_trainer *trainer = NULL;
    for (int32_t head = 0; !trainer && qrl_head_choices.names[head]; head++) {
        qrl_policy *policy = small_policy(env, head, model);
        if (policy) {
            qrl_trainer_options options = quick_options(policy, env, algorithm);
            options.optimizer = optimizer;
            const qrl_status status = qrl_trainer_create(policy, env, &options, &trainer);
            CHECK(status == QRL_OK || status == QRL_ERROR_ARGUMENT);
        }
        qrl_policy_free(policy);
    }
    return trainer;
}

void take_steps(qrl_trainer *trainer, int steps) {
    for (int i = 0; i < steps; i++) {
        OK(qrl_trainer_step(trainer, NULL, 0));
    }
}

static qrl_circuit *sample_circuit(void) {
    static const double reflection[] = {0.6, -0.0, 0, -0.8, 0, 0.8, -0.6, 0};
    static const qrl_term terms[] = {{1e22, 0, 4}, {-1.0 / 3e7, 1, QRL_NONE}, {5e-324, 1, 2}};
    const qrl_angle angle = {9007199254740992.0, terms, QRL_COUNT(terms)};
    qrl_circuit *circuit = empty_circuit(2, 2, 5);
    OK(qrl_circuit_add(circuit, "crx", (uint32_t[]){1, 0}, 2, &angle, 1));
    OK(qrl_circuit_add_pauli_rotation(circuit, "X0 Y1", &(qrl_angle){.constant = 0.1}));
    OK(qrl_circuit_add_unitary(circuit, &(uint32_t){1}, 1, reflection, 8));
    OK(qrl_circuit_add_evolution(circuit, &(uint32_t){0}, 1, reflection, 8, &angle));
    OK(qrl_circuit_observe(circuit, (double[]){1.5e300, -1}, (const char *[]){"X0 Z1", "I"}, 2));
    OK(qrl_circuit_observe_matrix(circuit, &(uint32_t){1}, 1, reflection, 8));
    return circuit;
}

static qrl_policy *sample_policy(const qrl_circuit *circuit, const qrl_env *env) {
    qrl_env_info info;
    qrl_policy_options options;
    OK(qrl_env_get_info(env, &info, sizeof info));
    OK(qrl_policy_options_init(&options, sizeof options));
    options.observation_space = info.observation_space;
    options.action_space = info.action_space;
    options.outcome_map = (int32_t[]){2, 0, 1, 0};
    options.outcome_map_length = 4;
    qrl_policy *policy = NULL;
    OK(qrl_policy_create(circuit, &options, &policy));
    return policy;
}

/* It has passed its one range, and so has a stage and a best policy. */
static qrl_trainer *sample_trainer(qrl_env *env) {
    qrl_policy *policy = small_policy(env, QRL_HEAD_AUTO, ON_QUBITS);
    qrl_trainer_options options = quick_options(policy, env, QRL_ALGORITHM_REGQPG);
    OK(qrl_trainer_options_set_curriculum(&options, (double[]){-0.2, 0.2}, 2));
    options.target_return = -100;
    options.learn_scale = 1;
    options.validation_env = env;
    options.lipschitz_weights = (double[]){1, 2, 0.5};
    options.lipschitz_weights_length = PLANT_OBSERVATION;
    qrl_trainer *trainer = trainer_with(policy, env, &options);
    qrl_policy_free(policy);
    take_steps(trainer, 3);
    return trainer;
}

char *sample_document(document_kind kind) {
    qrl_env *env = plant_env(ACTIONS_FROM_ONE);
    qrl_circuit *circuit = sample_circuit();
    qrl_policy *policy = sample_policy(circuit, env);
    qrl_trainer *trainer = sample_trainer(env);
    char *texts[DOCUMENTS] = {NULL};
    OK(qrl_circuit_to_json(circuit, &texts[CIRCUIT_DOCUMENT]));
    OK(qrl_policy_to_json(policy, &texts[MODEL_DOCUMENT]));
    OK(qrl_trainer_to_json(trainer, &texts[CHECKPOINT_DOCUMENT]));
    for (document_kind other = 0; other < DOCUMENTS; other++) {
        qrl_text_free(other == kind ? NULL : texts[other]);
    }
    qrl_trainer_free(trainer);
    qrl_policy_free(policy);
    qrl_circuit_free(circuit);
    qrl_env_free(env);
    return texts[kind];
}

static qrl_status reload_circuit(const char *text, char **again) {
    qrl_circuit *circuit = NULL;
    const qrl_status status = qrl_circuit_from_json(text, strlen(text), &circuit);
    OK(circuit && again ? qrl_circuit_to_json(circuit, again) : QRL_OK);
    qrl_circuit_free(circuit);
    return status;
}

static qrl_status reload_model(const char *text, char **again) {
    qrl_policy *policy = NULL;
    const qrl_status status = qrl_policy_from_json(text, strlen(text), &policy);
    OK(policy && again ? qrl_policy_to_json(policy, again) : QRL_OK);
    qrl_policy_free(policy);
    return status;
}

static qrl_status reload_checkpoint(const char *text, char **again) {
    qrl_env *env = plant_env(ACTIONS_FROM_ONE);
    qrl_trainer *trainer = NULL;
    const qrl_status status = qrl_trainer_from_json(text, strlen(text), env, env, &trainer);
    OK(trainer && again ? qrl_trainer_to_json(trainer, again) : QRL_OK);
    qrl_trainer_free(trainer);
    qrl_env_free(env);
    return status;
}

qrl_status reload(document_kind kind, const char *text, char **again) {
    static qrl_status (*const reloads[DOCUMENTS])(const char *, char **) = {
        reload_circuit, reload_model, reload_checkpoint};
    return reloads[kind](text, again);
}

void check_loads_as(document_kind kind, const char *text, const char *expected) {
    char *again = NULL;
    OK(reload(kind, text, &again));
    CHECK(strcmp(again, expected) == 0);
    qrl_text_free(again);
}

json_t *editable(const char *text) {
    json_t *document = json_loads(text, JSON_DECODE_INT_AS_REAL, NULL);
    CHECK(json_object_del(document, "checksum") == 0);
    return document;
}

qrl_status reload_edited(document_kind kind, const json_t *document, char **again) {
    char *text = json_dumps(document, 0);
    const qrl_status status = reload(kind, text, again);
    free(text);
    return status;
}

char *read_whole_file(const char *path) {
    FILE *file = fopen(path, "r");
    char *text = NULL;
    CHECK(file && getdelim(&text, &(size_t){0}, '\0', file) >= 0 && fclose(file) == 0);
    return text;
}

void write_whole_file(const char *path, const void *bytes, size_t length) {
    FILE *file = fopen(path, "w");
    CHECK(file && fwrite(bytes, 1, length, file) == length && fclose(file) == 0);
}
