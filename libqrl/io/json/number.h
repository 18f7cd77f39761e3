/* Doubles to and from decimals, exactly. A circuit may hold twelve million, and the C library takes
 * seconds over those, so it gets only the very small and the very large. Call these in the "C"
 * locale, rounding to nearest. */
#ifndef QRL_IO_JSON_NUMBER_H
#define QRL_IO_JSON_NUMBER_H

#include <stddef.h>

enum { QRL_SPELT_NUMBER_BYTES = 32, QRL_LONGEST_NUMBER = 400 };

/* Writes a finite number so that it reads back with the same bits, and returns the length. */
size_t qrl_spell_number(double value, char text[QRL_SPELT_NUMBER_BYTES]);

/* The text is a JSON number, no longer than QRL_LONGEST_NUMBER. */
double qrl_parse_number(const char *start, const char *end);

#endif
