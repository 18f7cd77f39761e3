/* The life and the settings of a policy handle. */
#include "policy/policy.h"

#include "base/check.h"
#include "base/memory.h"
#include "circuit/sensitivity.h"
#include "policy/head.h"
#include "policy/start_values.h"

#include <string.h>

static const qrl_policy_options defaults = {.actions = 2};

static const qrl_head_table *const heads[] = {[QRL_HEAD_BORN] = &qrl_born_head,
                                              [QRL_HEAD_SOFTMAX] = &qrl_softmax_head,
                                              [QRL_HEAD_PROPORTIONAL] = &qrl_proportional_head};

qrl_status qrl_policy_options_init(qrl_policy_options *options, size_t size) {
    return qrl_struct_write("options", &defaults, sizeof defaults, options, size);
}

static int32_t default_head(const qrl_circuit *circuit, const qrl_policy_options *options) {
    if (qrl_circuit_is_photonic(circuit)) {
        return QRL_HEAD_PROPORTIONAL;
    }
    const bool born =
        options->outcome_map || qrl_parity_fits(options->actions, circuit->options.qubits);
    return born ? QRL_HEAD_BORN : QRL_HEAD_SOFTMAX;
}

static qrl_status read_options(const qrl_circuit *circuit, const qrl_policy_options *theirs,
                               qrl_policy_options *options) {
    *options = defaults;
    QRL_TRY(qrl_struct_read("options", theirs, options, sizeof *options));
    QRL_TRY(qrl_check_count("actions", options->actions, 2, QRL_MAX_ACTIONS));
    QRL_TRY(qrl_check_choice("head", options->head, QRL_HEAD_AUTO, QRL_HEAD_PROPORTIONAL));
    QRL_TRY(qrl_check_choice("reserved", options->reserved, 0, 0));
    if (options->head == QRL_HEAD_AUTO) {
        options->head = default_head(circuit, options);
    }
    if (options->head != QRL_HEAD_BORN && (options->outcome_map || options->outcome_map_length)) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT, "only the Born head takes an outcome_map");
    }
    if (!options->scale && options->scale_length == 0) {
        return QRL_OK;
    }
    return qrl_check_positive("scale", options->scale, options->scale_length,
                              circuit->options.inputs);
}

static qrl_status compile(qrl_policy *policy, const qrl_circuit *circuit,
                          const qrl_policy_options *options) {
    qrl_circuit *adapted = NULL;
    QRL_TRY(qrl_circuit_clone(circuit, &adapted));
    qrl_status status = heads[options->head]->adapt(adapted, options);
    if (status == QRL_OK) {
        status = qrl_simulator_create(adapted, &policy->simulator);
    }
    qrl_circuit_free(adapted);
    return status;
}

/* Builds the rest of a policy around its simulator. */
static qrl_status furnish(qrl_policy *policy, int32_t head, uint32_t actions, const double *scale) {
    policy->circuit = qrl_simulator_circuit(policy->simulator);
    policy->head = head;
    policy->head_table = heads[head];
    policy->inputs = policy->circuit->options.inputs;
    policy->outputs = (uint32_t)qrl_circuit_outputs(policy->circuit);
    policy->actions = actions;
    policy->param_count = policy->circuit->options.params;
    if (policy->head_table->has_weights) {
        policy->param_count += (size_t)actions * policy->outputs;
    }
    QRL_ALLOC(policy->params, policy->param_count);
    QRL_ALLOC(policy->scale, policy->inputs);
    for (size_t i = 0; i < policy->inputs; i++) {
        policy->scale[i] = scale ? scale[i] : 1;
    }
    QRL_ALLOC(policy->action_scratch, actions);
    QRL_RESERVE(policy->scratch, policy->scratch_capacity,
                qrl_simulator_grain(policy->simulator) * (policy->inputs + policy->outputs));
    return qrl_sensitivity_create(policy->circuit, &policy->sensitivity);
}

static qrl_status build(qrl_policy *policy, const qrl_circuit *circuit,
                        const qrl_policy_options *options) {
    QRL_TRY(compile(policy, circuit, options));
    QRL_TRY(furnish(policy, options->head, options->actions, options->scale));
    policy->threads = circuit->threads;
    QRL_TRY(qrl_policy_set_seed(policy, options->seed));
    if (options->params || options->params_length > 0) {
        return qrl_policy_set_params(policy, options->params, options->params_length);
    }
    QRL_TRY(qrl_draw_start_values(policy, options->seed));
    qrl_policy_assign(policy, policy->params);
    return QRL_OK;
}

static qrl_status copy_from(qrl_policy *policy, const qrl_policy *source) {
    QRL_TRY(qrl_simulator_clone(source->simulator, &policy->simulator));
    QRL_TRY(furnish(policy, source->head, source->actions, source->scale));
    policy->threads = source->threads;
    policy->stream = source->stream;
    qrl_policy_assign(policy, source->params);
    return QRL_OK;
}

/* Gives out `made`, or frees it if building it failed. */
static qrl_status hand_over(qrl_policy *made, qrl_status status, qrl_policy **policy) {
    atomic_init(&made->references, 1);
    if (status == QRL_OK) {
        *policy = made;
    } else {
        qrl_policy_free(made);
    }
    return status;
}

qrl_status qrl_policy_create(const qrl_circuit *circuit, const qrl_policy_options *options,
                             qrl_policy **policy) {
    QRL_REQUIRE(circuit);
    QRL_REQUIRE(policy);
    qrl_policy_options checked;
    QRL_TRY(read_options(circuit, options, &checked));
    qrl_policy *made = NULL;
    QRL_ALLOC(made, 1);
    return hand_over(made, build(made, circuit, &checked), policy);
}

qrl_status qrl_policy_clone(const qrl_policy *policy, qrl_policy **copy) {
    QRL_REQUIRE(policy);
    QRL_REQUIRE(copy);
    qrl_policy *made = NULL;
    QRL_ALLOC(made, 1);
    return hand_over(made, copy_from(made, policy), copy);
}

qrl_policy *qrl_policy_retain(qrl_policy *policy) {
    atomic_fetch_add(&policy->references, 1);
    return policy;
}

void qrl_policy_free(qrl_policy *policy) {
    if (!policy || atomic_fetch_sub(&policy->references, 1) != 1) {
        return;
    }
    qrl_sensitivity_free(policy->sensitivity);
    qrl_simulator_free(policy->simulator);
    free(policy->params);
    free(policy->scale);
    free(policy->scratch);
    free(policy->action_scratch);
    free(policy);
}

qrl_status qrl_policy_get_info(const qrl_policy *policy, qrl_policy_info *info, size_t size) {
    QRL_REQUIRE(policy);
    const qrl_policy_info ours = {
        .observation_size = policy->inputs,
        .actions = policy->actions,
        .params = (uint32_t)policy->param_count,
        .head = policy->head,
        .realtime = policy->threads == 1 && qrl_simulator_is_realtime(policy->simulator),
        .scale = policy->scale,
    };
    return qrl_struct_write("info", &ours, sizeof ours, info, size);
}

qrl_status qrl_policy_get_circuit(const qrl_policy *policy, qrl_circuit **circuit) {
    QRL_REQUIRE(policy);
    QRL_REQUIRE(circuit);
    QRL_TRY(qrl_circuit_clone(policy->circuit, circuit));
    (*circuit)->threads = policy->threads;
    return qrl_circuit_set_groups(*circuit, 0, NULL);
}

qrl_status qrl_policy_get_params(const qrl_policy *policy, double *params, size_t params_length) {
    QRL_REQUIRE(policy);
    QRL_TRY(qrl_check_array("params", params, params_length, policy->param_count));
    if (params_length > 0) {
        memcpy(params, policy->params, params_length * sizeof *params);
    }
    return QRL_OK;
}

void qrl_policy_assign(qrl_policy *policy, const double *params) {
    if (params) {
        memmove(policy->params, params, policy->param_count * sizeof *params);
    }
    qrl_simulator_set_params(policy->simulator, policy->params);
    qrl_sensitivity_refresh(policy->sensitivity, policy->params);
}

qrl_status qrl_policy_set_params(qrl_policy *policy, const double *params, size_t params_length) {
    QRL_REQUIRE(policy);
    QRL_TRY(qrl_check_numbers("params", params, params_length, policy->param_count));
    qrl_policy_assign(policy, params);
    return QRL_OK;
}

qrl_status qrl_policy_set_seed(qrl_policy *policy, uint64_t seed) {
    QRL_REQUIRE(policy);
    policy->stream = qrl_random_keyed(seed, QRL_STREAM_ACT, 0);
    return QRL_OK;
}

qrl_status qrl_policy_set_threads(qrl_policy *policy, uint32_t threads) {
    QRL_REQUIRE(policy);
    QRL_TRY(qrl_check_count("threads", threads, 1, QRL_MAX_THREADS));
    policy->threads = threads;
    return QRL_OK;
}
