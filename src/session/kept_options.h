/* A deep copy of a session's options, for a bring-up that outlives the caller's call. */
#pragma once

#include <sandman/sandman.h>

/* Zeroes are an empty one. */
typedef struct sm_kept_options {
    sandman_session_options options;
    struct sm_kept_block *blocks; /* all that they point to */
    bool failed;
} sm_kept_options;

/* What a backend would refuse is copied as it is. Free the copy either way. */
sandman_code sm_kept_options_copy(sm_kept_options *kept, const sandman_session_options *options,
                                  sandman_error *error);
/* Safe to repeat. */
void sm_kept_options_free(sm_kept_options *kept);
