/* The rules in force, and which of them fire on a call. */

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "inject/injection.h"

rc_injector *rc_injector_new(const rc_injector_host *host)
{
    rc_injector *injector = rc_alloc(sizeof *injector);
    injector->host = *host;
    rc_list_init(&injector->injections);
    rc_list_init(&injector->parked);
    rc_list_init(&injector->awaits);
    return injector;
}

void rc_injector_stop(rc_injector *injector)
{
    injector->stopped = true;
    rc_awaits_end(injector);
    RC_LIST_EACH (rc_injection, injection, &injector->injections, link) {
        rc_conn *conn = rc_call_take_conn(&injection->call);
        if (conn)
            rc_conn_close(conn, false);
        rc_timer_cancel(&injection->timer);
    }
}

static void free_armed(void *armed)
{
    rc_rule_free(((rc_armed *)armed)->rule);
    free(armed);
}

void rc_injector_free(rc_injector *injector)
{
    for (rc_link *link; (link = rc_list_shift(&injector->injections));)
        rc_injection_free(RC_OWNER(link, rc_injection, link));
    rc_vec_free(&injector->rules, free_armed);
    rc_vec_free(&injector->in_force, NULL);

    rc_map_free(&injector->events, NULL);
    free(injector);
}

bool rc_signaller_accepts(const rc_signaller *program, const rc_rule *rule, rc_error *error)
{
    if (rc_rule_has_step(rule, RC_STEP_KILL) && !program->can_kill)
        return rc_fail(error,
                       "in the rule \"%.300s\": \"kill\" needs a program that reapcheck runs",
                       rule->spelling);
    if (rc_rule_has_step(rule, RC_STEP_CANCEL) && !program->signal)
        return rc_fail(error,
                       "in the rule \"%.300s\": \"cancel\" needs a program that reapcheck runs, or "
                       "a cancel callback; park the call with \"wait event:NAME\" instead",
                       rule->spelling);
    return true;
}

void rc_injector_arm(rc_injector *injector, rc_rule *rule, bool owed)
{
    rc_armed *armed = rc_alloc(sizeof *armed);
    *armed = (rc_armed){.rule = rule, .index = injector->rules.count, .owed = owed};
    rc_vec_push(&injector->rules, armed);
    rc_vec_push(&injector->in_force, armed);
}

void rc_injector_clear_rules(rc_injector *injector)
{
    RC_EACH (i, rc_armed *, armed, &injector->in_force)
        armed->cleared = true;
    rc_vec_free(&injector->in_force, NULL);
}

size_t rc_injector_count_rules(const rc_injector *injector)
{
    return injector->in_force.count;
}

cJSON *rc_injector_rules_json(const rc_injector *injector)
{
    cJSON *array = cJSON_CreateArray();
    RC_EACH (i, const rc_armed *, armed, &injector->in_force)
        rc_json_add_text(array, NULL, armed->rule->spelling);
    return array;
}

/* A create has no container to change until it has been applied. */
static bool fits_next(const rc_injection *injection, const rc_step *step)
{
    const rc_call_type type = injection->call.route.type;
    if (step->type != RC_STEP_CONTAINER || type != RC_CALL_CONTAINER_CREATE)
        return rc_step_fits(step, type);
    for (size_t i = 0; i < injection->step_count; i++) {
        if (injection->plan[i].step->type == RC_STEP_APPLY)
            return true;
    }
    return false;
}

static void plan_steps(const rc_injector *injector, rc_injection *injection)
{
    RC_EACH (i, rc_armed *, armed, &injector->in_force) {
        const rc_rule *rule = armed->rule;
        if (!rc_rule_matches(rule, injection->call.route.type, &injection->call.request))
            continue;
        armed->matches++;
        if (armed->matches < rule->first || armed->matches > rule->last)
            continue;
        injection->plan = rc_realloc(injection->plan, (injection->step_count + rule->steps.count) *
                                                          sizeof *injection->plan);
        RC_EACH (j, const rc_step *, step, &rule->steps) {
            if (!fits_next(injection, step))
                continue;
            injection->plan[injection->step_count++] = (rc_planned){armed, step};
            armed->fired = true;
        }
    }
}

void rc_injector_take(rc_injector *injector, rc_conn *conn, const rc_request *request,
                      rc_route route, const rc_service *service, const char *container)
{
    rc_conn_label *label = rc_conn_get_label(conn);
    rc_injection *injection = rc_alloc(sizeof *injection);
    rc_call *call = &injection->call;
    injection->injector = injector;
    injection->service = service;
    rc_list_append(&injector->injections, &injection->link);
    rc_call_init(call, injector->host.loop, conn, request, route);
    rc_call_set_container(call, container);
    injection->entry = rc_entry_ref(rc_record_request(injector->host.ledger, route.type, request,
                                                      container ? container : route.target));
    injection->entry->call.connection = label->number;
    label->last_seq = call->seq = injection->entry->seq;
    if (!label->first_seq) {
        label->first_seq = call->seq;
        label->first_call = rc_calls[route.type].name;
    }
    if (injector->host.watcher.see)
        injector->host.watcher.see(injector->host.watcher.arg, conn, request, injection->entry);
    plan_steps(injector, injection);
    rc_injection_start(injection);
}

static bool lets_effect_land(const rc_rule *rule, rc_call_type type)
{
    RC_EACH (i, const rc_step *, step, &rule->steps) {
        if (step->type == RC_STEP_APPLY)
            return true;
        if (rc_step_ends_call(step) && rc_step_fits(step, type))
            return false;
    }
    return false;
}

/* Whether no client can still be there after this step. */
static bool outlasts_client(const rc_step *step)
{
    const rc_gate *gate = step->gate;
    return step->type == RC_STEP_OUTAGE ||
           (gate && gate->on_hangup && !gate->on_call && !gate->on_exit && !gate->on_time &&
            gate->events.count == 0);
}

bool rc_rules_bar(const rc_injector *injector, rc_call_type type, const rc_request *request,
                  uint64_t calls_ahead)
{
    bool cut_off = false;
    RC_EACH (i, const rc_armed *, armed, &injector->in_force) {
        const rc_rule *rule = armed->rule;
        if (!rc_rule_matches(rule, type, request))
            continue;
        if (rule->last != UINT64_MAX || armed->matches + calls_ahead < rule->first) {
            /* A try that is still to come would get through here, ahead of the later rules. */
            if (calls_ahead > 0 && armed->matches < rule->last && lets_effect_land(rule, type))
                return false;
            continue;
        }
        RC_EACH (j, const rc_step *, step, &rule->steps) {
            if (!rc_step_fits(step, type))
                continue;
            if (step->type == RC_STEP_APPLY)
                return false;
            if (rc_step_ends_call(step) || (cut_off && step->type == RC_STEP_ABANDON))
                return true;
            cut_off = cut_off || outlasts_client(step);
        }
    }
    return false;
}

bool rc_injector_bars(void *injector, rc_call_type type, const char *query)
{
    rc_request request;
    char *target = rc_format("/?%s", query);
    rc_request_init(&request, "", target);
    const bool barred = rc_rules_bar(injector, type, &request, 1);
    rc_request_free(&request);
    free(target);
    return barred;
}

bool rc_injector_is_busy(const rc_injector *injector)
{
    RC_LIST_EACH (rc_injection, each, &injector->injections, link) {
        if (each->pause == RC_RESUMING || each->pause == RC_CHANGING_CONTAINER)
            return true;
    }
    return false;
}

static bool may_yet_create(const rc_injection *injection)
{
    return rc_call_is(injection->call.route.type, RC_CREATES) && !injection->served &&
           !rc_injection_has_ended(injection);
}

static bool is_required(const rc_armed *armed, const rc_result *earlier)
{
    if (!armed->owed || !earlier)
        return armed->owed || !armed->cleared;
    RC_EACH (i, const rc_rule_result *, before, &earlier->rules) {
        if ((before->fired || !before->required) &&
            strcmp(before->spelling, armed->rule->spelling) == 0)
            return false;
    }
    return true;
}

void rc_injector_examine(const rc_injector *injector, rc_result *result, const rc_result *earlier)
{
    RC_EACH (i, const rc_armed *, armed, &injector->rules)
        rc_result_add_rule(result, &(rc_rule_result){armed->rule->spelling, armed->matches,
                                                     armed->fired, is_required(armed, earlier)});
    if (injector->shut_gate.seq)
        rc_result_add_reason(result, &injector->shut_gate);
    /* What a parked call has yet to make cannot be called clean. */
    RC_LIST_EACH (const rc_injection, injection, &injector->injections, link) {
        if (may_yet_create(injection))
            rc_result_add_reason(result,
                                 &(rc_reason){RC_REASON_CREATE_PARKED, .seq = injection->call.seq,
                                              .call = injection->call.route.type});
    }
}
