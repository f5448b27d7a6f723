/* A growing byte buffer with a ceiling: `rc_buf text = RC_BUF(4096);`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/alloc.h"

typedef struct rc_buf {
    char *data; /* NULL until something is added, then always NUL-terminated */
    size_t length;
    size_t capacity;
    size_t limit;
    bool overflowed; /* an addition was refused */
} rc_buf;

#define RC_KIB ((size_t)1024)
#define RC_MIB (1024 * RC_KIB)
#define RC_BUF(ceiling) ((rc_buf){.limit = (ceiling)})

/* Each adds all or, past the ceiling, nothing and returns false. */
bool rc_buf_add(rc_buf *buf, const void *data, size_t length);
bool rc_buf_puts(rc_buf *buf, const char *text);
RC_PRINTF(2, 3) bool rc_buf_printf(rc_buf *buf, const char *format, ...);

RC_NEVER_NULL const char *rc_buf_text(const rc_buf *buf);
/* Removes bytes from the front. */
void rc_buf_consume(rc_buf *buf, size_t length);
/* Empties the buffer and keeps its memory. */
void rc_buf_clear(rc_buf *buf);
/* Hands the text to the caller to free(), and leaves the buffer empty. */
RC_NEVER_NULL char *rc_buf_take(rc_buf *buf);
/* Leaves the buffer empty and usable. */
void rc_buf_free(rc_buf *buf);
