/* An engine that follows a script, for replies that the fake never gives and for the exact order of
 * requests. It serves one connection at a time. Each line of a script is a word from the request's
 * first line, a space, and one of:
 *
 *     STATUS BODY    a reply
 *     101 TEXT       a stream with one frame of output, or with none
 *     raw BYTES      anything
 *     read COUNT     a stream that takes this much input, or all of it, and ends
 *     hang           no answer
 *     cancel         the same, once it has fired `scripted.cancel` */
#ifndef TESTS_SANDMAN_SCRIPTED_H
#define TESTS_SANDMAN_SCRIPTED_H

#include "docker/client.h"
#include "sandman/fixture.h"

#define SCRIPTED_ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

typedef struct scripted_engine {
    sandman_manager_options settings; /* patient, but for the pauses between polls */
    sm_client client;
    sandman_cancel cancel;
    char requests[32][1 << 15]; /* each line's, with the input that it took */
    char log[1 << 14];
} scripted_engine;

extern scripted_engine scripted;

/* Listens in the working directory. The script must stay until the end. */
void scripted_begin(const char *const *script);
/* Whether the requests were those of the script, no more and no fewer. */
bool scripted_end(void);

/* For a loop around a script in which a time-out must pass: a slow machine may run out of time too
 * early. Start from 0, and leave once the script has been followed. Fails the test in the end. */
bool longer_timeout(uint32_t *ms);

#endif
