#include "docker/common/events.h"

#include <stdlib.h>
#include <string.h>

typedef struct dk_event {
    int64_t time;
    const char *type;
    const char *id; /* both follow the action in `action` */
    const char *attributes;
    char action[];
} event;

typedef struct subscriber {
    rc_link link;
    rc_call *call;
    bool with_status;
    dk_filters filters;
    int64_t since;
    int64_t until;
    rc_timer *timer;
} subscriber;

/* Actions that go on with a colon and a detail are asked for by their first word. */
static bool is_action(const char *value, const void *action)
{
    const size_t length = strlen(value);
    return rc_starts_with(action, value) && strchr(":", ((const char *)action)[length]);
}

static bool is_image(const char *value, const void *image)
{
    const size_t length = (size_t)(rc_reference_suffix(image) - (const char *)image);
    return strcmp(value, image) == 0 || (strlen(value) == length && rc_starts_with(image, value));
}

static bool is_wanted(const dk_filters *filters, const event *what, const cJSON *attributes)
{
    static const char *const types[] = {"container", "network", "volume", "daemon", "plugin"};
    const char *name = rc_json_string(attributes, "name", "");
    for (size_t i = 0; i < RC_COUNT(types); i++) {
        if (!dk_filters_prefix(filters, types[i], what->id) &&
            !dk_filters_prefix(filters, types[i], name))
            return false;
    }
    const char *image =
        strcmp(what->type, "image") ? rc_json_string(attributes, "image", "") : name;
    return dk_filters_any(filters, "event", is_action, what->action) &&
           dk_filters_exact(filters, "type", what->type) &&
           dk_filters_exact(filters, "scope", "local") &&
           dk_filters_labels(filters, "label", attributes) &&
           (dk_filters_any(filters, "image", is_image, what->id) ||
            dk_filters_any(filters, "image", is_image, image));
}

static void offer(const subscriber *self, const event *what)
{
    if (what->time < self->since || what->time > self->until)
        return;
    cJSON *attributes = rc_json_parse(what->attributes, strlen(what->attributes));
    if (is_wanted(&self->filters, what, attributes)) {
        const bool of_container = strcmp(what->type, "container") == 0;
        rc_buf out = DK_TEXT;
        dk_put(&out, "{");
        if (self->with_status && (of_container || strcmp(what->type, "image") == 0))
            dk_put(&out, "'status':%q,'id':%q,", what->action, what->id);
        if (self->with_status && of_container)
            dk_put(&out, "'from':%q,", rc_json_string(attributes, "image", ""));
        dk_put(&out,
               "'Type':%q,'Action':%q,'Actor':{'ID':%q,'Attributes':%s},'scope':'local',"
               "'time':%l,'timeNano':%l}\n",
               what->type, what->action, what->id, what->attributes, what->time / DK_SECOND,
               what->time);
        dk_stream(self->call, &out);
    }
    cJSON_Delete(attributes);
}

/* NULL for an event that Podman lacks. */
static const char *podmans_action(const char *action)
{
    static const char *const others[][2] = {{"destroy", "remove"},     {"exec_start", "exec"},
                                            {"exec_die", "exec_died"}, {"exec_create", NULL},
                                            {"mount", NULL},           {"unmount", NULL},
                                            {"resize", NULL}};
    for (size_t i = 0; i < RC_COUNT(others); i++) {
        if (is_action(others[i][0], action))
            return others[i][1];
    }
    return action;
}

void dk_event(dk_core *core, const char *type, const char *action, const char *id,
              const char *format, ...)
{
    if (dk_behaves(core, NULL, DK_PODMAN_EVENTS))
        action = podmans_action(action);
    if (!action)
        return;
    rc_buf attributes = DK_TEXT;
    va_list args;
    va_start(args, format);
    dk_vput(&attributes, format, &args);
    va_end(args);
    event **slot = &core->events[core->event_count++ % DK_EVENTS_KEPT];
    event *what =
        rc_realloc(*slot, sizeof *what + strlen(action) + strlen(id) + attributes.length + 5);
    *slot = what;
    what->time = dk_clock_now(&core->clock);
    what->type = type;
    char *text = stpcpy(what->action, action) + 1;
    what->id = text;
    text = stpcpy(text, id) + 1;
    what->attributes = text;
    stpcpy(stpcpy(stpcpy(text, "{"), rc_buf_text(&attributes)), "}");
    rc_buf_free(&attributes);
    /* As on a real core, a subscriber that does not read misses events. */
    RC_LIST_EACH (const subscriber, self, &core->subscribers, link) {
        if (!rc_call_congested(self->call))
            offer(self, what);
    }
}

static void unsubscribe(subscriber *self, void (*finish)(rc_call *call))
{
    rc_list_remove(&self->link);
    rc_timer_cancel(&self->timer);
    dk_filters_free(&self->filters);
    finish(self->call);
    free(self);
}

static void on_over(void *arg)
{
    unsubscribe(arg, rc_call_end);
}

void dk_events_reset(dk_core *core)
{
    for (rc_link *link; (link = rc_list_shift(&core->subscribers));)
        unsubscribe(RC_OWNER(link, subscriber, link), rc_call_abort);
    for (size_t i = 0; i < DK_EVENTS_KEPT; i++) {
        free(core->events[i]);
        core->events[i] = NULL;
    }
}

void dk_serve_events(dk_core *core, rc_call *call)
{
    static const rc_call_events events = {.hangup = on_over};
    subscriber asked = {.call = call,
                        .with_status = dk_behaves(core, call, DK_EVENTS_HAVE_STATUS),
                        .until = INT64_MAX};
    const char *since = dk_param(call, "since");
    const char *until = dk_param(call, "until");
    if ((*since && !dk_timestamp_parse(&asked.since, since)) ||
        (*until && !dk_timestamp_parse(&asked.until, until))) {
        dk_refuse(call, 400, "invalid value for since or until");
        return;
    }
    const bool podmans = dk_behaves(core, call, DK_PODMAN_EVENTS);
    if (podmans && *dk_param(call, "stream") && !dk_param_flag(call, "stream") && !*until)
        asked.until = dk_clock_now(&core->clock);
    if (asked.until < asked.since && !podmans) {
        dk_refuse(call, 400, "`since` time (%s) cannot be after `until` time (%s)", since, until);
        return;
    }
    const char *known = podmans ? " container event image label type volume " : NULL;
    if (!dk_filters_read(&asked.filters, core, call, known, NULL))
        return;
    subscriber *self = rc_alloc(sizeof *self);
    *self = asked;
    rc_call_begin(call, 200, "application/json", RC_CHUNKED);
    for (size_t i = 0; (*since || *until) && i < DK_EVENTS_KEPT; i++) {
        const event *what = core->events[(core->event_count + i) % DK_EVENTS_KEPT];
        if (what)
            offer(self, what);
    }
    const int64_t now = dk_clock_now(&core->clock);
    if (self->until <= now) {
        on_over(self);
        return;
    }
    if (*until)
        dk_clock_after(&core->clock, &self->timer, (uint64_t)(self->until - now) / 1000000 + 1,
                       on_over, self);
    rc_list_append(&core->subscribers, &self->link);
    rc_call_watch(call, &events, self);
}

void dk_send_pruned(dk_core *core, rc_call *call, const char *type, const char *key, rc_buf *names)
{
    const char *space = strcmp(type, "network") == 0 ? "" : ",\"SpaceReclaimed\":0";
    dk_event(core, type, "prune", "", "'reclaimed':'0'");
    const bool array =
        strcmp(type, "volume") == 0 ||
        (strcmp(type, "container") != 0 && dk_behaves(core, call, DK_PRUNE_GIVES_ARRAY));
    if (names->length > 0 || array)
        dk_reply(call, 200, "{%q:[%s]%s}", key, rc_buf_text(names), space);
    else
        dk_reply(call, 200, "{%q:null%s}", key, space);
    rc_buf_free(names);
}
