#include "base/linalg.h"

#include "base/memory.h"

#include <cblas.h>
#include <lapacke.h>
#include <pthread.h>

/* OpenBLAS's serial build gives wrong results when two threads are inside it. */
static pthread_mutex_t serial_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t detection = PTHREAD_ONCE_INIT;
static bool serial;

static void lock_serial(void) { pthread_mutex_lock(&serial_lock); }
static void unlock_serial(void) { pthread_mutex_unlock(&serial_lock); }

static void detect_serial(void) {
    serial = openblas_get_parallel() == OPENBLAS_SEQUENTIAL;
    if (serial) {
        /* A child of fork() must not inherit the lock from a thread that it does not have. */
        pthread_atfork(lock_serial, unlock_serial, unlock_serial);
    }
}

static void enter_blas(void) {
    pthread_once(&detection, detect_serial);
    if (serial) {
        lock_serial();
    }
}

static void leave_blas(void) {
    if (serial) {
        unlock_serial();
    }
}

void qrl_zgemm(size_t rows, size_t columns, size_t inner, qrl_operand a, qrl_operand b,
               bool accumulate, qrl_complex *c, size_t c_stride) {
    static const enum CBLAS_TRANSPOSE forms[] = {CblasNoTrans, CblasTrans, CblasConjTrans};
    const qrl_complex one = 1;
    const qrl_complex kept = accumulate ? 1 : 0;
    enter_blas();
    cblas_zgemm(CblasRowMajor, forms[a.form], forms[b.form], (int)rows, (int)columns, (int)inner,
                &one, a.data, (int)a.stride, b.data, (int)b.stride, &kept, c, (int)c_stride);
    leave_blas();
}

qrl_status qrl_eigh(size_t n, const qrl_complex *matrix, double *values, qrl_complex *vectors) {
    /* OpenBLAS's zgemv kernels read a little past their operands, so all share one roomy block. */
    const size_t work_length = 4 * n;
    qrl_complex *columns = NULL;
    QRL_ALLOC(columns, n * n + work_length + 4 * n);
    qrl_complex *work = columns + n * n;
    for (size_t i = 0; i < n * n; i++) {
        columns[i] = matrix[i % n * n + i / n];
    }
    enter_blas();
    const int info = LAPACKE_zheev_work(LAPACK_COL_MAJOR, 'V', 'L', (int)n, columns, (int)n, values,
                                        work, (int)work_length, (double *)(work + work_length));
    leave_blas();
    for (size_t i = 0; i < n * n; i++) {
        vectors[i] = columns[i % n * n + i / n];
    }
    free(columns);
    return info == 0 ? QRL_OK
                     : QRL_FAIL(QRL_ERROR_NUMERIC, "the eigendecomposition did not converge");
}

void qrl_add_gram(size_t rows, size_t columns, const double *a, bool of_rows, double weight,
                  double *gram) {
    const int n = (int)(of_rows ? rows : columns);
    enter_blas();
    cblas_dsyrk(CblasRowMajor, CblasLower, of_rows ? CblasNoTrans : CblasTrans, n,
                (int)(of_rows ? columns : rows), weight, a, (int)columns, 1, gram, n);
    leave_blas();
}

void qrl_add_product(size_t rows, size_t columns, const double *a, bool transposed, double weight,
                     const double *x, double *y) {
    enter_blas();
    cblas_dgemv(CblasRowMajor, transposed ? CblasTrans : CblasNoTrans, (int)rows, (int)columns,
                weight, a, (int)columns, x, 1, 1, y, 1);
    leave_blas();
}

qrl_status qrl_solve_positive(size_t n, double *matrix, double ridge, double *x) {
    for (size_t i = 0; i < n; i++) {
        matrix[i * n + i] += ridge;
    }
    enter_blas();
    /* Our lower triangle is LAPACK's upper one. */
    const int info =
        LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'U', (int)n, 1, matrix, (int)n, x, (int)n);
    leave_blas();
    if (info != 0) {
        return QRL_FAIL(QRL_ERROR_NUMERIC,
                        "the update's linear system is singular; check that the observation scale "
                        "keeps inputs near 1");
    }
    return QRL_OK;
}
