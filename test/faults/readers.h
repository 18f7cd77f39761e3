/* Feeds any bytes to a parser, and aborts unless they give a clean error or an object that works.
 */
#ifndef TEST_FAULTS_READERS_H
#define TEST_FAULTS_READERS_H

#include "specimens.h"

/* Each tells whether the text was accepted. */
bool read_model(const char *text, size_t length);
bool read_checkpoint(const char *text, size_t length);
/* Each line is a product. */
bool read_observable(const char *text, size_t length);

#endif
