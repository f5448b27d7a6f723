#include "docker/common/core.h"

#include <string.h>
#include <sys/utsname.h>

int dk_api(const dk_core *core, const rc_call *call)
{
    const char *version = call ? rc_call_version(call) : "";
    return *version ? rc_api_parse(version) : core->api_max;
}

bool dk_behaves(const dk_core *core, const rc_call *call, dk_behaviour behaviour)
{
    static const struct {
        enum {
            DK_ENGINE,
            DK_CALL
        } whose;
        int first;
        int last;
    } rows[] = {
#define X(name, whose, first, last, about) [name] = {whose, first, last},
        DK_BEHAVIOURS(X)
#undef X
    };
    const int version = rows[behaviour].whose == DK_CALL ? dk_api(core, call) : core->api_max;
    return version >= rows[behaviour].first && version <= rows[behaviour].last;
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
