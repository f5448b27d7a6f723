#include "docker/replies.h"

#include <arpa/inet.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <sandman/sandman.h>

#include "base/json.h"
#include "base/text.h"

void sm_read_message(char *message, size_t size, const void *bytes, size_t length)
{
    cJSON *reply = sm_json_parse(bytes, length);
    const char *text = sm_json_string(reply, "message");

    if (text[0] || length == 0)
        sm_format(message, size, "%s", text);
    else
        sm_format(message, size, "%.*s", (int)MIN(length, size), (const char *)bytes);
    sm_text_clean(message);
    cJSON_Delete(reply);
}

/* 0 unless the text is a number from 1 to `most`. */
static int small_number(const char *text, long most)
{
    const long value = sm_text_is_made_of(text, SM_DIGITS) ? strtol(text, NULL, 10) : 0;

    return value <= most ? (int)value : 0;
}

static int minor_of(const char *version)
{
    return sm_text_starts_with(version, "1.") ? small_number(version + 2, 9999) : 0;
}

bool sm_read_version(int *oldest, int *newest, const void *bytes, size_t length)
{
    cJSON *reply = sm_json_parse(bytes, length);

    *oldest = minor_of(sm_json_string(reply, "MinAPIVersion"));
    *newest = minor_of(sm_json_string(reply, "ApiVersion"));
    cJSON_Delete(reply);
    return *newest > 0;
}

bool sm_is_id(const char *text)
{
    return strlen(text) == SM_ID_SIZE - 1 && sm_text_is_made_of(text, SM_DIGITS "abcdef");
}

bool sm_read_id(char id[SM_ID_SIZE], const void *bytes, size_t length)
{
    cJSON *reply = sm_json_parse(bytes, length);
    const char *text = sm_json_string(reply, "Id");
    const bool valid = sm_is_id(text);

    if (valid)
        memcpy(id, text, SM_ID_SIZE);
    cJSON_Delete(reply);
    return valid;
}

/* Writes HOST:PORT if `host` is an address of that family. "Any" is reached through loopback. */
static bool write_address(char *address, int family, const char *host, int port)
{
    struct in6_addr parsed;

    if (family == AF_INET && (host[0] == '\0' || strcmp(host, "0.0.0.0") == 0))
        host = "127.0.0.1";
    if (strcmp(host, "::") == 0)
        host = "::1";
    return port > 0 && inet_pton(family, host, &parsed) == 1 &&
           sm_format(address, SM_ADDRESS_SIZE, family == AF_INET ? "%s:%d" : "[%s]:%d", host, port);
}

/* The address and the port come from one binding: those of IPv4 and IPv6 may differ. */
static bool find_binding(char *address, int family, const cJSON *settings)
{
    char key[16];
    const cJSON *binding;

    sm_format(key, sizeof key, "%d/tcp", SANDMAN_CAIDO_PORT);
    const cJSON *bindings = sm_json_get(sm_json_get(settings, "Ports"), key);
    cJSON_ArrayForEach (binding, bindings) {
        if (write_address(address, family, sm_json_string(binding, "HostIp"),
                          small_number(sm_json_string(binding, "HostPort"), UINT16_MAX)))
            return true;
    }
    return false;
}

static void find_own_address(char *address, const cJSON *settings, const char *network)
{
    const cJSON *networks = sm_json_get(settings, "Networks");
    const cJSON *named = sm_json_get(networks, network);
    /* A network that was given by its id is listed under its name. */
    const cJSON *attachment = named ? named : cJSON_GetArrayItem(networks, 0);
    const char *ipv4 = sm_json_string(attachment, "IPAddress");
    const char *ipv6 = sm_json_string(attachment, "GlobalIPv6Address");

    if (ipv4[0])
        write_address(address, AF_INET, ipv4, SANDMAN_CAIDO_PORT);
    else
        write_address(address, AF_INET6, ipv6, SANDMAN_CAIDO_PORT);
}

static int exit_code_of(const cJSON *object)
{
    const int64_t code = sm_json_count(object, "ExitCode");

    return code <= INT_MAX ? (int)code : -1;
}

bool sm_read_container(sm_container_state *state, const char *network, const void *bytes,
                       size_t length)
{
    cJSON *reply = sm_json_parse(bytes, length);
    const cJSON *status = sm_json_get(reply, "State");
    const cJSON *running = sm_json_get(status, "Running");
    const cJSON *settings = sm_json_get(reply, "NetworkSettings");
    const bool valid = cJSON_IsBool(running);

    *state = (sm_container_state){
        .running = cJSON_IsTrue(running),
        .removing = strcmp(sm_json_string(status, "Status"), "removing") == 0,
        .exit_code = exit_code_of(status),
    };
    if (network[0])
        find_own_address(state->address, settings, network);
    else if (!find_binding(state->address, AF_INET, settings))
        find_binding(state->address, AF_INET6, settings);
    cJSON_Delete(reply);
    return valid;
}

static const char *word_at(const cJSON *words, int index)
{
    const char *word = cJSON_GetStringValue(cJSON_GetArrayItem(words, index));

    return word ? word : "";
}

static bool is_shell(const char *program)
{
    static const char *const shells[] = {"sh", "ash", "bash", "dash"};
    const char *slash = strrchr(program, '/');

    for (size_t i = 0; i < SM_COUNT(shells); i++) {
        if (strcmp(slash ? slash + 1 : program, shells[i]) == 0)
            return true;
    }
    return false;
}

/* Whether the line expands one of the parameters whose names are in `names`. */
static bool expands(const char *line, const char *names)
{
    while ((line = strchr(line, '$'))) {
        line += line[1] == '{' ? 2 : 1;
        if (line[0] && strchr(names, line[0]))
            return true;
    }
    return false;
}

/* A shell line, such as a Dockerfile's shell form gives, rarely looks at its arguments. The command
 * begins at $0, unless the entrypoint has words of its own after the line. */
static bool ignores_arguments(const cJSON *entrypoint)
{
    const char *options = word_at(entrypoint, 1);

    return is_shell(word_at(entrypoint, 0)) && options[0] == '-' &&
           sm_text_is_made_of(options + 1, "celux") && strchr(options, 'c') &&
           !expands(word_at(entrypoint, 2),
                    cJSON_GetArraySize(entrypoint) > 3 ? "@*" SM_DIGITS : "@*0");
}

bool sm_read_image_config(sm_image_config *config, const void *bytes, size_t length)
{
    cJSON *reply = sm_json_parse(bytes, length);
    const cJSON *settings = sm_json_get(reply, "Config");
    const cJSON *entrypoint = sm_json_get(settings, "Entrypoint");
    const char *user = sm_json_string(settings, "User");

    *config = (sm_image_config){.known = cJSON_IsObject(settings)};
    if (!ignores_arguments(entrypoint))
        sm_format(config->entrypoint, sizeof config->entrypoint, "%s", word_at(entrypoint, 0));
    sm_format(config->user, sizeof config->user, "%.*s", (int)strcspn(user, ":"), user);
    if (strcmp(config->user, "root") == 0 || strcmp(config->user, "0") == 0 ||
        !sm_text_is_printable(user) || !sm_format(config->user, sizeof config->user, "%s", user))
        config->user[0] = '\0';
    cJSON_Delete(reply);
    return config->known;
}

/* Before the start, Docker gives no exit code. Podman gives 0, but no process, and says that the
 * exec cannot be removed yet. */
static bool has_ended(const cJSON *exec)
{
    return cJSON_IsNumber(sm_json_get(exec, "ExitCode")) &&
           !(exit_code_of(exec) == 0 && sm_json_count(exec, "Pid") == 0 &&
             cJSON_IsFalse(sm_json_get(exec, "CanRemove")));
}

bool sm_read_exec(sm_exec_state *state, const void *bytes, size_t length)
{
    cJSON *reply = sm_json_parse(bytes, length);
    const cJSON *running = sm_json_get(reply, "Running");
    const bool valid = cJSON_IsBool(running);

    state->exit_code = exit_code_of(reply);
    state->has_process = cJSON_IsTrue(running) && sm_json_count(reply, "Pid") > 0;
    if (cJSON_IsTrue(running))
        state->phase = SM_EXEC_RUNNING;
    else if (has_ended(reply))
        state->phase = SM_EXEC_ENDED;
    else
        state->phase = SM_EXEC_UNSTARTED;
    cJSON_Delete(reply);
    return valid;
}
