/* Reads from a request what the ledger keeps: its entry in the trace, and its secrets. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "inject/injector.h"
#include "ledger/internal.h"
#include "result/secret.h"
#include "wire/credentials.h"

/* One registry's credentials, or a map of them. */
static void keep_credentials(rc_ledger *ledger, const cJSON *credentials)
{
    static const char *const keys[] = {"password", "auth", "identitytoken", "registrytoken"};
    for (size_t i = 0; i < RC_COUNT(keys); i++)
        rc_ledger_secret(ledger, cJSON_GetStringValue(cJSON_GetObjectItem(credentials, keys[i])));
    RC_JSON_EACH (inner, credentials)
        keep_credentials(ledger, inner);
}

static void keep_headers(rc_ledger *ledger, const rc_vec *headers)
{
    static const char *const encoded[] = {"X-Registry-Auth", "X-Registry-Config"};
    for (size_t i = 0; i < RC_COUNT(encoded); i++) {
        const char *value = rc_headers_get(headers, encoded[i]);
        cJSON *credentials = rc_credentials_parse(value);
        rc_ledger_secret(ledger, value);
        keep_credentials(ledger, credentials);
        cJSON_Delete(credentials);
    }
    const char *authorization = rc_headers_get(headers, "Authorization");
    const char *space = authorization ? strchr(authorization, ' ') : NULL;
    rc_ledger_secret(ledger, space ? space + 1 : authorization);
}

static void keep_secret(void *ledger, const char *secret)
{
    rc_ledger_secret(ledger, secret);
}

static void keep_environment(rc_ledger *ledger, const cJSON *body)
{
    RC_JSON_EACH (variable, cJSON_GetObjectItem(body, "Env")) {
        if (cJSON_IsString(variable))
            rc_variable_secrets(variable->valuestring, keep_secret, ledger);
    }
}

/* A guess shows the command that it is about. */
static void keep_arguments(rc_ledger *ledger, const cJSON *body)
{
    static const char *const keys[] = {"Entrypoint", "Cmd"};
    rc_buf line = RC_BUF(SIZE_MAX / 2);
    for (size_t i = 0; i < RC_COUNT(keys); i++) {
        RC_JSON_EACH (word, cJSON_GetObjectItem(body, keys[i]))
            rc_buf_printf(&line, "%s ", cJSON_IsString(word) ? word->valuestring : "");
    }
    rc_text_secrets(rc_buf_text(&line), keep_secret, ledger);
    rc_buf_free(&line);
}

static void keep_secrets(rc_ledger *ledger, rc_call_type type, const rc_request *request)
{
    const char *text = rc_buf_text(&request->body);
    const bool configures = type == RC_CALL_CONTAINER_CREATE || type == RC_CALL_EXEC_CREATE;
    keep_headers(ledger, &request->headers);
    if (type != RC_CALL_SYSTEM_AUTH && !(configures && strpbrk(text, "=-@")))
        return;
    cJSON *body = rc_json_parse(text, request->body.length);
    if (configures) {
        keep_environment(ledger, body);
        keep_arguments(ledger, body);
    } else {
        keep_credentials(ledger, body);
    }
    cJSON_Delete(body);
}

/* A build's arguments become its containers' environment, which no report may hold. */
static char *query_to_keep(rc_call_type type, const rc_request *request)
{
    const char *mark = strchr(request->target, '?');
    char *query = rc_strdup(mark ? mark + 1 : "");
    char *arguments = type == RC_CALL_IMAGE_BUILD ? strstr(query, "buildargs=") : NULL;
    if (arguments)
        *arguments = '\0';
    return query;
}

rc_entry *rc_record_request(rc_ledger *ledger, rc_call_type type, const rc_request *request,
                            const char *target)
{
    char *query = query_to_keep(type, request);
    cJSON *body = NULL;
    if (type == RC_CALL_CONTAINER_CREATE) {
        target = rc_request_param(request, "name");
    } else if (rc_call_is(type, RC_CREATES)) {
        body = rc_json_parse(rc_buf_text(&request->body), request->body.length);
        target = rc_json_string(body, "Name", NULL);
    }
    const rc_entry call = {
        .type = RC_ENTRY_CALL,
        .call = {.type = type,
                 .with_volumes = rc_request_flag(request, "v"),
                 .port = rc_call_is(type, RC_PORT) ? request->port : 0,
                 .method = request->method,
                 .path = request->path,
                 .query = query,
                 .target = target ? target : ""},
    };
    rc_entry *entry = rc_ledger_call(ledger, &call);
    keep_secrets(ledger, type, request);
    cJSON_Delete(body);
    free(query);
    return entry;
}
