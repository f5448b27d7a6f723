/* The careful steps up to the end of the work. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "life.h"

enum {
    PORT_TRIES = 6,
    LOGIN_TRIES = 10,
    RETRY_MS = 5
};

/* A request that a cancel may cut short. */
static request ordinary(const char *method, const char *body, cJSON **reply)
{
    return (request){method, body, REQUEST_MS, true, reply};
}

/* Follows a NULL-terminated list of keys. */
static const cJSON *dig(const cJSON *json, const char *const *keys)
{
    while (*keys)
        json = cJSON_GetObjectItemCaseSensitive(json, *keys++);
    return json;
}
#define DIG(json, ...) dig(json, (const char *const[]){__VA_ARGS__, NULL})

void choose_name(sandbox *box)
{
    unsigned long long noise = 0;

    if (getrandom(&noise, sizeof noise, 0) != sizeof noise)
        abort();
    snprintf(box->name, sizeof box->name, "leaky-%d-%016llx", (int)getpid(), noise);
}

static bool create_volume(sandbox *box)
{
    char body[128];

    snprintf(body, sizeof body, "{\"Name\":\"%s\"}", box->name);
    const request how = {.method = "POST", .body = body, .timeout_ms = REQUEST_MS};
    const int status = client_send(&box->docker, how, "/volumes/create");
    box->volume = status == NO_ANSWER ? UNANSWERED : ANSWERED;
    return status == 201;
}

int send_create(sandbox *box, bool cancellable)
{
    char bind[128] = "";
    char body[1024];

    if (box->with_volumes)
        snprintf(bind, sizeof bind, "\"%s:/named\"", box->name);
    snprintf(body, sizeof body,
             "{\"Image\":\"%s\",\"Cmd\":[\"sleep\",\"600\"],\"Volumes\":{%s},"
             "\"ExposedPorts\":{\"48080/tcp\":{}},\"HostConfig\":{\"Binds\":[%s],"
             "\"PortBindings\":{\"48080/tcp\":[{\"HostIp\":\"127.0.0.1\"}]}}}",
             box->image, box->with_volumes ? "\"/anonymous\":{}" : "", bind);
    return client_send(&box->docker, (request){"POST", body, REQUEST_MS, cancellable, NULL},
                       "/containers/create?name=%s", box->name);
}

bool create(sandbox *box)
{
    if (box->with_volumes && !create_volume(box))
        return false;

    const int status = send_create(box, false);
    box->container = status == NO_ANSWER ? UNANSWERED : ANSWERED;
    return status == 201;
}

bool start(sandbox *box)
{
    return client_send(&box->docker, ordinary("POST", NULL, NULL), "/containers/%s/start",
                       box->name) == 204;
}

bool read_port(sandbox *box)
{
    cJSON *reply = NULL;

    client_send(&box->docker, ordinary("GET", NULL, &reply), "/containers/%s/json", box->name);
    const cJSON *bindings = DIG(reply, "NetworkSettings", "Ports", "48080/tcp");
    const char *port = cJSON_GetStringValue(DIG(cJSON_GetArrayItem(bindings, 0), "HostPort"));
    box->port = port ? (int)strtol(port, NULL, 10) : 0;
    cJSON_Delete(reply);
    return box->port != 0;
}

static bool retry(sandbox *box, step *attempt, int tries)
{
    while (!attempt(box)) {
        if (--tries == 0 || cancelled())
            return false;
        pause_ms(RETRY_MS);
    }
    return true;
}

bool find_port(sandbox *box)
{
    return retry(box, read_port, PORT_TRIES);
}

/* The caller deletes the reply. */
static cJSON *mutate(sandbox *box, const char *selection)
{
    char body[512];
    cJSON *reply = NULL;

    snprintf(body, sizeof body, "{\"query\":\"mutation { %s }\"}", selection);
    client_send(&box->caido, ordinary("POST", body, &reply), "/graphql");
    return reply;
}

static bool fetch_token(sandbox *box)
{
    cJSON *reply = mutate(box, "loginAsGuest { token { accessToken } }");
    const char *token =
        cJSON_GetStringValue(DIG(reply, "data", "loginAsGuest", "token", "accessToken"));

    snprintf(box->caido.token, sizeof box->caido.token, "%s", token ? token : "");
    cJSON_Delete(reply);
    return *box->caido.token;
}

bool login(sandbox *box)
{
    box->caido = client_for_port(box->port);
    if (!retry(box, fetch_token, LOGIN_TRIES))
        return false;

    cJSON *reply = mutate(
        box, "createProject(input: {name: \\\"sandbox\\\", temporary: true}) { project { id } }");
    const bool made = cJSON_IsString(DIG(reply, "data", "createProject", "project", "id"));
    cJSON_Delete(reply);
    return made;
}

int run_command(sandbox *box, bool *succeeded)
{
    static const char command[] = "{\"Cmd\":[\"echo\",\"hello\"],\"AttachStdout\":true}";
    cJSON *made = NULL;
    cJSON *state = NULL;
    int status = 0;

    client_send(&box->docker, ordinary("POST", command, &made), "/containers/%s/exec", box->name);
    const char *id = cJSON_GetStringValue(DIG(made, "Id"));
    if (id && !cancelled())
        status = client_send(&box->docker, (request){"POST", "{}", EXEC_MS, true, NULL},
                             "/exec/%s/start", id);
    if (status == 200)
        client_send(&box->docker, ordinary("GET", NULL, &state), "/exec/%s/json", id);
    /* The engine may close the stream a moment before it records the exit code. */
    *succeeded =
        cJSON_IsTrue(DIG(state, "Running")) || cJSON_GetNumberValue(DIG(state, "ExitCode")) == 0;
    cJSON_Delete(state);
    cJSON_Delete(made);
    return status;
}

bool work(sandbox *box)
{
    bool succeeded;

    run_command(box, &succeeded);
    return succeeded;
}
