/* The network kernels, on each instruction set and in both precisions, against plain loops. */
#include "model/network.h"
#include "support/checks.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <string.h>

enum { MOST_ROWS = 15, WIDEST = 35, MOST_PARAMS = 4 * (WIDEST + 1) * WIDEST };

typedef struct {
    qrl_network_shape shape;
    size_t rows, param_count;
    double params[MOST_PARAMS], inputs[MOST_ROWS * WIDEST], d_outputs[MOST_ROWS * WIDEST];
} problem;

typedef struct {
    double outputs[MOST_ROWS * WIDEST], d_inputs[MOST_ROWS * WIDEST], d_params[MOST_PARAMS];
} answer;

/* Its sizes fall on either side of every vector's and tile's. */
static void draw_problem(uint64_t seed, problem *p) {
    static const uint32_t widths[] = {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 32, 33, WIDEST};
    qrl_random stream = {seed};
    p->shape = (qrl_network_shape){.layers = seed % 4, .inner = seed % 3, .last = seed / 3 % 3};
    for (size_t i = 0; i <= p->shape.layers; i++) {
        p->shape.widths[i] = widths[qrl_random_below(&stream, QRL_COUNT(widths))];
    }
    p->rows = 1 + qrl_random_below(&stream, MOST_ROWS);
    p->param_count = qrl_layer_offset(&p->shape, p->shape.layers);
    qrl_network_draw_start(&p->shape, &stream, p->params);
    fill_uniform(&stream, -1, 1, p->inputs, QRL_COUNT(p->inputs));
    fill_uniform(&stream, -1, 1, p->d_outputs, QRL_COUNT(p->d_outputs));
}

static size_t outputs_of(const problem *p) { return p->shape.widths[p->shape.layers]; }

static qrl_network *loaded(const qrl_network_shape *shape, bool single, size_t rows,
                           const double *params) {
    qrl_network *network = NULL;
    OK(qrl_network_create(shape, single, rows, &network));
    qrl_network_load(network, params);
    return network;
}

/* ---- The oracle. A tiny imaginary part carries a derivative, with no difference to round. ---- */

static const double STEP = 1e-30;

static double complex activated(qrl_activation activation, double complex sum) {
    if (activation == QRL_TANH) {
        return ctanh(sum);
    }
    return activation == QRL_RELU && creal(sum) <= 0 ? 0 : sum;
}

/* Runs one row with the parameters and the inputs moved along the given directions, and returns the
 * slope of sum(d_outputs * outputs). */
static double plain_row(const problem *p, size_t row, const double *along_params,
                        const double *along_inputs, double *outputs) {
    const uint32_t *widths = p->shape.widths;
    double complex values[WIDEST];
    double complex next[WIDEST];
    for (size_t i = 0, at = row * widths[0]; i < widths[0]; i++, at++) {
        values[i] = p->inputs[at] + I * STEP * along_inputs[at];
    }
    for (size_t layer = 0, first = 0; layer < p->shape.layers; layer++) {
        const size_t biases = first + (size_t)widths[layer] * widths[layer + 1];
        for (size_t unit = 0; unit < widths[layer + 1]; unit++) {
            double complex sum = p->params[biases + unit] + I * STEP * along_params[biases + unit];
            for (size_t i = 0, at = first + unit * widths[layer]; i < widths[layer]; i++, at++) {
                sum += (p->params[at] + I * STEP * along_params[at]) * values[i];
            }
            next[unit] =
                activated(layer + 1 < p->shape.layers ? p->shape.inner : p->shape.last, sum);
        }
        memcpy(values, next, widths[layer + 1] * sizeof *next);
        first = biases + widths[layer + 1];
    }
    double slope = 0;
    for (size_t i = 0, at = row * outputs_of(p); i < outputs_of(p); i++, at++) {
        outputs[at] = creal(values[i]);
        slope += p->d_outputs[at] * cimag(values[i]) / STEP;
    }
    return slope;
}

/* A wrong entry of either gradient would show in the slope along a random direction. */
static void compare(const problem *p, const answer *found, uint64_t seed, double tolerance) {
    static answer direction;
    qrl_random stream = {~seed};
    fill_uniform(&stream, -1, 1, direction.d_params, p->param_count);
    fill_uniform(&stream, -1, 1, direction.d_inputs, QRL_COUNT(direction.d_inputs));
    double expected = 0;
    for (size_t row = 0; row < p->rows; row++) {
        expected += plain_row(p, row, direction.d_params, direction.d_inputs, direction.outputs);
    }
    double slope = 0;
    for (size_t i = 0; i < p->param_count; i++) {
        slope += found->d_params[i] * direction.d_params[i];
    }
    for (size_t i = 0; i < p->rows * p->shape.widths[0]; i++) {
        slope += found->d_inputs[i] * direction.d_inputs[i];
    }
    ALL_NEAR(found->outputs, direction.outputs, p->rows * outputs_of(p), tolerance);
    NEAR(slope, expected, 20 * tolerance);
}

static void check_against_plain_loops(const void *unused) {
    (void)unused;
    static problem p;
    static answer found;
    for (uint64_t seed = 0; seed < 2 * 108ULL; seed++) {
        const bool single = seed >= 108;
        draw_problem(seed, &p);
        memset(&found, 0, sizeof found);
        qrl_network *network = loaded(&p.shape, single, MOST_ROWS, p.params);
        qrl_network_forward(network, p.rows, p.inputs, found.outputs);
        qrl_network_backward(network, p.d_outputs, found.d_params, found.d_inputs);
        compare(&p, &found, seed, single ? 1e-5 : 2e-14);
        qrl_network_free(network);
    }
}

Test(network, values_and_gradients_match_plain_loops) {
    for_each_isa(check_against_plain_loops, NULL);
}

static void check_backward_parts(const void *unused) {
    (void)unused;
    static problem p;
    static answer both;
    static answer apart;
    draw_problem(11, &p);
    memset(&both, 0, sizeof both);
    memset(&apart, 0, sizeof apart);
    qrl_network *network = loaded(&p.shape, false, MOST_ROWS, p.params);
    qrl_network_forward(network, p.rows, p.inputs, both.outputs);
    qrl_network_backward(network, p.d_outputs, both.d_params, both.d_inputs);
    for (int twice = 0; twice < 2; twice++) {
        qrl_network_backward(network, p.d_outputs, apart.d_params, NULL);
        qrl_network_backward(network, p.d_outputs, NULL, apart.d_inputs);
    }
    for (size_t i = 0; i < p.param_count; i++) {
        NEAR(apart.d_params[i], 2 * both.d_params[i], 0);
    }
    ALL_NEAR(apart.d_inputs, both.d_inputs, QRL_COUNT(both.d_inputs), 0);
    qrl_network_free(network);
}

Test(network, backward_adds_to_the_parameters_and_writes_the_inputs) {
    for_each_isa(check_backward_parts, NULL);
}

/* The batch's first row is spoilt, and an earlier batch has spoilt them all. */
static void check_places(const void *unused) {
    (void)unused;
    static problem p;
    static answer whole;
    static answer alone;
    static double spoilt[MOST_ROWS * WIDEST];
    memset(spoilt, 0xff, sizeof spoilt);
    for (uint64_t seed = 0; seed < 72; seed++) {
        draw_problem(seed, &p);
        const size_t in = p.shape.widths[0];
        const size_t out = outputs_of(&p);
        qrl_network *network = loaded(&p.shape, seed >= 36, MOST_ROWS, p.params);
        qrl_network_forward(network, MOST_ROWS, spoilt, whole.outputs);
        qrl_network_backward(network, spoilt, NULL, whole.d_inputs);
        p.inputs[0] = seed % 2 ? NAN : INFINITY;
        qrl_network_forward(network, MOST_ROWS, p.inputs, whole.outputs);
        qrl_network_backward(network, p.d_outputs, NULL, whole.d_inputs);
        CHECK(seed % 2 == 0 || isnan(whole.outputs[0]));
        for (size_t row = 1; row < MOST_ROWS; row++) {
            qrl_network_forward(network, 1, p.inputs + row * in, alone.outputs);
            qrl_network_backward(network, p.d_outputs + row * out, NULL, alone.d_inputs);
            ALL_NEAR(alone.outputs, whole.outputs + row * out, out, 0);
            ALL_NEAR(alone.d_inputs, whole.d_inputs + row * in, in, 0);
        }
        qrl_network_free(network);
    }
}

Test(network, a_samples_bits_depend_on_no_other_sample_nor_on_its_place) {
    for_each_isa(check_places, NULL);
}

static double activate(qrl_network *network, double x) {
    double y = 0;
    qrl_network_forward(network, 1, &x, &y);
    return y;
}

static qrl_network *one_unit(qrl_activation activation, bool single) {
    return loaded(&(qrl_network_shape){1, {1, 1}, .last = activation}, single, 1, (double[]){1, 0});
}

static void check_tanh_at(qrl_network *network, bool single, double x) {
    x = single ? (float)x : x;
    const double y = activate(network, x);
    const double expected = (double)tanhl(x);
    NEAR(y, expected, 3 * (single ? FLT_EPSILON : DBL_EPSILON) * fabs(expected));
    CHECK(fabs(y) <= 1);
}

static void check_tanh(const void *unused) {
    (void)unused;
    for (int single = 0; single < 2; single++) {
        qrl_network *network = one_unit(QRL_TANH, single);
        const int decades = single ? 37 : 307;
        for (int i = -20000; i <= 20000; i++) {
            check_tanh_at(network, single, i * 1.1e-3);
            check_tanh_at(network, single, (i % 2 ? -1 : 1) * pow(10, decades * i / 20000.0));
        }
        CHECK(activate(network, INFINITY) == 1 && activate(network, -INFINITY) == -1);
        CHECK(isnan(activate(network, NAN)) && isnan(activate(network, -NAN)));
        qrl_network_free(network);
    }
}

Test(network, tanh_is_good_to_a_few_roundings_everywhere) { for_each_isa(check_tanh, NULL); }

static void check_relu(const void *unused) {
    (void)unused;
    for (int single = 0; single < 2; single++) {
        qrl_network *network = one_unit(QRL_RELU, single);
        CHECK(activate(network, INFINITY) == INFINITY && activate(network, -INFINITY) == 0);
        CHECK(isnan(activate(network, NAN)) && isnan(activate(network, -NAN)));
        qrl_network_free(network);
    }
}

Test(network, relu_hides_no_nan) { for_each_isa(check_relu, NULL); }

Test(network, start_values_keep_the_size_of_the_activations) {
    enum { WIDTH = 200, LAYERS = 4 };
    static double params[LAYERS * (WIDTH + 1) * WIDTH];
    for (qrl_activation kind = QRL_IDENTITY; kind <= QRL_RELU; kind++) {
        const qrl_network_shape shape = {LAYERS, {WIDTH, WIDTH, WIDTH, WIDTH, WIDTH}, kind, kind};
        qrl_random stream = {1};
        double values[2][WIDTH];
        qrl_network_draw_start(&shape, &stream, params);
        qrl_random_normals(&stream, values[0], WIDTH);
        qrl_network *network = loaded(&shape, false, 1, params);
        qrl_network_forward(network, 1, values[0], values[1]);
        double mean_square = 0;
        for (size_t i = 0; i < WIDTH; i++) {
            mean_square += values[1][i] * values[1][i] / WIDTH;
        }
        CHECK(mean_square > 0.4 && mean_square < 2.5);
        qrl_network_free(network);
    }
}
