#include "backend/spec.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backend/devices.h"
#include "base/error.h"

#define TEXT_OF(number) #number
#define TEXT(number) TEXT_OF(number)
#define CAIDO_PORT TEXT(SANDMAN_CAIDO_PORT) "/tcp"
#define CAIDO_URL "http://127.0.0.1:" TEXT(SANDMAN_CAIDO_PORT)
#define HOST_NAME "host.docker.internal"

enum {
    IMAGE_MAX = 400,
    LOG_FILES = 3
};

const char *sm_spec_image(const sandman_session_options *options)
{
    return options->image ? options->image : SANDMAN_DEFAULT_IMAGE;
}

const char *const *sm_spec_command(const sandman_session_options *options)
{
    static const char *const idle[] = {"tail", "-f", "/dev/null", NULL};

    return options->command ? options->command : idle;
}

static bool is_image(const char *image)
{
    return strspn(image, SM_ALNUM) > 0 && sm_text_is_made_of(image, SM_ALNUM "._-/:@") &&
           strlen(image) <= IMAGE_MAX && !strstr(image, "..") && !strstr(image, "//") &&
           !strstr(image, "/.") && strchr(SM_ALNUM "_-", image[strlen(image) - 1]);
}

static bool is_label(const char *text)
{
    return sm_text_is_pair(text) && !sm_text_starts_with(text, SM_LABEL_PREFIX);
}

static bool is_capability(const char *text)
{
    return sm_text_is_made_of(text, SM_ALNUM "_");
}

static bool is_extra_host(const char *text)
{
    const size_t name = strspn(text, SM_ALNUM ".-_");
    const char *address = text + name + 1;
    struct in6_addr parsed;

    return name > 0 && text[name] == ':' &&
           (strcmp(address, "host-gateway") == 0 || inet_pton(AF_INET, address, &parsed) == 1 ||
            inet_pton(AF_INET6, address, &parsed) == 1);
}

static void check_network(const sandman_session_options *options, sandman_error *error)
{
    const char *network = options->network;

    if (!sm_text_is_made_of(network, SM_ALNUM "._-") || strlen(network) >= SM_NETWORK_SIZE)
        sm_fail(error, SANDMAN_E_INVALID, "'%s' is not a network's name", network);
    if (options->caido != SANDMAN_CAIDO_NONE &&
        (strcmp(network, "none") == 0 || strcmp(network, "host") == 0))
        sm_fail(error, SANDMAN_E_INVALID, "Caido has no address of its own on the network '%s'",
                network);
}

static void check_limits(const sandman_session_options *options, sandman_error *error)
{
    if (options->memory_bytes > 0 && options->memory_bytes < 6 * SM_MIB)
        sm_fail(error, SANDMAN_E_INVALID, "the memory limit is less than 6 MiB");
    if (options->cpus != 0 && !(options->cpus >= 0.01 && options->cpus <= 1e6))
        sm_fail(error, SANDMAN_E_INVALID, "the CPU limit is not between 0.01 and 1000000");
    if ((options->memory_bytes | options->shm_bytes | options->pids | options->log_max_bytes) >
        INT64_MAX)
        sm_fail(error, SANDMAN_E_INVALID, "a limit is 2^63 or more");
    if (options->no_log_cap && (options->log_max_bytes || options->log_max_files))
        sm_fail(error, SANDMAN_E_INVALID, "the log cap is both set and turned off");
}

static sandman_code check(const sandman_session_options *options, sandman_error *error)
{
    if (!is_image(sm_spec_image(options)))
        sm_fail(error, SANDMAN_E_INVALID, "'%s' is not an image's name", sm_spec_image(options));
    sm_check_list(options->command, "command", sm_text_is_utf8, "UTF-8", error);
    sm_check_list(options->environment, "environment", sm_text_is_pair, "NAME=VALUE in UTF-8",
                  error);
    sm_check_list(options->labels, "labels", is_label,
                  "KEY=VALUE in UTF-8, with a key that does not start with '" SM_LABEL_PREFIX "'",
                  error);
    sm_check_list(options->capabilities, "capabilities", is_capability, "a name such as NET_RAW",
                  error);
    sm_check_list(options->extra_hosts, "extra_hosts", is_extra_host, "NAME:ADDRESS", error);
    sm_check_list(options->devices, "devices", sm_is_device,
                  "PATH[:PATH-INSIDE][:ACCESS], such as /dev/net/tun or /dev/sdb:/dev/disk:r",
                  error);
    if (options->network)
        check_network(options, error);
    check_limits(options, error);
    return error->code;
}

/* Whether `list` has a pair with the same name as `pair`. */
static bool is_overridden(const char *pair, const char *const *list)
{
    for (; list && *list; list++) {
        if (strncmp(*list, pair, strcspn(pair, "=") + 1) == 0)
            return true;
    }
    return false;
}

static void add_defaults(sm_json *json, cJSON *environment, const char *const *defaults,
                         const char *const *overrides)
{
    for (; *defaults; defaults++) {
        if (!is_overridden(*defaults, overrides))
            sm_json_add_string(json, environment, NULL, *defaults);
    }
}

static void add_environment(sm_json *json, const sandman_session_options *options)
{
    static const char *const proxy[] = {"http_proxy=" CAIDO_URL, "https_proxy=" CAIDO_URL,
                                        "ALL_PROXY=" CAIDO_URL, "NO_PROXY=localhost,127.0.0.1",
                                        NULL};
    static const char *const no_proxy[] = {"STRIX_DISABLE_PROXY=1", NULL};
    static const char gateway[] = "HOST_GATEWAY=" HOST_NAME;
    char uid[32];
    char gid[32];
    const char *const standard[] = {gateway, "PYTHONUNBUFFERED=1", uid, gid, NULL};
    cJSON *environment = sm_json_add_array(json, json->root, "Env");

    sm_format(uid, sizeof uid, "STRIX_HOST_UID=%u", getuid());
    sm_format(gid, sizeof gid, "STRIX_HOST_GID=%u", getgid());
    add_defaults(json, environment, standard, options->environment);
    add_defaults(json, environment, options->caido == SANDMAN_CAIDO_NONE ? no_proxy : proxy,
                 options->environment);
    sm_json_add_strings(json, environment, options->environment);
}

static void add_labels(sm_json *json, cJSON *labels, const char *const *pairs)
{
    for (; pairs && *pairs; pairs++) {
        const size_t length = strcspn(*pairs, "=");
        char *key = strndup(*pairs, length);
        if (!key)
            json->failed = true;
        else if (!is_overridden(*pairs, pairs + 1))
            sm_json_add_string(json, labels, key, *pairs + length + 1);
        free(key);
    }
}

static void add_network(sm_json *json, cJSON *host, const sandman_session_options *options)
{
    cJSON *hosts = sm_json_add_array(json, host, "ExtraHosts");

    sm_json_add_string(json, hosts, NULL, HOST_NAME ":host-gateway");
    sm_json_add_strings(json, hosts, options->extra_hosts);
    if (options->network)
        sm_json_add_string(json, host, "NetworkMode", options->network);
    if (options->caido == SANDMAN_CAIDO_NONE)
        return;
    sm_json_add_object(json, sm_json_add_object(json, json->root, "ExposedPorts"), CAIDO_PORT);
    if (options->network)
        return;

    cJSON *ports = sm_json_add_object(json, host, "PortBindings");
    cJSON *binding = sm_json_add_object(json, sm_json_add_array(json, ports, CAIDO_PORT), NULL);
    sm_json_add_string(json, binding, "HostIp", "127.0.0.1");
    sm_json_add_string(json, binding, "HostPort", "");
}

static void add_log_cap(sm_json *json, cJSON *host, const sandman_session_options *options)
{
    cJSON *log = sm_json_add_object(json, host, "LogConfig");
    cJSON *config = sm_json_add_object(json, log, "Config");
    char size[24] = "50m";
    char files[16];

    if (options->log_max_bytes)
        sm_format(size, sizeof size, "%" PRIu64, options->log_max_bytes);
    sm_format(files, sizeof files, "%" PRIu32,
              options->log_max_files ? options->log_max_files : LOG_FILES);
    sm_json_add_string(json, log, "Type", "json-file");
    sm_json_add_string(json, config, "max-size", size);
    sm_json_add_string(json, config, "max-file", files);
}

static void add_host_config(sm_json *json, cJSON *host, const sandman_session_options *options)
{
    static const char *const capabilities[] = {"NET_ADMIN", "NET_RAW", NULL};

    sm_json_add_strings(json, sm_json_add_array(json, host, "CapAdd"),
                        options->capabilities ? options->capabilities : capabilities);
    add_network(json, host, options);
    sm_devices_add(json, host, options->devices);
    if (!options->no_log_cap)
        add_log_cap(json, host, options);
    sm_json_add_nonzero(json, host, "Memory", options->memory_bytes);
    sm_json_add_nonzero(json, host, "ShmSize", options->shm_bytes);
    sm_json_add_nonzero(json, host, "NanoCpus", (uint64_t)(options->cpus * 1e6) * 1000);
    sm_json_add_nonzero(json, host, "PidsLimit", options->pids);
}

sandman_code sm_spec_build(sm_spec *spec, const sandman_session_options *options,
                           const sm_owner *owner, const char *name, const char *scan_id,
                           sandman_error *error)
{
    *spec = (sm_spec){0};
    if (check(options, error) != SANDMAN_OK)
        return error->code;

    sm_json json = sm_json_begin();
    cJSON *labels = sm_json_add_object(&json, json.root, "Labels");
    cJSON *host = sm_json_add_object(&json, json.root, "HostConfig");

    sm_json_add_string(&json, json.root, "Image", sm_spec_image(options));
    sm_json_add_strings(&json, sm_json_add_array(&json, json.root, "Cmd"),
                        sm_spec_command(options));
    /* A forced delete kills at once on Docker, but on Podman only after this many seconds. */
    sm_json_add_count(&json, json.root, "StopTimeout", 0);
    add_environment(&json, options);
    add_labels(&json, labels, options->labels);
    sm_owner_label(&json, labels, owner, name, scan_id);
    add_host_config(&json, host, options);
    sm_workspace_plan(&spec->workspace, &json, sm_json_add_array(&json, host, "Mounts"), options,
                      error);
    spec->create = sm_json_finish(&json);
    return spec->create ? error->code : sm_fail_memory(error);
}

void sm_spec_free(sm_spec *spec)
{
    cJSON_free(spec->create);
    spec->create = NULL;
    sm_workspace_free(&spec->workspace);
}
