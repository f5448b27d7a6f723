/* Reading a pull's progress: one JSON object a line, in pieces of any size. */
#pragma once

#include "base/buf.h"
#include "base/log.h"

typedef struct sm_pull {
    const sm_progress *progress;
    sm_buf line;
    sandman_error error; /* a pull can fail under status 200 */
} sm_pull;

sm_pull sm_pull_begin(const sm_progress *progress);
/* `pull` is an sm_pull. False once the pull has failed. */
bool sm_pull_feed(void *pull, const char *bytes, size_t length);
/* Reads the line so far, and frees it. Call it last: the final line may lack its newline. */
void sm_pull_end(sm_pull *pull);
