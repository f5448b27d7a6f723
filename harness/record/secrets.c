/* Finds secrets beyond those that the ledger knows, and keeps all of them out of a world. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "record/writer.h"
#include "result/secret.h"

enum {
    MOST_SECRETS = 10000,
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

static void add_found(void *writer, const char *secret)
{
    rc_secret_add(writer, secret);
}

void rc_secrets_find(rc_writer *writer, const char *text)
{
    rc_text_secrets(text, add_found, writer);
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
