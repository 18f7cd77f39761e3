/* Trainers for every row of the table of algorithms, and documents. */
#ifndef TEST_IO_SAMPLES_H
#define TEST_IO_SAMPLES_H

#include "support/policies.h"

/* Small batches and frequent validations, or NULL if the algorithm does not suit the task. */
qrl_trainer *quick_trainer(qrl_env *env, int32_t algorithm, int32_t optimizer, model_kind model);
void take_steps(qrl_trainer *trainer, int steps);

typedef enum { CIRCUIT_DOCUMENT, MODEL_DOCUMENT, CHECKPOINT_DOCUMENT, DOCUMENTS } document_kind;

/* Between them, these have every key. */
char *sample_document(document_kind kind);
/* Loads the text, and unless `again` is NULL saves what it loaded. */
qrl_status reload(document_kind kind, const char *text, char **again);
/* The text loads, and what it loads saves as `expected`. */
void check_loads_as(document_kind kind, const char *text, const char *expected);

/* Parses a document, and drops its checksum. */
json_t *editable(const char *text);
/* As reload(). */
qrl_status reload_edited(document_kind kind, const json_t *document, char **again);

/* Both accept any file; free() the text. */
char *read_whole_file(const char *path);
void write_whole_file(const char *path, const void *bytes, size_t length);

#endif
