/* A libFuzzer target for the parser that READER names. */
#include "faults/mutate.h"
#include "faults/readers.h"

#include <string.h>

#ifndef READER
#define READER read_model
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    READER((const char *)data, size);
    return 0;
}

/* Few of libFuzzer's own changes leave a document that parses, so half the changes are ours.
 * Those also drop the checksum, for this change and all that build on it. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    qrl_random stream = {seed};
    if (size + MUTATION_ROOM > room || qrl_random_below(&stream, 2) == 0) {
        return LLVMFuzzerMutate(data, size, room);
    }
    memset(data + size, 0, MUTATION_ROOM);
    drop_checksum((char *)data);
    mutate_text(&stream, (char *)data);
    return strlen((char *)data);
}
