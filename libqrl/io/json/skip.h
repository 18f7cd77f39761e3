/* Finding where a value ends, in text that is known to be sound. */
#ifndef QRL_IO_JSON_SKIP_H
#define QRL_IO_JSON_SKIP_H

#include "io/json/scan.h"

/* The value that starts at `at`, or after blanks, in a container that ends at `end`. */
qrl_json qrl_json_value_at(const char *at, const char *end);

#endif
