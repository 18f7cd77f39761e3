#include "qrl.h"

/* The Makefile reads the number from the header. */
const char *qrl_version(void) { return QRL_VERSION_TEXT; }
