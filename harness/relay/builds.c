/* Follows the calls that make images: build, commit and import.
 *
 * The classic builder names each step's container in its output, where the step itself can print
 * the same words. The first that is named is real, since no step has run by then. A step can only
 * name a container that exists while it runs, whereas the builder makes the next one after the step
 * has ended. So a container is this build's if the engine says that it was made after all the
 * earlier ones ended, and that it is set up as a step's is. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/json.h"
#include "base/text.h"
#include "ledger/tags.h"
#include "relay/exchange.h"
#include "relay/inventory.h"
#include "scenario/names.h"

#define RUNNING_IN " ---> Running in "
#define INSPECT_IMAGE "GET /images/*/json"
/* For an event that is on its way, and for the engine to clear a cancelled step away. */
#define EVENT_WAIT_US ((uint64_t)500 * 1000)
#define CANCEL_WAIT_US ((uint64_t)10 * 1000 * 1000)

enum {
    SHORT_ID = 12,
    MOST_NAMED = 10000,
    AGAIN_MS = 10,
    KILLED = 137,
};

typedef struct name {
    char *text;
    char *before; /* the image that had it */
    bool unknown; /* the look-up of that failed */
} name;

/* Times are as rl_time_parse gives them. */
typedef struct build_notes {
    double began;
    rc_vec names;
    rc_buf line;
    rc_vec steps;  /* short ids, as the output gives them */
    rc_vec images; /* ids that are still to be looked at */
    char *result;
    bool failed;
    size_t next; /* of the names or the steps */
    double last_end;
    uint64_t answered_us;
    rc_timer *again;
} build_notes;

static void inspect(rl_exchange *exchange, const char *route, const char *what, rl_query_done done)
{
    rl_query_start(&exchange->query, &exchange->relay->engine, route, what, done, exchange);
}

static void look_before(rl_exchange *exchange);

static void on_name_before(void *arg, const rl_reply *reply)
{
    build_notes *self = ((rl_exchange *)arg)->notes;
    name *asked = self->names.items[self->next++];
    asked->before = rc_strdup_maybe(rc_image_digits(rl_found_id(reply, RC_RESOURCE_IMAGE)));
    asked->unknown = !asked->before && reply->status != 404;
    look_before(arg);
}

static void look_before(rl_exchange *exchange)
{
    const build_notes *self = exchange->notes;
    if (self->next < self->names.count)
        inspect(exchange, INSPECT_IMAGE, ((name *)self->names.items[self->next])->text,
                on_name_before);
    else
        rl_exchange_send(exchange);
}

static void add_name(build_notes *self, const char *repository, const char *tag)
{
    char *normal = rc_reference_tagged(repository, tag);
    if (!normal)
        return;
    name *added = rc_alloc(sizeof *added);
    added->text = normal;
    rc_vec_push(&self->names, added);
}

static bool is_build(const rl_exchange *exchange)
{
    return rc_call_is(rc_call_type_of(exchange->call), RC_BUILDS);
}

static void before(rl_exchange *exchange)
{
    const rc_request *request = rc_call_request(exchange->call);
    build_notes *self = exchange->notes = rc_alloc(sizeof *self);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    self->began = (double)((int64_t)now.tv_sec * 1000000000 + now.tv_nsec);
    self->line = RC_BUF(64 * RC_KIB);
    exchange->relay->builds++;
    RC_EACH (i, const rc_pair *, pair, &request->query) {
        if (strcmp(pair->name, is_build(exchange) ? "t" : "repo") == 0)
            add_name(self, pair->value,
                     is_build(exchange) ? NULL : rc_request_param(request, "tag"));
    }
    look_before(exchange);
}

/* Whether `text` is `lead`, so many hexadecimal digits, and perhaps a newline. */
static bool is_id_after(const char *text, const char *lead, size_t digits)
{
    if (!rc_starts_with(text, lead))
        return false;
    text += strlen(lead);
    return strspn(text, "0123456789abcdef") == digits &&
           (!text[digits] || strcmp(text + digits, "\n") == 0);
}

static void note_image(build_notes *self, const char *id)
{
    if (!is_id_after(id, "sha256:", RC_ID_LENGTH) || self->images.count >= MOST_NAMED)
        return;
    free(self->result);
    self->result = rc_strndup(rc_image_digits(id), RC_ID_LENGTH);
    rc_vec_push(&self->images, rc_strdup(self->result));
}

static void take_message(const rl_exchange *exchange)
{
    build_notes *self = exchange->notes;
    cJSON *message = rc_json_parse(rc_buf_text(&self->line), self->line.length);
    const char *output = rc_json_string(message, "stream", "");
    if (is_id_after(output, RUNNING_IN, SHORT_ID) && self->steps.count <= MOST_NAMED)
        rc_vec_push(&self->steps, rc_strndup(output + strlen(RUNNING_IN), SHORT_ID));
    /* A quiet build says nothing but its image's id, unless it fails. */
    if (rc_request_flag(rc_call_request(exchange->call), "q") && self->steps.count == 0)
        note_image(self, output);
    note_image(self, rc_json_string(rc_json_get(message, "aux"), "ID", ""));
    note_image(self, rc_json_string(message, "status", ""));
    note_image(self, rc_json_string(message, "Id", ""));
    self->failed = self->failed || rc_json_get(message, "errorDetail");
    cJSON_Delete(message);
    rc_buf_clear(&self->line);
}

static void watch(rl_exchange *exchange, const char *data, size_t length)
{
    build_notes *self = exchange->notes;
    for (const char *newline; (newline = memchr(data, '\n', length));) {
        const size_t used = (size_t)(newline + 1 - data);
        rc_buf_add(&self->line, data, used);
        take_message(exchange);
        data += used;
        length -= used;
    }
    rc_buf_add(&self->line, data, length);
}

static double created_of(const cJSON *inspected)
{
    return rl_time_parse(rc_json_string(inspected, "Created", ""));
}

static void record_name(const rl_exchange *exchange, const char *text, const char *from,
                        const rl_reply *reply)
{
    rc_ledger_tag_changed(
        exchange->relay->ledger,
        &(rc_tag_change){text, from, rc_image_digits(rl_found_id(reply, RC_RESOURCE_IMAGE)),
                         rc_json_get(rc_json_get(reply->json, "Config"), "Labels"),
                         rc_call_seq(exchange->call)});
}

static void report_unfollowed(const rl_exchange *exchange, const char *image)
{
    if (rc_ledger_checks(exchange->relay->ledger, RC_RESOURCE_IMAGE))
        rc_ledger_append_error(exchange->relay->ledger,
                               "cannot follow, and will not remove, the image %.200s", image);
}

static void look_at_images(rl_exchange *exchange);

/* One that is older than the call came from the cache, or is a base. */
static void on_image(void *arg, const rl_reply *reply)
{
    rl_exchange *exchange = arg;
    build_notes *self = exchange->notes;
    char *id = self->images.items[--self->images.count];
    const char *parent = rc_image_digits(rc_json_string(reply->json, "Parent", ""));
    const double created = created_of(reply->json);
    if (reply->status != 200 && reply->status != 404)
        report_unfollowed(exchange, id);
    if (created >= self->began && rl_images_enter(exchange->relay, id, created)) {
        if (self->names.count == 0 && !self->failed && self->result &&
            strcmp(id, self->result) == 0)
            record_name(exchange, id, NULL, reply);
        if (rc_is_hex(parent))
            rc_vec_push(&self->images, rc_strdup(parent));
    }
    free(id);
    look_at_images(exchange);
}

static void look_at_images(rl_exchange *exchange)
{
    const build_notes *self = exchange->notes;
    if (self->images.count > 0)
        inspect(exchange, INSPECT_IMAGE, self->images.items[self->images.count - 1], on_image);
    else
        rl_exchange_answer(exchange);
}

static void look_at_names(rl_exchange *exchange);

static void on_name_after(void *arg, const rl_reply *reply)
{
    rl_exchange *exchange = arg;
    build_notes *self = exchange->notes;
    const name *asked = self->names.items[self->next++];
    const char *id = rc_image_digits(rl_found_id(reply, RC_RESOURCE_IMAGE));
    /* A client that has left may not have stayed for the id. */
    const bool ours = id && !self->failed &&
                      ((self->result && strcmp(id, self->result) == 0) ||
                       (exchange->left && created_of(reply->json) >= self->began));
    if (ours ? asked->unknown : !id && reply->status != 404) {
        report_unfollowed(exchange, asked->text);
    } else if (ours) {
        record_name(exchange, asked->text, asked->before, reply);
        rc_vec_push(&self->images, rc_strdup(id));
    }
    look_at_names(exchange);
}

static void look_at_names(rl_exchange *exchange)
{
    const build_notes *self = exchange->notes;
    if (self->next < self->names.count)
        inspect(exchange, INSPECT_IMAGE, ((name *)self->names.items[self->next])->text,
                on_name_after);
    else
        look_at_images(exchange);
}

static bool is_next_step(const build_notes *self, const char *named, const cJSON *container)
{
    const cJSON *log = rc_json_get(rc_json_get(container, "HostConfig"), "LogConfig");
    const char *image = rc_json_string(rc_json_get(container, "Config"), "Image", "");
    return rc_starts_with(rc_json_string(container, "Id", ""), named) &&
           created_of(container) >= self->last_end &&
           (!*image || rc_starts_with(image, "sha256:")) &&
           strcmp(rc_json_string(log, "Type", ""), "none") == 0;
}

/* A step has no volumes but those that its image asks for. */
static void enter_step(const rl_exchange *exchange, const cJSON *container)
{
    build_notes *self = exchange->notes;
    const cJSON *state = rc_json_get(container, "State");
    const char *image = rc_image_digits(rc_json_string(container, "Image", ""));
    const uint64_t seq = rc_call_seq(exchange->call);
    const double finished = rl_time_parse(rc_json_string(state, "FinishedAt", ""));
    RC_JSON_EACH (mount, rc_json_get(container, "Mounts")) {
        const char *volume = rc_json_string(mount, "Name", "");
        if (is_id_after(volume, "", RC_ID_LENGTH))
            rl_inventory_enter(exchange->relay, &(rc_birth){.kind = RC_RESOURCE_VOLUME,
                                                            .id = volume,
                                                            .name = volume,
                                                            .anonymous = true,
                                                            .seq = seq});
    }
    rl_object *step = rl_inventory_enter(
        exchange->relay,
        &(rc_birth){.kind = RC_RESOURCE_CONTAINER,
                    .id = rc_json_string(container, "Id", ""),
                    .name = rl_name_in(container),
                    .labels = rc_json_get(rc_json_get(container, "Config"), "Labels"),
                    .seq = seq});
    rl_inventory_update(exchange->relay, step, container);
    if (rc_is_hex(image))
        rc_vec_push(&self->images, rc_strdup(image));
    self->last_end = finished > 0 ? finished : created_of(container);
    if (rc_json_bool(state, "Running", false))
        self->last_end = INFINITY;
}

/* The engine kills and removes the step that runs when its client leaves. */
static bool is_being_cancelled(const rl_exchange *exchange, const cJSON *container)
{
    const cJSON *state = rc_json_get(container, "State");
    return exchange->left &&
           (rc_json_bool(state, "Running", false) || rc_json_int(state, "ExitCode", 0) == KILLED);
}

static bool removes_steps(const rl_exchange *exchange)
{
    const rc_request *request = rc_call_request(exchange->call);
    const char *rm = rc_request_param(request, "rm");
    return !rm || !*rm || rc_flag_value(rm) || rc_request_flag(request, "forcerm");
}

/* One that the builder removes has ended by then, and the next is made later. */
static void note_removed_step(const rl_exchange *exchange, const char *named, double destroyed)
{
    build_notes *self = exchange->notes;
    rc_ledger *ledger = exchange->relay->ledger;
    const rc_birth birth = {
        .kind = RC_RESOURCE_CONTAINER, .id = named, .seq = rc_call_seq(exchange->call)};
    rc_ledger_gone(ledger, rc_ledger_made(ledger, &birth), birth.seq);
    if (removes_steps(exchange) && destroyed > self->last_end)
        self->last_end = destroyed;
}

static void look_at_steps(void *arg);

static void on_step(void *arg, const rl_reply *reply)
{
    rl_exchange *exchange = arg;
    build_notes *self = exchange->notes;
    const char *named = self->steps.items[self->next];
    const double *destroyed = rc_map_get(&exchange->relay->destroyed, named);
    const uint64_t waited_us = rc_now_us() - self->answered_us;
    const bool ours = reply->status == 200 && is_next_step(self, named, reply->json);
    if (ours ? is_being_cancelled(exchange, reply->json) && waited_us < CANCEL_WAIT_US
             : reply->status == 404 && !destroyed && waited_us < EVENT_WAIT_US) {
        rc_timer_start(&self->again, exchange->relay->engine.loop, AGAIN_MS, look_at_steps,
                       exchange);
        return;
    }
    if (ours)
        enter_step(exchange, reply->json);
    else if (destroyed)
        note_removed_step(exchange, named, *destroyed);
    else if (reply->status != 200 && reply->status != 404)
        rc_ledger_append_error(exchange->relay->ledger,
                               "cannot tell whether call #%" PRIu64 " left the container %s: %s",
                               rc_call_seq(exchange->call), named, reply->problem);
    self->next = reply->status ? self->next + 1 : self->steps.count;
    look_at_steps(exchange);
}

static void look_at_steps(void *arg)
{
    rl_exchange *exchange = arg;
    build_notes *self = exchange->notes;
    if (self->next < self->steps.count) {
        inspect(exchange, rl_inspect_routes[RC_RESOURCE_CONTAINER], self->steps.items[self->next],
                on_step);
        return;
    }
    self->next = 0;
    look_at_names(exchange);
}

static void after(rl_exchange *exchange, const rl_reply *reply)
{
    build_notes *self = exchange->notes;
    take_message(exchange);
    if (self->steps.count > MOST_NAMED)
        rc_ledger_append_error(exchange->relay->ledger,
                               "call #%" PRIu64 " named more than %d steps; the containers of the "
                               "rest are unknown, and were not removed",
                               rc_call_seq(exchange->call), MOST_NAMED);
    self->failed = self->failed || reply->status / 100 != 2;
    self->answered_us = rc_now_us();
    self->next = 0;
    look_at_steps(exchange);
}

static void release(rl_exchange *exchange)
{
    build_notes *self = exchange->notes;
    exchange->relay->builds--;
    if (exchange->relay->builds == 0)
        rc_map_free(&exchange->relay->destroyed, free);
    RC_EACH (i, name *, each, &self->names) {
        free(each->text);
        free(each->before);
    }
    rc_vec_free(&self->names, free);
    rc_vec_free(&self->steps, free);
    rc_vec_free(&self->images, free);
    rc_timer_cancel(&self->again);
    rc_buf_free(&self->line);
    free(self->result);
    free(self);
}

const rl_follower rl_build_follower = {before, after, release, watch};

void rl_builds_on_destroy(rl_relay *relay, const char *container, double time)
{
    if (relay->builds == 0)
        return;
    char *key = rc_strndup(container, strnlen(container, SHORT_ID));
    double *when = rc_alloc(sizeof *when);
    *when = time;
    free(rc_map_put(&relay->destroyed, key, when));
    free(key);
}
