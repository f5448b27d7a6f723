/* What one side says on a connection to BuildKit. */
#include "relay/grpc.h"

#include <stdlib.h>
#include <string.h>

#include "fuzz.h"

static void on_message(void *heard, uint32_t stream, rl_bytes message)
{
    char *name = rl_protobuf_look_up(message, 1, "name");
    rc_buf_printf(heard, "%u: %zu bytes, %s\n", stream, message.length, name ? name : "");
    free(name);
}

static void on_end(void *heard, uint32_t stream, bool reset)
{
    rc_buf_printf(heard, "%u %s\n", stream, reset ? "is reset" : "ends");
}

static char *hear(const input *in, size_t piece)
{
    rc_buf heard = RC_BUF(64 * RC_MIB);
    rl_grpc grpc = {.message = on_message, .end = on_end, .arg = &heard};
    for (size_t at = 0; at < in->length; at += piece)
        rl_grpc_feed(&grpc, in->bytes + at, in->length - at < piece ? in->length - at : piece);
    rl_grpc_free(&grpc);
    return rc_buf_take(&heard);
}

bool fuzz_grpc(const input *in)
{
    char *whole = hear(in, in->length);
    char *pieces = hear(in, fuzz_piece_size(in));
    const bool taken = *whole != '\0';
    REQUIRE(strcmp(whole, pieces) == 0);
    free(whole);
    free(pieces);
    return taken;
}
