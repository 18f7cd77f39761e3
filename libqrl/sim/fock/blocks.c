#include "sim/fock/blocks.h"

#include <math.h>
#include <string.h>

size_t qrl_fock_matrix_entries(qrl_op op, size_t cutoff) {
    size_t entries = 0;
    for (size_t i = 0; !qrl_fock_is_diagonal(op) && i < qrl_fock_block_count(op, cutoff); i++) {
        entries += qrl_fock_block_entries(qrl_fock_shape_of(op, cutoff, i).size);
    }
    return entries;
}

/* ---- Displacements and squeezers ----
 *
 * The usual recurrences along rows or columns blow up at high cutoffs. Along a diagonal, though,
 * the elements are Laguerre or Legendre functions of rising degree, which are stable:
 *
 *   sqrt((m + 1)(n + 1)) U[m + 1][n + 1] = ((m + n + 1) a - b) U[m][n] - sqrt(m n) U[m - 1][n - 1]
 *
 * with a = 1 and b = r^2 for a displacement, and a = sech r and b = 0 for a squeezer. */

/* value * 2^exponent. A large displacement's diagonals start below the range of a double. */
typedef struct {
    double value, previous;
    int exponent;
} scaled;

enum { RESCALE_BITS = 256 };
/* Any greater displacement also has only zeros below QRL_MAX_CUTOFF. */
static const double LARGEST_DISPLACEMENT = 128;

static inline void move_on(scaled *x, double next) {
    x->previous = x->value;
    x->value = next;
    if (x->exponent < 0 && fabs(next) > ldexp(1, RESCALE_BITS)) {
        x->value = ldexp(x->value, -RESCALE_BITS);
        x->previous = ldexp(x->previous, -RESCALE_BITS);
        x->exponent += RESCALE_BITS;
    }
}

/* Writes the diagonal that is `distance` below the block's main one, and its mirror image. */
static void fill_diagonal(const qrl_fock_shape *shape, double a, double b, size_t distance,
                          scaled element, double *matrix) {
    const size_t width = shape->size + 2;
    const double mirror = distance % 2 ? -1 : 1;
    double below = 0;
    size_t column = 0;
    for (size_t n = 0; column + distance <= shape->size && column < shape->size; n++) {
        if (n == qrl_fock_photons(shape, 0, column)) {
            const size_t row = column + distance;
            const double value =
                element.exponent ? ldexp(element.value, element.exponent) : element.value;
            if (row < shape->size) {
                matrix[row * width + column + 1] = value;
            }
            matrix[column * width + row + 1] = mirror * value;
            column++;
        }
        const int m = (int)(n + distance * (size_t)shape->rise[0]);
        const double above = sqrt((m + 1) * ((int)n + 1));
        const double middle = (m + (int)n + 1) * a - b;
        move_on(&element, middle / above * element.value - below / above * element.previous);
        below = above;
    }
}

static void fill_displacement(const qrl_fock_generator *g, const qrl_fock_shape *shape,
                              double *matrix) {
    const double r = fabs(g->strength) > LARGEST_DISPLACEMENT ? LARGEST_DISPLACEMENT : g->strength;
    const double unit = RESCALE_BITS * M_LN2;
    const int units = r * r / 2 > unit ? (int)(r * r / 2 / unit) : 0;
    scaled start = {exp(units * unit - r * r / 2), 0, -units * RESCALE_BITS};
    for (size_t m = 0; m <= shape->size; m++) {
        fill_diagonal(shape, 1, r * r, m, start, matrix);
        move_on(&start, start.value * (r / g->roots[m + 1]));
    }
}

static void fill_squeezer(const qrl_fock_generator *g, const qrl_fock_shape *shape,
                          double *matrix) {
    double start = sqrt(g->cosine);
    for (size_t distance = 0; distance <= shape->size; distance++) {
        fill_diagonal(shape, g->cosine, 0, distance, (scaled){.value = start}, matrix);
        start *= -g->sine * g->roots[2 * distance + 1] / g->roots[2 * distance + 2];
    }
}

/* ---- Beamsplitters ----
 *
 * Risbo's recurrence couples one more photon to the block of one fewer. It projects an orthogonal
 * matrix, so it cannot amplify errors, and it reads nothing that the cutoff has dropped. */

static void fill_beamsplitter(const qrl_fock_generator *g, const qrl_fock_shape *shape,
                              double *restrict matrix) {
    const size_t total = g->block;
    if (total == 0) {
        matrix[1] = 1;
        return;
    }
    const qrl_fock_shape last = qrl_fock_shape_of(QRL_OP_BEAMSPLITTER, g->cutoff, total - 1);
    const size_t low = (size_t)shape->first[0];
    const size_t last_low = (size_t)last.first[0];
    const size_t columns = low > 0 ? shape->size + 2 : shape->size;
    const double *rising = g->roots + last_low;
    const double *falling = g->roots + total - last_low;
    const double cosine = g->cosine / (double)(int)total;
    const double sine = g->sine / (double)(int)total;
    for (size_t i = 0; i < shape->size; i++) {
        /* The photon came from the first wire or the second. A row that is missing has weight 0. */
        const size_t m = low + i;
        const double *first = g->previous + (qrl_max(m, 1) - 1 - last_low) * (last.size + 2);
        const double *second = g->previous + (qrl_min(m, total - 1) - last_low) * (last.size + 2);
        const double first_stays = g->roots[m] * cosine;
        const double first_crosses = -g->roots[m] * sine;
        const double second_stays = g->roots[total - m] * cosine;
        const double second_crosses = g->roots[total - m] * sine;
        double *row = matrix + i * (shape->size + 2) + (low > 0 ? 0 : 1);
        for (size_t j = 0; j < columns; j++) {
            row[j] = rising[j] * (first_stays * first[j] + second_crosses * second[j]) +
                     *(falling - j) * (first_crosses * first[j + 1] + second_stays * second[j + 1]);
        }
    }
}

qrl_fock_generator qrl_fock_generator_start(qrl_op op, size_t cutoff, const double *roots,
                                            double strength) {
    const double r = isfinite(strength) ? strength : NAN;
    qrl_fock_generator generator = {.op = op, .cutoff = cutoff, .roots = roots, .strength = r};
    if (op == QRL_OP_BEAMSPLITTER) {
        generator.cosine = cos(r);
        generator.sine = sin(r);
    } else if (op == QRL_OP_SQUEEZE) {
        generator.cosine = 1 / cosh(r);
        generator.sine = tanh(r);
    }
    return generator;
}

void qrl_fock_generate(qrl_fock_generator *generator, double *matrix) {
    const qrl_fock_shape shape =
        qrl_fock_shape_of(generator->op, generator->cutoff, generator->block);
    memset(matrix, 0, qrl_fock_block_entries(shape.size) * sizeof *matrix);
    if (generator->op == QRL_OP_DISPLACE) {
        fill_displacement(generator, &shape, matrix);
    } else if (generator->op == QRL_OP_SQUEEZE) {
        fill_squeezer(generator, &shape, matrix);
    } else {
        fill_beamsplitter(generator, &shape, matrix);
    }
    generator->block++;
    generator->previous = matrix;
}

void qrl_fock_couplings(qrl_op op, const qrl_fock_shape *shape, const double *roots,
                        double *couplings) {
    for (size_t j = 0; j <= shape->size; j++) {
        /* Coupling j leads up to amplitude j. */
        const size_t n = qrl_fock_photons(shape, 0, j);
        if (op == QRL_OP_BEAMSPLITTER) {
            couplings[j] = -roots[n] * roots[qrl_fock_photons(shape, 1, j) + 1];
        } else if (op == QRL_OP_SQUEEZE) {
            couplings[j] = n > 0 ? -0.5 * roots[n] * roots[n - 1] : 0;
        } else {
            couplings[j] = op == QRL_OP_DISPLACE ? roots[n] : 0;
        }
    }
}
