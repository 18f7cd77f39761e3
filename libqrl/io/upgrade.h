/* From version 1 of the formats to version 2. Circuits and models only gained keys, so only
 * checkpoints are rewritten. */
#ifndef QRL_IO_UPGRADE_H
#define QRL_IO_UPGRADE_H

#include "io/document.h"

/* Version 1 had no defaults, so it must have all its keys. It may also have others, such as notes.
 */
qrl_status qrl_check_old_keys(const qrl_format *format, qrl_json_object *root);

qrl_status qrl_upgrade_checkpoint(qrl_json_object *old, qrl_text *text);

#endif
