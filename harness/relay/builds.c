/* Follows the calls that make images: build, commit and import.
 *
 * The classic builder names each step's container in its output, where the step itself can print
 * the same words. The first that is named is real, since no step has run by then. A step can only
 * name a container that exists while it runs, whereas the builder makes the next one after the step
 * has ended. So a container is this build's if the engine says that it was made after all the
 * earlier ones ended, and that it is set up as a step's is.
 *
 * Podman's builder names no container, and its Docker-compatible API does not show them. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "ledger/tags.h"
#include "relay/inventory.h"
#include "relay/made.h"
#include "scenario/names.h"

#define RUNNING_IN " ---> Running in "
#define LIST_PODMANS_STEPS "GET /v4.0.0/libpod/containers/json?all=1&external=1"
/* For an event that is on its way, and for the engine to clear a cancelled step away. */
#define EVENT_WAIT_US ((uint64_t)500 * 1000)
#define CANCEL_WAIT_US ((uint64_t)10 * 1000 * 1000)

enum {
    SHORT_ID = 12,
    MOST_NAMED = 10000,
    AGAIN_MS = 10,
    KILLED = 137,
};

/* Times are as rl_time_parse gives them. */
typedef struct build_notes {
    rl_made made;
    cJSON *listed;
    rc_buf line;
    rc_vec steps; /* short ids, as the output gives them */
    size_t next;
    double last_end;
    uint64_t answered_us;
    rc_timer *again;
} build_notes;

static void inspect(rl_exchange *exchange, const char *route, const char *what, rl_query_done done)
{
    rl_query_start(&exchange->query, &exchange->relay->engine, route, what, done, exchange);
}

static bool is_build(const rl_exchange *exchange)
{
    return rc_call_is(rc_call_type_of(exchange->call), RC_BUILDS);
}

static void send_call(void *exchange)
{
    rl_exchange_send(exchange);
}

static void on_listed(void *arg, const rl_reply *reply)
{
    build_notes *self = ((rl_exchange *)arg)->notes;
    self->made.listed = self->listed = rl_made_keep_list(reply);
    rl_made_look_before(&self->made, send_call, arg);
}

static void before(rl_exchange *exchange)
{
    const rc_request *request = rc_call_request(exchange->call);
    build_notes *self = exchange->notes = rc_alloc(sizeof *self);
    rl_made_init(&self->made, exchange);
    self->line = RC_BUF(64 * RC_KIB);
    exchange->relay->builds++;
    RC_EACH (i, const rc_pair *, pair, &request->query) {
        if (strcmp(pair->name, is_build(exchange) ? "t" : "repo") == 0)
            rl_made_add_name(&self->made, pair->value,
                             is_build(exchange) ? NULL : rc_request_param(request, "tag"));
    }
    if (is_build(exchange) && rl_asks_for_buildkit(request))
        inspect(exchange, RL_LIST_IMAGES, NULL, on_listed);
    else
        rl_made_look_before(&self->made, send_call, exchange);
}

bool rl_asks_for_buildkit(const rc_request *build)
{
    const char *version = rc_request_param(build, "version");
    return version && strcmp(version, "2") == 0;
}

static void take_message(const rl_exchange *exchange)
{
    build_notes *self = exchange->notes;
    cJSON *message = rc_json_parse(rc_buf_text(&self->line), self->line.length);
    const char *output = rc_json_string(message, "stream", "");
    if (rc_starts_with(output, RUNNING_IN) &&
        rl_is_id_line(output + strlen(RUNNING_IN), SHORT_ID) && self->steps.count <= MOST_NAMED)
        rc_vec_push(&self->steps, rc_strndup(output + strlen(RUNNING_IN), SHORT_ID));
    /* A quiet build says nothing but its image's id, unless it fails. */
    if (rc_request_flag(rc_call_request(exchange->call), "q") && self->steps.count == 0)
        rl_made_note_result(&self->made, output);
    rl_made_note_result(&self->made, rc_json_string(rc_json_get(message, "aux"), "ID", ""));
    rl_made_note_result(&self->made, rc_json_string(message, "status", ""));
    rl_made_note_result(&self->made, rc_json_string(message, "Id", ""));
    self->made.failed = self->made.failed || rc_json_get(message, "errorDetail");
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
        if (rl_is_id_line(volume, RC_ID_LENGTH))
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
        rc_vec_push(&self->made.images, rc_strdup(image));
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

static void answer(void *exchange)
{
    rl_exchange_answer(exchange);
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
    rl_made_look_after(&self->made, answer, exchange);
}

/* Nothing says which build such a container is from, so it is only named. */
static void on_podmans_steps(void *arg, const rl_reply *reply)
{
    const rl_exchange *exchange = arg;
    const build_notes *self = exchange->notes;
    rc_ledger *ledger = exchange->relay->ledger;
    if (reply->status != 200)
        rc_ledger_append_error(ledger, "cannot tell whether call #%" PRIu64 " left a container: %s",
                               rc_call_seq(exchange->call), reply->problem);
    RC_JSON_EACH (container, reply->status == 200 ? reply->json : NULL) {
        if (strcmp(rc_json_string(container, "State", ""), "storage") == 0 &&
            created_of(container) >= self->made.began)
            rc_ledger_append_error(ledger,
                                   "call #%" PRIu64 " did not ask for forcerm, and Podman has kept "
                                   "the build container %.12s; it may be another build's, so it "
                                   "was not removed",
                                   rc_call_seq(exchange->call),
                                   rc_json_string(container, "Id", ""));
    }
    look_at_steps(arg);
}

static bool may_keep_a_step(const rl_exchange *exchange)
{
    const build_notes *self = exchange->notes;
    return is_build(exchange) && !rc_request_flag(rc_call_request(exchange->call), "forcerm") &&
           (self->made.failed || !self->made.result || !removes_steps(exchange));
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
    self->made.failed = self->made.failed || reply->status / 100 != 2;
    self->answered_us = rc_now_us();
    self->made.cut_short = exchange->left;
    if (exchange->relay->podman && may_keep_a_step(exchange))
        inspect(exchange, LIST_PODMANS_STEPS, NULL, on_podmans_steps);
    else
        look_at_steps(exchange);
}

static void release(rl_exchange *exchange)
{
    build_notes *self = exchange->notes;
    exchange->relay->builds--;
    if (exchange->relay->builds == 0)
        rc_map_free(&exchange->relay->destroyed, free);
    rl_made_free(&self->made);
    cJSON_Delete(self->listed);
    rc_vec_free(&self->steps, free);
    rc_timer_cancel(&self->again);
    rc_buf_free(&self->line);
    free(self);
}

const rl_follower rl_build_follower = {before, after, release, watch, NULL};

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
