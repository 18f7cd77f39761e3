/* What a checkpoint remembers of an environment, to refuse resuming on another. */
#ifndef QRL_IO_ENV_RECORD_H
#define QRL_IO_ENV_RECORD_H

#include "env/env.h"
#include "io/json.h"

/* Both accept a NULL environment. */
json_t *qrl_env_record(const qrl_env *env);
qrl_status qrl_env_match_record(const json_t *checkpoint, const char *key, const qrl_env *env);

#endif
