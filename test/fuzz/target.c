/* A libFuzzer target for the parser that READER names. */
#include "faults/readers.h"

#ifndef READER
#define READER read_model
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    READER((const char *)data, size);
    return 0;
}
