/* Follows the calls that make objects.
 *
 * A container or a network is the program's if the engine's answer gives its id. Volumes are
 * harder, because a create succeeds alike whether or not they existed. So each volume that the
 * request names, or takes from another container, is looked up beforehand; and what was absent
 * then, or is nameless, and exists afterwards, is the program's. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "relay/exchange.h"
#include "relay/inventory.h"
#include "relay/ports.h"
#include "relay/recorder.h"

typedef enum presence {
    UNCHECKED,
    ABSENT,    /* named, and the program's if it exists afterwards */
    ANONYMOUS, /* the same, but named by the engine */
    PRESENT,
    UNKNOWN,
} presence;

typedef struct volume {
    presence presence;
    char name[];
} volume;

typedef struct create_notes {
    const char *text; /* of the request */
    cJSON *request;
    const cJSON *host_config; /* in it */
    rc_vec sources;           /* names of the containers whose volumes it shares */
    rc_vec volumes;           /* volume */
    size_t next;              /* of either, in turn */
    bool source_unknown;
    char *lookup_error; /* why a look-up failed */
    int status;
    char *id; /* of the container */
    cJSON *inspected;
} create_notes;

/* The engine reads a request's keys in any letter case. */
static const cJSON *field(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItem(object, key);
}

static const char *text_of(const cJSON *item)
{
    return cJSON_IsString(item) ? item->valuestring : "";
}

/* One that is there already keeps its presence. */
static volume *add_volume(create_notes *self, const char *name, size_t length, presence first)
{
    RC_EACH (i, volume *, each, &self->volumes) {
        if (strlen(each->name) == length && memcmp(each->name, name, length) == 0)
            return each;
    }
    volume *each = rc_alloc(sizeof *each + length + 1);
    each->presence = first;
    memcpy(each->name, name, length);
    rc_vec_push(&self->volumes, each);
    return each;
}

static void add_named(create_notes *self, const char *name, size_t length)
{
    if (length > 0 && *name != '/')
        add_volume(self, name, length, UNCHECKED);
}

static void read_host_config(create_notes *self, const cJSON *config)
{
    RC_JSON_EACH (item, field(config, "Binds"))
        add_named(self, text_of(item), strcspn(text_of(item), ":"));
    RC_JSON_EACH (item, field(config, "Mounts")) {
        const char *source = text_of(field(item, "Source"));
        if (strcmp(text_of(field(item, "Type")), "volume") == 0)
            add_named(self, source, strlen(source));
    }
    RC_JSON_EACH (item, field(config, "VolumesFrom"))
        rc_vec_push(&self->sources, rc_strndup(text_of(item), strcspn(text_of(item), ":")));
}

/* Guards against a name that the request gives in some way that we did not read. */
static presence presence_of_new(const create_notes *self, const char *name)
{
    const bool made_up = strspn(name, "0123456789abcdef") == 64 && !name[64];
    return made_up && !self->source_unknown && !strstr(self->text, name) ? ANONYMOUS : UNKNOWN;
}

static void add_mounted(create_notes *self, const cJSON *container, bool is_source)
{
    RC_JSON_EACH (mount, rc_json_get(container, "Mounts")) {
        const char *name = rc_json_string(mount, "Name", "");
        if (strcmp(rc_json_string(mount, "Type", ""), "volume") == 0 && *name)
            add_volume(self, name, strlen(name), is_source ? PRESENT : presence_of_new(self, name));
    }
}

static void note_lookup_error(create_notes *self, const rl_reply *reply)
{
    if (!self->lookup_error)
        self->lookup_error = rc_strdup(reply->problem);
}

static void inspect(rl_exchange *exchange, rc_resource_kind kind, const char *name,
                    rl_query_done done)
{
    rl_query_start(&exchange->query, &exchange->relay->engine, rl_inspect_routes[kind], name, done,
                   exchange);
}

static void look_before(rl_exchange *exchange);

static void on_volume_before(void *arg, const rl_reply *reply)
{
    rl_exchange *exchange = arg;
    create_notes *self = exchange->notes;
    volume *asked = self->volumes.items[self->next++];
    /* One of its own may go before the create arrives, and so be made again. */
    if (reply->status == 404 || rl_inventory_own(exchange->relay, RC_RESOURCE_VOLUME, asked->name))
        asked->presence = ABSENT;
    else
        asked->presence = reply->status == 200 ? PRESENT : UNKNOWN;
    if (asked->presence == UNKNOWN)
        note_lookup_error(self, reply);
    look_before(exchange);
}

static void on_source(void *arg, const rl_reply *reply)
{
    rl_exchange *exchange = arg;
    create_notes *self = exchange->notes;
    free(self->sources.items[--self->sources.count]);
    add_mounted(self, reply->json, true);
    if (reply->status != 200) {
        self->source_unknown = true;
        note_lookup_error(self, reply);
    }
    look_before(exchange);
}

/* Volumes come last, so that little time passes between their look-up and the create. */
static void look_before(rl_exchange *exchange)
{
    create_notes *self = exchange->notes;
    const volume *next = self->next < self->volumes.count ? self->volumes.items[self->next] : NULL;
    if (self->sources.count > 0)
        inspect(exchange, RC_RESOURCE_CONTAINER, self->sources.items[self->sources.count - 1],
                on_source);
    else if (next && next->presence == UNCHECKED)
        inspect(exchange, RC_RESOURCE_VOLUME, next->name, on_volume_before);
    else
        rl_exchange_send(exchange);
}

static void before(rl_exchange *exchange)
{
    const rc_buf *body = &rc_call_request(exchange->call)->body;
    create_notes *self = exchange->notes = rc_alloc(sizeof *self);
    self->text = rc_buf_text(body);
    self->request = rc_json_parse(self->text, body->length);
    if (rc_call_type_of(exchange->call) == RC_CALL_CONTAINER_CREATE) {
        /* Engines before API 1.24 had these keys at the top, and many still read them there. */
        const cJSON *config = field(self->request, "HostConfig");
        self->host_config = cJSON_IsObject(config) ? config : self->request;
        read_host_config(self, self->host_config);
        rl_bindings_move(exchange, self->host_config);
    } else if (rc_call_type_of(exchange->call) == RC_CALL_VOLUME_CREATE) {
        const char *name = text_of(field(self->request, "Name"));
        add_named(self, name, strlen(name));
    }
    look_before(exchange);
}

static void enter_container(const rl_exchange *exchange)
{
    const create_notes *self = exchange->notes;
    const char *name = rl_name_in(self->inspected);
    rl_object *container = rl_inventory_enter(
        exchange->relay,
        &(rc_birth){.kind = RC_RESOURCE_CONTAINER,
                    .id = self->id,
                    .name = name ? name : rc_request_param(rc_call_request(exchange->call), "name"),
                    .labels = rc_json_get(rc_json_get(self->inspected, "Config"), "Labels"),
                    .auto_remove = rc_json_bool(rc_json_get(self->inspected, "HostConfig"),
                                                "AutoRemove", false),
                    .seq = rc_call_seq(exchange->call)});
    rl_inventory_update(exchange->relay, container, self->inspected);
    rl_ports_enter(exchange->relay, self->id, self->host_config);
    rl_record_container(exchange->relay, exchange->call, self->inspected);
    rc_call_set_container(exchange->call, self->id);
}

static void look_after(rl_exchange *exchange);

static void report_unknown_volume(const rl_exchange *exchange, const char *name)
{
    const create_notes *self = exchange->notes;
    rc_ledger_append_error(exchange->relay->ledger,
                           "cannot tell whether call #%" PRIu64
                           " made the volume %.200s, so it was not removed%s%s",
                           rc_call_seq(exchange->call), name, self->lookup_error ? ": " : "",
                           self->lookup_error ? self->lookup_error : "");
}

static void on_volume_after(void *arg, const rl_reply *reply)
{
    rl_exchange *exchange = arg;
    create_notes *self = exchange->notes;
    const volume *asked = self->volumes.items[self->next++];
    const bool exists = reply->status == 200 || (reply->status != 404 && self->status / 100 == 2);
    if (exists && asked->presence != UNKNOWN) {
        rl_inventory_enter(exchange->relay,
                           &(rc_birth){.kind = RC_RESOURCE_VOLUME,
                                       .id = asked->name,
                                       .name = asked->name,
                                       .labels = rc_json_get(reply->json, "Labels"),
                                       .anonymous = asked->presence == ANONYMOUS,
                                       .seq = rc_call_seq(exchange->call)});
    } else if (exists && !rl_inventory_own(exchange->relay, RC_RESOURCE_VOLUME, asked->name)) {
        report_unknown_volume(exchange, asked->name);
    }
    look_after(exchange);
}

/* The container is entered last: until then, a call that would remove it waits for this one. */
static void look_after(rl_exchange *exchange)
{
    create_notes *self = exchange->notes;
    for (; self->next < self->volumes.count; self->next++) {
        const volume *next = self->volumes.items[self->next];
        if (next->presence != PRESENT) {
            inspect(exchange, RC_RESOURCE_VOLUME, next->name, on_volume_after);
            return;
        }
    }
    if (self->id)
        enter_container(exchange);
    rl_exchange_answer(exchange);
}

static void on_inspected(void *arg, const rl_reply *reply)
{
    rl_exchange *exchange = arg;
    create_notes *self = exchange->notes;
    if (reply->status == 200) {
        self->inspected = cJSON_Duplicate(reply->json, true);
        add_mounted(self, reply->json, false);
    } else if (reply->status == 404) {
        rc_ledger_note(exchange->relay->ledger,
                       (rc_note){RC_NOTE_VOLUMES_UNKNOWN, .subject = self->id});
    } else {
        rc_ledger_error(exchange->relay->ledger, "%s", reply->problem);
        rc_ledger_append_error(exchange->relay->ledger,
                               "the anonymous volumes of the container %.12s, if it has any, are "
                               "unknown, and were not removed",
                               self->id);
    }
    look_after(exchange);
}

static void on_looked_for(void *arg, const rl_reply *reply)
{
    rl_exchange *exchange = arg;
    const char *id = rl_found_id(reply, RC_RESOURCE_CONTAINER);
    if (id && !rl_inventory_own(exchange->relay, RC_RESOURCE_CONTAINER, id))
        rc_ledger_append_error(exchange->relay->ledger,
                               "the engine failed call #%" PRIu64 ", yet has a container %.12s of "
                               "that name; it may be someone else's, so it was not removed",
                               rc_call_seq(exchange->call), id);
    look_after(exchange);
}

/* Labels are given only to a new volume, so one that lacks them was made by someone quicker. */
static bool has_labels_asked_for(const create_notes *self, const cJSON *made)
{
    RC_JSON_EACH (label, field(self->request, "Labels")) {
        if (label->string && !rc_json_get(rc_json_get(made, "Labels"), label->string))
            return false;
    }
    return true;
}

static void after_volume(create_notes *self, const rl_reply *reply)
{
    const char *name = rl_found_id(reply, RC_RESOURCE_VOLUME);
    if (!name) {
        if (reply->status < 500)
            rc_vec_free(&self->volumes, free);
        return;
    }
    volume *made = add_volume(self, name, strlen(name), presence_of_new(self, name));
    if (!has_labels_asked_for(self, reply->json))
        made->presence = PRESENT;
}

static void after(rl_exchange *exchange, const rl_reply *reply)
{
    create_notes *self = exchange->notes;
    const rc_call_type type = rc_call_type_of(exchange->call);
    const char *id = rl_found_id(reply, type == RC_CALL_VOLUME_CREATE ? RC_RESOURCE_VOLUME
                                                                      : RC_RESOURCE_CONTAINER);
    const char *name = rc_request_param(rc_call_request(exchange->call), "name");
    self->status = reply->status;
    self->next = 0;
    if (reply->status / 100 == 2 && !id)
        rc_ledger_append_error(exchange->relay->ledger,
                               "the engine's answer to call #%" PRIu64
                               " (%s) does not say what it made, so that was not removed",
                               rc_call_seq(exchange->call), rc_calls[type].name);
    if (type == RC_CALL_VOLUME_CREATE) {
        after_volume(self, reply);
    } else if (type == RC_CALL_NETWORK_CREATE) {
        if (id)
            rl_inventory_enter(exchange->relay,
                               &(rc_birth){.kind = RC_RESOURCE_NETWORK,
                                           .id = id,
                                           .name = text_of(field(self->request, "Name")),
                                           .labels = field(self->request, "Labels"),
                                           .seq = rc_call_seq(exchange->call)});
    } else if (id) {
        self->id = rc_strdup(id);
        inspect(exchange, RC_RESOURCE_CONTAINER, id, on_inspected);
        return;
    } else if (reply->status >= 500 && name && *name) {
        inspect(exchange, RC_RESOURCE_CONTAINER, name, on_looked_for);
        return;
    } else if (reply->status == 409) {
        /* A failed create can leave named volumes, but one that lost its name has made none. */
        rc_vec_free(&self->volumes, free);
    }
    look_after(exchange);
}

static void release(rl_exchange *exchange)
{
    create_notes *self = exchange->notes;
    cJSON_Delete(self->request);
    cJSON_Delete(self->inspected);
    rc_vec_free(&self->sources, free);
    rc_vec_free(&self->volumes, free);
    free(self->lookup_error);
    free(self->id);
    free(self);
}

const rl_follower rl_create_follower = {before, after, release, NULL, NULL};
