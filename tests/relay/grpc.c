/* Reading gRPC messages out of HTTP/2 frames, and fields out of protobuf. */
#include "relay/grpc.h"

#include <stdlib.h>

#include "support/cmocka_all.h"

#define BYTES(text) ((rl_bytes){text, sizeof(text) - 1})
/* Each argument but the last is one byte. */
#define FRAME(size, type, flags, stream, payload) "\0\0" size type flags "\0\0\0" stream payload
#define DATA(size, flags, stream, payload) FRAME(size, "\0", flags, stream, payload)
#define MESSAGE(size, text) "\0\0\0\0" size text

static void on_message(void *heard, uint32_t stream, rl_bytes message)
{
    rc_buf_printf(heard, "%u:%.*s ", stream, (int)message.length, message.data);
}

static void on_end(void *heard, uint32_t stream, bool reset)
{
    rc_buf_printf(heard, "%u-%s ", stream, reset ? "reset" : "end");
}

/* However the bytes are cut. */
static void assert_heard(rl_bytes said, size_t skip, const char *expected)
{
    for (size_t cut = 0; cut <= said.length; cut++) {
        rc_buf heard = RC_BUF(RC_KIB);
        rl_grpc grpc = {.message = on_message, .end = on_end, .arg = &heard, .skip = skip};
        rl_grpc_feed(&grpc, said.data, cut);
        rl_grpc_feed(&grpc, said.data + cut, said.length - cut);
        rc_buf_puts(&heard, grpc.lost ? "lost" : "");
        assert_string_equal(rc_buf_text(&heard), expected);
        rl_grpc_free(&grpc);
        rc_buf_free(&heard);
    }
}

static void the_preface_other_frames_and_padding_are_passed_over(void **state)
{
    (void)state;
    /* clang-format off */
    assert_heard(BYTES("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
                       FRAME("\0", "\4", "\1", "\0", "")
                       FRAME("\2", "\1", "\4", "\1", "xx")
                       DATA("\13", "\10", "\1", "\2" MESSAGE("\3", "one") "xx")
                       FRAME("\2", "\1", "\5", "\1", "xx")),
                 RL_GRPC_PREFACE, "1:one 1-end ");
    /* clang-format on */
}

static void messages_are_put_together_for_each_stream(void **state)
{
    (void)state;
    /* clang-format off */
    assert_heard(BYTES(DATA("\6", "\0", "\1", MESSAGE("\3", "o"))
                       DATA("\16", "\0", "\3", MESSAGE("\3", "two") MESSAGE("\5", "t"))
                       DATA("\2", "\1", "\1", "ne")
                       FRAME("\4", "\3", "\0", "\3", "\0\0\0\10")),
                 0, "3:two 1:one 1-end 3-reset ");
    /* clang-format on */
}

static void a_compressed_or_huge_message_ends_the_reading(void **state)
{
    (void)state;
#define THEN DATA("\6", "\1", "\3", MESSAGE("\1", "x"))
    assert_heard(BYTES(DATA("\6", "\1", "\1", "\1\0\0\0\1x") THEN), 0, "lost");
    assert_heard(BYTES(DATA("\5", "\0", "\1", "\0\1\0\0\1") THEN), 0, "lost");
}

static void a_map_is_read_past_fields_of_every_type(void **state)
{
#define OTHERS                                                                                     \
    "\10\226\1"                                                                                    \
    "\21xxxxxxxx"                                                                                  \
    "\35xxxx"                                                                                      \
    "\42\6\12\1k\22\1w"
#define ENTRY(key, value) "\52\6\12\1" key "\22\1" value
    const rl_bytes message = BYTES(OTHERS ENTRY("j", "u") ENTRY("k", "v"));
    char *value = rl_protobuf_look_up(message, 5, "k");

    (void)state;
    assert_string_equal(value, "v");
    assert_null(rl_protobuf_look_up(message, 5, "l"));
    for (size_t length = 0; length < message.length; length++)
        assert_null(rl_protobuf_look_up((rl_bytes){message.data, length}, 5, "k"));
    free(value);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_preface_other_frames_and_padding_are_passed_over),
        cmocka_unit_test(messages_are_put_together_for_each_stream),
        cmocka_unit_test(a_compressed_or_huge_message_ends_the_reading),
        cmocka_unit_test(a_map_is_read_past_fields_of_every_type),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
