/* Damage to a document. Most of it leaves the text JSON, so that it reaches our own checks. */
#ifndef TEST_FAULTS_MUTATE_H
#define TEST_FAULTS_MUTATE_H

#include "base/random.h"

/* The bytes that a mutation may add, with the terminator. */
enum { MUTATION_ROOM = 256 };

void mutate_text(qrl_random *stream, char *text);
void splice_text(char *text, size_t at, size_t removed, const char *inserted);

/* Without this, every change would stop at the checksum. */
void drop_checksum(char *text);

#endif
