/* Reads a recorded connection that is not HTTP as a greeting and turns. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "port/framing.h"
#include "record/writer.h"

/* A binary message is known by its start, which is too short to hold much of a secret. */
#define PREFIX_LENGTH ((size_t)5)

enum {
    TLS_HANDSHAKE = 0x16,
    TLS_MAJOR = 3,
    POSTGRES_MD5 = 5,
    POSTGRES_SASL = 10,
};

static const char *obstacle_in(const rc_seen_turn *turn)
{
    const char *bytes = rc_buf_text(&turn->bytes);
    const size_t length = turn->bytes.length;
    if (length > 2 && bytes[0] == TLS_HANDSHAKE && bytes[1] == TLS_MAJOR)
        return "TLS";
    if (rc_starts_with(bytes, "PRI * HTTP/2"))
        return "HTTP/2";
    const bool postgres = length > 8 && memcmp(bytes, "R\0\0\0", 4) == 0 &&
                          (bytes[8] == POSTGRES_MD5 || bytes[8] == POSTGRES_SASL);
    if ((turn->from_port &&
         (postgres || memmem(bytes, length, "_password\0", sizeof "_password"))) ||
        memmem(bytes, length, "SCRAM-SHA-", strlen("SCRAM-SHA-")))
        return "a challenge and response";
    return turn->from_port && length > RC_RECORD_TEXT_MAX ? "a reply past the size limit" : NULL;
}

static const char *framing_of(const rc_seen_talk *talk)
{
    RC_EACH (i, const rc_seen_turn *, turn, &talk->turns) {
        const rc_buf *said = &turn->bytes;
        if (turn->from_port || said->length < 2)
            continue;
        if (said->data[0] == '*' && isdigit((unsigned char)said->data[1]))
            return "redis";
        return rc_is_text(said->data, said->length) && rc_ends_with(said->data, "\n") ? "line"
                                                                                      : "none";
    }
    return "none";
}

/* Such as Redis's AUTH and HELLO, and FTP's PASS. */
static void hide_login(rc_writer *writer, char *message)
{
    char *word = strcasestr(message, "AUTH ");
    if (strncasecmp(message, "PASS ", strlen("PASS ")) == 0)
        word = message;
    if (!word || (word != message && word[-1] != ' '))
        return;
    rc_secret_add(writer, strrchr(word, ' ') + 1);
    word[strlen("AUTH ")] = '\0';
}

static cJSON *add_framed(rc_writer *writer, cJSON *replies, const rc_buf *bytes)
{
    cJSON *turn = rc_json_append_object(replies);
    char *text = rc_strdup(rc_buf_text(bytes));
    size_t length = 0;
    while (length < RC_KIB && text[length] && rc_utf8_length(text + length, bytes->length - length))
        length += rc_utf8_length(text + length, bytes->length - length);
    text[length] = '\0';
    rc_secrets_find(writer, text);
    hide_login(writer, text);
    char *glob = rc_glob_for(writer, text, true);
    rc_json_add_format(turn, "glob", "%s%s", glob, strlen(text) < bytes->length ? "*" : "");
    free(glob);
    free(text);
    return turn;
}

/* Adds a turn for each message, and returns the last, which gets the reply to all. */
static cJSON *add_messages(rc_writer *writer, cJSON *replies, const rc_buf *said,
                           const char *framing)
{
    cJSON *last = NULL;
    if (strcmp(framing, "none") == 0) {
        last = rc_json_append_object(replies);
        cJSON_AddItemToObject(
            last, "prefix",
            rc_bytes_json(writer, rc_buf_text(said),
                          said->length < PREFIX_LENGTH ? said->length : PREFIX_LENGTH));
        return last;
    }
    for (size_t at = 0, used = 1; used > 0 && at < said->length; at += used) {
        rc_buf message = RC_ANY_LENGTH;
        used = rc_frame_read(&message, framing, said->data + at, said->length - at);
        if (used > 0)
            last = add_framed(writer, replies, &message);
        rc_buf_free(&message);
    }
    return last;
}

const char *rc_read_turns(rc_writer *writer, cJSON *replies, cJSON *entry, const rc_seen_talk *talk)
{
    const char *framing = rc_json_string(entry, "framing", framing_of(talk));
    cJSON *last = NULL;
    RC_EACH (i, const rc_seen_turn *, turn, &talk->turns) {
        if (obstacle_in(turn))
            return obstacle_in(turn);
    }
    RC_EACH (i, const rc_seen_turn *, turn, &talk->turns) {
        const rc_buf *said = &turn->bytes;
        if (!turn->from_port) {
            last = add_messages(writer, replies, said, framing);
            continue;
        }
        rc_secrets_find(writer, rc_buf_text(said));
        if (last)
            cJSON_AddItemToObject(last, "say",
                                  rc_bytes_json(writer, rc_buf_text(said), said->length));
        else if (i == 0 && !rc_json_get(entry, "greeting"))
            rc_writer_add(writer, entry, "greeting",
                          rc_bytes_json(writer, rc_buf_text(said), said->length));
    }
    if (last && strcmp(framing, "none") != 0 && !rc_json_get(entry, "framing"))
        cJSON_AddStringToObject(entry, "framing", framing);
    return last && strcmp(framing, "none") == 0
               ? "a binary protocol, whose replies fit only if they do not depend on the requests"
               : NULL;
}
