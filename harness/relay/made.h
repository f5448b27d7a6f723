/* The images that one build, commit or import made, and the names that it gave them.
 *
 * Add the names that the call asks for, and look before it is sent. Note what its answer says, and
 * look after it has ended. The questions use the exchange's `query`. */
#pragma once

#include "relay/exchange.h"

/* Ids are an image's digits. */
typedef struct rl_made {
    rl_exchange *exchange;
    double began; /* as rl_time_parse gives it */
    /* BuildKit dates an image by its cache, so for its builds only the engine's list from before
     * tells what is new. This is NULL for other calls, and not an array if the engine refused. */
    const cJSON *listed;
    char *result; /* the id that the answer gave */
    bool failed;
    bool cut_short; /* the answer was not heard to its end */
    rc_vec images;  /* ids that are still to be looked at */
    /* The rest is private. */
    rc_vec names;
    size_t next;
    rc_callback done;
    void *arg;
} rl_made;

/* The route for `listed`, and a copy of its reply for the caller to delete. */
#define RL_LIST_IMAGES "GET /images/json?all=1"
cJSON *rl_made_keep_list(const rl_reply *reply);

void rl_made_init(rl_made *made, rl_exchange *exchange);
/* As for rc_reference_tagged. One that is no reference is passed over. */
void rl_made_add_name(rl_made *made, const char *repository, const char *tag);
/* Takes any text. If it is an id, with or without "sha256:" and a newline, it is the result. */
void rl_made_note_result(rl_made *made, const char *text);
/* In both, `done` may come from inside. With `listed`, the first asks nothing, and takes NULL. */
void rl_made_look_before(rl_made *made, rc_callback done, void *arg);
void rl_made_look_after(rl_made *made, rc_callback done, void *arg);
void rl_made_free(rl_made *made);

/* Whether `text` is so many hexadecimal digits, and perhaps a newline. */
bool rl_is_id_line(const char *text, size_t digits);
