/* Refuses, before the engine hears of it, each call that would change what the run has not made,
 * or leave something that the relay cannot take away. What it cannot tell is refused too. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "ledger/tags.h"
#include "relay/exchange.h"
#include "relay/inventory.h"
#include "scenario/names.h"

#define FOREIGN "it is aimed at something that this run did not make"

/* What must be true of a name. All of these hold of one that the engine does not know. */
typedef enum demand {
    OWN_CONTAINER = RC_RESOURCE_CONTAINER,
    OWN_NETWORK = RC_RESOURCE_NETWORK,
    OWN_VOLUME = RC_RESOURCE_VOLUME,
    OWN_EXEC,
    OWN_TAG,        /* the run gave an image this name, or it is the id of an image that it made */
    REMOVABLE_TAG,  /* besides, that image outlives the name, or the run made it */
    TAGGABLE_IMAGE, /* it has a name, without which a new one could not be taken away */
} demand;

typedef struct check {
    demand demand;
    char *id; /* of what the name was found to mean */
    char name[];
} check;

void rl_guard_free_check(void *each)
{
    free(((check *)each)->id);
    free(each);
}

static void require(rl_exchange *exchange, demand what, const char *name, size_t length)
{
    check *self = rc_alloc(sizeof *self + length + 1);
    self->demand = what;
    memcpy(self->name, name, length);
    if (length > 0)
        rc_vec_push(&exchange->checks, self);
    else
        free(self);
}

static void require_whole(rl_exchange *exchange, demand what, const char *name)
{
    require(exchange, what, name ? name : "", name ? strlen(name) : 0);
}

/* The engine reads a request's keys in any letter case. */
static const char *text_at(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItem(object, key));
    return text ? text : "";
}

static bool exposes_engine(const rl_exchange *exchange, const char *source, size_t length)
{
    char *given = rc_strndup(source, length);
    char *path = realpath(given, NULL);
    char *socket = realpath(exchange->relay->engine.path, NULL);
    const bool exposes = path && socket && rc_path_within(socket, path);
    free(socket);
    free(path);
    free(given);
    return exposes;
}

static bool check_mount(rl_exchange *exchange, const char *source, size_t length, bool read_only)
{
    if (*source == '/')
        return !exposes_engine(exchange, source, length);
    if (!read_only)
        require(exchange, OWN_VOLUME, source, length);
    return true;
}

static const char *check_host_config(rl_exchange *exchange, const cJSON *config)
{
    static const char *const modes[] = {"NetworkMode", "PidMode", "IpcMode"};
    bool contained = true;
    RC_JSON_EACH (item, cJSON_GetObjectItem(config, "Binds")) {
        const char *bind = cJSON_IsString(item) ? item->valuestring : "";
        contained &= check_mount(exchange, bind, strcspn(bind, ":"), rc_ends_with(bind, ":ro"));
    }
    RC_JSON_EACH (item, cJSON_GetObjectItem(config, "Mounts")) {
        const char *source = text_at(item, "Source");
        contained &= check_mount(exchange, source, strlen(source),
                                 cJSON_IsTrue(cJSON_GetObjectItem(item, "ReadOnly")));
    }
    RC_JSON_EACH (item, cJSON_GetObjectItem(config, "VolumesFrom")) {
        if (cJSON_IsString(item))
            require(exchange, OWN_CONTAINER, item->valuestring, strcspn(item->valuestring, ":"));
    }
    for (size_t i = 0; i < RC_COUNT(modes); i++) {
        if (rc_starts_with(text_at(config, modes[i]), "container:"))
            require_whole(exchange, OWN_CONTAINER, strchr(text_at(config, modes[i]), ':') + 1);
    }
    return contained ? NULL
                     : "it gives a container the engine's socket, which leads past the relay";
}

static const char *check_new_name(rl_exchange *exchange, const char *repository, const char *tag)
{
    char *name = rc_reference_tagged(repository, tag);
    const bool understood = name || !repository || !*repository;
    require_whole(exchange, OWN_TAG, name);
    free(name);
    return understood ? NULL : "the image's name is not understood";
}

static const char *check_build(rl_exchange *exchange, const rc_request *request)
{
    const char *why = NULL;
    if (rc_request_flag(request, "pull") || rl_asks_for_buildkit(request))
        return "a build that pulls, or that uses BuildKit, cannot be undone";
    RC_EACH (i, const rc_pair *, pair, &request->query) {
        if (strcmp(pair->name, "t") == 0 && !why)
            why = check_new_name(exchange, pair->value, NULL);
    }
    return why;
}

static const char *check_image_call(rl_exchange *exchange, rc_call_type type)
{
    const rc_request *request = rc_call_request(exchange->call);
    const char *from = rc_request_param(request, "fromImage");
    if (type == RC_CALL_IMAGE_PULL && from && *from)
        return "a pull may add an image or move a name";
    if (type == RC_CALL_IMAGE_TAG)
        require_whole(exchange, TAGGABLE_IMAGE, rc_call_target(exchange->call));
    if (type == RC_CALL_IMAGE_COMMIT)
        require_whole(exchange, OWN_CONTAINER, rc_request_param(request, "container"));
    return check_new_name(exchange, rc_request_param(request, "repo"),
                          rc_request_param(request, "tag"));
}

/* Lists what must be looked up, or gives the reason for a refusal. */
static const char *plan(rl_exchange *exchange, const cJSON *body)
{
    const rc_call_type type = rc_call_type_of(exchange->call);
    const rc_request *request = rc_call_request(exchange->call);
    const char *target = rc_call_target(exchange->call);
    const char *why;
    switch (type) {
    case RC_CALL_CONTAINER_CREATE:
        why = check_host_config(exchange, cJSON_GetObjectItem(body, "HostConfig"));
        if (!body)
            return "its body is not understood";
        return why ? why : check_host_config(exchange, body);
    case RC_CALL_NETWORK_CREATE:
    case RC_CALL_VOLUME_CREATE:
        return NULL;
    case RC_CALL_NETWORK_CONNECT:
    case RC_CALL_NETWORK_DISCONNECT:
        require_whole(exchange, OWN_CONTAINER, text_at(body, "Container"));
        require_whole(exchange, OWN_NETWORK, rc_network_predefined(target) ? NULL : target);
        return body ? NULL : "its body is not understood";
    case RC_CALL_NETWORK_DELETE:
        require_whole(exchange, OWN_NETWORK, target);
        return NULL;
    case RC_CALL_VOLUME_DELETE:
        require_whole(exchange, OWN_VOLUME, target);
        return NULL;
    case RC_CALL_EXEC_START:
    case RC_CALL_EXEC_RESIZE:
        require_whole(exchange, OWN_EXEC, target);
        return NULL;
    case RC_CALL_CONTAINER_ATTACH:
    case RC_CALL_CONTAINER_RESIZE:
        if (type == RC_CALL_CONTAINER_RESIZE || rc_request_flag(request, "stdin"))
            require_whole(exchange, OWN_CONTAINER, target);
        return NULL;
    case RC_CALL_IMAGE_BUILD:
        return check_build(exchange, request);
    case RC_CALL_IMAGE_PULL:
    case RC_CALL_IMAGE_TAG:
    case RC_CALL_IMAGE_COMMIT:
        return check_image_call(exchange, type);
    case RC_CALL_IMAGE_DELETE:
        require_whole(exchange, REMOVABLE_TAG, target);
        return NULL;
    case RC_CALL_SYSTEM_OTHER:
        return !request->upgrade && !rc_ends_with(request->path, "/ws") &&
                       (strcmp(request->method, "GET") == 0 || strcmp(request->method, "HEAD") == 0)
                   ? NULL
                   : "what it would change is not known";
    default:
        if (rc_call_is(type, RC_READS))
            return NULL;
        require_whole(exchange, OWN_CONTAINER, target);
        return rc_call_is(type, RC_ON_CONTAINER) && !rc_request_flag(request, "link")
                   ? NULL
                   : "it reaches beyond what this run made";
    }
}

static void refuse(rl_exchange *exchange, const char *why)
{
    rc_ledger_note(exchange->relay->ledger,
                   (rc_note){RC_NOTE_GUARD_REFUSED, rc_call_seq(exchange->call),
                             rc_calls[rc_call_type_of(exchange->call)].name, why});
    char *message = rc_format("reapcheck --confirm does not let this through: %s", why);
    rl_exchange_refuse(exchange, 403, message);
    free(message);
}

static check *current(const rl_exchange *exchange)
{
    return exchange->checks.items[exchange->checks.count - 1];
}

static void check_next(rl_exchange *exchange);

static void conclude(rl_exchange *exchange, bool holds)
{
    if (!holds) {
        refuse(exchange, FOREIGN);
        return;
    }
    rl_guard_free_check(exchange->checks.items[--exchange->checks.count]);
    check_next(exchange);
}

static void on_creates_landed(void *arg)
{
    rl_exchange *exchange = arg;
    const check *self = current(exchange);
    const rc_resource_kind kind =
        self->demand == OWN_EXEC ? RC_RESOURCE_CONTAINER : (rc_resource_kind)self->demand;
    conclude(exchange, rl_inventory_own(exchange->relay, kind, self->id) != NULL);
}

static bool image_holds(const rl_relay *relay, const check *self, const cJSON *image)
{
    const char *id = rc_image_digits(self->id);
    const int names = cJSON_GetArraySize(rc_json_get(image, "RepoTags"));
    const bool made = rl_images_has(relay, id);
    if (self->demand == TAGGABLE_IMAGE)
        return made || names > 0;
    char *name = rc_reference_normal(self->name);
    const rc_tag *tag = name ? rc_ledger_tag(relay->ledger, name) : NULL;
    const bool is_ours = tag && !tag->before && tag->now && strcmp(tag->now, id) == 0;
    free(name);
    if (self->demand == OWN_TAG)
        return is_ours;
    return is_ours ? made || names > 1 : made && rc_starts_with(id, rc_image_digits(self->name));
}

static void on_found(void *arg, const rl_reply *reply)
{
    rl_exchange *exchange = arg;
    check *self = current(exchange);
    const char *key = self->demand == OWN_VOLUME ? "Name" : "Id";
    self->id = rc_strdup_maybe(
        rc_json_string(reply->json, self->demand == OWN_EXEC ? "ContainerID" : key, NULL));
    if (reply->status == 404)
        conclude(exchange, true);
    else if (reply->status != 200 || !self->id)
        refuse(exchange, "the engine did not say whose its target is");
    else if (self->demand > OWN_EXEC)
        conclude(exchange, image_holds(exchange->relay, self, reply->json));
    else
        rl_wait_start(&exchange->wait, exchange->relay, RC_CREATES, on_creates_landed, exchange);
}

static void check_next(rl_exchange *exchange)
{
    if (exchange->checks.count == 0) {
        rl_exchange_admit(exchange);
        return;
    }
    const check *self = current(exchange);
    if (rc_call_type_of(exchange->call) == RC_CALL_VOLUME_DELETE) {
        rl_query_volume_to_delete(&exchange->query, &exchange->relay->engine, self->name, on_found,
                                  exchange);
        return;
    }
    const char *route = self->demand == OWN_EXEC ? "GET /exec/*/json" : "GET /images/*/json";
    rl_query_start(&exchange->query, &exchange->relay->engine,
                   self->demand < OWN_EXEC ? rl_inspect_routes[self->demand] : route, self->name,
                   on_found, exchange);
}

void rl_guard_admit(rl_exchange *exchange)
{
    const rc_request *request = rc_call_request(exchange->call);
    const char *type = rc_headers_get(&request->headers, "Content-Type");
    cJSON *body = rc_json_parse(rc_buf_text(&request->body), request->body.length);
    const char *why = plan(exchange, body);
    cJSON_Delete(body);
    /* The engine also reads a form in the body as parameters. */
    if (!why && type && strcasestr(type, "urlencoded") &&
        rc_starts_with(rc_calls[rc_call_type_of(exchange->call)].name, "image.") &&
        (request->streamed || request->body.length > 0))
        why = "its body may hold parameters";
    if (why)
        refuse(exchange, why);
    else
        check_next(exchange);
}

/* The removal of an image would take along nameless parents, which may be an earlier build's cache.
 * Of two parameters with one name, the engine reads the first. */
char *rl_guard_target(const rc_call *call)
{
    const char *target = rc_call_request(call)->target;
    const size_t path = strcspn(target, "?");
    if (rc_call_type_of(call) != RC_CALL_IMAGE_DELETE)
        return NULL;
    return rc_format("%.*s?noprune=1&%s", (int)path, target, target[path] ? target + path + 1 : "");
}
