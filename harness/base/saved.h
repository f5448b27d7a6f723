/* Turns JSON as people save it into plain JSON, keeping every line where it was. */
#ifndef RC_BASE_SAVED_H
#define RC_BASE_SAVED_H

#include "base/buf.h"

typedef struct rc_saved {
    rc_buf text;         /* UTF-8, with comments and trailing commas blanked out */
    rc_buf lines;        /* an unsigned for each value in order: its line, or its key's */
    const char *problem; /* NULL, or why the bytes were refused */
    unsigned line;       /* where the problem is */
} rc_saved;

/* The caller frees both buffers, also after a problem. */
rc_saved rc_saved_read(const char *bytes, size_t length);

#endif
