/* The calls that change a container, and are answered at once. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "docker/container/internal.h"

/* The engine takes "{}" or "null" for no body. */
#define EMPTY_BODY_MAX 7

void dk_serve_start(dk_container *container, rc_call *call)
{
    if (rc_call_request(call)->body.length > EMPTY_BODY_MAX &&
        !dk_behaves(container->core, call, DK_START_IGNORES_BODY)) {
        dk_refuse(call, 400,
                  "starting container with non-empty request body was deprecated since API v1.22 "
                  "and removed in v1.24");
    } else if (container->state == DK_PAUSED) {
        dk_refuse(call, 409, "cannot start a paused container, try unpause instead");
    } else if (dk_container_live(container)) {
        dk_send_empty(call, 304);
    } else if (dk_container_doomed(container)) {
        dk_refuse(call, 409, "container is marked for removal and cannot be started");
    } else {
        dk_container_touch(container, call, "started");
        dk_container_restart(container, call);
    }
}

void dk_serve_kill(dk_container *container, rc_call *call)
{
    const char *name = dk_param(call, "signal");
    const int signal = *name ? rc_signal_parse(name) : SIGKILL;
    if (!signal) {
        dk_refuse(call, 400, "invalid signal: %s", name);
    } else if (!dk_container_live(container)) {
        dk_refuse(call, 409, "Cannot kill container: %s: Container %s is not running",
                  rc_call_target(call), container->id);
    } else {
        dk_container_touch(container, call, signal == SIGKILL ? "killed" : "signalled");
        if (dk_behaves(container->core, call, DK_PODMAN_EVENTS))
            dk_container_event(container, "kill", NULL);
        dk_container_signal(container, signal);
        dk_send_empty(call, 204);
    }
}

void dk_serve_pause(dk_container *container, rc_call *call)
{
    if (container->state == DK_PAUSED) {
        dk_refuse(call, 409, "Container %s is already paused", container->id);
    } else if (dk_container_need_running(container, call)) {
        dk_container_touch(container, call, "paused");
        dk_container_freeze(container, true);
        dk_send_empty(call, 204);
    }
}

void dk_serve_unpause(dk_container *container, rc_call *call)
{
    if (container->state != DK_PAUSED) {
        dk_refuse(call, 500, "Container %s is not paused", container->id);
        return;
    }
    dk_container_touch(container, call, "unpaused");
    dk_container_freeze(container, false);
    dk_send_empty(call, 204);
}

void dk_serve_rename(dk_container *container, rc_call *call)
{
    dk_containers *containers = container->store;
    const char *name = dk_name_bare(dk_param(call, "name"));
    if (strcmp(name, container->name) == 0) {
        if (dk_behaves(container->core, call, DK_RENAME_MAY_KEEP_NAME))
            dk_send_empty(call, 204);
        else
            dk_refuse(call, 400, "Renaming a container with the same name as its current name");
        return;
    }
    if (!dk_container_name_check(containers, call, name))
        return;
    dk_container_touch(container, call, "renamed");
    char *before = container->name;
    rc_map_remove(&containers->names, before);
    container->name = rc_strdup(name);
    rc_map_put(&containers->names, name, container);
    rc_ledger_renamed(containers->core->ledger, container->resource, name);
    dk_container_event(container, "rename", "'oldName':'/%e'", before);
    free(before);
    dk_send_empty(call, 204);
}

void dk_serve_delete(dk_container *container, rc_call *call)
{
    const bool force = dk_param_flag(call, "force");
    if (container->removing || container->lag.type == DK_LAG_REMOVAL) {
        if (container->removing)
            dk_container_remove(container, 0, true);
        dk_refuse(call, 409, "removal of container %s is already in progress",
                  rc_call_target(call));
    } else if (dk_param_flag(call, "link")) {
        dk_refuse_exactly(call, dk_behaves(container->core, call, DK_HAS_NO_LINKS) ? 400 : 500,
                          "Conflict, cannot remove the default name of the container");
    } else if (!force && dk_container_live(container)) {
        dk_refuse(call, 409,
                  "cannot remove container \"%s\": container is %s: stop the container before "
                  "removing or force remove",
                  rc_call_target(call), dk_state_names[container->state]);
    } else if (!force && container->state == DK_DEAD) {
        dk_refuse(call, 500,
                  "container %s: driver \"overlay2\" failed to remove root filesystem: device or "
                  "resource busy",
                  container->id);
    } else if (dk_ties_hold(container)) {
        dk_ties_refuse_removal(container, call);
    } else if (container->state == DK_RUNNING &&
               dk_behaves(container->core, call, DK_FORCED_DELETE_STOPS)) {
        dk_stop_to_delete(container, call);
    } else {
        dk_container_remove(container, rc_call_seq(call), dk_param_flag(call, "v"));
        dk_send_empty(call, 204);
    }
}

void dk_serve_prune(dk_containers *containers, rc_call *call)
{
    dk_filters prune;
    if (!dk_prune_read(&prune, containers->core, call, " label label! until "))
        return;
    rc_buf ids = DK_TEXT;
    const dk_container *held = NULL;
    RC_LIST_EACH_SAFE (dk_container, container, next, &containers->list, link) {
        if (dk_container_live(container) || dk_container_doomed(container) || container->hidden ||
            !dk_prune_takes(&prune, dk_get(container->config, "Labels"), container->created))
            continue;
        if (dk_ties_hold(container)) {
            held = container;
        } else {
            dk_put(&ids, "%,%q", container->id);
            dk_container_remove(container, rc_call_seq(call), false);
        }
    }
    dk_filters_free(&prune);
    if (held)
        dk_ties_refuse_removal(held, call);
    else
        dk_send_pruned(containers->core, call, "container", "ContainersDeleted", &ids);
    rc_buf_free(&ids);
}

void dk_serve_image_delete_with_users(dk_containers *containers, rc_call *call)
{
    const char *target = rc_call_target(call);
    const dk_image *image = dk_image_peek(containers->images, target);
    if (image && dk_behaves(containers->core, call, DK_IMAGE_TAKES_CONTAINERS) &&
        dk_param_flag(call, "force") && dk_image_would_go(containers->images, image, target)) {
        RC_LIST_EACH_SAFE (dk_container, each, next, &containers->list, link) {
            if (each->image == image && !dk_container_live(each) && !dk_ties_hold(each))
                dk_container_remove(each, rc_call_seq(call), false);
        }
    }
    dk_serve_image_delete(containers->images, call);
}
