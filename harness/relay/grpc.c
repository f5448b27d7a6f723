#include "relay/grpc.h"

#include <stdlib.h>
#include <string.h>

#define LARGEST_MESSAGE (16 * RC_MIB) /* BuildKit's own limit */

enum {
    FRAME_HEAD = 9,
    MESSAGE_HEAD = 5,
    MOST_PARTIAL = 256,
};

/* RFC 9113: the types of frame, and their flags. */
enum {
    DATA = 0,
    HEADERS = 1,
    RST_STREAM = 3,
    END_STREAM = 0x1,
    PADDED = 0x8,
};

enum {
    VARINT = 0,
    FIXED_64 = 1,
    SIZED = 2,
    FIXED_32 = 5,
};

/* A message that has come in part. */
typedef struct partial {
    uint32_t stream;
    rc_buf bytes;
} partial;

static uint32_t big_endian(const char *bytes, size_t count)
{
    uint32_t number = 0;
    for (size_t i = 0; i < count; i++)
        number = number << 8 | (unsigned char)bytes[i];
    return number;
}

static rl_bytes past(rl_bytes bytes, size_t count)
{
    return (rl_bytes){bytes.data + count, bytes.length - count};
}

static void free_partial(void *arg)
{
    rc_buf_free(&((partial *)arg)->bytes);
    free(arg);
}

static partial *take_partial(rl_grpc *grpc, uint32_t stream)
{
    RC_EACH (i, partial *, each, &grpc->partial) {
        if (each->stream == stream) {
            rc_vec_remove(&grpc->partial, each);
            return each;
        }
    }
    partial *fresh = rc_alloc(sizeof *fresh);
    *fresh = (partial){stream, RC_BUF(2 * LARGEST_MESSAGE + MESSAGE_HEAD)};
    return fresh;
}

static void take_data(rl_grpc *grpc, partial *self, rl_bytes data)
{
    rc_buf_add(&self->bytes, data.data, data.length);
    rl_bytes rest = {rc_buf_text(&self->bytes), self->bytes.length};
    while (rest.length >= MESSAGE_HEAD) {
        const size_t length = big_endian(rest.data + 1, 4);
        grpc->lost = rest.data[0] != 0 || length > LARGEST_MESSAGE;
        if (grpc->lost || rest.length - MESSAGE_HEAD < length)
            break;
        grpc->message(grpc->arg, self->stream, (rl_bytes){rest.data + MESSAGE_HEAD, length});
        rest = past(rest, MESSAGE_HEAD + length);
    }
    rc_buf_consume(&self->bytes, self->bytes.length - rest.length);
}

static rl_bytes without_padding(rl_bytes payload)
{
    const size_t padding = payload.length > 0 ? (unsigned char)payload.data[0] : 0;
    return padding < payload.length ? (rl_bytes){payload.data + 1, payload.length - 1 - padding}
                                    : (rl_bytes){payload.data, 0};
}

static void take_frame(rl_grpc *grpc, const char *head, rl_bytes payload)
{
    const uint32_t type = big_endian(head + 3, 1);
    const uint32_t flags = big_endian(head + 4, 1);
    const uint32_t stream = big_endian(head + 5, 4) & INT32_MAX;
    if (type != DATA && type != HEADERS && type != RST_STREAM)
        return;
    const bool ends = type == RST_STREAM || (flags & END_STREAM);
    partial *self = take_partial(grpc, stream);
    if (type == DATA)
        take_data(grpc, self, flags & PADDED ? without_padding(payload) : payload);
    if (self->bytes.length > 0 && !ends)
        rc_vec_push(&grpc->partial, self);
    else
        free_partial(self);
    grpc->lost = grpc->lost || grpc->partial.count > MOST_PARTIAL;
    if (ends && !grpc->lost)
        grpc->end(grpc->arg, stream, type == RST_STREAM);
}

void rl_grpc_feed(rl_grpc *grpc, const char *data, size_t length)
{
    const size_t skipped = length < grpc->skip ? length : grpc->skip;
    if (grpc->lost)
        return;
    grpc->skip -= skipped;
    grpc->frames.limit =
        SIZE_MAX / 2; /* what stays is less than a frame, which has 16 MiB at most */
    rc_buf_add(&grpc->frames, data + skipped, length - skipped);
    rl_bytes rest = {rc_buf_text(&grpc->frames), grpc->frames.length};
    while (!grpc->lost && rest.length >= FRAME_HEAD) {
        const size_t size = big_endian(rest.data, 3);
        if (rest.length - FRAME_HEAD < size)
            break;
        take_frame(grpc, rest.data, (rl_bytes){rest.data + FRAME_HEAD, size});
        rest = past(rest, FRAME_HEAD + size);
    }
    rc_buf_consume(&grpc->frames, grpc->frames.length - rest.length);
}

void rl_grpc_free(rl_grpc *grpc)
{
    rc_buf_free(&grpc->frames);
    rc_vec_free(&grpc->partial, free_partial);
}

static bool take_varint(uint64_t *number, rl_bytes *rest)
{
    *number = 0;
    for (unsigned shift = 0; shift < 64 && rest->length > 0; shift += 7) {
        const unsigned char byte = (unsigned char)rest->data[0];
        *rest = past(*rest, 1);
        *number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

/* How many bytes of a field follow its numbers. */
static bool take_size(uint64_t *size, rl_bytes *rest, unsigned type)
{
    uint64_t ignored;
    *size = 0;
    switch (type) {
    case VARINT:
        return take_varint(&ignored, rest);
    case SIZED:
        return take_varint(size, rest);
    case FIXED_64:
        *size = 8;
        return true;
    case FIXED_32:
        *size = 4;
        return true;
    default:
        return false;
    }
}

bool rl_protobuf_next(rl_bytes *value, rl_bytes *rest, unsigned number)
{
    uint64_t key;
    uint64_t size;
    while (take_varint(&key, rest) && take_size(&size, rest, key & 7) && size <= rest->length) {
        *value = (rl_bytes){rest->data, size};
        *rest = past(*rest, size);
        if (key >> 3 == number && (key & 7) == SIZED)
            return true;
    }
    return false;
}

bool rl_protobuf_says(rl_bytes message, unsigned number, const char *text)
{
    rl_bytes value;
    return rl_protobuf_next(&value, &message, number) && value.length == strlen(text) &&
           memcmp(value.data, text, value.length) == 0;
}

/* A map is a list of messages, each with a key as field 1 and a value as field 2. */
char *rl_protobuf_look_up(rl_bytes message, unsigned number, const char *key)
{
    for (rl_bytes entry, value; rl_protobuf_next(&entry, &message, number);) {
        if (rl_protobuf_says(entry, 1, key) && rl_protobuf_next(&value, &entry, 2))
            return rc_strndup(value.data, value.length);
    }
    return NULL;
}
