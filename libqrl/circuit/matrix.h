/* Users' matrices, checked and decomposed once, then shared by every copy of a circuit. */
#ifndef QRL_CIRCUIT_MATRIX_H
#define QRL_CIRCUIT_MATRIX_H

#include "base/linalg.h"

#include <stdatomic.h>

typedef struct {
    atomic_size_t references;
    size_t dimension;
    qrl_complex *entries; /* row-major; wire j is bit j of an index */
    /* For a Hermitian matrix, entries = V diag(eigenvalues) V^H; otherwise NULL. */
    double *eigenvalues;       /* ascending */
    qrl_complex *eigenvectors; /* V, row-major */
} qrl_matrix;

typedef enum { QRL_MATRIX_UNITARY, QRL_MATRIX_HERMITIAN } qrl_matrix_kind;

/* A matrix that is nearly of its kind becomes the nearest that is. */
qrl_status qrl_matrix_create(qrl_matrix_kind kind, size_t wires, const double *values,
                             size_t length, qrl_matrix **matrix);
/* Both accept NULL. */
void qrl_matrix_retain(qrl_matrix *matrix);
void qrl_matrix_release(qrl_matrix *matrix);

/* A Hermitian matrix's largest eigenvalue less its smallest. */
double qrl_matrix_spread(const qrl_matrix *matrix);
/* A Hermitian matrix's spectral norm. */
double qrl_matrix_norm(const qrl_matrix *matrix);

#endif
