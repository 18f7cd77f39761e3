/* From version 1 of the formats to version 2. Circuits and models only gained keys, so there is
 * nothing to do for them. */
#ifndef QRL_IO_UPGRADE_H
#define QRL_IO_UPGRADE_H

#include "io/document.h"

qrl_status qrl_upgrade_checkpoint(qrl_json_object *old, qrl_text *text);

#endif
