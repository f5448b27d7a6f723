/* An HTTP message's head, and a request with its path and query decoded. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

#define RC_HEAD_MAX (64 * RC_KIB)
#define RC_BODY_MAX (16 * RC_MIB)

typedef struct rc_pair {
    const char *name;
    const char *value;
} rc_pair;

/* Appends a copy to a vec of rc_pair, whose items are released with free(). */
void rc_pairs_add(rc_vec *pairs, const char *name, const char *value);
/* The first header of that name in any letter case, or NULL. */
const char *rc_headers_get(const rc_vec *headers, const char *name);

typedef struct rc_request {
    char method[16];
    char *target;   /* as sent: path and query */
    char *path;     /* percent-decoded, without the query */
    rc_vec query;   /* rc_pair, decoded, in order */
    rc_vec headers; /* rc_pair, in order */
    rc_buf body;    /* de-chunked; empty if the body is streamed */
    int port;       /* the container's port that it went to, or 0 */
    bool streamed;  /* the body comes through rc_call_events, and has not been read yet */
    bool chunked;   /* the body was sent in chunks */
    bool upgrade;   /* the client asked to upgrade the connection */
    void *route;    /* what the handler made of the head; released with the request */
    void (*free_route)(void *route);
} rc_request;

/* Starts a request with no headers and no body. */
void rc_request_init(rc_request *request, const char *method, const char *target);
void rc_request_free(rc_request *request);

/* The first query parameter of that name, or NULL. */
const char *rc_request_param(const rc_request *request, const char *name);
/* A boolean as the engine reads it: false if absent, empty, "0", "no", "false" or "none", in any
 * letter case. */
bool rc_request_flag(const rc_request *request, const char *name);
bool rc_flag_value(const char *value);

/* A whole query, decoded for people to read. The caller frees it. */
RC_NEVER_NULL char *rc_query_decode(const char *query);
