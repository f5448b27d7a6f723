#include "docker/credentials.h"

#include <string.h>
#include <strings.h>

#include "base/base64.h"
#include "base/error.h"
#include "docker/config.h"
#include "docker/credential_helper.h"

#define HUB "https://index.docker.io/v1/"
#define HEADER "X-Registry-Auth: "
#define LOGIN_CEILING (64 * SM_KIB)

/* Each is "" if it is absent. */
typedef struct login {
    const char *user;
    const char *password;
    const char *identity_token;
    const char *registry_token;
} login;

/* A server is written as a host, or as a URL of which only the host counts. */
static void host_of(char host[SM_SERVER_SIZE], const char *server)
{
    const char *scheme_end = strstr(server, "://");
    const char *start = scheme_end ? scheme_end + strlen("://") : server;

    sm_format(host, SM_SERVER_SIZE, "%.*s", (int)strcspn(start, "/"), start);
    if (strcasecmp(host, "index.docker.io") == 0)
        sm_format(host, SM_SERVER_SIZE, "docker.io");
}

sm_credentials sm_credentials_for(const char *image)
{
    sm_credentials self = {.header = SM_BUF(2 * LOGIN_CEILING),
                           .secrets = SM_BUF(8 * LOGIN_CEILING)};
    char first[SM_SERVER_SIZE];

    /* The first part of a name is a registry only if it cannot be a user of Docker Hub. */
    host_of(first, image);
    const bool is_host = !sm_text_is_made_of(first, SM_DIGITS "abcdefghijklmnopqrstuvwxyz_-") ||
                         strcmp(first, "localhost") == 0;
    const bool is_hub = !strchr(image, '/') || !is_host || strcmp(first, "docker.io") == 0;
    sm_format(self.server, sizeof self.server, "%s", is_hub ? HUB : first);
    return self;
}

void sm_credentials_free(sm_credentials *credentials)
{
    sm_buf_free(&credentials->header);
    sm_buf_free(&credentials->secrets);
}

/* The member of `servers` that is for ours: the one spelt alike, or else one with the same host. */
static const cJSON *entry_for(const sm_credentials *self, const cJSON *servers)
{
    const cJSON *found = sm_json_get(servers, self->server);
    char ours[SM_SERVER_SIZE];
    char theirs[SM_SERVER_SIZE];

    host_of(ours, self->server);
    for (const cJSON *entry = cJSON_IsObject(servers) ? servers->child : NULL; entry && !found;
         entry = entry->next) {
        host_of(theirs, entry->string);
        found = strcasecmp(ours, theirs) == 0 ? entry : NULL;
    }
    return found;
}

static void keep_secret(sm_credentials *self, const char *secret)
{
    if (secret[0])
        sm_buf_add(&self->secrets, secret, strlen(secret) + 1);
}

/* The engine shows a registry USER:PASSWORD in base64, and the registry may repeat that. */
static void keep_basic_secret(sm_credentials *self, const login *given)
{
    sm_buf pair = SM_BUF(LOGIN_CEILING);

    sm_buf_add(&pair, given->user, strlen(given->user));
    sm_buf_add(&pair, ":", 1);
    sm_buf_add(&pair, given->password, strlen(given->password));
    sm_base64_encode(&self->secrets, sm_buf_text(&pair), SM_BASE64_PLAIN);
    sm_buf_add(&self->secrets, "", 1);
    if (pair.state != SM_BUF_OK)
        self->secrets.state = pair.state;
    sm_buf_free(&pair);
}

static void add_member(sm_json *json, const char *key, const char *value)
{
    if (value[0])
        sm_json_add_string(json, json->root, key, value);
}

static sandman_code take_login(sm_credentials *self, const login *given, sandman_error *error)
{
    if (!given->password[0] && !given->identity_token[0] && !given->registry_token[0])
        return SANDMAN_OK;

    sm_json json = sm_json_begin();
    add_member(&json, "username", given->user);
    add_member(&json, "password", given->password);
    add_member(&json, "identitytoken", given->identity_token);
    add_member(&json, "registrytoken", given->registry_token);
    add_member(&json, "serveraddress", self->server);

    char *text = sm_json_finish(&json);
    if (!text)
        return sm_fail_memory(error);
    sm_buf_add(&self->header, HEADER, strlen(HEADER));
    sm_base64_encode(&self->header, text, SM_BASE64_URL);
    cJSON_free(text);
    if (self->header.state == SM_BUF_OK)
        keep_secret(self, self->header.bytes + strlen(HEADER));
    keep_secret(self, given->password);
    keep_secret(self, given->identity_token);
    keep_secret(self, given->registry_token);
    keep_basic_secret(self, given);

    if (self->header.state == SM_BUF_NO_MEMORY || self->secrets.state == SM_BUF_NO_MEMORY)
        sm_fail_memory(error);
    else if (self->header.state == SM_BUF_FULL || self->secrets.state == SM_BUF_FULL)
        sm_fail(error, SANDMAN_E_IMAGE, "the credentials for %s are too long", self->server);
    if (error->code != SANDMAN_OK)
        sm_credentials_free(self);
    return error->code;
}

sandman_code sm_credentials_read_config(sm_credentials *credentials, const cJSON *config,
                                        sandman_error *error)
{
    const cJSON *entry = entry_for(credentials, sm_json_get(config, "auths"));
    const char *encoded = sm_json_string(entry, "auth");
    login found = {.user = sm_json_string(entry, "username"),
                   .password = sm_json_string(entry, "password"),
                   .identity_token = sm_json_string(entry, "identitytoken"),
                   .registry_token = sm_json_string(entry, "registrytoken")};
    sm_buf pair = SM_BUF(LOGIN_CEILING);
    const bool decoded = sm_base64_decode(&pair, encoded) && pair.state == SM_BUF_OK;
    char *colon = decoded && pair.bytes ? strchr(pair.bytes, ':') : NULL;

    if (colon) {
        *colon = '\0';
        found.user = pair.bytes;
        found.password = colon + 1;
    }
    if (pair.state == SM_BUF_NO_MEMORY)
        sm_fail_memory(error);
    else if (encoded[0] && !colon)
        sm_fail(error, SANDMAN_E_IMAGE,
                "in config.json, the \"auth\" of %s is not USER:PASSWORD in base64",
                credentials->server);
    else
        take_login(credentials, &found, error);
    sm_buf_free(&pair);
    return error->code;
}

sandman_code sm_credentials_read_answer(sm_credentials *credentials, const cJSON *answer,
                                        sandman_error *error)
{
    const char *user = sm_json_string(answer, "Username");
    const char *secret = sm_json_string(answer, "Secret");
    const login token = {"", "", secret, ""};
    const login password = {user, secret, "", ""};

    return take_login(credentials, strcmp(user, "<token>") == 0 ? &token : &password, error);
}

static void ask_helper(sm_credentials *self, const char *name,
                       const sandman_manager_options *settings, const sandman_cancel *cancel,
                       sandman_error *error)
{
    sm_buf text = SM_BUF(LOGIN_CEILING);

    if (sm_credential_helper_get(&text, name, self->server, settings, cancel, error) ==
            SANDMAN_OK &&
        text.length > 0) {
        cJSON *answer = sm_json_parse(text.bytes, text.length);
        if (sm_json_out_of_memory())
            sm_fail_memory(error);
        else if (!cJSON_IsObject(answer))
            sm_fail(error, SANDMAN_E_IMAGE, "the answer of docker-credential-%s is not JSON", name);
        else
            sm_credentials_read_answer(self, answer, error);
        cJSON_Delete(answer);
    }
    sm_buf_free(&text);
}

sandman_code sm_credentials_find(sm_credentials *credentials, const char *folder,
                                 const sandman_manager_options *settings,
                                 const sandman_cancel *cancel, sandman_error *error)
{
    char path[PATH_MAX];

    sm_format(path, sizeof path, "%s/config.json", folder);
    cJSON *config = sm_config_read(path, error);
    if (error->code == SANDMAN_E_INVALID)
        error->code = SANDMAN_E_IMAGE;

    const char *own =
        cJSON_GetStringValue(entry_for(credentials, sm_json_get(config, "credHelpers")));
    const char *helper = own ? own : sm_json_string(config, "credsStore");
    if (helper[0])
        ask_helper(credentials, helper, settings, cancel, error);

    sandman_error failure = {0};
    if (credentials->header.length == 0 &&
        sm_credentials_read_config(credentials, config, &failure) != SANDMAN_OK)
        sm_fail(error, failure.code, "%s", failure.message);
    cJSON_Delete(config);
    return error->code;
}

const char *sm_credentials_withhold(const sm_credentials *credentials, const char *text)
{
    for (size_t at = 0; credentials && at < credentials->secrets.length;) {
        const char *secret = credentials->secrets.bytes + at;
        if (strstr(text, secret))
            return "(withheld, since it repeats the credentials)";
        at += strlen(secret) + 1;
    }
    return text;
}
