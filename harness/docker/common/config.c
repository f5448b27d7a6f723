/* The fields of a container's configuration, and what the engine refuses in them. */
#include <arpa/inet.h>
#include <string.h>

#include "docker/common/core.h"

/* clang-format off */
#define FIELD(key, type, absent) {key, type, ",\"" key "\":" absent}
#define FLAG(key) FIELD(key, DK_BOOL, "false")
#define COUNT(key) FIELD(key, DK_NUMBER, "0")
#define TEXT(key) FIELD(key, DK_STRING, "\"\"")
#define WORDS(key) FIELD(key, DK_STRINGS, "null")
#define LIST(key) FIELD(key, DK_ARRAY, "null")

const dk_field dk_create_fields[] = {
    {"HostConfig", DK_OBJECT, NULL}, {"NetworkingConfig", DK_OBJECT, NULL},
    TEXT("Hostname"), TEXT("Domainname"), TEXT("User"), FLAG("AttachStdin"),
    FLAG("AttachStdout"), FLAG("AttachStderr"), {"ExposedPorts", DK_OBJECT, NULL}, FLAG("Tty"),
    FLAG("OpenStdin"), FLAG("StdinOnce"), WORDS("Env"), FIELD("Cmd", DK_COMMAND, "null"),
    {"Healthcheck", DK_OBJECT, NULL}, {"ArgsEscaped", DK_BOOL, NULL}, TEXT("Image"),
    FIELD("Volumes", DK_OBJECT, "null"), TEXT("WorkingDir"),
    FIELD("Entrypoint", DK_COMMAND, "null"), {"NetworkDisabled", DK_BOOL, NULL},
    {"MacAddress", DK_STRING, NULL}, WORDS("OnBuild"), FIELD("Labels", DK_LABELS, "{}"),
    {"StopSignal", DK_STRING, NULL}, {"StopTimeout", DK_NUMBER, NULL},
    {"Shell", DK_COMMAND, NULL},
    {0}};

const dk_field dk_host_config_fields[] = {
    WORDS("Binds"), TEXT("ContainerIDFile"),
    FIELD("LogConfig", DK_OBJECT, "{\"Type\":\"json-file\",\"Config\":{}}"), TEXT("NetworkMode"),
    FIELD("PortBindings", DK_OBJECT, "null"),
    FIELD("RestartPolicy", DK_OBJECT, "{\"Name\":\"\",\"MaximumRetryCount\":0}"),
    FLAG("AutoRemove"), TEXT("VolumeDriver"), WORDS("VolumesFrom"),
    FIELD("ConsoleSize", DK_ARRAY, "[0,0]"), {"Annotations", DK_LABELS, NULL},
    FIELD("CapAdd", DK_COMMAND, "null"), FIELD("CapDrop", DK_COMMAND, "null"),
    FIELD("CgroupnsMode", DK_STRING, "\"private\""), WORDS("Dns"), WORDS("DnsOptions"),
    WORDS("DnsSearch"), WORDS("ExtraHosts"), WORDS("GroupAdd"),
    FIELD("IpcMode", DK_STRING, "\"private\""), TEXT("Cgroup"), WORDS("Links"),
    COUNT("OomScoreAdj"), TEXT("PidMode"), FLAG("Privileged"), FLAG("PublishAllPorts"),
    FLAG("ReadonlyRootfs"), WORDS("SecurityOpt"), {"StorageOpt", DK_LABELS, NULL},
    {"Tmpfs", DK_LABELS, NULL}, TEXT("UTSMode"), TEXT("UsernsMode"),
    FIELD("ShmSize", DK_NUMBER, "67108864"), {"Sysctls", DK_LABELS, NULL},
    FIELD("Runtime", DK_STRING, "\"runc\""), TEXT("Isolation"), COUNT("CpuShares"),
    COUNT("Memory"), COUNT("NanoCpus"), TEXT("CgroupParent"), COUNT("BlkioWeight"),
    LIST("BlkioWeightDevice"), LIST("BlkioDeviceReadBps"), LIST("BlkioDeviceWriteBps"),
    LIST("BlkioDeviceReadIOps"), LIST("BlkioDeviceWriteIOps"), COUNT("CpuPeriod"),
    COUNT("CpuQuota"), COUNT("CpuRealtimePeriod"), COUNT("CpuRealtimeRuntime"),
    TEXT("CpusetCpus"), TEXT("CpusetMems"), LIST("Devices"), WORDS("DeviceCgroupRules"),
    LIST("DeviceRequests"), COUNT("MemoryReservation"), COUNT("MemorySwap"),
    FIELD("MemorySwappiness", DK_NUMBER, "null"), FIELD("OomKillDisable", DK_BOOL, "false"),
    FIELD("PidsLimit", DK_NUMBER, "null"), LIST("Ulimits"), COUNT("CpuCount"),
    COUNT("CpuPercent"), COUNT("IOMaximumIOps"), COUNT("IOMaximumBandwidth"),
    {"Mounts", DK_ARRAY, NULL}, WORDS("MaskedPaths"), WORDS("ReadonlyPaths"),
    {"Init", DK_BOOL, NULL},
    {0}};

static const dk_field policy_fields[] = {TEXT("Name"), COUNT("MaximumRetryCount"), {0}};
static const dk_field binding_fields[] = {TEXT("HostIp"), TEXT("HostPort"), {0}};
/* clang-format on */

#define MEMORY_MIN (6 * 1024 * 1024)

static bool is_address(const char *text)
{
    struct in6_addr address;
    return inet_pton(AF_INET, text, &address) == 1 || inet_pton(AF_INET6, text, &address) == 1;
}

static void set_default(cJSON *object, const char *key, const char *value)
{
    if (!*dk_string(object, key))
        dk_set(object, key, cJSON_CreateString(value));
}

static bool check_process(rc_call *call, const cJSON *config)
{
    const char *folder = dk_string(config, "WorkingDir");
    const char *signal = dk_string(config, "StopSignal");
    if (*folder && *folder != '/')
        return dk_refuse(call, 400,
                         "the working directory '%s' is invalid, it needs to be an absolute path",
                         folder);
    if (*signal && !rc_signal_parse(signal))
        return dk_refuse(call, 400, "invalid signal: %s", signal);
    RC_JSON_EACH (item, dk_get(config, "Env")) {
        if (!item->valuestring[0] || item->valuestring[0] == '=')
            return dk_refuse(call, 400, "invalid environment variable: it has no name");
    }
    return true;
}

static bool check_policy(rc_call *call, cJSON *host_config)
{
    cJSON *policy = dk_get(host_config, "RestartPolicy");
    if (!dk_fields_check(call, policy, policy_fields))
        return false;
    const char *name = dk_string(policy, "Name");
    const double retries = dk_number(policy, "MaximumRetryCount");
    const bool never = !*name || strcmp(name, "no") == 0;
    const bool counts = strcmp(name, "on-failure") == 0;
    if (!never && dk_flag(host_config, "AutoRemove"))
        return dk_refuse(call, 400, "can't create 'AutoRemove' container with restart policy");
    if (!never && !counts && strcmp(name, "always") != 0 && strcmp(name, "unless-stopped") != 0)
        return dk_refuse(call, 400, "invalid restart policy '%s'", name);
    if (*name && (counts ? retries < 0 : retries != 0))
        return dk_refuse(call, 400, "invalid maximum retry count for restart policy '%s'", name);
    if (policy) {
        dk_set(policy, "MaximumRetryCount", cJSON_CreateNumber(retries));
        set_default(policy, "Name", "");
    }
    return true;
}

static bool check_bindings(rc_call *call, const cJSON *host_config)
{
    cJSON *port;
    cJSON_ArrayForEach (port, dk_get(host_config, "PortBindings")) {
        rc_port_key key;
        if (!rc_port_parse(&key, port->string))
            return dk_refuse(call, 400, "invalid port specification: \"%s\"", port->string);
        if (!cJSON_IsArray(port) && !cJSON_IsNull(port))
            return dk_refuse(call, 400, "invalid JSON: PortBindings has the wrong type");
        cJSON *binding;
        cJSON_ArrayForEach (binding, port) {
            int first;
            int last;
            if (!dk_fields_check(call, binding, binding_fields))
                return false;
            if (!rc_port_range_parse(&first, &last, dk_string(binding, "HostPort")))
                return dk_refuse(call, 400, "invalid port specification: \"%s\"",
                                 dk_string(binding, "HostPort"));
            if (cJSON_IsNull(binding))
                binding = dk_replace(port, binding, cJSON_CreateObject());
            set_default(binding, "HostIp", "");
            set_default(binding, "HostPort", "");
        }
    }
    return true;
}

static bool check_hosts(rc_call *call, const cJSON *host_config)
{
    RC_JSON_EACH (item, dk_get(host_config, "ExtraHosts")) {
        const char *colon = strchr(item->valuestring, ':');
        if (!colon || colon == item->valuestring ||
            (strcmp(colon + 1, "host-gateway") != 0 && !is_address(colon + 1)))
            return dk_refuse(call, 400, "bad format for add-host: \"%s\"", item->valuestring);
    }
    return true;
}

bool dk_config_check(rc_call *call, const cJSON *config, cJSON *host_config)
{
    if (!dk_fields_check(call, host_config, dk_host_config_fields) ||
        !check_process(call, config) || !check_policy(call, host_config) ||
        !check_bindings(call, host_config) || !check_hosts(call, host_config))
        return false;
    const double memory = dk_number(host_config, "Memory");
    if (memory != 0 && memory < MEMORY_MIN)
        return dk_refuse(call, 400, "Minimum memory limit allowed is 6MB");
    if (dk_number(host_config, "ShmSize") < 0)
        return dk_refuse(call, 400, "SHM size can not be less than 0");
    if (dk_number(host_config, "ShmSize") == 0)
        cJSON_DeleteItemFromObject(host_config, "ShmSize");
    cJSON *log = dk_get(host_config, "LogConfig");
    if (log) {
        set_default(log, "Type", "json-file");
        if (!dk_get(log, "Config"))
            dk_set(log, "Config", cJSON_CreateObject());
    }
    set_default(host_config, "NetworkMode", "default");
    return true;
}
