#include "sandman/bench_bare.h"

#include <curl/curl.h>

#include "backend/spec.h"
#include "base/text.h"
#include "sandman/fixture.h"

#define ATTACHED "{\"AttachStdout\":true,\"AttachStderr\":true,\"Cmd\":"

static char reply[1 << 16];
static size_t reply_length;

static size_t keep(char *bytes, size_t size, size_t count, void *unused)
{
    (void)unused;
    assert_true(reply_length + size * count < sizeof reply);
    memcpy(reply + reply_length, bytes, size * count);
    reply_length += size * count;
    return size * count;
}

/* `format` gives the URL from `subject`. */
static void call(CURL *easy, const char *method, const char *format, const char *subject,
                 const char *body)
{
    char url[512];

    snprintf(url, sizeof url, format, subject);
    reply_length = 0;
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, method);
    if (body)
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, body);
    else
        curl_easy_setopt(easy, CURLOPT_HTTPGET, 1L);
    assert_int_equal(curl_easy_perform(easy), CURLE_OK);
    reply[reply_length] = '\0';
}

/* Copies the string after the last `"key":` in the reply. */
static bool pick(char out[256], const char *key)
{
    const char *last = NULL;
    char quoted[64];

    snprintf(quoted, sizeof quoted, "\"%s\":", key);
    for (const char *at = reply;
         (at = memmem(at, reply_length - (size_t)(at - reply), quoted, strlen(quoted)));)
        last = at += strlen(quoted);
    return last && sscanf(last, " \"%255[^\"]", out) == 1;
}

static CURL *new_client(const struct curl_slist *headers)
{
    CURL *easy = curl_easy_init();

    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, keep);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    return easy;
}

/* Returns whether the command's output held a token. */
static bool exec(char token[256], CURL *docker, const char *container, const char *body)
{
    char id[256];

    call(docker, "POST", "http://docker/containers/%s/exec", container, body);
    assert_true(pick(id, "Id"));
    call(docker, "POST", "http://docker/exec/%s/start", id, "{}");
    const bool found = pick(token, "accessToken");
    call(docker, "GET", "http://docker/exec/%s/json", id, NULL);
    return found;
}

static void open_project(const char *port, const char *token)
{
    char text[512];
    char id[256];

    snprintf(text, sizeof text, "Authorization: Bearer %s", token);
    struct curl_slist *headers =
        curl_slist_append(curl_slist_append(NULL, text), "Content-Type: application/json");
    CURL *caido = new_client(headers);

    call(caido, "GET", "http://127.0.0.1:%s/health", port, NULL);
    call(caido, "POST", "http://127.0.0.1:%s/graphql", port,
         "{\"query\":\"mutation { createProject(input: {name: \\\"sandbox\\\", temporary: true}) "
         "{ project { id } } }\"}");
    assert_true(pick(id, "id"));
    snprintf(text, sizeof text,
             "{\"query\":\"mutation { selectProject(id: \\\"%s\\\") { error { __typename } } }\"}",
             id);
    call(caido, "POST", "http://127.0.0.1:%s/graphql", port, text);
    curl_easy_cleanup(caido);
    curl_slist_free_all(headers);
}

void live_bare(const char *engine, const char *image)
{
    static const char login[] =
        ATTACHED "[\"curl\",\"-fsS\",\"-H\",\"Content-Type: application/json\",\"-d\","
                 "\"{\\\"query\\\":\\\"mutation { loginAsGuest { token { accessToken } } }\\\"}\","
                 "\"http://127.0.0.1:48080/graphql\"]}";
    static sm_spec spec; /* the same container as sandman's, made once */
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    CURL *docker = new_client(headers);
    char container[256];
    char port[256];
    char token[256];

    if (!spec.create)
        sm_spec_build(&spec, &(sandman_session_options){.image = image}, &(sm_owner){0}, "", "bare",
                      &(sandman_error){0});
    curl_easy_setopt(docker, CURLOPT_UNIX_SOCKET_PATH, engine + strlen("unix://"));
    call(docker, "GET", "http://docker/images/%s/json", image, NULL);
    call(docker, "POST", "http://docker/containers/%s", "create", spec.create);
    assert_true(pick(container, "Id"));
    call(docker, "POST", "http://docker/containers/%s/start", container, "");
    call(docker, "GET", "http://docker/containers/%s/json", container, NULL);
    assert_true(pick(port, "HostPort"));
    for (int try = 1; !exec(token, docker, container, login); try++)
        assert_true(try < 10);
    open_project(port, token);
    exec(token, docker, container, ATTACHED "[\"true\"]}");
    call(docker, "DELETE", "http://docker/containers/%s?force=true&v=true", container, NULL);
    curl_easy_cleanup(docker);
    curl_slist_free_all(headers);
}
