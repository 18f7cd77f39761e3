/* Oversized and hostile files are refused under a cap on memory. The traps are long enough that
 * work in the square of their length would never end. */
#include "support/checks.h"
#include "support/scratch.h"
#include "watch.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(hostile, .init = scratch_create, .fini = scratch_remove, .timeout = 300);

enum { MIB = 1 << 20, TRAP_BYTES = 4 * MIB };

#define MODEL "{\"format\":\"libqrl-model\",\"version\":2,"
#define CIRCUIT MODEL "\"circuit\":{\"qubits\":1,\"inputs\":1,"
#define GATE CIRCUIT "\"gates\":[{\"gate\":\"rx\","

/* `piece` repeats, and may hold a %d for its number. */
typedef struct {
    const char *opening, *piece, *closing;
    qrl_status status;
    const char *words;
} trap;

static qrl_status load_under_cap(const char *path, long bytes) {
    qrl_policy *policy = NULL;
    watch.most_bytes = watch.live_bytes + bytes;
    const qrl_status status = qrl_policy_load(path, &policy);
    watch.most_bytes = 0;
    qrl_policy_free(policy);
    return status;
}

/* Stops early when nobody reads any more. */
static void write_trap(const trap *shape, size_t bytes) {
    FILE *file = fopen(scratch_file, "w");
    fputs(shape->opening, file);
    for (size_t length = 0, i = 0; length < bytes && !ferror(file); i++) {
        length += (size_t)fprintf(file, shape->piece, (int)i);
    }
    fputs(shape->closing, file);
    fclose(file);
}

static void check_traps(const trap *traps, size_t count, long cap) {
    for (const trap *shape = traps; shape < traps + count; shape++) {
        write_trap(shape, TRAP_BYTES);
        FAILS(load_under_cap(scratch_file, cap), shape->status, shape->words);
    }
}

Test(hostile, what_begins_badly_is_not_read_to_its_end) {
    static const trap traps[] = {
        {"", "[", "", QRL_ERROR_LIMIT, "nesting"},
        {MODEL, "\"a\":{", "", QRL_ERROR_LIMIT, "nesting"},
        {"", "yes\n", "", QRL_ERROR_FORMAT, "line 1, column 1"},
        {"", "{}\n", "", QRL_ERROR_FORMAT, "one JSON value"},
    };
    check_traps(traps, QRL_COUNT(traps), MIB);
}

Test(hostile, traps_take_little_more_than_their_own_size) {
    static const trap traps[] = {
        {MODEL, "\"a\":0,", "\"b\":0}", QRL_ERROR_FORMAT, "\"a\" twice"},
        {MODEL, "\"a%d\":0,", "\"b\":0}", QRL_ERROR_FORMAT, "more than 64 keys"},
        {MODEL "\"", "\\\\", "\":0}", QRL_ERROR_FORMAT, "unknown key"},
        {MODEL "\"head\":\"", "\\\"", "\"}", QRL_ERROR_FORMAT, "unknown head"},
        {MODEL "\"head\":\"", "\\ud800", "\"}", QRL_ERROR_FORMAT, "unknown head"},
        {MODEL "\"actions\":", "99999999", "}", QRL_ERROR_FORMAT, "a shorter number"},
        {MODEL "\"actions\":1e", "00000000", "}", QRL_ERROR_FORMAT, "a shorter number"},
        {MODEL, "\r\n\r\n\r\n\r\n", "}", QRL_ERROR_FORMAT, "line 2097153"},
        {MODEL "\"action_space\":{\"low\":[", "0,0,0,0,", "0]}}", QRL_ERROR_LIMIT,
         "length of a space"},
        {CIRCUIT "\"gates\":[]},\"params\":\"", "AAAAAAAA", "\"}", QRL_ERROR_FORMAT, "must have 0"},
        {GATE "\"wires\":[", "0,0,0,0,", "0]}]}}", QRL_ERROR_LIMIT, "number of wires"},
        {GATE "\"angles\":[", "{},{},{},", "{}]}]}}", QRL_ERROR_FORMAT, "number of angles"},
        {GATE "\"angles\":[{\"terms\":[[", "0,0,0,0,", "0]]}]}]}}", QRL_ERROR_FORMAT, "a term"},
        {CIRCUIT "\"observables\":[", "{\"coefficients\":[1],\"products\":[\"Z0\"]},", "{}]}}",
         QRL_ERROR_LIMIT, "number of observables"},
    };
    check_traps(traps, QRL_COUNT(traps), 2 * TRAP_BYTES + MIB);
}

/* These take the most memory for their length. */
Test(hostile, memory_is_linear_in_the_length) {
    static const trap traps[] = {
        {CIRCUIT "\"gates\":[]},\"outcome_map\":[", "0,0,0,0,", "0]}", QRL_ERROR_FORMAT,
         "outcome_map"},
        {CIRCUIT "\"observables\":[{\"products\":[", "\"\",\"\",", "\"\"]}]}}", QRL_ERROR_FORMAT,
         "coefficients"},
        {CIRCUIT "\"observables\":[{\"wires\":[0],\"matrix\":[", "0,0,0,0,", "0]}]}}",
         QRL_ERROR_FORMAT, "matrix"},
        {GATE "\"angles\":[{\"terms\":[", "[-%d,-1,0],", "[1,-1,1]]}],\"wires\":[0]}]}}",
         QRL_ERROR_FORMAT, "uses input 1"},
    };
    check_traps(traps, QRL_COUNT(traps), 10L * TRAP_BYTES);
}

Test(hostile, huge_files_are_refused_at_their_first_bytes) {
    static const trap traps[] = {
        {"{ ", " ", "", QRL_ERROR_LIMIT, "is 4000000000, but must be from 0 to 1073741824"},
        {MODEL, " ", "", QRL_ERROR_FORMAT, "zero bytes"}};
    for (size_t i = 0; i < QRL_COUNT(traps); i++) {
        write_trap(&traps[i], 1000);
        CHECK(truncate(scratch_file, 4000000000) == 0);
        FAILS(load_under_cap(scratch_file, MIB), traps[i].status, traps[i].words);
    }
}

Test(hostile, endless_devices) {
    FAILS(load_under_cap("/dev/zero", MIB), QRL_ERROR_FORMAT, "zero bytes");
    FAILS(load_under_cap("/dev/urandom", MIB), QRL_ERROR_FORMAT, "must be JSON");
}

Test(hostile, endless_pipes) {
    static const trap traps[] = {
        {"", "yes\n", "", QRL_ERROR_FORMAT, "line 1"},
        {"", "%1000d", "", QRL_ERROR_FORMAT, "one JSON value"},
        {MODEL "\"params\":[", "%1000d,", "", QRL_ERROR_MEMORY, "out of memory"}};
    CHECK(mkfifo(scratch_file, 0600) == 0);
    for (size_t i = 0; i < QRL_COUNT(traps); i++) {
        const pid_t writer = fork();
        if (writer == 0) {
            write_trap(&traps[i], SIZE_MAX);
            _exit(0);
        }
        FAILS(load_under_cap(scratch_file, 16L * MIB), traps[i].status, traps[i].words);
        CHECK(waitpid(writer, NULL, 0) == writer);
    }
}
