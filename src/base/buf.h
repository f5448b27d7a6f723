/* A growing buffer with a ceiling. A failure sticks, so a run of appends needs one check. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define SM_KIB ((size_t)1024)
#define SM_MIB (1024 * SM_KIB)

typedef enum sm_buf_state {
    SM_BUF_OK,
    SM_BUF_FULL,
    SM_BUF_NO_MEMORY
} sm_buf_state;

typedef struct sm_buf {
    char *bytes; /* followed by a NUL; NULL while nothing has been added */
    size_t length;
    size_t capacity;
    size_t ceiling;
    sm_buf_state state;
} sm_buf;

#define SM_BUF(most) ((sm_buf){.ceiling = (most)})

bool sm_buf_add(sm_buf *buf, const void *bytes, size_t length);
/* Never NULL. */
const char *sm_buf_text(const sm_buf *buf);
/* Leaves it empty and usable. */
void sm_buf_free(sm_buf *buf);
/* Adds a file's contents. Returns 0 or an errno value. */
int sm_buf_add_file(sm_buf *buf, const char *path);
