/* Lists containers. */
#include <stdlib.h>
#include <string.h>

#include "docker/container/internal.h"

static const char known[] = " ancestor before exited expose health id isolation is-task label name "
                            "network publish since status volume ";
static const char known_to_podman[] = " ancestor before exited health id label name network since "
                                      "status volume ";

typedef struct query {
    dk_filters filters;
    bool all;
    long limit;
    const dk_container *before;
    const dk_container *since;
} query;

static bool is_ancestor(const char *value, const void *arg)
{
    const dk_container *container = arg;
    return dk_image_peek(container->store->images, value) == container->image;
}

static bool exited_with(const char *value, const void *arg)
{
    const dk_container *container = arg;
    return strtol(value, NULL, 10) == container->exit_code && container->started &&
           !dk_container_live(container);
}

/* Only Podman lets "stopped" through. */
static bool has_status(const char *value, const void *container)
{
    return strcmp(strcmp(value, "stopped") == 0 ? "exited" : value,
                  dk_container_status(container)) == 0;
}

static bool has_health(const char *value, const void *arg)
{
    const dk_container *container = arg;
    return strcmp(value, dk_container_health(container)) == 0 &&
           (strcmp(value, "none") != 0 || !dk_behaves(container->core, NULL, DK_PODMAN_FILTERS));
}

static bool has_volume(const char *value, const void *arg)
{
    const dk_container *container = arg;
    const bool by_target = !dk_behaves(container->core, NULL, DK_PODMAN_FILTERS);
    RC_EACH (i, const dk_mount *, mount, &container->mounts) {
        const char *source = mount->volume ? mount->volume->name : mount->source;
        if (((by_target || !mount->volume) && strcmp(value, mount->target) == 0) ||
            (source && strcmp(value, source) == 0))
            return true;
    }
    return false;
}

static bool has_network(const char *value, const void *arg)
{
    RC_EACH (i, const dk_endpoint *, endpoint, &((const dk_container *)arg)->endpoints) {
        if (strcmp(value, dk_endpoint_shown_name(arg, endpoint)) == 0 ||
            rc_starts_with(endpoint->network_id, value))
            return true;
    }
    return false;
}

static bool has_name(const dk_filters *filters, const dk_container *container)
{
    if (dk_filters_search(filters, "name", container->name))
        return true;
    char *slashed = rc_format("/%s", container->name);
    const bool found = dk_filters_search(filters, "name", slashed);
    free(slashed);
    return found;
}

/* An id filter is a prefix, and one that fits several containers fits none. */
static bool has_id(const char *value, const void *arg)
{
    const dk_container *container = arg;
    return rc_index_find(&container->store->ids, value, NULL) == container;
}

static bool is_listed(const query *self, const dk_container *container)
{
    const dk_filters *filters = &self->filters;
    const bool runs = container->state == DK_PAUSED
                          ? !dk_behaves(container->core, NULL, DK_PAUSED_IS_NOT_RUNNING)
                          : dk_container_live(container);
    if (container->hidden || (!self->all && !runs))
        return false;
    return filters->terms.count == 0 ||
           (dk_flag_fits(filters, false) &&
            dk_filters_labels(filters, "label", dk_get(container->config, "Labels")) &&
            dk_filters_any(filters, "id", has_id, container) && has_name(filters, container) &&
            dk_filters_any(filters, "status", has_status, container) &&
            dk_filters_any(filters, "health", has_health, container) &&
            dk_filters_any(filters, "exited", exited_with, container) &&
            dk_filters_any(filters, "ancestor", is_ancestor, container) &&
            dk_filters_any(filters, "volume", has_volume, container) &&
            dk_filters_any(filters, "network", has_network, container) &&
            dk_filters_any(filters, "expose", dk_ports_expose, container) &&
            dk_filters_any(filters, "publish", dk_ports_publish, container));
}

static bool check_words(const query *self, rc_call *call, const char *key, const char *words)
{
    const char *value;
    for (size_t i = 0; (value = dk_filters_value(&self->filters, key, i)); i++) {
        char *word = rc_format(" %s ", value);
        uint64_t number;
        const bool good =
            words ? strstr(words, word) != NULL : rc_parse_number(&number, value, INT32_MAX);
        free(word);
        if (!good)
            return dk_refuse(call, 400, "invalid filter '%s=%s'", key, value);
    }
    return true;
}

static bool read_query(query *self, const dk_containers *containers, rc_call *call)
{
    const bool podmans = dk_behaves(containers->core, call, DK_PODMAN_FILTERS);
    if (!dk_filters_read(&self->filters, containers->core, call, podmans ? known_to_podman : known,
                         "is-task"))
        return false;
    char *end;
    self->limit = strtol(dk_param(call, "limit"), &end, 10);
    if (*end)
        return dk_refuse(call, 500, "strconv.Atoi: parsing \"%s\": invalid syntax", end);
    self->all = dk_param_flag(call, "all") || self->limit > 0 ||
                dk_filters_value(&self->filters, "status", 0);
    const char *before = dk_filters_value(&self->filters, "before", 0);
    const char *since = dk_filters_value(&self->filters, "since", 0);
    if (before)
        self->before = dk_container_find(containers, NULL, before);
    if (since)
        self->since = dk_container_find(containers, NULL, since);
    if ((before && !self->before) || (since && !self->since))
        return dk_refuse(call,
                         dk_behaves(containers->core, call, DK_ABSENT_BOUND_IS_404) ? 404 : 500,
                         "no such container %s", before && !self->before ? before : since);
    return check_words(
               self, call, "status",
               podmans
                   ? " created initialized running paused stopping stopped removing exited unknown "
                   : " created running paused restarting removing exited dead ") &&
           (podmans || check_words(self, call, "health", " starting healthy unhealthy none ")) &&
           check_words(self, call, "exited", NULL);
}

static void put_age(rc_buf *out, const dk_core *core, int64_t since)
{
    const int64_t seconds = (dk_clock_now(&core->clock) - since) / DK_SECOND;
    if (seconds < 2)
        dk_put(out, seconds < 1 ? "Less than a second" : "1 second");
    else if (seconds < 60)
        dk_put(out, "%l seconds", seconds);
    else if (seconds < 3600)
        dk_put(out, seconds < 120 ? "About a minute" : "%l minutes", seconds / 60);
    else
        dk_put(out, seconds < 5400 ? "About an hour" : "%l hours", (seconds + 1800) / 3600);
}

static void put_status(rc_buf *out, const dk_container *self)
{
    if (self->process) {
        const char *health = dk_container_health(self);
        dk_put(out, "Up ");
        put_age(out, self->core, self->started);
        if (self->state == DK_PAUSED)
            dk_put(out, " (Paused)");
        else if (strcmp(health, "none") != 0)
            dk_put(out, strcmp(health, "starting") == 0 ? " (health: %s)" : " (%s)", health);
    } else if (self->lag.type == DK_LAG_REMOVAL) {
        dk_put(out, "Removal In Progress");
    } else if (self->state == DK_CREATED || self->state == DK_DEAD) {
        dk_put(out, self->state == DK_DEAD ? "Dead" : "Created");
    } else {
        dk_put(out, "%s (%d) ", self->state == DK_EXITED ? "Exited" : "Restarting",
               self->exit_code);
        put_age(out, self->core, self->finished);
        dk_put(out, " ago");
    }
}

void dk_container_put_summary(rc_buf *out, const dk_container *self, const rc_call *call)
{
    /* The name that it was made from is shown for as long as it means the same image. */
    const char *image = dk_string(self->config, "Image");
    const bool moved = dk_image_peek(self->store->images, image) != self->image;
    dk_put(out, "%,{'Id':'%s','Names':['/%s'],'Image':'%s%e','ImageID':'sha256:%s','Command':'",
           self->id, self->name, moved ? "sha256:" : "", moved ? self->image->id : image,
           self->image->id);
    RC_JSON_EACH (word, self->argv) {
        const bool first = word == self->argv->child;
        const char *quote = !first && strchr(word->valuestring, ' ') ? "'" : "";
        dk_put(out, "%s%s%e%s", first ? "" : " ", quote, word->valuestring, quote);
    }
    dk_put(out, "','Created':%l,'Ports':", self->created / DK_SECOND);
    dk_ports_put_list(out, self);
    dk_put(out, ",'Labels':%o,'State':'%s','Status':'", dk_get(self->config, "Labels"),
           dk_container_status(self));
    put_status(out, self);
    dk_put(out, "','HostConfig':{'NetworkMode':%q},", dk_string(self->host_config, "NetworkMode"));
    if (dk_behaves(self->core, call, DK_LIST_HAS_HEALTH))
        dk_put(out, "'Health':{'Status':%q,'FailingStreak':0},", dk_container_health(self));
    dk_put(out, "'NetworkSettings':{'Networks':");
    dk_endpoints_put(out, self, call);
    dk_put(out, "},'Mounts':");
    dk_mounts_put(out, self);
    dk_put(out, "}");
}

void dk_serve_list(dk_containers *containers, rc_call *call)
{
    query self = {0};
    if (!read_query(&self, containers, call)) {
        dk_filters_free(&self.filters);
        return;
    }
    rc_vec found = {0};
    for (rc_link *link = containers->list.previous; link != &containers->list;
         link = link->previous) {
        dk_container *container = RC_OWNER(link, dk_container, link);
        if (self.before) {
            self.before = container == self.before ? NULL : self.before;
        } else if (container == self.since ||
                   (self.limit > 0 && found.count == (size_t)self.limit)) {
            break;
        } else if (is_listed(&self, container)) {
            rc_vec_push(&found, container);
        }
    }
    const bool reversed =
        self.limit <= 0 && dk_behaves(containers->core, call, DK_LISTS_OLDEST_FIRST);
    rc_buf out = DK_TEXT;
    dk_put(&out, "[");
    for (size_t i = 0; i < found.count; i++)
        dk_container_put_summary(&out, found.items[reversed ? found.count - 1 - i : i], call);
    rc_vec_free(&found, NULL);
    dk_put(&out, "]");
    dk_send_filtered(call, &self.filters, &out);
}
