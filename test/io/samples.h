/* Policies and trainers for every row of the tables of heads and algorithms, and their documents.
 */
#ifndef TEST_IO_SAMPLES_H
#define TEST_IO_SAMPLES_H

#include "support/fixtures.h"

typedef enum { NUMBERED_ACTIONS, ACTIONS_FROM_ONE, TWO_CHOICES, REAL_ACTIONS, PLANTS } plant;

/* Quotes, brackets, escapes, control characters, and UTF-8 of every length. */
extern const char AWKWARD_TEXT[];

/* It shows two real numbers far from 0, and a discrete one. Only the first kind has no layouts. */
qrl_env *plant_env(plant kind);
enum { PLANT_OBSERVATION = 3 };

/* One layer on three wires, or NULL if the head does not suit. */
qrl_policy *small_policy(const qrl_env *env, int32_t head, bool photonic);

/* Calls `check` on each ready policy that a plant admits, and fails if a head has none. */
void for_each_policy(void (*check)(qrl_policy *policy, qrl_env *env));

/* Small batches and frequent validations, or NULL if the algorithm does not suit the task. */
qrl_trainer *quick_trainer(qrl_env *env, int32_t algorithm, int32_t optimizer);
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
