/* What a checkpoint remembers of an environment, to refuse resuming on another. */
#ifndef QRL_IO_ENV_RECORD_H
#define QRL_IO_ENV_RECORD_H

#include "env/env.h"
#include "io/document.h"

/* Both accept a NULL environment. */
void qrl_put_env_record(qrl_text *text, const char *key, const qrl_env *env);
qrl_status qrl_match_env_record(qrl_json_object *checkpoint, const char *key, const qrl_env *env);

#endif
