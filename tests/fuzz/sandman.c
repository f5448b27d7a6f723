/* What sandman reads from the engine, from Caido and from files. */
#include <string.h>

#include "backend/metadata.h"
#include "caido/replies.h"
#include "docker/entrypoint.h"
#include "docker/frames.h"
#include "docker/pull.h"
#include "docker/replies.h"
#include "fuzz.h"
#include "orphans/reap.h"

static bool digest_output(void *data, sandman_stream stream, const void *bytes, size_t length)
{
    uint64_t *digest = data;

    for (size_t i = 0; i < length; i++)
        *digest = (*digest * 257 + ((const unsigned char *)bytes)[i]) * 3 + stream;
    return true;
}

static void feed_frames(sm_frames *frames, const input *in, size_t piece)
{
    for (size_t at = 0; at < in->length; at += piece) {
        if (!sm_frames_feed(frames, in->bytes + at,
                            piece < in->length - at ? piece : in->length - at))
            return;
    }
}

/* A stream gives the same output however the network cuts it up. */
static bool read_stream(const input *in, bool unframed)
{
    uint64_t digests[2] = {0};
    sm_frames at_once = {.output = digest_output, .output_data = &digests[0], .unframed = unframed};
    sm_frames in_pieces = {
        .output = digest_output, .output_data = &digests[1], .unframed = unframed};

    feed_frames(&at_once, in, in->length);
    feed_frames(&in_pieces, in, fuzz_piece_size(in));
    REQUIRE(digests[0] == digests[1] && at_once.status == in_pieces.status);
    REQUIRE(at_once.state == in_pieces.state);
    REQUIRE(sm_frames_complete(&at_once) == sm_frames_complete(&in_pieces));
    return sm_frames_complete(&at_once) || at_once.state == SM_FRAMES_REFUSED;
}

bool fuzz_frames(const input *in)
{
    read_stream(in, true);
    return read_stream(in, false);
}

static void check_status(void *lines, const sandman_status *status)
{
    REQUIRE(fuzz_is_printable(status->text));
    ++*(int *)lines;
}

static bool read_pull(const input *in)
{
    int lines = 0;
    const sm_progress progress = {.status = check_status, .data = &lines};
    sm_pull pull = sm_pull_begin(&progress);

    sm_pull_feed(&pull, in->bytes, in->length);
    sm_pull_end(&pull);
    REQUIRE(fuzz_is_printable(pull.error.message));
    return lines > 0;
}

static void check_listed(void *data, const sandman_container *container)
{
    (void)data;
    REQUIRE(sm_is_id(container->id) && fuzz_is_printable(container->name));
    REQUIRE(fuzz_is_printable(container->scan_id) && fuzz_is_printable(container->state));
}

/* What goes on into a URL must not be able to change its shape. */
static bool read_container(const input *in, const char *network)
{
    sm_container_state state;

    if (!sm_read_container(&state, network, in->bytes, in->length))
        return false;
    REQUIRE(strspn(state.address, "0123456789abcdefABCDEF.:[]") == strlen(state.address));
    return true;
}

static bool read_token(const input *in)
{
    static const char *const path[] = {"loginAsGuest", "token", "accessToken", NULL};
    char token[128];
    const bool taken = sm_read_graphql(token, sizeof token, path, "secret", in->bytes, in->length);

    REQUIRE(!taken || (token[0] && fuzz_is_printable(token) && !strchr(token, ' ')));
    return taken;
}

static bool read_set_up(const input *in)
{
    static const char *const command[] = {"/job", "1", NULL};
    sm_image_config config;
    const bool known = sm_read_image_config(&config, in->bytes, in->length);

    REQUIRE(fuzz_is_printable(config.user));
    return sm_read_set_up(command, config.entrypoint, in->bytes, in->length) !=
               SM_SET_UP_UNREADABLE ||
           known;
}

bool fuzz_replies(const input *in)
{
    /* With no namespaces it never looks at a process. */
    static const sm_owner self = {.host = "host", .boot = "boot"};
    char message[64];
    char id[SM_ID_SIZE];
    sm_exec_state exec;
    int oldest;
    int newest;
    int taken = 0;

    sm_read_message(message, sizeof message, in->bytes, in->length);
    REQUIRE(fuzz_is_printable(message));
    if (sm_read_id(id, in->bytes, in->length)) {
        REQUIRE(id[0] && !strpbrk(id, "/?#% ") && fuzz_is_printable(id));
        taken++;
    }
    taken += sm_read_version(&oldest, &newest, in->bytes, in->length);
    taken += read_container(in, "") + read_container(in, "scans");
    taken += sm_read_exec(&exec, in->bytes, in->length) + read_set_up(in);
    taken += sm_read_listing(&self, check_listed, NULL, in->bytes, in->length);
    taken += read_pull(in) + read_token(in) + sm_read_ready(in->bytes, in->length);
    return taken > 0;
}

/* Whether there were credentials. They go into a request's head, so they must be one line. */
static bool check_credentials(sm_credentials *credentials, const sandman_error *error)
{
    const char *header = sm_buf_text(&credentials->header);
    const bool found = header[0] != '\0';

    REQUIRE(fuzz_is_printable(header) && fuzz_is_printable(error->message));
    REQUIRE(!found ||
            (error->code == SANDMAN_OK && sm_credentials_withhold(credentials, header) != header));
    sm_credentials_free(credentials);
    return found;
}

bool fuzz_credentials(const input *in)
{
    cJSON *json = sm_json_parse(in->bytes, in->length);
    sm_credentials credentials = sm_credentials_for("ghcr.io/a/b");
    sandman_error errors[2] = {0};

    sm_credentials_read_config(&credentials, json, &errors[0]);
    const bool in_config = check_credentials(&credentials, &errors[0]);
    sm_credentials_read_answer(&credentials, json, &errors[1]);
    cJSON_Delete(json);
    return check_credentials(&credentials, &errors[1]) || in_config;
}

/* The path is the file's own text, and nothing but line ends or a NUL may follow it. */
static bool read_pointer(const input *in, const char *prefix)
{
    char path[PATH_MAX];

    if (!sm_metadata_read_pointer(path, prefix, in->bytes, in->length))
        return false;
    REQUIRE(path[0] && sm_text_starts_with(in->text, prefix));
    REQUIRE(sm_text_starts_with(in->text + strlen(prefix), path));

    const char *rest = in->text + strlen(prefix) + strlen(path);
    REQUIRE(rest[strspn(rest, "\r\n")] == '\0');
    return true;
}

bool fuzz_gitfile(const input *in)
{
    read_pointer(in, "");
    return read_pointer(in, "gitdir: ");
}
