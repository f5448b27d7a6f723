#include "explore/cause.h"

#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "call/types.h"
#include "ledger/verdict.h"
#include "report/words.h"

#define SET(field, ...) snprintf(field, sizeof(field), __VA_ARGS__)

enum {
    BY_SIGNAL = 128
};

/* What the trace shows of the way in which the run went wrong. */
typedef struct story {
    const cJSON *troubled; /* the last call that met a fault or an error before any clean-up */
    const cJSON *faulted;  /* the last call that met a fault */
    bool cleaned_up;       /* a removal was sent after the first fault */
} story;

static const cJSON *find_call(const cJSON *from, double seq)
{
    /* The list of entries is a ring when read backwards. */
    const cJSON *entry = from;
    do
        entry = entry->prev;
    while (entry != from && rc_json_number(entry, "seq", 0) != seq);
    return entry == from ? NULL : entry;
}

static bool is_removal(const cJSON *entry)
{
    const rc_call_type call = rc_call_named(rc_json_string(entry, "call", ""));
    return call < RC_CALL_TYPE_COUNT && rc_call_is(call, RC_REMOVES);
}

/* A container that exits as soon as it has started troubles only the next call. */
static bool is_good_start(const cJSON *call)
{
    return rc_field_is(call, "call", "container.start") && rc_json_int(call, "status", 0) == 204;
}

static story read_story(const cJSON *run)
{
    story told = {0};
    const cJSON *entry;
    cJSON_ArrayForEach (entry, rc_json_get(run, "trace")) {
        const cJSON *call = rc_field_is(entry, "type", "step")
                                ? find_call(entry, rc_json_number(entry, "of", 0))
                                : NULL;
        if (call)
            told.faulted = call;
        else if (told.faulted && rc_field_is(entry, "type", "call"))
            call = entry;
        told.cleaned_up = told.cleaned_up || is_removal(call);
        if (call && !told.cleaned_up &&
            (call == told.faulted || rc_json_int(call, "status", 0) >= 400 ||
             is_good_start(told.troubled)))
            told.troubled = call;
    }
    return told;
}

/* Calls that a program mostly makes from one place count as one step of it. */
static const char *step_of(const cJSON *call)
{
    static const char *const steps[][2] = {
        {"exec.*", "exec"},
        {"caido.*", "caido"},
        {"image.*", "image"},
        {"container.attach", "output"},
        {"container.logs", "output"},
        {"container.wait", "output"},
        {"*.list", "look-up"},
        {"network.inspect", "look-up"},
        {"volume.inspect", "look-up"},
        {"system.*", "look-up"},
    };
    const char *name = rc_json_string(call, "call", "none");
    for (size_t i = 0; i < RC_COUNT(steps); i++) {
        if (fnmatch(steps[i][0], name, 0) == 0)
            return steps[i][1];
    }
    return name;
}

/* Shells, and programs that imitate them, report a signal in their exit status. */
static bool ended_by(const cJSON *run, int signal)
{
    const cJSON *program = rc_json_get(run, "program");
    return rc_count(run, "faults") > 0 && (rc_json_int(program, "signal", 0) == signal ||
                                           rc_json_int(program, "exit", 0) == BY_SIGNAL + signal);
}

/* A repeated cancel runs beside the clean-up that its first signal set off, so it may come just
 * before a removal arrives as well as just after. */
static bool was_interrupted(const cJSON *run, const cJSON *attempt)
{
    size_t cancels = 0;
    const cJSON *entry;
    cJSON_ArrayForEach (entry, rc_json_get(run, "trace")) {
        if (rc_field_is(entry, "step", "cancel") &&
            (++cancels > 1 || rc_json_number(entry, "seq", 0) > rc_json_number(attempt, "seq", 0)))
            return true;
    }
    return rc_field_is(attempt, "outcome", "abandoned");
}

static void blame_attempt(rc_cause *cause, const cJSON *run, const char *kind, const cJSON *attempt)
{
    const char *key = "gives-up";
    const char *why = "it gives up when the removal fails";
    if (rc_json_bool(attempt, "early", false)) {
        key = "too-early";
        why = "it tries to remove it only before it exists";
    } else if (was_interrupted(run, attempt)) {
        key = "interrupted";
        why = "it lets the removal be interrupted";
    }
    SET(cause->key, "leak/%s", key);
    SET(cause->effect, "the program leaves a %s: %s", kind, why);
}

static void blame_neglect(rc_cause *cause, const cJSON *run, const cJSON *survivor)
{
    const char *kind = rc_json_string(survivor, "kind", "");
    const story told = read_story(run);
    const double made = rc_json_number(rc_json_get(survivor, "made_by"), "seq", -1);
    const bool unheard = !rc_field_is(told.faulted, "outcome", "answered") ||
                         rc_json_bool(told.faulted, "left", false);
    /* A volume that came with a container is lost with it, or else left out of its removal. */
    const bool direct = rc_starts_with(rc_json_string(told.faulted, "call", ""), kind);
    if (unheard && direct && made == rc_json_number(told.faulted, "seq", 0)) {
        SET(cause->key, "leak/unknown-outcome");
        SET(cause->effect, "the program leaves a %s: it never learns that it made one", kind);
    } else if (!told.faulted || told.cleaned_up) {
        SET(cause->key, "leak/left-out/%s", kind);
        SET(cause->effect, "the program leaves a %s that it never tries to remove", kind);
    } else if (ended_by(run, SIGINT)) {
        SET(cause->key, "leak/ends-on-SIGINT");
        SET(cause->effect, "the program ends with no clean-up, and leaves a %s", kind);
    } else {
        SET(cause->key, "leak/no-clean-up/%s", step_of(told.troubled));
        SET(cause->effect, "the program skips its clean-up, and leaves a %s", kind);
    }
}

/* A kill counts as an attempt on an AutoRemove container. One that the engine itself turned down,
 * as the container was not running, explains nothing. */
static const cJSON *last_attempt(const cJSON *survivor)
{
    const cJSON *last = NULL;
    const cJSON *attempt;
    cJSON_ArrayForEach (attempt, rc_json_get(survivor, "attempts")) {
        if (is_removal(attempt) || !rc_field_is(attempt, "outcome", "answered"))
            last = attempt;
    }
    return last;
}

/* Containers are listed first, and what else survives mostly follows from them. */
static void blame_leak(rc_cause *cause, const cJSON *run)
{
    const cJSON *survivor = cJSON_GetArrayItem(rc_json_get(run, "leaks"), 0);
    const char *kind = rc_json_string(survivor, "kind", "");
    const cJSON *last = last_attempt(survivor);
    const int signal = rc_json_int(rc_json_get(run, "program"), "signal", 0);
    /* A reaper that outlived the kill has attempts of its own. */
    const bool killed = signal == SIGKILL && (!last || rc_field_is(last, "outcome", "abandoned"));
    if (strcmp(kind, "socket") == 0) {
        const char *service = rc_field_is(survivor, "name", "caido") ? "caido" : "docker";
        SET(cause->key, "leak/socket/%s", service);
        SET(cause->effect, "the program keeps a %s connection after its clean-up", service);
    } else if (strcmp(kind, "container") != 0 && strcmp(kind, "network") != 0 &&
               strcmp(kind, "volume") != 0) {
        SET(cause->key, "leak/%s", kind);
        SET(cause->effect, "the program leaks %s%s", strcmp(kind, "memory") == 0 ? "" : "a ", kind);
    } else if (signal == SIGTERM || killed || (!last && ended_by(run, SIGTERM))) {
        SET(cause->key, "leak/ends-on-%s", signal == SIGKILL ? "SIGKILL" : "SIGTERM");
        SET(cause->effect, "the program ends at once, and leaves a %s", kind);
    } else if (last) {
        blame_attempt(cause, run, kind, last);
    } else {
        blame_neglect(cause, run, survivor);
    }
}

static void blame_wrong(rc_cause *cause, const cJSON *run)
{
    const cJSON *blocked = cJSON_GetArrayItem(rc_json_get(run, "blocked"), 0);
    const int status = rc_json_int(rc_json_get(run, "program"), "exit", -1);
    if (strstr(rc_first_reason(run), "--best-effort")) {
        const char *kind = rc_json_string(blocked, "kind", "");
        SET(cause->key, "wrong/unreported");
        SET(cause->effect, "the program exits 0, though it could not remove a %s", kind);
    } else if (strstr(rc_first_reason(run), "no rule fired")) {
        SET(cause->key, "wrong/fails");
        SET(cause->effect, "the program exits %d", status);
    } else {
        SET(cause->key, "wrong/bystander");
        SET(cause->effect, "the program touches what is not its own");
    }
}

rc_cause rc_cause_of(const cJSON *run)
{
    const rc_verdict verdict = rc_verdict_of(run);
    rc_cause cause;
    if (verdict == RC_VERDICT_LEAK) {
        blame_leak(&cause, run);
    } else if (verdict == RC_VERDICT_WRONG) {
        blame_wrong(&cause, run);
    } else {
        SET(cause.key, "%s/%s", rc_verdict_names[verdict], step_of(read_story(run).faulted));
        SET(cause.effect, "the program %s",
            verdict == RC_VERDICT_HANG ? "does not end in time" : "crashes");
    }
    return cause;
}
