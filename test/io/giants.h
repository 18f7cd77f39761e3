/* The largest objects that users are known to save. They use the public API alone, so that a test
 * and a benchmark can share them. */
#ifndef TEST_IO_GIANTS_H
#define TEST_IO_GIANTS_H

#include <qrl.h>

typedef enum {
    GIANT_PLAIN,       /* a rotation by one parameter in each gate */
    GIANT_MOST_TERMS,  /* and every term allowed, each with a coefficient of 17 digits */
    GIANT_MOST_OF_ALL, /* and every product allowed in the observables */
} giant;

enum { GIANT_UPDATES = 1600000, GIANT_INPUTS = 4 };

/* It has QRL_MAX_GATES gates and QRL_MAX_PARAMS parameters. */
qrl_status giant_policy(giant kind, qrl_policy **policy);

qrl_status giant_env(qrl_env **env);
/* It has made GIANT_UPDATES updates. */
qrl_status giant_trainer(qrl_env *env, qrl_trainer **trainer);

#endif
