/* Describes one container. */
#include <string.h>

#include "docker/container/internal.h"

static void put_state(rc_buf *out, const dk_container *self)
{
    dk_put(out,
           "{'Status':'%s','Running':%b,'Paused':%b,'Restarting':%b,'OOMKilled':false,'Dead':%b,"
           "'Pid':%d,'ExitCode':%d,'Error':%q,'StartedAt':%t,'FinishedAt':%t",
           dk_container_status(self), dk_container_live(self), self->state == DK_PAUSED,
           self->state == DK_RESTARTING, self->state == DK_DEAD, self->pid, self->exit_code,
           self->error, self->started, self->finished);
    const char *health = dk_container_health(self);
    if (strcmp(health, "none") != 0)
        dk_put(out, ",'Health':{'Status':%q,'FailingStreak':0,'Log':[]}", health);
    dk_put(out, "}");
}

static void put_network_settings(rc_buf *out, const dk_container *self, const rc_call *call)
{
    const char *sandbox = self->started ? self->id : "";
    dk_put(out, "{'SandboxID':'%s','SandboxKey':'%s%s','Ports':", sandbox,
           *sandbox ? "/var/run/docker/netns/" : "", sandbox);
    dk_ports_put_map(out, self);
    if (dk_behaves(self->core, call, DK_INSPECT_HAS_BRIDGE)) {
        dk_put(out, ",'Bridge':'','HairpinMode':false,'LinkLocalIPv6Address':'',"
                    "'LinkLocalIPv6PrefixLen':0,'SecondaryIPAddresses':null,"
                    "'SecondaryIPv6Addresses':null,");
        dk_endpoint_put_address(out, dk_endpoint_named(self, "bridge"));
    }
    dk_put(out, ",'Networks':");
    dk_endpoints_put(out, self, call);
    dk_put(out, "}");
}

void dk_serve_inspect(dk_container *container, rc_call *call)
{
    static const char *const paths[][2] = {{"ResolvConfPath", "resolv.conf"},
                                           {"HostnamePath", "hostname"},
                                           {"HostsPath", "hosts"},
                                           {"LogPath", "json.log"}};
    rc_buf out = DK_TEXT;
    const cJSON *first = container->argv->child;
    dk_put(&out, "{'Id':'%s','Created':%t,'Path':%j,'Args':[", container->id, container->created,
           first);
    for (const cJSON *word = first->next; word; word = word->next)
        dk_put(&out, "%,%j", word);
    dk_put(&out, "],'State':");
    put_state(&out, container);
    dk_put(&out, ",'Image':'sha256:%s'", container->image->id);
    for (size_t i = 0; i < RC_COUNT(paths); i++) {
        dk_put(&out, container->started ? ",'%s':'/var/lib/docker/containers/%s/%s'" : ",'%s':''",
               paths[i][0], container->id, paths[i][1]);
    }
    dk_put(&out,
           ",'Name':'/%s','RestartCount':%d,'Driver':'overlay2','Platform':'linux','MountLabel':'',"
           "'ProcessLabel':'','AppArmorProfile':'','ExecIDs':",
           container->name, container->restart_count);
    dk_execs_put_ids(&out, container);
    dk_put(&out, ",'HostConfig':");
    dk_put_fields(&out, container->host_config, dk_host_config_fields);
    dk_put(&out, ",'GraphDriver':{'Data':{},'Name':'overlay2'},");
    if (dk_param_flag(call, "size"))
        dk_put(&out, "'SizeRw':0,'SizeRootFs':0,");
    dk_put(&out, "'Mounts':");
    dk_mounts_put(&out, container);
    dk_put(&out, ",'Config':");
    dk_put_fields(&out, container->config, dk_create_fields);
    dk_put(&out, ",'NetworkSettings':");
    put_network_settings(&out, container, call);
    dk_put(&out, "}");
    dk_send(call, 200, &out);
}
