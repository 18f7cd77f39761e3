#include "base/file.h"

#include "base/check.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static qrl_status fail_with_errno(const char *verb, const char *path) {
    char reason[96] = "";
    (void)strerror_r(errno, reason, sizeof reason);
    return QRL_FAIL(QRL_ERROR_IO, "cannot %s \"%.200s\": %s", verb, path, reason);
}

static qrl_status read_all(int file, const char *path, qrl_text *text) {
    char chunk[1 << 14];
    ssize_t length = 0;
    while (text->status == QRL_OK && (length = read(file, chunk, sizeof chunk)) != 0) {
        if (length < 0 && errno != EINTR) {
            return fail_with_errno("read", path);
        }
        qrl_text_append(text, chunk, length < 0 ? 0 : (size_t)length);
        if (text->length > QRL_MAX_FILE_BYTES) {
            return QRL_FAIL(QRL_ERROR_LIMIT, "\"%.200s\" is larger than the limit of %d bytes",
                            path, QRL_MAX_FILE_BYTES);
        }
    }
    return text->status;
}

qrl_status qrl_read_file(const char *path, qrl_text *text) {
    QRL_REQUIRE(path);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return fail_with_errno("read", path);
    }
    const qrl_status status = read_all(file, path, text);
    close(file);
    return status;
}

/* The functions below return false with errno set. */

static bool write_all(int file, const char *text) {
    for (size_t left = strlen(text); left > 0;) {
        const ssize_t written = write(file, text, left);
        if (written < 0 && errno != EINTR) {
            return false;
        }
        text += written < 0 ? 0 : written;
        left -= written < 0 ? 0 : (size_t)written;
    }
    return fsync(file) == 0;
}

static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* Not mkstemp(), whose files ignore the user's umask. */
static int create_beside(const char *target, char temporary[PATH_MAX]) {
    static atomic_uint serial;
    int file = -1;
    do {
        if (snprintf(temporary, PATH_MAX, "%.*s.qrl-%ld-%u.tmp", folder_length(target), target,
                     (long)getpid(), atomic_fetch_add(&serial, 1)) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return -1;
        }
        file = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (file < 0 && errno == EEXIST);
    return file;
}

/* Makes the rename durable where the file system allows. The file is whole either way. */
static void sync_folder(const char *target) {
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%.*s.", folder_length(target), target);
    const int file = open(folder, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        (void)fsync(file);
        close(file);
    }
}

static bool write_and_rename(const char *target, const struct stat *old, const char *text) {
    char temporary[PATH_MAX];
    const int file = create_beside(target, temporary);
    if (file < 0) {
        return false;
    }
    if (old) {
        (void)fchmod(file, old->st_mode & 0777);
    }
    const bool done = write_all(file, text) && rename(temporary, target) == 0;
    const int reason = errno;
    close(file);
    if (done) {
        sync_folder(target);
    } else {
        unlink(temporary);
    }
    errno = reason;
    return done;
}

qrl_status qrl_replace_file(const char *path, const char *text) {
    QRL_REQUIRE(path);
    struct stat old;
    if (stat(path, &old) != 0) {
        return write_and_rename(path, NULL, text) ? QRL_OK : fail_with_errno("write", path);
    }
    /* Renaming would replace a device, a read-only file or a link, so treat those as a write does.
     */
    if (!S_ISREG(old.st_mode)) {
        return QRL_FAIL(QRL_ERROR_IO, "cannot write \"%.200s\": it is not a regular file", path);
    }
    char target[PATH_MAX];
    const bool done =
        access(path, W_OK) == 0 && realpath(path, target) && write_and_rename(target, &old, text);
    return done ? QRL_OK : fail_with_errno("write", path);
}
