/* Reads the gRPC messages out of one direction of an HTTP/2 connection, and the fields out of a
 * message. It only listens, and takes any bytes at all. Headers are compressed against a table that
 * it does not keep, so a message is known only by its stream and its content. */
#pragma once

#include <stdint.h>

#include "base/buf.h"
#include "base/vec.h"

/* The client speaks first, with so many bytes that are no frame. */
#define RL_GRPC_PREFACE 24

typedef struct rl_bytes {
    const char *data;
    size_t length;
} rl_bytes;

/* Set `message`, `end` and `arg`, and `skip` for the client's direction. */
typedef struct rl_grpc {
    /* The bytes live only during the call. */
    void (*message)(void *arg, uint32_t stream, rl_bytes message);
    void (*end)(void *arg, uint32_t stream, bool reset);
    void *arg;
    size_t skip;
    bool lost; /* a message was compressed or too large, and nothing more is read */
    /* The rest is private. */
    rc_buf frames;
    rc_vec partial;
} rl_grpc;

void rl_grpc_feed(rl_grpc *grpc, const char *data, size_t length);
void rl_grpc_free(rl_grpc *grpc);

/* Moves past the next protobuf field of this number that holds a string or a message, and gives its
 * value. False if the rest has none, or is not protobuf. */
bool rl_protobuf_next(rl_bytes *value, rl_bytes *rest, unsigned number);
/* The value under `key` in the map of strings that has this field number, to be freed; or NULL. */
char *rl_protobuf_look_up(rl_bytes message, unsigned number, const char *key);
/* Whether the first field of this number is that string. */
bool rl_protobuf_says(rl_bytes message, unsigned number, const char *text);
