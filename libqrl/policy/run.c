/* From observations to probabilities and actions, and back to gradients. */
#include "base/check.h"
#include "base/memory.h"
#include "policy/head.h"

#include <string.h>

/* Grains that each thread gets in one part of a long forward run. */
enum { GRAINS_PER_THREAD = 64 };

static size_t forward_width(const qrl_policy *policy) {
    return (size_t)policy->inputs + policy->outputs;
}

static qrl_status reserve_rows(qrl_policy *policy, size_t rows, size_t width) {
    QRL_RESERVE(policy->scratch, policy->scratch_capacity, qrl_product(rows, width));
    return QRL_OK;
}

static void divide_by_scale(const qrl_policy *policy, size_t count, const double *rows,
                            double *scaled) {
    const size_t width = policy->inputs;
    const double *scale = policy->scale;
    for (size_t first = 0; first < count * width; first += width) {
        for (size_t i = 0; i < width; i++) {
            scaled[first + i] = rows[first + i] / scale[i];
        }
    }
}

/* Scales `count` observations into the scratch, and returns the simulator's job for them. */
static qrl_job open_job(qrl_policy *policy, const qrl_policy_job *job, size_t first, size_t count) {
    if (policy->inputs > 0 && count > 0) {
        divide_by_scale(policy, count, job->observations + first * policy->inputs, policy->scratch);
    }
    return (qrl_job){.count = count,
                     .inputs = policy->scratch,
                     .outputs = policy->scratch + count * policy->inputs,
                     .norms = job->norms ? job->norms + first : NULL,
                     .any_leak = job->any_leak,
                     .threads = job->threads};
}

static qrl_status apply_head(const qrl_policy *policy, const qrl_job *part, double *probabilities) {
    policy->head_table->forward(policy, part->count, part->outputs, probabilities);
    if (policy->head_table->backward &&
        !qrl_all_finite(probabilities, part->count * policy->actions)) {
        return QRL_FAIL(QRL_ERROR_NUMERIC, "the head overflowed: a weight is too large");
    }
    return QRL_OK;
}

/* Parts are whole grains, so the simulator's tasks are the same for any number of threads. */
static qrl_status run_forward(qrl_policy *policy, const qrl_policy_job *job) {
    size_t rows = qrl_simulator_grain(policy->simulator);
    if (job->threads > 1) {
        rows *= (size_t)job->threads * GRAINS_PER_THREAD;
        QRL_TRY(reserve_rows(policy, qrl_min(rows, job->count), forward_width(policy)));
    }
    for (size_t first = 0; first < job->count; first += rows) {
        const qrl_job part = open_job(policy, job, first, qrl_min(rows, job->count - first));
        QRL_TRY(qrl_simulator_run(policy->simulator, &part));
        if (job->probabilities) {
            QRL_TRY(apply_head(policy, &part, job->probabilities + first * policy->actions));
        }
    }
    return QRL_OK;
}

/* Gives the circuit its cotangents, and the head's weights their gradient. */
static qrl_status reverse_head(qrl_policy *policy, const qrl_policy_job *job, const qrl_job *part,
                               double *d_outputs) {
    QRL_TRY(qrl_simulator_run(policy->simulator, part));
    for (size_t i = 0; i < job->count; i++) {
        qrl_head_sample sample = {.outputs = part->outputs + i * policy->outputs,
                                  .probabilities = policy->action_scratch,
                                  .d_probabilities = job->d_probabilities + i * policy->actions};
        sample.d_outputs = d_outputs + i * policy->outputs;
        if (job->d_params) {
            sample.d_weights = job->d_params + (job->per_sample ? i : 0) * policy->param_count +
                               policy->circuit->options.params;
        }
        policy->head_table->forward(policy, 1, sample.outputs, policy->action_scratch);
        policy->head_table->backward(policy, &sample);
    }
    return QRL_OK;
}

static qrl_status run_backward(qrl_policy *policy, const qrl_policy_job *job) {
    const size_t circuit_params = policy->circuit->options.params;
    /* The simulator's rows have no room for the head's weights, so they go through the scratch. */
    const bool detour = job->per_sample && policy->head_table->has_weights;
    QRL_TRY(reserve_rows(policy, job->count,
                         forward_width(policy) + policy->outputs + (detour ? circuit_params : 0)));
    qrl_job part = open_job(policy, job, 0, job->count);
    double *d_outputs = part.outputs + job->count * policy->outputs;
    const size_t gradient_length = (job->per_sample ? job->count : 1) * policy->param_count;
    if (job->d_params) {
        memset(job->d_params, 0, gradient_length * sizeof *job->d_params);
    }
    if (policy->head_table->backward) {
        QRL_TRY(reverse_head(policy, job, &part, d_outputs));
    }
    part.d_outputs = policy->head_table->backward ? d_outputs : job->d_probabilities;
    part.d_norm = job->d_norm;
    part.d_params = detour ? d_outputs + job->count * policy->outputs : job->d_params;
    part.d_inputs = job->d_observations;
    part.per_sample = job->per_sample;
    QRL_TRY(qrl_simulator_run(policy->simulator, &part));
    for (size_t i = 0; detour && job->d_params && i < job->count; i++) {
        memcpy(job->d_params + i * policy->param_count, part.d_params + i * circuit_params,
               circuit_params * sizeof *job->d_params);
    }
    if (job->d_observations) {
        divide_by_scale(policy, job->count, job->d_observations, job->d_observations);
    }
    return QRL_OK;
}

qrl_status qrl_policy_run(qrl_policy *policy, const qrl_policy_job *job) {
    return job->d_probabilities ? run_backward(policy, job) : run_forward(policy, job);
}

qrl_status qrl_policy_run_one(qrl_policy *policy, const double *observation,
                              const double **outputs) {
    const qrl_policy_job job = {.observations = observation, .threads = policy->threads};
    const qrl_job part = open_job(policy, &job, 0, 1);
    QRL_TRY(qrl_simulator_run(policy->simulator, &part));
    *outputs = part.outputs;
    return apply_head(policy, &part, policy->action_scratch);
}

qrl_status qrl_policy_act(qrl_policy *policy, const double *observation, size_t observation_length,
                          int32_t greedy, int32_t *action) {
    QRL_REQUIRE(action);
    *action = -1;
    QRL_REQUIRE(policy);
    QRL_TRY(qrl_check_numbers("observation", observation, observation_length, policy->inputs));
    QRL_TRY(qrl_check_choice("greedy", greedy, 0, 1));
    const double *outputs = NULL;
    QRL_TRY(qrl_policy_run_one(policy, observation, &outputs));
    *action = greedy ? qrl_greedy_action(policy->action_scratch, policy->actions)
                     : qrl_sample_action(policy->action_scratch, policy->actions, &policy->stream);
    return QRL_OK;
}

qrl_status qrl_policy_probabilities(qrl_policy *policy, size_t batch, const double *observations,
                                    size_t observations_length, double *probabilities,
                                    size_t probabilities_length) {
    QRL_REQUIRE(policy);
    QRL_TRY(qrl_check_numbers("observations", observations, observations_length,
                              qrl_product(batch, policy->inputs)));
    QRL_TRY(qrl_check_array("probabilities", probabilities, probabilities_length,
                            qrl_product(batch, policy->actions)));
    const qrl_policy_job job = {.count = batch,
                                .observations = observations,
                                .probabilities = probabilities,
                                .threads = policy->threads};
    return run_forward(policy, &job);
}

qrl_status qrl_policy_gradient(qrl_policy *policy, size_t batch, const double *observations,
                               size_t observations_length, const double *weights,
                               size_t weights_length, double *d_params, size_t d_params_length,
                               double *d_observations, size_t d_observations_length) {
    QRL_REQUIRE(policy);
    const size_t all_inputs = qrl_product(batch, policy->inputs);
    QRL_TRY(qrl_check_numbers("observations", observations, observations_length, all_inputs));
    QRL_TRY(
        qrl_check_numbers("weights", weights, weights_length, qrl_product(batch, policy->actions)));
    QRL_TRY(qrl_check_optional("d_params", d_params, d_params_length, policy->param_count));
    QRL_TRY(
        qrl_check_optional("d_observations", d_observations, d_observations_length, all_inputs));
    const qrl_policy_job job = {.count = batch,
                                .observations = observations,
                                .d_probabilities = weights,
                                .d_params = d_params,
                                .d_observations = d_observations,
                                .threads = policy->threads};
    return run_backward(policy, &job);
}
