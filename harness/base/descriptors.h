/* Tells the harness's descriptors from those of a test that shares its process. */
#ifndef RC_BASE_DESCRIPTORS_H
#define RC_BASE_DESCRIPTORS_H

#include <stdbool.h>

/* Marks an open file as the harness's, and returns `fd`. Takes -1, and keeps errno. */
int rc_descriptor_claim(int fd);
bool rc_descriptor_is_claimed(int fd);

#endif
