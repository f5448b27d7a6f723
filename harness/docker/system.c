/* What the engine says about itself. */
#include <stdio.h>
#include <sys/utsname.h>

#include "docker/engine.h"

typedef struct release {
    const char *version;
    const char *commit;
    const char *go;
    const char *day;
} release;

/* Docker's go by its newest API version, and are from the tags of its source. The last stands for
 * the versions that no release has yet. */
static const release *release_of(const dk_engine *engine)
{
    static const release podman = {"5.8.6", "", "1.27.2", "2026-10-12"};
    static const release docker[] = {
        {"19.03.15", "420b1d3", "1.13.15", "2021-01-28"},
        {"20.10.24", "5d6db84", "1.19.7", "2023-04-04"},
        {"23.0.6", "9dbdbd4", "1.19.9", "2023-05-05"},
        {"24.0.9", "fca702d", "1.20.13", "2024-02-01"},
        {"25.0.6", "b08a51f", "1.21.12", "2024-07-25"},
        {"26.1.4", "de5c9cf", "1.21.11", "2024-06-05"},
        {"27.1.2", "f9522e5", "1.21.13", "2024-08-10"},
        {"27.5.1", "4c9b3b0", "1.22.11", "2025-01-22"},
        {"28.0.4", "6430e49", "1.23.7", "2025-03-25"},
        {"28.1.1", "01f442b", "1.23.8", "2025-04-18"},
        {"28.2.2", "45873be", "1.24.3", "2025-05-30"},
        {"28.5.2", "89c5e8f", "1.24.9", "2025-11-05"},
        {"29.0.0", "d105562", "1.25.4", "2025-11-10"},
        {"29.2.1", "6bc6209", "1.25.6", "2026-02-02"},
        {"29.5.3", "285b471", "1.26.4", "2026-06-03"},
        {"29.7.2", "6a43e3d", "1.26.5", "2026-08-05"},
    };
    const size_t at = (size_t)(engine->core.api_max - RC_API_OLDEST);
    if (dk_behaves(&engine->core, NULL, DK_SAYS_PODMAN))
        return &podman;
    return &docker[at < RC_COUNT(docker) ? at : RC_COUNT(docker) - 1];
}

void dk_add_version_headers(const dk_engine *engine, rc_call *call)
{
    const bool podman = dk_behaves(&engine->core, call, DK_SAYS_PODMAN);
    const char *version = release_of(engine)->version;
    char text[32];
    snprintf(text, sizeof text, "1.%d", engine->core.api_max);
    rc_call_header(call, "Api-Version", text);
    rc_call_header(call, "Docker-Experimental", podman ? "true" : "false");
    rc_call_header(call, "Ostype", "linux");
    snprintf(text, sizeof text, "%s/%s (linux)", podman ? "Libpod" : "Docker", version);
    rc_call_header(call, "Server", text);
    if (podman)
        rc_call_header(call, "Libpod-Api-Version", version);
}

void dk_serve_ping(dk_engine *engine, rc_call *call)
{
    rc_call_header(call, "Cache-Control", "no-cache, no-store, must-revalidate");
    rc_call_header(call, "Pragma", "no-cache");
    if (dk_behaves(&engine->core, call, DK_PING_NAMES_BUILDER)) {
        rc_call_header(call, "Builder-Version", "1");
        rc_call_header(call, "Swarm", "inactive");
    }
    rc_call_reply(call, 200, "text/plain; charset=utf-8", "OK", 2);
}

static void send_patched(rc_call *call, rc_buf *out, const cJSON *patch)
{
    if (patch) {
        cJSON *patched = rc_json_merge_patch(rc_json_parse(out->data, out->length), patch);
        rc_buf_clear(out);
        dk_put(out, "%j", patched);
        cJSON_Delete(patched);
    }
    dk_send(call, 200, out);
}

void dk_serve_version(dk_engine *engine, rc_call *call)
{
    struct utsname system = {0};
    uname(&system);
    const release *own = release_of(engine);
    const bool podman = dk_behaves(&engine->core, call, DK_SAYS_PODMAN);
    rc_buf details = DK_TEXT;
    dk_put(&details,
           "'ApiVersion':'1.%d','MinAPIVersion':'1.%d','GitCommit':%q,'GoVersion':'go%s',"
           "'Os':'linux','Arch':%q,'KernelVersion':%q,"
           "'BuildTime':'%sT00:00:00.000000000+00:00'",
           engine->core.api_max, engine->core.api_min, own->commit, own->go, dk_architecture(),
           system.release, own->day);
    rc_buf out = DK_TEXT;
    dk_put(&out,
           "{'Platform':{'Name':'reapcheck'},'Components':[{'Name':%q,'Version':%q,"
           "'Details':{%s,'Experimental':'false'}}],'Version':%q,%s}",
           podman ? "Podman Engine" : "Engine", own->version, details.data, own->version,
           details.data);
    rc_buf_free(&details);
    send_patched(call, &out, rc_json_get(engine->core.world, "version"));
}

void dk_serve_info(dk_engine *engine, rc_call *call)
{
    int total = 0;
    int running = 0;
    int paused = 0;
    int images = 0;
    RC_LIST_EACH (dk_container, each, &engine->containers.list, link) {
        total += !each->hidden;
        if (each->state == DK_RUNNING)
            running++;
        else if (each->state == DK_PAUSED)
            paused++;
    }
    for (rc_link *link = engine->images.list.next; link != &engine->images.list; link = link->next)
        images++;
    struct utsname system = {0};
    uname(&system);
    rc_buf out = DK_TEXT;
    dk_put(&out,
           "{'ID':'00000000-0000-4000-8000-000000000000','Containers':%d,'ContainersRunning':%d,"
           "'ContainersPaused':%d,'ContainersStopped':%d,'Images':%d,'Driver':'overlay2',"
           "'DriverStatus':[],'Plugins':{'Volume':['local'],'Network':['bridge','host','ipvlan',"
           "'macvlan','null','overlay'],'Authorization':null,'Log':['json-file','local']},"
           "'MemoryLimit':true,'SwapLimit':true,'CpuCfsPeriod':true,'CpuCfsQuota':true,"
           "'CPUShares':true,'CPUSet':true,'PidsLimit':true,'IPv4Forwarding':true,'Debug':false,"
           "'NFd':24,'OomKillDisable':false,'NGoroutines':40,'SystemTime':%t,"
           "'LoggingDriver':'json-file','CgroupDriver':'systemd','CgroupVersion':'2',"
           "'NEventsListener':0,'KernelVersion':%q,'OperatingSystem':'reapcheck','OSVersion':'',"
           "'OSType':'linux','Architecture':%q,'IndexServerAddress':'https://index.docker.io/v1/',"
           "'RegistryConfig':{'InsecureRegistryCIDRs':['127.0.0.0/8'],'IndexConfigs':{},"
           "'Mirrors':[]},'NCPU':4,'MemTotal':8589934592,'GenericResources':null,"
           "'DockerRootDir':'/var/lib/docker','HttpProxy':'','HttpsProxy':'','NoProxy':'',"
           "'Name':'reapcheck','Labels':[],'ExperimentalBuild':false,'ServerVersion':%q,"
           "'Runtimes':{'runc':{'path':'runc'}},'DefaultRuntime':'runc','Swarm':{'NodeID':'',"
           "'NodeAddr':'','LocalNodeState':'inactive','ControlAvailable':false,'Error':'',"
           "'RemoteManagers':null},'LiveRestoreEnabled':false,'Isolation':'',"
           "'InitBinary':'docker-init','ContainerdCommit':{'ID':''},'RuncCommit':{'ID':''},"
           "'InitCommit':{'ID':''},'SecurityOptions':['name=seccomp,profile=builtin'],"
           "'Warnings':null}",
           total, running, paused, total - running - paused, images,
           dk_clock_now(&engine->core.clock), system.release, system.machine,
           release_of(engine)->version);
    send_patched(call, &out, rc_json_get(engine->core.world, "info"));
}

void dk_serve_auth(dk_engine *engine, rc_call *call)
{
    (void)engine;
    dk_reply(call, 200, "{'IdentityToken':'','Status':'Login Succeeded'}");
}
