/* From a document's text to its JSON value. */
#ifndef QRL_IO_PARSE_H
#define QRL_IO_PARSE_H

#include "io/json.h"

/* Call it in the "C" locale. */
qrl_status qrl_json_parse(const char *text, size_t length, json_t **root);

#endif
