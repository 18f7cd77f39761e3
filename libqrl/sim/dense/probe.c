/* The circuits by which the self-check reaches the dense kernels. */
#include "base/check.h"
#include "sim/dense/kernels.h"
#include "sim/trial.h"

#include <math.h>

/* Appends a Fourier transform, with a phase on each row so that it is not symmetric. */
static void add_unitary(qrl_trial *t, const uint32_t *wires, size_t count) {
    qrl_complex matrix[8 * 8];
    const size_t n = (size_t)1 << count;
    for (size_t row = 0; row < n; row++) {
        const qrl_complex root = cexp(I * (2 * M_PI * (double)row / (double)n));
        qrl_complex entry = cexp(I * (double)row) / sqrt((double)n);
        for (size_t column = 0; column < n; column++, entry *= root) {
            matrix[row * n + column] = entry;
        }
    }
    QRL_ATTEMPT(t, qrl_circuit_add_unitary(t->circuit, wires, count, (double *)matrix, 2 * n * n));
}

/* A row's wires decide how many of a sweep's lie inside a vector and how many between vectors. */
static qrl_status probe_sweeps(qrl_findings *findings) {
    static const char *const rows[] = {"0123456", "01", "02",  "03",  "012",
                                       "0123",    "23", "234", "2345"};
    static const char *const pairs[] = {"01", "10", "04", "14", "50", "51", "36"};
    qrl_trial t =
        qrl_trial_begin(findings, (qrl_circuit_options){.qubits = 7, .engine = QRL_ENGINE_DENSE});
    t.with_inputs = true;
    qrl_trial_add_row(&t, rows[0]);
    for (size_t i = 0; i < QRL_COUNT(rows); i++) {
        /* A chain of flips keeps each row apart from the last. */
        for (char pair[] = "01"; pair[1] < '7'; pair[0]++, pair[1]++) {
            qrl_trial_add(&t, "cx", pair, 0);
        }
        qrl_trial_add(&t, "cx", "60", 0);
        qrl_trial_add_row(&t, rows[i]);
    }
    for (size_t i = 0; i < QRL_COUNT(pairs); i++) {
        qrl_trial_add(&t, "cz", pairs[i], 0);
        qrl_trial_add(&t, "rzz", pairs[i], 1);
        qrl_trial_add(&t, "crx", pairs[i], 1);
    }
    add_unitary(&t, (uint32_t[]){5, 0}, 2);
    qrl_trial_observe(&t, "Z0 Z6", "Y0");
    qrl_trial_observe(&t, "X1 Y5 Z2", "Y2 Y3");
    qrl_trial_compile(&t);
    qrl_trial_record(&t);
    return qrl_trial_finish(&t);
}

/* On so few qubits, a matrix leaves rows that are no longer than a vector. */
static qrl_status probe_short_rows(qrl_findings *findings, uint32_t qubits) {
    qrl_trial t = qrl_trial_begin(
        findings, (qrl_circuit_options){.qubits = qubits, .engine = QRL_ENGINE_DENSE});
    qrl_trial_add_row(&t, "012");
    add_unitary(&t, (uint32_t[]){2, 0}, 2);
    qrl_trial_add(&t, "cz", "01", 0);
    add_unitary(&t, (uint32_t[]){1, 2, 0}, 3);
    qrl_trial_add(&t, "cry", "01", 1);
    qrl_trial_add(&t, "rzz", "12", 1);
    qrl_trial_observe(&t, "Y1 Z2", "X0");
    qrl_trial_compile(&t);
    qrl_trial_record(&t);
    return qrl_trial_finish(&t);
}

#define ARRAY_KERNELS(isa) &qrl_array_kernels_##isa,

/* Only Hermitian matrices lead to this kernel, and taking one of those needs LAPACK. */
static qrl_status probe_sums(qrl_findings *findings) {
    static const qrl_array_kernels *const arrays[] = {QRL_EACH_ISA(ARRAY_KERNELS)};
    enum { LENGTHS = 8 };
    _Alignas(64) double numbers[1 << (LENGTHS - 1)];
    qrl_fill_probe_numbers(numbers, QRL_COUNT(numbers));
    size_t isa = 0;
    double *found = NULL;
    QRL_TRY(qrl_pick_isa(&isa));
    QRL_TRY(qrl_extend_findings(findings, LENGTHS, &found));
    for (size_t i = 0; i < LENGTHS; i++) {
        found[i] = arrays[isa]->sum(numbers, (size_t)1 << i);
    }
    return QRL_OK;
}

qrl_status qrl_probe_dense(qrl_findings *findings) {
    QRL_TRY(probe_sweeps(findings));
    QRL_TRY(probe_short_rows(findings, 3));
    QRL_TRY(probe_short_rows(findings, 4));
    return probe_sums(findings);
}
