#include "support/scratch.h"

#include "support/checks.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

char scratch_folder[] = "/tmp/libqrl-test-XXXXXX";
char scratch_file[64];
static int entries;

void scratch_create(void) {
    CHECK(mkdtemp(scratch_folder) != NULL);
    snprintf(scratch_file, sizeof scratch_file, "%s/saved.json", scratch_folder);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void scratch_remove(void) { nftw(scratch_folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS); }

static int count_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)path, (void)status, (void)type;
    entries += walk->level > 0;
    return 0;
}

int scratch_entries(void) {
    entries = 0;
    CHECK(nftw(scratch_folder, count_entry, 4, FTW_PHYS) == 0);
    return entries;
}
