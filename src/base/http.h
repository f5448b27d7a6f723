/* HTTP on libcurl.
 *
 * Each request opens a connection and closes it before returning. So no connection is ever left to
 * close, threads share nothing, and libcurl never sends a request twice, as it does when a reused
 * connection breaks. A request needs no allocation of ours to be sent and to give its status. */
#pragma once

#include <curl/curl.h>
#include <limits.h>
#include <sys/types.h>

#include "base/buf.h"
#include "base/cancel.h"
#include "base/tls.h"

#define SM_AUTHORITY_SIZE 272
#define SM_TOKEN_SIZE 4096

/* Where a server is. Holds no pointers. */
typedef struct sm_endpoint {
    char socket_path[108];             /* a Unix socket, or "" for TCP */
    char authority[SM_AUTHORITY_SIZE]; /* HOST:PORT */
    bool tls;
    bool unverified;
    char tls_folder[PATH_MAX]; /* whichever of ca.pem, cert.pem and key.pem it holds are used */
} sm_endpoint;

/* Returning false ends the request. */
typedef bool sm_sink_fn(void *data, const char *bytes, size_t length);

typedef struct sm_request {
    const char *method;
    const char *path;
    const char *body; /* may be NULL */
    size_t body_length;
    const char *content_type; /* [application/json] */
    const char *bearer;       /* may be NULL */
    char *header;             /* one more line, only read; may be NULL */
    sm_sink_fn *sink;         /* if set, takes the body of a 200 in the reply's place */
    void *sink_data;
    bool see_through; /* a cancel counts only while nothing can have been sent */
} sm_request;

typedef enum sm_outcome {
    SM_HTTP_DONE, /* the whole reply arrived, whatever its status */
    SM_HTTP_BROKEN,
    SM_HTTP_TIMED_OUT,
    SM_HTTP_CANCELLED
} sm_outcome;

typedef struct sm_reply {
    sm_outcome outcome;
    bool sent;  /* the server may have seen the request */
    int status; /* 0 if none arrived */
    sm_buf body;
    char problem[CURL_ERROR_SIZE]; /* why the outcome is not SM_HTTP_DONE */
} sm_reply;

/* Once before any request. Any thread may, any number of times. */
sandman_code sm_http_init(sandman_error *error);
/* Always fills in `reply`, which the caller frees. */
void sm_http_request(sm_reply *reply, const sm_endpoint *endpoint, const sm_request *request,
                     const sm_limit *limit);
/* A whole reply with a 2xx status. */
bool sm_reply_ok(const sm_reply *reply);
void sm_reply_free(sm_reply *reply);

/* A bare connection, for a stream that goes both ways. */
typedef struct sm_connection {
    CURLM *multi;
    CURL *easy;
    int fd;
    bool dialled; /* libcurl has asked for a socket */
    char close_notify[SM_CLOSE_NOTIFY_SIZE];
    size_t close_notify_length; /* 0 until it is made */
    size_t close_notify_sent;
} sm_connection;

enum {
    SM_IO_AGAIN = -1,
    SM_IO_FAILED = -2
};

/* On failure `reply` says why. Close the connection either way. */
bool sm_connection_open(sm_connection *connection, sm_reply *reply, const sm_endpoint *endpoint,
                        const sm_limit *limit);
/* Neither blocks. They give a count of bytes or an SM_IO_ value; receiving 0 is the end. */
ssize_t sm_connection_send(sm_connection *connection, const void *bytes, size_t length);
ssize_t sm_connection_receive(sm_connection *connection, void *bytes, size_t size);
/* Tells the server that no more will be sent. False if it must be called again once there is room.
 * Nothing may be sent after the first call. */
bool sm_connection_end_sending(sm_connection *connection);
void sm_connection_close(sm_connection *connection);
