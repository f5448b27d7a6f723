/* Listens to the engine's events for as long as the relay is open. They tell when something of the
 * program's goes, so that a volume which someone else then makes under its name is not taken for
 * it, and when a container's ports open and close. Their end tells that the engine went away, even
 * if it is back by the verdict. */
#include <string.h>

#include "base/json.h"
#include "relay/inventory.h"
#include "relay/link.h"
#include "relay/ports.h"

/* {"event":["destroy","remove","start","die"]} */
#define EVENTS                                                                                     \
    "/events?filters=%7B%22event%22%3A%5B%22destroy%22%2C%22remove%22%2C%22start%22%2C%22die%22%"  \
    "5D%7D"

void rl_events_stop(rl_relay *relay)
{
    rl_link_close(relay->events);
    relay->events = NULL;
    rc_buf_free(&relay->event);
}

static void on_end(void *arg, const char *problem)
{
    rl_relay *relay = arg;
    if (problem)
        rc_ledger_error(relay->ledger, "%s", problem);
    rc_ledger_error(relay->ledger, "the engine at %s went away: its stream of events has ended",
                    relay->engine.url);
    relay->missed_events = true;
    rl_events_stop(relay);
}

static void on_head(void *arg, const rc_http_head *head, bool raw)
{
    (void)raw;
    const rl_relay *relay = arg;
    if (head->status == 200)
        return;
    rc_ledger_error(relay->ledger, "the engine at %s refused GET /events with status %d",
                    relay->engine.url, head->status);
    on_end(arg, NULL);
}

/* Podman says "remove" for "destroy", and gives a volume's name in place of an id. */
static void take_event(rl_relay *relay)
{
    cJSON *event = rc_json_parse(rc_buf_text(&relay->event), relay->event.length);
    const cJSON *actor = rc_json_get(event, "Actor");
    const char *action = rc_json_string(event, "Action", "");
    const char *id = rc_json_string(actor, "ID", "");
    const bool gone = strcmp(action, "destroy") == 0 || strcmp(action, "remove") == 0;
    if (!*id)
        id = rc_json_string(rc_json_get(actor, "Attributes"), "name", "");
    for (rc_resource_kind kind = 0; gone && kind < RL_KINDS; kind++) {
        if (strcmp(rc_json_string(event, "Type", ""), rc_resource_names[kind]) != 0)
            continue;
        rl_inventory_on_destroy(relay, kind, id);
        if (kind == RC_RESOURCE_CONTAINER)
            rl_builds_on_destroy(relay, id, rc_json_number(event, "timeNano", 0));
    }
    rl_ports_on_event(relay, id);
    cJSON_Delete(event);
    rc_buf_clear(&relay->event);
}

static void on_body(void *arg, const char *data, size_t length)
{
    rl_relay *relay = arg;
    for (const char *newline; (newline = memchr(data, '\n', length));) {
        const size_t used = (size_t)(newline + 1 - data);
        rc_buf_add(&relay->event, data, used);
        take_event(relay);
        data += used;
        length -= used;
    }
    rc_buf_add(&relay->event, data, length);
}

void rl_events_start(rl_relay *relay)
{
    static const rl_link_events events = {on_head, on_body, on_end, NULL};
    rc_request request;
    rc_request_init(&request, "GET", EVENTS);
    relay->event = RC_BUF(RC_MIB);
    relay->events = rl_link_open(&relay->engine, &request, &events, relay);
    rc_request_free(&request);
}
