/* A temporary folder that is the working directory of one test. */
#ifndef TESTS_SANDMAN_SCRATCH_H
#define TESTS_SANDMAN_SCRATCH_H

/* For CMocka's set-up and tear-down. */
int scratch_enter(void **state);
int scratch_leave(void **state);

/* Writes a file, and the folders above it. */
void scratch_write(const char *path, const char *text);

#endif
