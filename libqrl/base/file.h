/* Whole files. */
#ifndef QRL_BASE_FILE_H
#define QRL_BASE_FILE_H

#include "base/text.h"

/* Appends the file to `text`, and refuses one past QRL_MAX_FILE_BYTES. */
qrl_status qrl_read_file(const char *path, qrl_text *text);

/* Replaces the file in one step, so that a reader or a crash sees the old text or the new. */
qrl_status qrl_replace_file(const char *path, const char *text);

#endif
