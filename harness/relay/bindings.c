/* Rewrites host ports in requests and replies. Only the values concerned are parsed and printed
 * again, since a 64-bit number elsewhere would not survive that. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "relay/ports.h"
#include "scenario/names.h"

#define FIRST_UNPRIVILEGED 1024
#define WHITE_SPACE " \t\r\n"

/* Returns whether it has changed the value. */
typedef bool (*editor)(cJSON **value, const void *arg);

/* `key` has its quotes, so it cannot be found inside a string. */
static void edit_values(rc_buf *json, const char *key, editor edit, const void *arg)
{
    rc_buf out = RC_BUF(SIZE_MAX / 2);
    const char *copied = rc_buf_text(json);
    const char *end = copied + json->length;
    for (const char *at = copied; (at = strcasestr(at, key));) {
        at += strlen(key);
        at += strspn(at, WHITE_SPACE);
        if (*at != ':')
            continue;
        const char *after = ++at;
        cJSON *value = cJSON_ParseWithLengthOpts(at, (size_t)(end - at), &after, false);
        if (value && edit(&value, arg)) {
            char *text = rc_json_print(value, false);
            rc_buf_add(&out, copied, (size_t)(at - copied));
            rc_buf_puts(&out, text);
            free(text);
            copied = at = after;
        }
        cJSON_Delete(value);
    }
    rc_buf_add(&out, copied, (size_t)(end - copied));
    rc_buf_free(json);
    *json = out;
}

static const char *text_at(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItem(object, key));
    return text ? text : "";
}

int rl_tcp_port(const char *key)
{
    rc_port_key port;
    return key && rc_port_parse(&port, key) && strcmp(port.protocol, "tcp") == 0 ? port.number : 0;
}

bool rl_binding_range(int *first, int *last, const cJSON *binding)
{
    return rc_port_range_parse(first, last, text_at(binding, "HostPort")) && *first > 0;
}

bool rl_bindings_fronted(const cJSON *bindings)
{
    int first;
    int last;
    RC_JSON_EACH (binding, bindings) {
        if (rl_binding_range(&first, &last, binding) && first < FIRST_UNPRIVILEGED &&
            geteuid() != 0)
            return false;
    }
    return true;
}

bool rl_bindings_publish(const rl_relay *relay, const cJSON *host_config)
{
    const char *mode = text_at(host_config, "NetworkMode");
    if (relay->ports_direct || strcmp(mode, "host") == 0 || strcmp(mode, "none") == 0 ||
        rc_starts_with(mode, "container:"))
        return false;
    return cJSON_GetArraySize(cJSON_GetObjectItem(host_config, "PortBindings")) > 0 ||
           cJSON_IsTrue(cJSON_GetObjectItem(host_config, "PublishAllPorts"));
}

static bool unfix(cJSON **ports, const void *arg)
{
    bool changed = false;
    int first;
    int last;
    (void)arg;
    RC_JSON_EACH (port, *ports) {
        cJSON *binding;
        if (!rl_tcp_port(port->string) || !rl_bindings_fronted(port))
            continue;
        cJSON_ArrayForEach (binding, port) {
            if (!rl_binding_range(&first, &last, binding))
                continue;
            *cJSON_GetObjectItem(binding, "HostPort")->valuestring = '\0';
            changed = true;
        }
    }
    return changed;
}

void rl_bindings_move(rl_exchange *exchange, const cJSON *host_config)
{
    const rc_buf *body = &rc_call_request(exchange->call)->body;
    if (!rl_bindings_publish(exchange->relay, host_config))
        return;
    exchange->rewritten = RC_BUF(SIZE_MAX / 2);
    rc_buf_add(&exchange->rewritten, body->data, body->length);
    edit_values(&exchange->rewritten, "\"PortBindings\"", unfix, NULL);
}

/* The number of the front for one of the engine's bindings, or 0. */
static int front_of(const rl_published *published, int port, const char *address, int engine_port)
{
    RC_EACH (i, const rl_front *, front, &published->fronts) {
        if (front->container_port == port && front->engine_port == engine_port &&
            strcmp(front->address, *address ? address : "0.0.0.0") == 0)
            return front->number;
    }
    return 0;
}

static bool show_inspected(cJSON **ports, const void *published)
{
    bool changed = false;
    RC_JSON_EACH (port, *ports) {
        cJSON *binding;
        cJSON_ArrayForEach (binding, port) {
            const int number =
                front_of(published, rl_tcp_port(port->string), text_at(binding, "HostIp"),
                         (int)strtol(text_at(binding, "HostPort"), NULL, 10));
            if (!number)
                continue;
            cJSON_DeleteItemFromObject(binding, "HostPort");
            rc_json_add_format(binding, "HostPort", "%d", number);
            changed = true;
        }
    }
    return changed;
}

static bool show_asked(cJSON **ports, const void *arg)
{
    const rl_published *published = arg;
    bool changed = false;
    if (!cJSON_IsObject(*ports))
        return false;
    RC_JSON_EACH (port, published->asked) {
        cJSON *shown = rl_tcp_port(port->string)
                           ? cJSON_GetArrayItem(cJSON_GetObjectItem(*ports, port->string), 0)
                           : NULL;
        for (const cJSON *asked = port->child; asked && shown && cJSON_IsObject(shown);
             asked = asked->next, shown = shown->next) {
            rc_json_set(shown, "HostPort", cJSON_CreateString(text_at(asked, "HostPort")));
            changed = true;
        }
    }
    return changed;
}

static bool show_listed(cJSON **ports, const void *arg)
{
    const rl_relay *relay = arg;
    bool changed = false;
    cJSON *port;
    cJSON_ArrayForEach (port, *ports) {
        if (strcmp(text_at(port, "Type"), "tcp") != 0)
            continue;
        RC_EACH (i, const rl_published *, published, &relay->all_published) {
            const int number = front_of(published, rc_json_int(port, "PrivatePort", 0),
                                        text_at(port, "IP"), rc_json_int(port, "PublicPort", -1));
            if (!number)
                continue;
            rc_json_set(port, "PublicPort", cJSON_CreateNumber(number));
            changed = true;
            break;
        }
    }
    return changed;
}

void rl_bindings_show(rl_exchange *exchange)
{
    rl_relay *relay = exchange->relay;
    rc_buf *body = &exchange->body;
    if (relay->all_published.count == 0)
        return;
    if (rc_call_type_of(exchange->call) == RC_CALL_CONTAINER_LIST) {
        edit_values(body, "\"Ports\"", show_listed, relay);
        return;
    }
    cJSON *inspected = rc_json_parse(rc_buf_text(body), body->length);
    rl_published *published = rc_map_get(&relay->published, rc_json_string(inspected, "Id", ""));
    if (published) {
        rl_ports_update(published, inspected, exchange->serial);
        edit_values(body, "\"Ports\"", show_inspected, published);
        edit_values(body, "\"PortBindings\"", show_asked, published);
    }
    cJSON_Delete(inspected);
}
