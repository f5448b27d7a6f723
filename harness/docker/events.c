#include "docker/events.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "docker/body.h"
#include "docker/query.h"
#include "docker/reply.h"
#include "docker/routes.h"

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
    int api;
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
    const size_t length = (size_t)(dk_reference_suffix(image) - (const char *)image);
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
        if (self->api < 52 && (of_container || strcmp(what->type, "image") == 0))
            dk_put(&out, "'status':%q,'id':%q,", what->action, what->id);
        if (self->api < 52 && of_container)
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

void dk_event(dk_engine *engine, const char *type, const char *action, const char *id,
              rc_buf *attributes)
{
    event **slot = &engine->events[engine->event_count++ % DK_EVENTS_KEPT];
    event *what = *slot =
        rc_realloc(*slot, sizeof *what + strlen(action) + strlen(id) + attributes->length + 5);
    what->time = dk_now();
    what->type = type;
    char *text = stpcpy(what->action, action) + 1;
    what->id = text;
    text = stpcpy(text, id) + 1;
    what->attributes = text;
    stpcpy(stpcpy(stpcpy(text, "{"), rc_buf_text(attributes)), "}");
    rc_buf_free(attributes);
    /* As on a real engine, a subscriber that does not read misses events. */
    for (rc_link *link = engine->subscribers.next; link != &engine->subscribers;
         link = link->next) {
        const subscriber *self = RC_OWNER(link, subscriber, link);
        if (!rc_call_congested(self->call))
            offer(self, what);
    }
}

void dk_container_event(const dk_container *container, const char *action, const char *more)
{
    rc_buf attributes = DK_TEXT;
    dk_put(&attributes, "'image':%q,'name':%q", dk_string(container->config, "Image"),
           container->name);
    if (more)
        dk_put(&attributes, ",%s", more);
    const cJSON *label;
    cJSON_ArrayForEach (label, dk_get(container->config, "Labels")) {
        if (strcmp(label->string, "image") != 0 && strcmp(label->string, "name") != 0)
            dk_put(&attributes, ",%q:%q", label->string, label->valuestring);
    }
    dk_event(container->engine, "container", action, container->id, &attributes);
}

void dk_container_event_with(const dk_container *container, const char *action, const char *key,
                             int number)
{
    rc_buf more = DK_TEXT;
    dk_put(&more, "%q:'%d'", key, number);
    dk_container_event(container, action, more.data);
    rc_buf_free(&more);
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

void dk_events_reset(dk_engine *engine)
{
    for (rc_link *link; (link = rc_list_shift(&engine->subscribers));)
        unsubscribe(RC_OWNER(link, subscriber, link), rc_call_abort);
    for (size_t i = 0; i < DK_EVENTS_KEPT; i++) {
        free(engine->events[i]);
        engine->events[i] = NULL;
    }
}

void dk_serve_events(dk_engine *engine, rc_call *call)
{
    static const rc_call_events events = {.hangup = on_over};
    subscriber wish = {.call = call, .api = dk_api(engine, call), .until = INT64_MAX};
    const char *since = dk_param(call, "since");
    const char *until = dk_param(call, "until");
    if ((*since && !dk_timestamp_parse(&wish.since, since)) ||
        (*until && !dk_timestamp_parse(&wish.until, until))) {
        dk_refuse(call, 400, "invalid value for since or until");
        return;
    }
    if (wish.until < wish.since) {
        dk_refuse(call, 400, "`since` time (%s) cannot be after `until` time (%s)", since, until);
        return;
    }
    if (!dk_query_filters(&wish.filters, engine, call, NULL, NULL, NULL))
        return;
    subscriber *self = rc_alloc(sizeof *self);
    *self = wish;
    rc_call_begin(call, 200, "application/json", RC_CHUNKED);
    for (size_t i = 0; (*since || *until) && i < DK_EVENTS_KEPT; i++) {
        const event *what = engine->events[(engine->event_count + i) % DK_EVENTS_KEPT];
        if (what)
            offer(self, what);
    }
    const int64_t now = dk_now();
    if (self->until <= now) {
        on_over(self);
        return;
    }
    if (*until)
        rc_timer_start(&self->timer, engine->host->loop,
                       (uint64_t)(self->until - now) / 1000000 + 1, on_over, self);
    rc_list_append(&engine->subscribers, &self->link);
    rc_call_watch(call, &events, self);
}

void dk_send_pruned(dk_engine *engine, rc_call *call, const char *type, const char *key,
                    rc_buf *names)
{
    rc_buf out = DK_TEXT;
    dk_put(&out, "'reclaimed':'0'");
    dk_event(engine, type, "prune", "", &out);
    dk_put(&out, names->length ? "{%q:[%s]" : "{%q:null", key, names->data);
    dk_put(&out, strcmp(type, "network") == 0 ? "}" : ",'SpaceReclaimed':0}");
    rc_buf_free(names);
    dk_send(call, 200, &out);
}
