/* Follows the names that the program gives to images, and undoes them at the end. A name is the
 * program's for as long as it means the image that the program gave it to. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "ledger/tags.h"
#include "relay/exchange.h"
#include "scenario/names.h"

#define INSPECT "GET /images/*/json"

static const char *image_in(const rl_reply *reply)
{
    return rc_image_digits(rl_found_id(reply, RC_RESOURCE_IMAGE));
}

/* A run that does not check images keeps its verdict, whatever becomes of them. */
static void report(const rl_relay *relay, const char *what, const char *name, const char *why)
{
    if (rc_ledger_checks(relay->ledger, RC_RESOURCE_IMAGE))
        rc_ledger_append_error(relay->ledger, "%s %.200s: %s", what, name, why);
}

typedef struct tag_notes {
    char *image; /* that the call's target means */
    cJSON *labels;
    char *name;   /* the new one; NULL for a delete, or if it is no reference */
    char *before; /* the image that had it */
    char *lookup_error;
} tag_notes;

static void on_name_before(void *arg, const rl_reply *reply)
{
    rl_exchange *exchange = arg;
    tag_notes *self = exchange->notes;
    self->before = rc_strdup_maybe(image_in(reply));
    if (!self->before && reply->status != 404)
        self->lookup_error = rc_strdup(reply->problem);
    rl_exchange_send(exchange);
}

static void on_target(void *arg, const rl_reply *reply)
{
    rl_exchange *exchange = arg;
    tag_notes *self = exchange->notes;
    self->image = rc_strdup_maybe(image_in(reply));
    self->labels = cJSON_Duplicate(rc_json_get(rc_json_get(reply->json, "Config"), "Labels"), true);
    if (!self->image)
        self->lookup_error = rc_strdup(reply->problem);
    if (self->image && self->name)
        rl_query_start(&exchange->query, &exchange->relay->engine, INSPECT, self->name,
                       on_name_before, exchange);
    else
        rl_exchange_send(exchange);
}

static void before(rl_exchange *exchange)
{
    const rc_request *request = rc_call_request(exchange->call);
    tag_notes *self = exchange->notes = rc_alloc(sizeof *self);
    if (rc_call_type_of(exchange->call) == RC_CALL_IMAGE_TAG)
        self->name = rc_reference_tagged(rc_request_param(request, "repo"),
                                         rc_request_param(request, "tag"));
    rl_query_start(&exchange->query, &exchange->relay->engine, INSPECT,
                   rc_call_target(exchange->call), on_target, exchange);
}

static void record_tag(const rl_exchange *exchange)
{
    const tag_notes *self = exchange->notes;
    if (self->image)
        rc_ledger_tag_forget(exchange->relay->ledger, self->image);
    if (self->name && !self->lookup_error)
        rc_ledger_tag_changed(exchange->relay->ledger,
                              &(rc_tag_change){self->name, self->before, self->image, self->labels,
                                               rc_call_seq(exchange->call)});
    else
        report(exchange->relay, "cannot follow, and will not remove, a tag of",
               rc_call_target(exchange->call),
               self->lookup_error ? self->lookup_error : "its name is not understood");
}

static void record_delete(const rl_exchange *exchange, const cJSON *removed)
{
    const tag_notes *self = exchange->notes;
    RC_JSON_EACH (item, removed) {
        char *name = rc_reference_normal(rc_json_string(item, "Untagged", ""));
        if (name)
            rc_ledger_tag_changed(
                exchange->relay->ledger,
                &(rc_tag_change){name, self->image, .seq = rc_call_seq(exchange->call)});
        free(name);
    }
}

static void after(rl_exchange *exchange, const rl_reply *reply)
{
    if (reply->status / 100 == 2 && rc_call_type_of(exchange->call) == RC_CALL_IMAGE_TAG)
        record_tag(exchange);
    else if (reply->status / 100 == 2)
        record_delete(exchange, reply->json);
    rl_exchange_answer(exchange);
}

static void release(rl_exchange *exchange)
{
    tag_notes *self = exchange->notes;
    cJSON_Delete(self->labels);
    free(self->image);
    free(self->name);
    free(self->before);
    free(self->lookup_error);
    free(self);
}

const rl_follower rl_tag_follower = {before, after, release, NULL, NULL};

typedef struct walk walk;
struct walk {
    rl_relay *relay;
    rl_query *query;
    rc_vec names;
    size_t next;
    bool (*takes)(const rc_tag *tag);
    /* Gets each of those that is as the program left it, and ends in look_at_next. */
    void (*visit)(walk *self, const rc_tag *tag, const cJSON *image);
    rc_callback done;
    void *arg;
};

static const char *current_name(const walk *self)
{
    return self->names.items[self->next - 1];
}

static void look_at_next(walk *self);

static void on_looked(void *arg, const rl_reply *reply)
{
    walk *self = arg;
    rc_ledger *ledger = self->relay->ledger;
    const char *name = current_name(self);
    const char *image = image_in(reply);
    const rc_tag *tag = rc_ledger_tag(ledger, name);
    if (!image && reply->status != 404) {
        report(self->relay, "cannot look at the image", name, reply->problem);
        self->next = reply->status ? self->next : self->names.count;
    } else if (tag && !image && tag->now) {
        rc_ledger_tag_changed(ledger, &(rc_tag_change){.name = name});
    } else if (tag && image && (!tag->now || strcmp(image, tag->now) != 0)) {
        rc_ledger_tag_forget(ledger, name);
    }
    tag = image || reply->status == 404 ? rc_ledger_tag(ledger, name) : NULL;
    if (tag && self->visit)
        self->visit(self, tag, reply->json);
    else
        look_at_next(self);
}

static void look_at_next(walk *self)
{
    while (self->next < self->names.count) {
        const rc_tag *tag = rc_ledger_tag(self->relay->ledger, self->names.items[self->next++]);
        if (tag && self->takes(tag)) {
            rl_query_start(&self->query, &self->relay->engine, INSPECT, tag->name, on_looked, self);
            return;
        }
    }
    const walk over = *self;
    rc_vec_free(&self->names, free);
    free(self);
    over.done(over.arg);
}

static void start_walk(walk wanted)
{
    walk *self = rc_alloc(sizeof *self);
    *self = wanted;
    rc_ledger_list_tags(&self->names, self->relay->ledger);
    look_at_next(self);
}

static bool is_survivor(const rc_tag *tag)
{
    return tag->resource != NULL;
}

void rl_tags_review(rl_relay *relay, rc_callback done, void *arg)
{
    start_walk((walk){relay, .takes = is_survivor, .done = done, .arg = arg});
}

static void on_undone(void *arg, const rl_reply *reply)
{
    walk *self = arg;
    rc_ledger *ledger = self->relay->ledger;
    const rc_tag *tag = rc_ledger_tag(ledger, current_name(self));
    if (reply->status == 404 && tag->before && tag->now) {
        /* The image that had the name has gone, so the name is as good as new. */
        char *image = rc_strdup(tag->now);
        rc_ledger_tag_forget(ledger, current_name(self));
        rc_ledger_tag_changed(ledger, &(rc_tag_change){current_name(self), .to = image});
        free(image);
    } else if (reply->status / 100 != 2 && reply->status != 404) {
        report(self->relay, tag->before ? "not put back: image" : "left on the engine: image",
               tag->name, reply->problem);
    }
    look_at_next(self);
}

static bool was_moved(const rc_tag *tag)
{
    return tag->before && tag->was_set;
}

/* A normal reference needs no escaping in a query. */
static void put_back(walk *self, const rc_tag *tag, const cJSON *image)
{
    (void)image;
    const char *suffix = rc_reference_suffix(tag->name);
    char *route = rc_format("POST /images/*/tag?repo=%.*s&tag=%s", (int)(suffix - tag->name),
                            tag->name, suffix + 1);
    rl_query_start(&self->query, &self->relay->engine, route, tag->before, on_undone, self);
    free(route);
}

static bool is_new(const rc_tag *tag)
{
    return !tag->before;
}

/* The engine deletes an image with its last name, which only one that the program made may
 * lose. One that never had a name is left to the sweep of images. */
static void remove_name(walk *self, const rc_tag *tag, const cJSON *image)
{
    if (strcmp(tag->name, tag->now) == 0) {
        look_at_next(self);
        return;
    }
    if (cJSON_GetArraySize(rc_json_get(image, "RepoTags")) > 1 ||
        rl_images_has(self->relay, tag->now)) {
        rl_query_start(&self->query, &self->relay->engine, "DELETE /images/*?noprune=1", tag->name,
                       on_undone, self);
        return;
    }
    report(self->relay, "left on the engine: image", tag->name,
           "it is the only name of an image that may have been there before");
    look_at_next(self);
}

static void remove_new_names(void *arg)
{
    walk *second = arg;
    rc_ledger_list_tags(&second->names, second->relay->ledger);
    look_at_next(second);
}

/* Moved names go back first, so that fewer of the new ones are an image's last. */
void rl_tags_sweep(rl_relay *relay, rc_callback done, void *arg)
{
    walk *second = rc_alloc(sizeof *second);
    *second = (walk){relay, .takes = is_new, .visit = remove_name, .done = done, .arg = arg};
    start_walk((walk){relay, .takes = was_moved, .visit = put_back, .done = remove_new_names,
                      .arg = second});
}
