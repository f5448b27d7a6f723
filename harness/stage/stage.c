/* Puts the parts together, and sends each request on its way. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "docker/docker.h"
#include "relay/relay.h"
#include "scenario/ports.h"
#include "scenario/world.h"
#include "stage/internal.h"

static const rc_vec nothing;

const rc_engine_ops *rc_stage_engine(bool real)
{
    return real ? &rc_relay_engine : &rc_docker_engine;
}

/* Clients that put the API version before every path can reach the control API too. */
static bool is_control(const rc_request *request)
{
    const char *path = request->path;
    if (rc_starts_with(path, "/v"))
        path += 2 + strspn(path + 2, "0123456789.");
    return rc_starts_with(path, RC_CONTROL_PREFIX);
}

static void free_route(void *route)
{
    free(((rc_route *)route)->target);
    free(route);
}

/* A request to the control API gets no route. */
static void route_request(rc_request *request)
{
    if (is_control(request))
        return;
    rc_route *route = rc_alloc(sizeof *route);
    *route = rc_route_request(request);
    request->route = route;
    request->free_route = free_route;
    request->streamed = rc_call_is(route->type, RC_UPLOADS);
}

static void on_request(void *arg, rc_conn *conn, rc_request *request)
{
    static const char resetting[] = "{\"message\":\"reapcheck is being reset\"}\n";
    rc_stage *stage = arg;
    rc_conn_label *label = rc_conn_get_label(conn);
    const bool control = !request->route;
    label->exempt = control && !label->first_seq;
    if (!stage->engine) {
        rc_conn_reply(conn, &(rc_reply_head){503, "application/json", NULL}, resetting,
                      sizeof resetting - 1);
        rc_request_free(request);
    } else if (control) {
        rc_control_serve(stage, conn, request);
    } else if (stage->outage_end_us) { /* the connection was spared for the control API alone */
        rc_conn_close(conn, false);
        rc_request_free(request);
    } else {
        const rc_route route = *(rc_route *)request->route;
        free(request->route); /* its target goes on to the call */
        request->route = NULL;
        rc_clients_add(&stage->clients, label->pid);
        /* A checkpoint speaks only for a clean-up that came before it. */
        if (rc_call_is(route.type, RC_CREATES) && !stage->program_ended)
            stage->sockets_checked = false;
        rc_injector_take(stage->injector, conn, request, route, NULL, NULL);
    }
}

static void on_refused(void *arg, const char *why)
{
    rc_ledger_note(rc_stage_ledger(arg), (rc_note){RC_NOTE_REQUEST_REFUSED, .subject = why});
}

static void on_error(void *arg, const char *why)
{
    rc_ledger_error(rc_stage_ledger(arg), "%s", why);
}

static void on_accepted(void *arg, pid_t pid)
{
    const rc_stage *stage = arg;
    if (stage->tell_connection)
        stage->tell_connection(stage->tell_arg, pid);
}

void rc_stage_watch_connections(rc_stage *stage, void (*tell)(void *arg, pid_t pid), void *arg)
{
    stage->tell_connection = tell;
    stage->tell_arg = arg;
}

void rc_stage_end_outage(void *stage)
{
    rc_stage *self = stage;
    if (self->outage_end_us)
        rc_ledger_note(self->host.ledger, RC_NOTE(OUTAGE_OVER));
    self->outage_end_us = 0;
    rc_timer_cancel(&self->outage);
    rc_server_suspend(self->server, false);
}

static void begin_outage(void *arg, uint64_t ms, bool restart)
{
    rc_stage *stage = arg;
    const uint64_t end_us = rc_now_us() + ms * 1000;
    if (end_us > stage->outage_end_us) {
        stage->outage_end_us = end_us;
        rc_timer_start(&stage->outage, stage->host.loop, ms, rc_stage_end_outage, stage);
    }
    rc_server_suspend(stage->server, true);
    if (restart)
        stage->engine->ops->restart(stage->engine);
}

static bool accepts(const rc_stage_options *options, const rc_rule *rule, rc_error *error)
{
    return rc_signaller_accepts(&options->program, rule, error) &&
           rc_rule_suits_engine(rule, rc_stage_engine(options->engine != NULL)->capabilities,
                                error);
}

static bool arm(rc_stage *stage, const rc_vec *texts, bool owed, rc_error *error)
{
    rc_vec rules = {0};
    if (rc_injector_count_rules(stage->injector) + texts->count > RC_MAX_RULES)
        return rc_fail(error, "there are more than %d rules", RC_MAX_RULES);
    RC_EACH (i, const char *, text, texts) {
        if (!rc_rules_add(&rules, text, error) ||
            !accepts(&stage->options, rules.items[i], error)) {
            rc_vec_free(&rules, rc_rule_free);
            return false;
        }
    }
    RC_EACH (i, rc_rule *, rule, &rules)
        rc_injector_arm(stage->injector, rule, owed);
    rc_vec_free(&rules, NULL);
    return true;
}

bool rc_stage_add_rules(rc_stage *stage, const rc_vec *rules, rc_error *error)
{
    return arm(stage, rules, false, error);
}

bool rc_stage_allow(rc_stage *stage, const char *allowance, rc_error *error)
{
    if (!rc_allow_check(allowance, error))
        return false;
    rc_vec_push(&stage->allow, rc_strdup(allowance));
    return true;
}

static bool apply_options(rc_stage *stage, rc_error *error)
{
    const rc_stage_options *options = &stage->options;
    const rc_vec *const rule_lists[] = {&options->scenario->rules, options->faults};
    const rc_vec *const allow_lists[] = {&options->scenario->allow, options->allow};
    rc_vec spellings = {0};
    for (size_t i = 0; i < RC_COUNT(rule_lists); i++) {
        RC_EACH (j, const rc_rule *, rule, rule_lists[i] ? rule_lists[i] : &nothing)
            rc_vec_push(&spellings, rule->spelling);
        RC_EACH (j, const char *, allowance, allow_lists[i] ? allow_lists[i] : &nothing)
            rc_vec_push(&stage->allow, rc_strdup(allowance));
    }
    const bool good = arm(stage, &spellings, true, error);
    rc_vec_free(&spellings, NULL);
    return good;
}

bool rc_stage_open_parts(rc_stage *stage, rc_error *error)
{
    const rc_stage_options *options = &stage->options;
    stage->checkpoints = rc_result_new("");
    stage->sockets_checked = stage->checkpoint_late = false;
    stage->host.ledger->checks = options->checks | options->scenario->checks;
    stage->injector = rc_injector_new(&(rc_injector_host){
        .loop = stage->host.loop,
        .ledger = stage->host.ledger,
        .program = options->program,
        .watcher = options->watcher,
        .engine = &stage->engine,
        .arg = stage,
        .serve = rc_host_serve,
        .outage = begin_outage,
        .second_port = rc_host_second_port,
        .cut = rc_host_cut,
        .is_quiet = rc_host_is_quiet,
    });
    if (!apply_options(stage, error) ||
        !rc_world_check_forwards(stage->world, options->forwards, error))
        return false;
    const rc_engine_options given = {options->engine, stage->world,       options->keep,
                                     options->guards, options->recording, options->steered};
    stage->engine = rc_stage_engine(options->engine != NULL)->open(&stage->host, &given, error);
    return stage->engine != NULL;
}

void rc_stage_free_parts(rc_stage *stage)
{
    rc_host_clear(stage);
    if (stage->injector)
        rc_injector_free(stage->injector);
    stage->injector = NULL;
    rc_vec_free(&stage->allow, free);
    rc_result_free(stage->checkpoints);
    rc_map_free(&stage->checkpointed, NULL);
    rc_clients_free(&stage->clients);
}

void rc_stage_free(rc_stage *stage)
{
    rc_stage_free_parts(stage);
    rc_timer_cancel(&stage->outage);
    rc_server_free(stage->server);
    rc_ledger_free(stage->host.ledger);
    cJSON_Delete(stage->world);
    rc_result_free(stage->earlier);
    free(stage);
}

static void on_second_socket(void *stage, rc_conn *conn)
{
    ((rc_stage *)stage)->used_second_socket = true;
    rc_conn_read_requests(conn);
}

rc_stage *rc_stage_open(uv_loop_t *loop, const rc_stage_options *options, rc_error *error)
{
    static const rc_server_events events = {on_refused, on_error, on_accepted};
    static const rc_handler handler = {.route = route_request, .request = on_request};
    static const rc_handler second_handler = {route_request, on_request, on_second_socket};
    rc_stage *stage = rc_alloc(sizeof *stage);
    rc_host_init(&stage->host, loop);
    rc_list_init(&stage->jobs);
    rc_list_init(&stage->ports);
    stage->host.ledger = rc_ledger_new();
    stage->options = *options;
    stage->world = rc_world_merge(options->scenario->world, options->world);
    stage->server = rc_server_new(loop, &events, stage);
    stage->listener =
        rc_listen_unix(stage->server, options->socket, RC_ENGINE_SERVICE, &handler, stage);
    if (stage->listener && options->second_socket)
        stage->second_listener = rc_listen_unix(stage->server, options->second_socket,
                                                RC_ENGINE_SERVICE, &second_handler, stage);
    if (!stage->listener || (options->second_socket && !stage->second_listener))
        rc_fail(error, "cannot listen on %s: %s", options->socket,
                errno == ENAMETOOLONG ? "a socket's path may have 107 bytes" : strerror(errno));
    else if (rc_stage_open_parts(stage, error))
        return stage;
    rc_stage_free(stage);
    return NULL;
}

rc_injector *rc_stage_injector(const rc_stage *stage)
{
    return stage->injector;
}

rc_ledger *rc_stage_ledger(const rc_stage *stage)
{
    return stage->host.ledger;
}

void rc_stage_program_ended(rc_stage *stage)
{
    stage->program_ended = true;
    rc_injector_program_ended(stage->injector);
}

bool rc_stage_checks(const rc_stage *stage, rc_resource_kind kind)
{
    return ((stage->options.checks | stage->options.scenario->checks) & RC_CHECK(kind)) != 0;
}
