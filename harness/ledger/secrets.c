/* The text that must be kept out of reports. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "ledger/internal.h"

/* Past these, the oldest are forgotten, long after the calls that carried them. */
#define MAX_SECRETS RC_TRACE_MAX_CALLS
#define MAX_SECRET_BYTES (32 * RC_MIB)

typedef struct kept_secret {
    rc_link link;
    char text[];
} kept_secret;

static void forget_oldest(rc_ledger *ledger)
{
    kept_secret *oldest = RC_OWNER(rc_list_shift(&ledger->secrets), kept_secret, link);
    ledger->secret_bytes -= strlen(oldest->text);
    free(rc_map_remove(&ledger->secret_set, oldest->text));
}

void rc_ledger_secret(rc_ledger *ledger, const char *secret)
{
    if (!secret || !*secret || rc_map_get(&ledger->secret_set, secret))
        return;
    const size_t length = strlen(secret);
    kept_secret *kept = rc_alloc(sizeof *kept + length + 1);
    memcpy(kept->text, secret, length + 1);
    rc_list_append(&ledger->secrets, &kept->link);
    rc_map_put(&ledger->secret_set, secret, kept);
    ledger->secret_bytes += length;
    while (ledger->secret_set.count > MAX_SECRETS || ledger->secret_bytes > MAX_SECRET_BYTES)
        forget_oldest(ledger);
}

void rc_ledger_forget_secrets(rc_ledger *ledger)
{
    rc_map_free(&ledger->secret_set, free);
    rc_list_init(&ledger->secrets);
}

cJSON *rc_ledger_secrets_json(const rc_ledger *ledger)
{
    cJSON *array = cJSON_CreateArray();
    for (rc_link *at = ledger->secrets.next; at != &ledger->secrets; at = at->next)
        rc_json_add_text(array, NULL, RC_OWNER(at, kept_secret, link)->text);
    return array;
}

/* One registry's credentials, or a map of them. */
static void keep_credentials(rc_ledger *ledger, const cJSON *credentials)
{
    static const char *const keys[] = {"password", "auth", "identitytoken", "registrytoken"};
    for (size_t i = 0; i < RC_COUNT(keys); i++)
        rc_ledger_secret(ledger, cJSON_GetStringValue(cJSON_GetObjectItem(credentials, keys[i])));
    const cJSON *inner;
    cJSON_ArrayForEach (inner, credentials)
        keep_credentials(ledger, inner);
}

/* Takes either alphabet. */
static cJSON *parse_base64(const char *text)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    rc_buf bytes = RC_BUF(RC_HEAD_MAX);
    unsigned bits = 0;
    unsigned count = 0;
    for (; *text; text++) {
        const char *digit = strchr(digits, *text == '-' ? '+' : *text == '_' ? '/' : *text);
        if (!digit)
            break;
        bits = (bits & 0xff) << 6 | (unsigned)(digit - digits);
        count += 6;
        if (count >= 8) {
            count -= 8;
            rc_buf_add(&bytes, &(unsigned char){(unsigned char)(bits >> count)}, 1);
        }
    }
    cJSON *json = rc_json_parse(rc_buf_text(&bytes), bytes.length);
    rc_buf_free(&bytes);
    return json;
}

static void keep_headers(rc_ledger *ledger, const rc_vec *headers)
{
    static const char *const encoded[] = {"X-Registry-Auth", "X-Registry-Config"};
    for (size_t i = 0; i < RC_COUNT(encoded); i++) {
        const char *value = rc_headers_get(headers, encoded[i]);
        cJSON *credentials = value ? parse_base64(value) : NULL;
        rc_ledger_secret(ledger, value);
        keep_credentials(ledger, credentials);
        cJSON_Delete(credentials);
    }
    const char *authorization = rc_headers_get(headers, "Authorization");
    const char *space = authorization ? strchr(authorization, ' ') : NULL;
    rc_ledger_secret(ledger, space ? space + 1 : authorization);
}

static void keep_environment(rc_ledger *ledger, const cJSON *body)
{
    const cJSON *variable;
    cJSON_ArrayForEach (variable, cJSON_GetObjectItem(body, "Env")) {
        const char *equals = cJSON_IsString(variable) ? strchr(variable->valuestring, '=') : NULL;
        if (equals)
            rc_ledger_secret(ledger, equals + 1);
    }
}

void rc_ledger_collect_secrets(rc_ledger *ledger, rc_call_type type, const rc_request *request)
{
    const char *text = rc_buf_text(&request->body);
    const bool configures = type == RC_CALL_CONTAINER_CREATE || type == RC_CALL_EXEC_CREATE;
    keep_headers(ledger, &request->headers);
    if (type != RC_CALL_SYSTEM_AUTH && !(configures && strchr(text, '=')))
        return;
    cJSON *body = rc_json_parse(text, request->body.length);
    if (configures)
        keep_environment(ledger, body);
    else
        keep_credentials(ledger, body);
    cJSON_Delete(body);
}
