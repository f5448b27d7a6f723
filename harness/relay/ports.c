/* Opens a container's fronts as it starts, and closes them once it has stopped. */
#include "relay/ports.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "port/port.h"
#include "relay/recorder.h"

#define DIRECT_VARIABLE "REAPCHECK_DIRECT_PORTS"
#define EVERY_V4 "0.0.0.0"
#define EVERY_V6 "::"

/* An engine whose process we cannot see most likely publishes in another network too. */
void rl_ports_init(rl_relay *relay, rc_host *host)
{
    const rc_socket *socket = rl_link_socket(relay->events);
    struct ucred engine = {0};
    if (socket)
        getsockopt(rc_socket_fd(socket), SOL_SOCKET, SO_PEERCRED, &engine,
                   &(socklen_t){sizeof engine});
    relay->host = host;
    relay->ports_direct = engine.pid == 0 || rc_flag_value(getenv(DIRECT_VARIABLE));
}

void rl_ports_enter(rl_relay *relay, const char *id, const cJSON *host_config)
{
    if (!rl_bindings_publish(relay, host_config))
        return;
    rl_published *self = rc_alloc(sizeof *self);
    *self = (rl_published){
        .relay = relay,
        .id = rc_strdup(id),
        .asked = cJSON_Duplicate(cJSON_GetObjectItem(host_config, "PortBindings"), true),
        .auto_remove = cJSON_IsTrue(cJSON_GetObjectItem(host_config, "AutoRemove"))};
    rc_map_put(&relay->published, id, self);
    rc_vec_push(&relay->all_published, self);
}

/* On the first free port of a range, or with 0 on any. NULL with errno set. */
static rl_front *open_front(rl_published *self, int port, const char *address, int first, int last)
{
    rc_host *host = self->relay->host;
    rl_front front = {.container_port = port};
    snprintf(front.address, sizeof front.address, "%s", address);
    for (int number = first; number <= last && !front.listener; number++) {
        front.number = number;
        front.listener = host->listen(host, self->id, port, address, &front.number);
    }
    if (!front.listener)
        return NULL;
    rl_front *added = rc_alloc(sizeof *added);
    *added = front;
    rc_vec_push(&self->fronts, added);
    return added;
}

static void close_fronts(rl_published *self, bool spare_seen)
{
    rc_host *host = self->relay->host;
    size_t kept = 0;
    RC_EACH (i, rl_front *, front, &self->fronts) {
        if (spare_seen && front->seen) {
            self->fronts.items[kept++] = front;
        } else {
            host->retire(host, front->listener);
            free(front);
        }
    }
    self->fronts.count = kept;
}

static bool has_fixed_front(const rl_published *self)
{
    RC_EACH (i, const rl_front *, front, &self->fronts) {
        if (front->fixed)
            return true;
    }
    return false;
}

static bool open_fixed_front(rl_published *self, int port, const cJSON *binding, rc_error *error)
{
    const char *asked = cJSON_GetStringValue(cJSON_GetObjectItem(binding, "HostIp"));
    const bool both = !asked || !*asked || strcmp(asked, EVERY_V4) == 0;
    const char *address = both ? EVERY_V4 : asked;
    int first;
    int last;
    if (!rl_binding_range(&first, &last, binding))
        return true;
    rl_front *front = open_front(self, port, address, first, last);
    if (!front)
        return rc_fail(
            error, "driver failed programming external connectivity: Bind for %.60s:%d failed: %s",
            address, first, errno == EADDRINUSE ? "port is already allocated" : strerror(errno));
    front->fixed = true;
    /* A machine may have no IPv6. */
    front = both ? open_front(self, port, EVERY_V6, front->number, front->number) : NULL;
    if (front)
        front->fixed = true;
    return true;
}

static bool open_fixed_fronts(rl_published *self, rc_error *error)
{
    if (has_fixed_front(self))
        return true;
    RC_JSON_EACH (port, self->asked) {
        if (!rl_tcp_port(port->string) || !rl_bindings_fronted(port))
            continue;
        RC_JSON_EACH (binding, port) {
            if (!open_fixed_front(self, rl_tcp_port(port->string), binding, error))
                return false;
        }
    }
    return true;
}

static bool is_fronted(const rl_published *self, int port)
{
    RC_JSON_EACH (asked, self->asked) {
        if (rl_tcp_port(asked->string) == port && !rl_bindings_fronted(asked))
            return false;
    }
    return port != 0;
}

static void stand_at(rl_published *self, int port, const cJSON *binding)
{
    const char *shown = rc_json_string(binding, "HostIp", "");
    const char *address = *shown ? shown : EVERY_V4;
    const int engine_port = (int)strtol(rc_json_string(binding, "HostPort", ""), NULL, 10);
    rl_front *found = NULL;
    int twin = 0; /* the same port at another address */
    if (engine_port == 0)
        return;
    RC_EACH (i, rl_front *, front, &self->fronts) {
        if (front->container_port != port)
            continue;
        if (strcmp(front->address, address) != 0)
            twin = front->seen ? front->number : twin;
        else if (!found && !front->seen && (front->fixed || front->engine_port == engine_port))
            found = front;
    }
    if (!found && twin)
        found = open_front(self, port, address, twin, twin);
    if (!found)
        found = open_front(self, port, address, 0, 0);
    if (found) {
        found->engine_port = engine_port;
        found->seen = true;
    }
}

static bool is_starting(const rl_published *self)
{
    RC_LIST_EACH (const rl_exchange, each, &self->relay->exchanges, link) {
        if (each->starting == self && each->phase == RL_SENT)
            return true;
    }
    return false;
}

void rl_ports_update(rl_published *published, const cJSON *inspected, uint64_t serial)
{
    const cJSON *ports = rc_json_get(rc_json_get(inspected, "NetworkSettings"), "Ports");
    const bool runs = rc_json_bool(rc_json_get(inspected, "State"), "Running", false);
    rc_error error;
    if (serial < published->serial || (!runs && is_starting(published)))
        return;
    published->serial = serial;
    RC_EACH (i, rl_front *, front, &published->fronts)
        front->seen = false;
    if (runs && cJSON_GetArraySize(ports) > 0 && !open_fixed_fronts(published, &error))
        rc_ledger_error(published->relay->ledger,
                        "the relay cannot stand at a port of the container %.12s: %s",
                        published->id, error.text);
    RC_JSON_EACH (port, runs ? ports : NULL) {
        RC_JSON_EACH (binding, is_fronted(published, rl_tcp_port(port->string)) ? port : NULL)
            stand_at(published, rl_tcp_port(port->string), binding);
    }
    close_fronts(published, true);
}

static void take_reply(rl_published *self, const rl_reply *reply, uint64_t serial)
{
    if (reply->status == 200 || reply->status == 404)
        rl_ports_update(self, reply->json, serial);
    else
        rc_ledger_error(self->relay->ledger, "%s", reply->problem);
}

static void on_event_inspected(void *arg, const rl_reply *reply)
{
    rl_published *self = arg;
    take_reply(self, reply, self->query_serial);
}

void rl_ports_on_event(rl_relay *relay, const char *id)
{
    rl_published *self = rc_map_get(&relay->published, id);
    if (!self)
        return;
    rl_query_cancel(&self->query);
    self->query_serial = ++relay->last_serial;
    rl_query_start(&self->query, &relay->engine, rl_inspect_routes[RC_RESOURCE_CONTAINER], id,
                   on_event_inspected, self);
}

static void inspect_for(rl_exchange *exchange, rl_published *published, rl_query_done done)
{
    exchange->ports.inspected = published;
    exchange->ports.serial = ++exchange->relay->last_serial;
    rl_query_start(&exchange->query, &exchange->relay->engine,
                   rl_inspect_routes[RC_RESOURCE_CONTAINER], published->id, done, exchange);
}

static void refuse_start(void *arg, const rl_reply *reply)
{
    rl_exchange *exchange = arg;
    char *message = rc_buf_take(&exchange->body);
    (void)reply;
    rl_exchange_refuse(exchange, 500, message);
    free(message);
}

static void prepare_start(rl_exchange *exchange);

static void on_rival_inspected(void *arg, const rl_reply *reply)
{
    rl_exchange *exchange = arg;
    take_reply(exchange->ports.inspected, reply, exchange->ports.serial);
    prepare_start(exchange);
}

/* A container that has a fixed port may have stopped, with the event still on its way. An engine
 * removes an AutoRemove container that it cannot start. */
static void prepare_start(rl_exchange *exchange)
{
    rl_relay *relay = exchange->relay;
    rl_published *self = exchange->starting;
    rc_error error;
    if (open_fixed_fronts(self, &error)) {
        rl_exchange_send(exchange);
        return;
    }
    close_fronts(self, false);
    while (exchange->ports.next_rival < relay->all_published.count) {
        rl_published *rival = relay->all_published.items[exchange->ports.next_rival++];
        if (has_fixed_front(rival)) {
            inspect_for(exchange, rival, on_rival_inspected);
            return;
        }
    }
    rc_buf_puts(&exchange->body, error.text);
    if (self->auto_remove)
        rl_query_start(&exchange->query, &relay->engine, "DELETE /containers/*?v=1", self->id,
                       refuse_start, exchange);
    else
        refuse_start(exchange, NULL);
}

void rl_ports_before(rl_exchange *exchange, const char *id)
{
    const rc_call_type type = rc_call_type_of(exchange->call);
    if (type == RC_CALL_CONTAINER_START || type == RC_CALL_CONTAINER_RESTART)
        exchange->starting = rc_map_get(&exchange->relay->published, id);
    if (exchange->starting)
        prepare_start(exchange);
    else
        rl_exchange_send(exchange);
}

static void on_changed_inspected(void *arg, const rl_reply *reply)
{
    rl_exchange *exchange = arg;
    take_reply(exchange->ports.inspected, reply, exchange->ports.serial);
    rl_exchange_answer(exchange);
}

void rl_ports_after(rl_exchange *exchange, const char *id)
{
    rl_published *self = rc_map_get(&exchange->relay->published, id);
    if (self)
        inspect_for(exchange, self, on_changed_inspected);
    else
        rl_exchange_answer(exchange);
}

void rl_find_service(rc_engine *engine, rc_service_site *site)
{
    const rl_published *self = rc_map_get(&((rl_relay *)engine)->published, site->container);
    site->service = &rc_forward_service;
    site->context = engine;
    site->tap = rl_record_port;
    RC_EACH (i, const rl_front *, front, &self->fronts) {
        if (front->container_port != site->port || !front->engine_port)
            continue;
        const char *address = strcmp(front->address, EVERY_V4) == 0 ? "127.0.0.1" : front->address;
        snprintf(site->to_address, sizeof site->to_address, "%s",
                 strcmp(address, EVERY_V6) == 0 ? "::1" : address);
        site->to_port = front->engine_port;
        if (!strchr(address, ':'))
            return;
    }
}

static void free_published(void *arg)
{
    rl_published *self = arg;
    rl_query_cancel(&self->query);
    close_fronts(self, false);
    self->relay->host->stopped(self->relay->host, self->id);
    rc_vec_free(&self->fronts, NULL);
    cJSON_Delete(self->asked);
    free(self->id);
    free(self);
}

void rl_ports_free(rl_relay *relay)
{
    rc_vec_free(&relay->all_published, free_published);
    rc_map_free(&relay->published, NULL);
}
