#define _DEFAULT_SOURCE
#include "base/blas.h"

#include "base/interrupt.h"

#include <cblas.h>
#include <lapacke.h>
#include <pthread.h>
#include <sys/mman.h>

/* OpenBLAS maps 128 MiB and a page at its first use. */
static const size_t BUFFER_MIB = 129;

/* The serial OpenBLAS gives wrong results when two threads are inside it. */
static pthread_mutex_t inside = PTHREAD_MUTEX_INITIALIZER;
static bool has_buffer;

/* A child of fork() must not inherit a call from a thread that it does not have. The gate keeps a
 * busy thread from taking the lock again and again while fork() waits. */
static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;

static void before_fork(void) {
    pthread_mutex_lock(&gate);
    pthread_mutex_lock(&inside);
}

static void after_fork(void) {
    pthread_mutex_unlock(&inside);
    pthread_mutex_unlock(&gate);
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(before_fork, after_fork, after_fork);
}

static bool wait_briefly(void) {
    pthread_mutex_lock(&gate);
    pthread_mutex_unlock(&gate);
    const struct timespec deadline = qrl_next_poll_time();
    return pthread_mutex_timedlock(&inside, &deadline) == 0;
}

/* OpenBLAS retries for ever if it cannot map its buffer. So try that ourselves, and then hand the
 * room over at once with a call that takes the buffer whatever its size. */
static qrl_status take_buffer(void) {
    const size_t bytes = BUFFER_MIB << 20;
    void *room = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the C library defines it.
    if (room == MAP_FAILED) {
        return QRL_FAIL(QRL_ERROR_MEMORY,
                        "the call needs OpenBLAS, whose %zu MiB of memory cannot be mapped; raise "
                        "ulimit -v, or after mlockall() ulimit -l",
                        BUFFER_MIB);
    }
    munmap(room, bytes);
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, 1, 1, 1, &(double){1}, 1, 0, &(double){0},
                1);
    has_buffer = true;
    return QRL_OK;
}

static void leave(void) { pthread_mutex_unlock(&inside); }

static qrl_status enter(void) {
    while (!wait_briefly()) {
        QRL_TRY(qrl_poll_interrupt());
    }
    const qrl_status status = has_buffer ? QRL_OK : take_buffer();
    if (status != QRL_OK) {
        leave();
    }
    return status;
}

qrl_status qrl_blas_prepare(void) {
    QRL_TRY(enter());
    leave();
    return QRL_OK;
}

static enum CBLAS_TRANSPOSE form_of(qrl_operand a) {
    return a.across == 1 ? CblasNoTrans : CblasTrans;
}

static int stride_of(qrl_operand a) { return (int)(a.across == 1 ? a.down : a.across); }

qrl_status qrl_blas_multiply(const qrl_multiplication *job) {
    QRL_TRY(enter());
    cblas_dgemm(CblasRowMajor, form_of(job->a), form_of(job->b), (int)job->rows, (int)job->columns,
                (int)job->inner, job->weight, job->a.data, stride_of(job->a), job->b.data,
                stride_of(job->b), 1, job->c, (int)job->c_stride);
    leave();
    return QRL_OK;
}

/* OpenBLAS's zgemv kernels read a little past their operands, so `work` has room to spare. */
qrl_status qrl_blas_eigh(size_t n, qrl_complex *matrix, double *values, qrl_complex *work) {
    const size_t length = 4 * n;
    QRL_TRY(enter());
    const int info = LAPACKE_zheev_work(LAPACK_COL_MAJOR, 'V', 'L', (int)n, matrix, (int)n, values,
                                        work, (int)length, (double *)(work + length));
    leave();
    return info == 0 ? QRL_OK
                     : QRL_FAIL(QRL_ERROR_NUMERIC, "the eigendecomposition did not converge");
}
