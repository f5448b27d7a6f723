/* The HTTP/1.1 parser, for requests and for responses. It takes bytes, not a socket. */
#pragma once

#include "wire/request.h"

typedef struct rc_http rc_http;

typedef enum rc_http_event {
    RC_HTTP_MORE,  /* all the bytes were used and more are needed */
    RC_HTTP_HEAD,  /* rc_http_head() is complete */
    RC_HTTP_BODY,  /* step.body holds a piece of the de-chunked body */
    RC_HTTP_END,   /* the message is over; what follows is the next one, or an upgraded stream */
    RC_HTTP_ERROR, /* step.status and step.problem say why; nothing more can be parsed */
} rc_http_event;

typedef struct rc_http_step {
    rc_http_event event;
    size_t used;      /* how many of the bytes were consumed */
    const char *body; /* points into the bytes given */
    size_t body_length;
    int status;
    const char *problem;
} rc_http_step;

typedef struct rc_http_head {
    const char *method; /* requests */
    const char *target;
    int status;     /* responses */
    rc_vec headers; /* rc_pair; the caller may move it out and leave it zeroed */
    bool chunked;
    bool has_length;
    unsigned long long length;
    bool upgrade;
    bool keep_alive;
    bool knows_chunks; /* HTTP/1.1 or later */
} rc_http_head;

typedef enum rc_http_side {
    RC_HTTP_REQUESTS,
    RC_HTTP_RESPONSES,
    RC_HTTP_HEAD_RESPONSES, /* responses to HEAD, which have no body whatever they say */
} rc_http_side;

rc_http *rc_http_new(rc_http_side side);
void rc_http_free(rc_http *http);
/* Parses up to the next event. Call it again with the bytes not used, even if there are none, until
 * it gives RC_HTTP_MORE. */
rc_http_step rc_http_feed(rc_http *http, const char *data, size_t length);
/* Valid from RC_HTTP_HEAD until the feed that follows RC_HTTP_END. */
rc_http_head *rc_http_get_head(rc_http *http);
const char *rc_http_reason(int status);
