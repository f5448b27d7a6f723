/* Finds secrets beyond those that the ledger knows, and keeps all of them out of a world. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "record/writer.h"

#define VALUE_ENDS " \t\r\n\"'&;,|)}]\\"

enum {
    MOST_SECRETS = 10000,
    LONGEST_SECRET = 4096,
    SHORTEST_IN_BYTES = 6,
};

void rc_secret_add(rc_writer *writer, const char *secret)
{
    RC_EACH (i, const char *, known, &writer->secrets) {
        if (strcmp(known, secret) == 0)
            return;
    }
    if (writer->secrets.count < MOST_SECRETS)
        rc_vec_push(&writer->secrets, rc_strdup(secret));
    else
        rc_writer_remark(writer, "there are more than %d secrets, and the rest are not masked",
                         MOST_SECRETS);
}

static void add_part(rc_writer *writer, const char *text, size_t length)
{
    char *secret = rc_strndup(text, length < LONGEST_SECRET ? length : LONGEST_SECRET);
    if (*secret && *secret != '-' && *secret != '$')
        rc_secret_add(writer, secret);
    free(secret);
}

bool rc_names_secret(const char *name, size_t length)
{
    static const char *const endings[] = {
        "password", "passwd",      "requirepass",   "_pass",      "token",      "secret",
        "apikey",   "api-key",     "api_key",       "secret_key", "secretkey",  "access_key",
        "cookie",   "private_key", "authorization", "credential", "credentials"};
    for (size_t i = 0; i < RC_COUNT(endings); i++) {
        const size_t size = strlen(endings[i]);
        if (length >= size && strncasecmp(name + length - size, endings[i], size) == 0)
            return true;
    }
    return false;
}

static void find_value(rc_writer *writer, const char *name, size_t length)
{
    const char *at = name + length + strspn(name + length, "\"'");
    if (*at != '=' && *at != ':' && (*name != '-' || *at != ' '))
        return;
    at += 1 + strspn(at + 1, " ");
    const char quote[] = {*at == '"' || *at == '\'' ? *at++ : '\0', '\n', '\0'};
    if (strncasecmp(at, "Bearer ", strlen("Bearer ")) == 0 || rc_starts_with(at, "Basic "))
        at = strchr(at, ' ') + 1;
    if (*quote || (*at != '{' && *at != '['))
        add_part(writer, at, strcspn(at, *quote ? quote : VALUE_ENDS));
}

static void find_in_address(rc_writer *writer, const char *authority)
{
    const char *colon = authority + strcspn(authority, ":/@ \n");
    const size_t length = *colon == ':' ? strcspn(colon + 1, ":/@ \n") : 0;
    if (length > 0 && colon[1 + length] == '@')
        add_part(writer, colon + 1, length);
}

void rc_secrets_find(rc_writer *writer, const char *text)
{
    while (*text) {
        size_t length = 0;
        while (isalnum((unsigned char)text[length]) || text[length] == '-' || text[length] == '_')
            length++;
        if (rc_names_secret(text, length))
            find_value(writer, text, length);
        else if (rc_starts_with(text, "://"))
            find_in_address(writer, text + strlen("://"));
        text += length ? length : 1;
    }
}

void rc_secrets_apply(rc_writer *writer)
{
    if (writer->masker)
        rc_masker_free(writer->masker);
    writer->masker = rc_masker_new(&(rc_result){.secrets = writer->secrets});
}

char *rc_masked(const rc_writer *writer, const char *text)
{
    rc_buf masked = RC_ANY_LENGTH;
    char *valid = rc_utf8_copy(text, strlen(text));
    const char *rest = valid;
    size_t length;
    for (const char *secret; (secret = rc_masker_find(writer->masker, valid, rest, &length));
         rest = secret + length) {
        rc_buf_add(&masked, rest, (size_t)(secret - rest));
        rc_buf_puts(&masked, RC_MASK);
    }
    rc_buf_puts(&masked, rest);
    free(valid);
    return rc_buf_take(&masked);
}

bool rc_is_text(const char *data, size_t length)
{
    for (size_t at = 0, size; at < length; at += size) {
        size = data[at] ? rc_utf8_length(data + at, length - at) : 0;
        if (size == 0)
            return false;
    }
    return true;
}

/* A binary protocol counts its bytes, so a secret is overwritten in place. */
static cJSON *hex_json(const rc_writer *writer, char *bytes, size_t length)
{
    rc_buf hex = RC_ANY_LENGTH;
    RC_EACH (i, const char *, secret, &writer->secrets) {
        const size_t size = strlen(secret);
        for (char *at = bytes; size >= SHORTEST_IN_BYTES &&
                               (at = memmem(at, length - (size_t)(at - bytes), secret, size));
             at += size)
            memset(at, '*', size);
    }
    for (size_t i = 0; i < length; i++)
        rc_buf_printf(&hex, "%02x", (unsigned char)bytes[i]);
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "hex", rc_buf_text(&hex));
    rc_buf_free(&hex);
    return json;
}

cJSON *rc_bytes_json(const rc_writer *writer, const char *data, size_t length)
{
    char *copy = memcpy(rc_alloc(length + 1), data, length);
    char *masked = rc_is_text(data, length) ? rc_masked(writer, copy) : NULL;
    cJSON *json = masked ? cJSON_CreateString(masked) : hex_json(writer, copy, length);
    free(masked);
    free(copy);
    return json;
}
