#include "docker/common/core.h"

#include <string.h>
#include <sys/utsname.h>

#define PODMAN_API 44

void dk_release_choose(dk_core *core)
{
    const cJSON *api = rc_json_get(core->world, "api");
    const char *min = rc_json_string(api, "min", NULL);
    const char *max = rc_json_string(api, "max", NULL);
    core->podman = strcmp(rc_json_string(core->world, "engine", ""), "podman") == 0;
    const int usual_min = api ? RC_API_OLDEST : RC_API_OLDEST_CLIENT;
    const int usual_max = core->podman ? PODMAN_API : RC_API_NEWEST;
    core->api_min = min ? rc_api_parse(min) : usual_min;
    core->api_max = max ? rc_api_parse(max) : usual_max;
}

int dk_api(const dk_core *core, const rc_call *call)
{
    const char *version = call ? rc_call_version(call) : "";
    return *version ? rc_api_parse(version) : core->api_max;
}

bool dk_behaves(const dk_core *core, const rc_call *call, dk_behaviour behaviour)
{
    static const struct {
        enum {
            DK_NO_DOCKER,
            DK_ENGINE,
            DK_CALL
        } whose;
        int first;
        int last;
        bool podman;
    } rows[] = {
#define X(name, whose, first, last, podman, about) [name] = {whose, first, last, podman},
        DK_BEHAVIOURS(X)
#undef X
#define X(name, about) [name] = {DK_NO_DOCKER, .podman = true},
            DK_PODMAN_BEHAVIOURS(X)
#undef X
    };
    if (core->podman || rows[behaviour].whose == DK_NO_DOCKER)
        return core->podman && rows[behaviour].podman;
    const int version = rows[behaviour].whose == DK_CALL ? dk_api(core, call) : core->api_max;
    return version >= rows[behaviour].first && version <= rows[behaviour].last;
}

int dk_refusal_status(const dk_core *core, const rc_call *call, int status)
{
    static const struct {
        rc_call_type call;
        int status;
    } kept[] = {
#define X(call, status) {RC_CALL_##call, status},
        DK_PODMAN_STATUSES(X)
#undef X
    };
    if (status == 404 || !dk_behaves(core, call, DK_REFUSALS_ARE_500))
        return status;
    for (size_t i = 0; i < RC_COUNT(kept); i++) {
        if (kept[i].call == rc_call_type_of(call) && kept[i].status == status)
            return status;
    }
    return 500;
}

uint64_t dk_seq(const rc_call *call)
{
    return call ? rc_call_seq(call) : 0;
}

int dk_bad_request(const dk_core *core)
{
    return dk_behaves(core, NULL, DK_BAD_REQUEST_IS_500) ? 500 : 400;
}

const char *dk_architecture(void)
{
    struct utsname system = {0};
    uname(&system);
    return strcmp(system.machine, "aarch64") == 0 ? "arm64" : "amd64";
}
