/* The formulas that the exports have in common. */
#ifndef QRL_EXPORT_FORMULA_H
#define QRL_EXPORT_FORMULA_H

#include "circuit/spell.h"
#include "policy/policy.h"

/* How a language writes numbers and observations. */
typedef struct {
    bool single; /* numbers are C's float literals */
    const char *before_input, *after_input;
} qrl_notation;

/* Refuses a photonic policy, naming its first gate. */
qrl_status qrl_check_qubit_policy(const qrl_policy *policy, const char *format);

/* Writes a literal that reads back exactly. A value out of the type's range fails the text. */
void qrl_write_number(qrl_text *text, const qrl_notation *notation, double value);

/* Writes an angle as a function of the raw observation: parameters and scale are folded in. */
void qrl_write_trained_angle(qrl_text *text, const qrl_notation *notation, const qrl_policy *policy,
                             const qrl_argument *angle);

#endif
