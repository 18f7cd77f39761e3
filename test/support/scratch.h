/* A suite's fixture: an empty folder, and the path of a file in it. */
#ifndef TEST_SUPPORT_SCRATCH_H
#define TEST_SUPPORT_SCRATCH_H

extern char scratch_folder[], scratch_file[];

void scratch_create(void);
void scratch_remove(void);
int scratch_entries(void);

#endif
