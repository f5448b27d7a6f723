/* What the engine says about itself. */
#include <stdio.h>
#include <sys/utsname.h>

#include "docker/engine.h"

/* The release that goes with its newest API version. */
static const char *release_of(const dk_engine *engine)
{
    static const char *const releases[] = {"19.03.15", "20.10.24", "23.0.6", "24.0.9", "25.0.6",
                                           "26.1.4",   "27.1.2",   "27.5.1", "28.0.4", "28.1.1",
                                           "28.2.2",   "28.5.2",   "29.0.0"};
    const size_t at = (size_t)(engine->core.api_max - RC_API_OLDEST);
    return releases[at < RC_COUNT(releases) ? at : RC_COUNT(releases) - 1];
}

void dk_add_version_headers(const dk_engine *engine, rc_call *call)
{
    char text[32];
    snprintf(text, sizeof text, "1.%d", engine->core.api_max);
    rc_call_header(call, "Api-Version", text);
    rc_call_header(call, "Docker-Experimental", "false");
    rc_call_header(call, "Ostype", "linux");
    snprintf(text, sizeof text, "Docker/%s (linux)", release_of(engine));
    rc_call_header(call, "Server", text);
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
    rc_buf details = DK_TEXT;
    dk_put(&details,
           "'ApiVersion':'1.%d','MinAPIVersion':'1.%d','GitCommit':'0000000','GoVersion':'go1.24',"
           "'Os':'linux','Arch':%q,'KernelVersion':%q,"
           "'BuildTime':'2025-01-01T00:00:00.000000000+00:00'",
           engine->core.api_max, engine->core.api_min, dk_architecture(), system.release);
    rc_buf out = DK_TEXT;
    dk_put(&out,
           "{'Platform':{'Name':'reapcheck'},'Components':[{'Name':'Engine','Version':%q,"
           "'Details':{%s,'Experimental':'false'}}],'Version':%q,%s}",
           release_of(engine), details.data, release_of(engine), details.data);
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
        total++;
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
           dk_clock_now(&engine->core.clock), system.release, system.machine, release_of(engine));
    send_patched(call, &out, rc_json_get(engine->core.world, "info"));
}

void dk_serve_auth(dk_engine *engine, rc_call *call)
{
    (void)engine;
    dk_reply(call, 200, "{'IdentityToken':'','Status':'Login Succeeded'}");
}
