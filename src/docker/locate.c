#include "docker/locate.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "docker/config.h"

#define DEFAULT_SOCKET "/var/run/docker.sock"

static bool parse_tcp(sm_endpoint *endpoint, const char *host)
{
    const bool bracketed = host[0] == '[';
    size_t length = bracketed ? 1 + strspn(host + 1, SM_ALNUM ":.") : strspn(host, SM_ALNUM ".-_");
    long port = endpoint->tls ? 2376 : 2375;

    if (bracketed && host[length++] != ']')
        return false;

    const char *rest = host + length;
    if (rest[0] == ':') {
        port = strtol(++rest, NULL, 10);
        rest += strspn(rest, SM_DIGITS);
    }
    return port > 0 && port <= UINT16_MAX && (rest[0] == '\0' || strcmp(rest, "/") == 0) &&
           sm_format(endpoint->authority, sizeof endpoint->authority, "%s%.*s:%ld",
                     length == 0 ? "localhost" : "", (int)length, host, port);
}

static sandman_code parse_unix(sm_endpoint *endpoint, const char *path, const char *origin,
                               sandman_error *error)
{
    *endpoint = (sm_endpoint){.authority = "docker"};
    if (path[0] != '/')
        return sm_fail(error, SANDMAN_E_INVALID, "%s: the socket's path '%s' is not absolute",
                       origin, path);
    if (!sm_format(endpoint->socket_path, sizeof endpoint->socket_path, "%s", path))
        return sm_fail(error, SANDMAN_E_INVALID, "%s: a socket's path can have at most %zu bytes",
                       origin, sizeof endpoint->socket_path - 1);
    return SANDMAN_OK;
}

/* The endpoint's TLS fields are set already. */
static sandman_code parse_address(sm_endpoint *endpoint, const char *address, const char *origin,
                                  sandman_error *error)
{
    const char *separator = strstr(address, "://");
    const char *rest = separator ? separator + strlen("://") : address;

    if (sm_text_starts_with(address, "unix://"))
        return parse_unix(endpoint, rest[0] ? rest : DEFAULT_SOCKET, origin, error);
    if (separator && !sm_text_starts_with(address, "tcp://"))
        return sm_fail(error, SANDMAN_E_INVALID,
                       "%s: %.*s:// is not supported; use unix:///PATH or tcp://HOST:PORT", origin,
                       (int)(separator - address), address);
    if (!parse_tcp(endpoint, rest))
        return sm_fail(error, SANDMAN_E_INVALID,
                       "%s: '%s' is neither unix:///PATH nor tcp://HOST:PORT", origin, address);
    return SANDMAN_OK;
}

/* The path is made absolute, since the working directory may change. */
static bool set_tls_folder(sm_endpoint *endpoint, const char *folder)
{
    if (realpath(folder, endpoint->tls_folder))
        return true;
    endpoint->tls_folder[0] = '\0';
    return false;
}

static sandman_code use_address(sm_endpoint *endpoint, const char *address, const char *origin,
                                const char *config, sandman_error *error)
{
    const char *folder = sm_config_variable("DOCKER_CERT_PATH");

    endpoint->unverified = !sm_config_variable("DOCKER_TLS_VERIFY");
    endpoint->tls = !endpoint->unverified || sm_config_variable("DOCKER_TLS");
    if (parse_address(endpoint, address, origin, error) != SANDMAN_OK)
        return error->code;
    if (endpoint->tls && !set_tls_folder(endpoint, folder ? folder : config) && folder)
        return sm_fail_errno(error, SANDMAN_E_INVALID, "DOCKER_CERT_PATH", errno);
    return SANDMAN_OK;
}

static void use_context_entry(sm_endpoint *endpoint, const cJSON *meta, const char *config,
                              const char *entry, sandman_error *error)
{
    const cJSON *docker = sm_json_get(sm_json_get(meta, "Endpoints"), "docker");
    const char *host = sm_json_string(docker, "Host");
    char origin[SANDMAN_MESSAGE_SIZE / 2];
    char folder[PATH_MAX];

    sm_format(origin, sizeof origin, "Docker context '%s'", sm_json_string(meta, "Name"));
    sm_format(folder, sizeof folder, "%s/contexts/tls/%s/docker", config, entry);
    endpoint->unverified = cJSON_IsTrue(sm_json_get(docker, "SkipTLSVerify"));
    endpoint->tls = set_tls_folder(endpoint, folder) || endpoint->unverified;
    if (host[0])
        parse_address(endpoint, host, origin, error);
    else
        sm_fail(error, SANDMAN_E_INVALID, "%s names no engine", origin);
}

/* A context's folder is named by a digest of its name; looking at each one needs no SHA-256. */
static sandman_code use_context(sm_endpoint *endpoint, const char *name, const char *config,
                                sandman_error *error)
{
    char path[PATH_MAX];
    bool found = false;

    sm_format(path, sizeof path, "%s/contexts/meta", config);
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && !found && (entry = readdir(folder));) {
        sandman_error ignored = {0};
        sm_format(path, sizeof path, "%s/contexts/meta/%s/meta.json", config, entry->d_name);
        cJSON *meta = sm_config_read(path, &ignored);
        if (ignored.code == SANDMAN_E_NO_MEMORY)
            sm_fail_memory(error);
        found = strcmp(sm_json_string(meta, "Name"), name) == 0;
        if (found)
            use_context_entry(endpoint, meta, config, entry->d_name, error);
        cJSON_Delete(meta);
    }
    if (folder)
        closedir(folder);
    if (!found)
        sm_fail(error, SANDMAN_E_INVALID, "there is no Docker context '%s' in %s", name, config);
    return error->code;
}

sandman_code sm_locate_engine(sm_endpoint *endpoint, const char *address, sandman_error *error)
{
    const char *host = sm_config_variable("DOCKER_HOST");
    const char *context = sm_config_variable("DOCKER_CONTEXT");
    char config[PATH_MAX];
    char path[PATH_MAX];
    cJSON *settings = NULL;

    *endpoint = (sm_endpoint){0};
    sm_config_folder(config);
    if (address && address[0])
        return use_address(endpoint, address, "the engine option", config, error);
    if (host)
        return use_address(endpoint, host, "DOCKER_HOST", config, error);
    if (!context) {
        sm_format(path, sizeof path, "%s/config.json", config);
        settings = sm_config_read(path, error);
        context = sm_json_string(settings, "currentContext");
    }
    if (context[0] && strcmp(context, "default") != 0)
        use_context(endpoint, context, config, error);
    else
        parse_unix(endpoint, DEFAULT_SOCKET, "the default", error);
    cJSON_Delete(settings);
    return error->code;
}
