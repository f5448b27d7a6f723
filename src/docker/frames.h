/* Reading the answer to an exec's start: an HTTP head, then frames of output. It takes bytes in
 * pieces of any size, and never allocates. */
#pragma once

#include <sandman/sandman.h>

typedef enum sm_frames_state {
    SM_FRAMES_HEAD,
    SM_FRAMES_REFUSAL, /* in the body of an error reply */
    SM_FRAMES_OUTPUT,
    /* The rest are final. */
    SM_FRAMES_REFUSED, /* `status` and `text` say why */
    SM_FRAMES_MALFORMED,
    SM_FRAMES_DECLINED /* the callback returned false */
} sm_frames_state;

/* Start from zeroes and the callback, which may be NULL. */
typedef struct sm_frames {
    sandman_output_fn *output;
    void *output_data;
    bool unframed; /* as a terminal's output is */

    sm_frames_state state;
    int status;
    char text[4096]; /* the head, then the body of a refusal */
    size_t text_length;
    unsigned char header[8];
    size_t header_length;
    size_t remaining; /* of the frame, or of a refusal's body */
} sm_frames;

/* False once the state is final. */
bool sm_frames_feed(sm_frames *frames, const void *bytes, size_t length);
/* Whether the stream may end here without having lost part of a frame. */
bool sm_frames_complete(const sm_frames *frames);
