/* The lanes engine's plans: what they fuse, and circuits that outgrow each of their tables. */
#include "sim/lanes/plan.h"
#include "sim/simulator.h"
#include "support/sketch.h"

#include <math.h>

static qrl_circuit_options options_for(uint32_t qubits) {
    qrl_circuit_options options;
    OK(qrl_circuit_options_init(&options, sizeof options));
    options.qubits = qubits;
    options.engine = QRL_ENGINE_LANES;
    return options;
}

Test(lanes, fuses_each_layer_of_an_ansatz) {
    const qrl_circuit_options options = options_for(4);
    qrl_circuit *circuit = NULL;
    OK(qrl_circuit_create_regqpg(&options, 3, &circuit));
    void *handle = NULL;
    OK(qrl_lanes_engine.compile(circuit, &handle));
    const qrl_lanes_plan *plan = handle;
    const qrl_segment *body = &plan->segments[plan->prefix_segments];
    CHECK(body->first_step == 4 + 1);
    CHECK(body[1].first_step - body->first_step == 3 * 4 + 2);
    CHECK(body[1].first_layer - body->first_layer == 3);
    CHECK(plan->rotation_count - plan->steps[body->first_step].first == (size_t)3 * 4 * 3);
    qrl_lanes_engine.free_plan(handle);
    qrl_circuit_free(circuit);
}

enum { PARAMS = 6, INPUTS = 3, MOST_SAMPLES = 35, MOST_OUTPUTS = 4 };

/* A random circuit whose first `prefix` blocks of gates have no inputs. */
typedef struct {
    uint32_t qubits;
    size_t prefix, blocks, batch;
    uint32_t groups;
    bool mapped;
} shape;

static void add_block(qrl_random *stream, qrl_circuit *circuit, bool with_inputs) {
    static sketch block;
    sketch_at_random(stream, circuit->options.qubits, 40, &block);
    for (size_t i = 0; i < block.gate_count; i++) {
        sketch_gate *gate = &block.gates[i];
        for (sketch_angle *angle = gate->angles; angle < gate->angles + gate->angle_count;
             angle++) {
            const int32_t param = (int32_t)qrl_random_below(stream, PARAMS);
            const int32_t input = (int32_t)qrl_random_below(stream, INPUTS + 1) - 1;
            angle->terms[0] =
                (qrl_term){uniform(stream, -1, 1), param, with_inputs ? input : QRL_NONE};
            angle->term_count = 1;
        }
        sketch_add_gate(circuit, gate);
    }
    if (circuit->observable_count < MOST_OUTPUTS) {
        OK(qrl_circuit_observe(circuit, NULL, &(const char *){block.observables->products[0]}, 1));
    }
}

static qrl_simulator *simulator_for(const shape *size, int32_t engine) {
    qrl_circuit_options options = options_for(size->qubits);
    options.params = PARAMS;
    options.inputs = INPUTS;
    options.engine = engine;
    qrl_circuit *circuit = NULL;
    OK(qrl_circuit_create(&options, &circuit));
    qrl_random stream = {size->qubits};
    for (size_t i = 0; i < size->blocks; i++) {
        add_block(&stream, circuit, i >= size->prefix);
    }
    static int32_t map[1 << QRL_LANES_MAX_QUBITS];
    for (size_t i = 0; size->mapped && i < circuit->amplitudes; i++) {
        map[i] = (int32_t)qrl_random_below(&stream, size->groups);
    }
    OK(qrl_circuit_set_groups(circuit, size->groups, size->mapped ? map : NULL));
    qrl_simulator *simulator = NULL;
    OK(qrl_simulator_create(circuit, &simulator));
    qrl_circuit_free(circuit);
    double params[PARAMS];
    fill_uniform(&stream, -1, 1, params, PARAMS);
    qrl_simulator_set_params(simulator, params);
    return simulator;
}

typedef struct {
    double outputs[MOST_SAMPLES * MOST_OUTPUTS];
    double d_params[MOST_SAMPLES * PARAMS];
    double summed[PARAMS];
    double d_inputs[MOST_SAMPLES * INPUTS];
} answers;

static answers answer(const shape *size, int32_t engine) {
    double inputs[MOST_SAMPLES * INPUTS];
    double weights[MOST_SAMPLES * MOST_OUTPUTS];
    qrl_random stream = {0};
    fill_uniform(&stream, -1, 1, inputs, QRL_COUNT(inputs));
    fill_uniform(&stream, -1, 1, weights, QRL_COUNT(weights));
    qrl_simulator *simulator = simulator_for(size, engine);
    answers found = {0};
    qrl_job job = {.count = size->batch, .inputs = inputs, .d_outputs = weights};
    job.d_inputs = found.d_inputs;
    job.outputs = found.outputs;
    OK(qrl_simulator_run(simulator, &job));
    job.d_inputs = job.outputs = NULL;
    job.d_params = found.summed;
    OK(qrl_simulator_run(simulator, &job));
    job.d_params = found.d_params;
    job.per_sample = true;
    OK(qrl_simulator_run(simulator, &job));
    qrl_simulator_free(simulator);
    return found;
}

typedef struct {
    shape size;
    answers expected;
} trial;

static void match_trial(const void *context) {
    const trial *t = context;
    const answers found = answer(&t->size, QRL_ENGINE_LANES);
    ALL_NEAR(found.outputs, t->expected.outputs, QRL_COUNT(found.outputs), 1e-12);
    ALL_NEAR(found.d_params, t->expected.d_params, QRL_COUNT(found.d_params), 1e-11);
    ALL_NEAR(found.summed, t->expected.summed, PARAMS, 1e-11);
    ALL_NEAR(found.d_inputs, t->expected.d_inputs, QRL_COUNT(found.d_inputs), 1e-11);
}

/* The dense engine shares no code with this one, and takes circuits too long for a sketch. */
static void match_dense(shape size) {
    for_each_isa(match_trial, &(trial){size, answer(&size, QRL_ENGINE_DENSE)});
}

Test(lanes, runs_every_ragged_batch) {
    for (size_t batch = 1; batch <= MOST_SAMPLES; batch++) {
        match_dense((shape){.qubits = 4, .prefix = 1, .blocks = 3, .batch = batch});
    }
}

Test(lanes, differentiates_groups_of_outcomes) {
    for (uint32_t qubits = 1; qubits <= 10; qubits++) {
        shape size = {.qubits = qubits, .prefix = 1, .blocks = 3, .batch = 17};
        size.groups = qubits > 2 ? 4 : 2;
        match_dense(size);
        size.groups = 3;
        size.mapped = true;
        match_dense(size);
    }
}

Test(lanes, runs_circuits_of_many_segments_and_more_layers_than_checkpoints) {
    match_dense((shape){.qubits = 1, .prefix = 10, .blocks = 60, .batch = 9});
    match_dense((shape){.qubits = 6, .prefix = 30, .blocks = 120, .batch = 9});
}

Test(lanes, runs_the_widest_register_with_more_flips_than_tables) {
    match_dense((shape){.qubits = QRL_LANES_MAX_QUBITS, .prefix = 2, .blocks = 10, .batch = 2});
}

/* Rz(0) keeps each CX apart from the next, which undoes it, so the turns of qubit 0 add up. */
Test(lanes, runs_the_longest_circuit) {
    qrl_circuit_options options = options_for(2);
    options.params = options.inputs = 1;
    qrl_circuit *circuit = NULL;
    OK(qrl_circuit_create(&options, &circuit));
    const size_t turns = QRL_MAX_GATES / 4 - 1;
    const qrl_angle angle = {0, &(qrl_term){1.0 / (double)turns, 0, 0}, 1};
    const uint32_t wires[] = {0, 1};
    for (size_t i = 0; i < 2 * turns; i++) {
        OK(qrl_circuit_add(circuit, "cx", wires, 2, NULL, 0));
        OK(qrl_circuit_add(circuit, i % 2 ? "ry" : "rz", wires + 1 - i % 2, 1,
                           i % 2 ? &angle : &(qrl_angle){0}, 1));
    }
    OK(qrl_circuit_observe(circuit, NULL, &(const char *){"Z0"}, 1));
    const double param = 0.7;
    const double input = 1.3;
    double output = 0;
    double d_param = 0;
    OK(qrl_circuit_gradient(circuit, &param, 1, 1, &input, 1, NULL, 0, &output, 1, &d_param, 1,
                            NULL, 0));
    NEAR(output, cos(param * input), 1e-9);
    NEAR(d_param, -input * sin(param * input), 1e-9);
    qrl_circuit_free(circuit);
}
