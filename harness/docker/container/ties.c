/* What ties a container to another: a shared pid, ipc or network namespace, or a link. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "docker/container/internal.h"

#define SHARED "container:"

static const char *const modes[] = {"PidMode", "IpcMode", "NetworkMode"};

/* The name or id in a mode of the form "container:X", or NULL. */
static const char *shared_with(const dk_container *container, const char *key)
{
    const char *mode = dk_string(container->host_config, key);
    return rc_starts_with(mode, SHARED) ? mode + strlen(SHARED) : NULL;
}

/* From now on the mode names the other by its id, whatever becomes of its name. */
static bool plan_namespace(dk_container *container, rc_call *call, const char *key, bool must_exist)
{
    const char *reference = shared_with(container, key);
    if (!reference)
        return true;
    const dk_container *other = dk_container_find(container->store, NULL, reference);
    if (!other)
        return !must_exist || dk_refuse(call, 400, "No such container: %s", reference);
    char *mode = rc_format(SHARED "%s", other->id);
    dk_set(container->host_config, key, cJSON_CreateString(mode));
    free(mode);
    return true;
}

/* On a network of the program's own, a link is only another name. */
static bool has_legacy_links(const dk_container *container)
{
    const char *mode = dk_string(container->host_config, "NetworkMode");
    return strcmp(mode, "default") == 0 || rc_network_predefined(mode) ||
           rc_starts_with(mode, SHARED);
}

static bool plan_link(dk_container *container, rc_call *call, const char *link)
{
    char *name = rc_strndup(link, strcspn(link, ":"));
    const dk_container *other = dk_container_find(container->store, NULL, name);
    if (other)
        rc_vec_push(&container->links, rc_strdup(other->id));
    else
        dk_refuse(call, 400, "could not get container for %s: No such container: %s", name, name);
    free(name);
    return other != NULL;
}

bool dk_links_plan(dk_container *container, rc_call *call)
{
    RC_JSON_EACH (link, dk_get(container->host_config, "Links")) {
        if (has_legacy_links(container) && !plan_link(container, call, link->valuestring))
            return false;
    }
    return true;
}

bool dk_namespaces_plan(dk_container *container, rc_call *call)
{
    if (cJSON_GetArraySize(dk_get(container->host_config, "Links")) > 0 &&
        dk_behaves(container->core, call, DK_HAS_NO_LINKS))
        return dk_refuse_exactly(call, 400, "bad parameter: link is not supported");
    return plan_namespace(container, call, "PidMode", true) &&
           plan_namespace(container, call, "IpcMode", true) &&
           plan_namespace(container, call, "NetworkMode",
                          dk_behaves(container->core, call, DK_OWNERS_ARE_DEPENDENCIES));
}

void dk_ties_start_owners(const dk_container *container, const rc_call *call)
{
    if (!dk_behaves(container->core, call, DK_OWNERS_ARE_DEPENDENCIES))
        return;
    for (size_t i = 0; i < RC_COUNT(modes); i++) {
        const char *id = shared_with(container, modes[i]);
        dk_container *owner = id ? dk_container_find(container->store, NULL, id) : NULL;
        if (!owner || dk_container_live(owner) || dk_container_doomed(owner))
            continue;
        if (call)
            dk_container_touch(owner, call, "started");
        dk_container_start(owner, NULL);
    }
}

bool dk_ties_hold(const dk_container *container)
{
    if (!dk_behaves(container->core, NULL, DK_OWNERS_ARE_DEPENDENCIES))
        return false;
    RC_LIST_EACH (const dk_container, other, &container->store->list, link) {
        for (size_t i = 0; i < RC_COUNT(modes); i++) {
            const char *id = shared_with(other, modes[i]);
            if (id && strcmp(id, container->id) == 0)
                return true;
        }
    }
    return false;
}

void dk_ties_refuse_removal(const dk_container *container, rc_call *call)
{
    dk_refuse(call, 500, "container %s has dependent containers which must be removed before it",
              container->id);
}

static dk_container *running(const dk_container *container, const char *id, const char *purpose,
                             rc_error *error)
{
    dk_container *other = dk_container_find(container->store, NULL, id);
    if (other && other->process)
        return other;
    rc_fail(error, "cannot %s a non running container: %s", purpose, id);
    return NULL;
}

static bool shares_ipc(const dk_container *donor, rc_error *error)
{
    const char *mode = dk_string(donor->host_config, "IpcMode");
    return strcmp(mode, "shareable") == 0 || strcmp(mode, "host") == 0 ||
           rc_starts_with(mode, SHARED) ||
           dk_behaves(donor->core, NULL, DK_OWNERS_ARE_DEPENDENCIES) ||
           rc_fail(error,
                   "can't join IPC of container %s: non-shareable IPC (hint: use "
                   "IpcMode:shareable for the donor container)",
                   donor->id);
}

static bool links_allow(const dk_container *container, rc_error *error)
{
    RC_EACH (i, const char *, id, &container->links) {
        const dk_container *other = running(container, id, "link to", error);
        if (!other)
            return false;
        if (dk_endpoint_named(container, "bridge") && !dk_endpoint_named(other, "bridge"))
            return rc_fail(error,
                           "Cannot link to /%s, as it does not belong to the default network",
                           other->name);
    }
    return true;
}

int dk_ties_check(const dk_container *container, rc_error *error)
{
    if (!links_allow(container, error))
        return 500;
    const bool typed = dk_behaves(container->core, NULL, DK_IPC_REFUSALS_TYPED);
    const char *ipc = shared_with(container, "IpcMode");
    const dk_container *donor = ipc ? running(container, ipc, "join IPC of", error) : NULL;
    if (ipc && !donor)
        return typed && dk_container_find(container->store, NULL, ipc) ? 409 : 500;
    if (ipc && !shares_ipc(donor, error))
        return typed ? 400 : 500;
    const char *pid = shared_with(container, "PidMode");
    return !pid || running(container, pid, "join PID of", error) ? 0 : 500;
}

void dk_ties_join(dk_container *container)
{
    dk_container *owner = container;
    for (const char *id; owner && (id = shared_with(owner, "PidMode"));)
        owner = dk_container_find(container->store, NULL, id);
    if (owner && owner != container)
        rc_list_append(&owner->pid_guests, &container->among_pid_guests);
}

void dk_ties_end(dk_container *container)
{
    rc_list_remove(&container->among_pid_guests);
    for (rc_link *link; (link = rc_list_shift(&container->pid_guests));)
        dk_lag_exit(RC_OWNER(link, dk_container, among_pid_guests), DK_BY_SIGNAL + SIGKILL, true);
}

void dk_ties_free(dk_container *container)
{
    rc_list_remove(&container->among_pid_guests);
    while (rc_list_shift(&container->pid_guests))
        continue;
    rc_vec_free(&container->links, free);
}
