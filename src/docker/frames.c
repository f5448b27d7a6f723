#include "docker/frames.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"

static void end_head(sm_frames *frames)
{
    static const char length_header[] = "\r\nContent-Length:";
    const char *length = strcasestr(frames->text, length_header);
    const char *status = frames->text + strlen("HTTP/1.x ");

    if (!sm_text_starts_with(frames->text, "HTTP/1.") || strspn(status, SM_DIGITS) != 3) {
        frames->state = SM_FRAMES_MALFORMED;
        return;
    }
    frames->status = (int)strtol(status, NULL, 10);
    frames->text_length = 0;
    if (frames->status == 101 || frames->status == 200) {
        frames->state = SM_FRAMES_OUTPUT;
        return;
    }
    const size_t body_length = length ? strtoul(length + strlen(length_header), NULL, 10) : 0;
    frames->remaining = MIN(body_length, sizeof frames->text - 1);
    frames->state = frames->remaining > 0 ? SM_FRAMES_REFUSAL : SM_FRAMES_REFUSED;
}

/* Each of these returns how many bytes it took. */

static size_t read_head(sm_frames *frames, const char *bytes)
{
    frames->text[frames->text_length++] = bytes[0];
    if (frames->text_length >= 4 &&
        memcmp(frames->text + frames->text_length - 4, "\r\n\r\n", 4) == 0)
        end_head(frames);
    else if (frames->text_length == sizeof frames->text - 1)
        frames->state = SM_FRAMES_MALFORMED;
    return 1;
}

static size_t read_error_body(sm_frames *frames, const char *bytes, size_t length)
{
    const size_t taken = MIN(length, frames->remaining);

    assert(frames->text_length + taken < sizeof frames->text);
    memcpy(frames->text + frames->text_length, bytes, taken);
    frames->text_length += taken;
    frames->remaining -= taken;
    if (frames->remaining == 0)
        frames->state = SM_FRAMES_REFUSED;
    return taken;
}

static size_t read_frame_header(sm_frames *frames, const char *bytes, size_t length)
{
    const size_t taken = MIN(length, sizeof frames->header - frames->header_length);
    const unsigned char *header = frames->header;

    memcpy(frames->header + frames->header_length, bytes, taken);
    frames->header_length += taken;
    if (frames->header_length < sizeof frames->header)
        return taken;
    frames->header_length = 0;
    if ((header[0] != SANDMAN_STDOUT && header[0] != SANDMAN_STDERR) || header[1] || header[2] ||
        header[3])
        frames->state = SM_FRAMES_MALFORMED;
    for (size_t i = 4; i < sizeof frames->header; i++)
        frames->remaining = frames->remaining << 8 | header[i];
    return taken;
}

static size_t read_output(sm_frames *frames, const char *bytes, size_t length)
{
    const size_t taken = MIN(length, frames->remaining);

    frames->remaining -= taken;
    if (frames->output &&
        !frames->output(frames->output_data, (sandman_stream)frames->header[0], bytes, taken))
        frames->state = SM_FRAMES_DECLINED;
    return taken;
}

static size_t read_unframed(sm_frames *frames, const char *bytes, size_t length)
{
    frames->header[0] = SANDMAN_STDOUT;
    frames->remaining = length;
    return read_output(frames, bytes, length);
}

bool sm_frames_feed(sm_frames *frames, const void *bytes, size_t length)
{
    const char *at = bytes;

    while (length > 0 && frames->state <= SM_FRAMES_OUTPUT) {
        size_t taken;
        if (frames->state == SM_FRAMES_HEAD)
            taken = read_head(frames, at);
        else if (frames->state == SM_FRAMES_REFUSAL)
            taken = read_error_body(frames, at, length);
        else if (frames->unframed)
            taken = read_unframed(frames, at, length);
        else if (frames->remaining == 0)
            taken = read_frame_header(frames, at, length);
        else
            taken = read_output(frames, at, length);
        at += taken;
        length -= taken;
    }
    return frames->state <= SM_FRAMES_OUTPUT;
}

bool sm_frames_complete(const sm_frames *frames)
{
    return frames->state == SM_FRAMES_OUTPUT && frames->header_length == 0 &&
           frames->remaining == 0;
}
