#include "explore/cause.h"

#include <assert.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define SET(field, ...) snprintf(field, sizeof(field), __VA_ARGS__)

#define BY_SIGNAL 128
#define MOST_CAUSES 64

/* What the trace shows of the way in which the run went wrong. */
typedef struct failure {
    const rc_result *result;
    const rc_entry *failed;    /* the last call that met a fault or an error before any clean-up */
    const rc_entry *faulted;   /* the last call that met a fault */
    const rc_entry *last;      /* of all calls */
    uint64_t first_create;     /* its seq */
    bool cleaned_up;           /* a removal was sent after the first fault */
    uint64_t last_teardown;    /* the seq of the last stop, kill or removal */
    size_t calls_after_signal; /* this and the next: since the last rule that sent one */
    bool torn_down_since_signal;
    bool repeated;   /* the last cancel came on the heels of another, at the same call */
    bool no_wrapper; /* the last cancel met a call of the program's first process */
    size_t cancels;
    uint64_t last_cancel; /* its seq */
} failure;

/* A container that exits as soon as it has started fails only the next call. */
static bool is_good_start(const rc_entry *entry)
{
    return entry && entry->call.type == RC_CALL_CONTAINER_START && entry->call.status == 204;
}

static bool is_fault(const rc_entry *entry)
{
    return entry->type == RC_ENTRY_STEP && entry->step.type != RC_STEP_DELAY &&
           entry->step.type != RC_STEP_WAIT && entry->step.type != RC_STEP_OPEN;
}

static failure read_failure(const rc_result *result)
{
    failure seen = {.result = result};
    RC_EACH (i, const rc_entry *, entry, &result->trace) {
        const rc_entry *call = is_fault(entry) ? rc_result_entry(result, entry->step.of) : NULL;
        if (entry->type == RC_ENTRY_CALL)
            seen.last = entry;
        if (entry->type == RC_ENTRY_CALL && !seen.first_create &&
            rc_call_is(entry->call.type, RC_CREATES))
            seen.first_create = entry->seq;
        if (entry->type == RC_ENTRY_STEP && entry->step.type == RC_STEP_CANCEL) {
            const rc_entry *before = rc_result_entry(result, seen.last_cancel);
            seen.repeated = before && before->step.of == entry->step.of &&
                            before->step.rule == entry->step.rule;
            if (!seen.repeated) {
                seen.calls_after_signal = 0;
                seen.torn_down_since_signal = false;
            }
            seen.no_wrapper = entry->step.at_caller;
            seen.cancels++;
            seen.last_cancel = entry->seq;
        }
        if (entry->type == RC_ENTRY_CALL && seen.cancels > 0) {
            seen.calls_after_signal++;
            seen.torn_down_since_signal |= rc_call_tears_down(entry->call.type);
        }
        if (entry->type == RC_ENTRY_CALL && rc_call_tears_down(entry->call.type))
            seen.last_teardown = entry->seq;
        if (call)
            seen.faulted = call;
        else if (seen.faulted && entry->type == RC_ENTRY_CALL)
            call = entry;
        else
            continue;
        seen.cleaned_up = seen.cleaned_up || rc_call_is(call->call.type, RC_REMOVES);
        if (!seen.cleaned_up &&
            (call == seen.faulted || call->call.status >= 400 || is_good_start(seen.failed)))
            seen.failed = call;
    }
    return seen;
}

/* A program that ends on an error ends because of it, even one that only follows from a fault. */
static uint64_t fault_of(const failure *seen)
{
    if (!seen->faulted)
        return 0;
    if (seen->last->call.status >= 400)
        return seen->last->seq;
    return seen->cleaned_up ? seen->faulted->seq : seen->failed->seq;
}

/* `detail` may be NULL. */
static void name(rc_cause *cause, rc_cause_code code, const char *detail)
{
    cause->code = code;
    cause->grouping = rc_cause_grouping(code);
    cause->fix = rc_cause_fix(code);
    cause->general = code == RC_CAUSE_UNKNOWN_OUTCOME || code == RC_CAUSE_IMAGE_UNKNOWN_OUTCOME ||
                     code == RC_CAUSE_GIVES_UP || code == RC_CAUSE_IMAGE_GIVES_UP ||
                     code == RC_CAUSE_ENDS_ON_SIGKILL;
    SET(cause->key, "%s%s%s", rc_cause_stem(code), detail ? "/" : "", detail ? detail : "");
}

/* Calls that a program mostly makes from one place count as one step of it. */
static const char *step_of(const rc_entry *entry)
{
    static const char *const steps[][2] = {
        {"exec.*", "exec"},
        {"caido.*", "caido"},
        {"port.*", "port"},
        {"image.*", "image"},
        {"container.attach", "output"},
        {"container.logs", "output"},
        {"container.wait", "output"},
        {"*.list", "look-up"},
        {"network.inspect", "look-up"},
        {"volume.inspect", "look-up"},
        {"system.*", "look-up"},
    };
    const char *call = entry ? rc_calls[entry->call.type].name : "none";
    for (size_t i = 0; i < RC_COUNT(steps); i++) {
        if (fnmatch(steps[i][0], call, 0) == 0)
            return steps[i][1];
    }
    return call;
}

/* Shells, and programs that imitate them, report a signal in their exit status. */
static bool ended_by(const rc_result *result, int signal)
{
    return result->rules.count > 0 &&
           (result->program.signal == signal || result->program.exit == BY_SIGNAL + signal);
}

/* That exit status means a handler, unless it may be a wrapper's word of its child's death. */
static bool lacks_sigterm_handler(const failure *seen)
{
    return ended_by(seen->result, SIGTERM) && !seen->no_wrapper;
}

/* Calls of other threads may still arrive after a signal that has ended the program. */
static bool ended_at_once(const failure *seen)
{
    return seen->result->program.signal ? !seen->torn_down_since_signal
                                        : seen->calls_after_signal == 0;
}

static void blame_attempt(rc_cause *cause, const failure *seen, const rc_survivor *survivor,
                          size_t at)
{
    const rc_entry *attempt = survivor->attempts.items[at];
    const char *why = "it gives up when the removal fails";
    /* A repeated cancel runs beside the clean-up that its first signal set off, so it may come just
     * before a removal arrives as well as just after. */
    const bool cancelled = seen->cancels > 1 || seen->last_cancel > attempt->seq;
    name(cause, RC_CAUSE_GIVES_UP, NULL);
    if (at < survivor->early_attempts) {
        name(cause, RC_CAUSE_TOO_EARLY, NULL);
        why = "it tries to remove it only before it exists";
    } else if (cancelled || attempt->call.outcome == RC_OUTCOME_ABANDONED) {
        name(cause, RC_CAUSE_INTERRUPTED, NULL);
        why = attempt->call.status >= 400 && !attempt->call.left
                  ? "its removal is refused while it is being cancelled, and it does not try again"
                  : "it lets the removal be interrupted";
    } else if (attempt->call.outcome == RC_OUTCOME_ANSWERED && attempt->call.status < 300) {
        cause->general = false;
        why = "its removal is answered as done, but does not take this along";
    }
    SET(cause->effect, "the program leaves a %s: %s", rc_resource_names[survivor->kind], why);
}

/* A volume that came with a container is lost with it, or else left out of its removal. */
static bool never_heard_of(const rc_entry *faulted, const rc_survivor *survivor)
{
    if (!faulted || faulted->seq != survivor->made_seq)
        return false;
    return (faulted->call.outcome != RC_OUTCOME_ANSWERED || faulted->call.left) &&
           rc_starts_with(rc_calls[faulted->call.type].name, rc_resource_names[survivor->kind]);
}

/* The seq of the removal of the container that an anonymous volume came with, or 0. */
static uint64_t removal_of_owner(const rc_result *result, const rc_survivor *survivor)
{
    RC_EACH (i, const rc_lifetime *, life, &result->lifetimes) {
        if (survivor->anonymous && life->kind == RC_RESOURCE_CONTAINER && life->gone &&
            life->made_seq == survivor->made_seq)
            return life->removal_seq;
    }
    return 0;
}

/* Wherever the fault was, the bug is in a delete that takes the container alone. */
static void blame_delete(rc_cause *cause, const rc_result *result, const rc_survivor *survivor)
{
    const rc_entry *delete = rc_result_entry(result, removal_of_owner(result, survivor));
    if (!delete || delete->call.type != RC_CALL_CONTAINER_DELETE || delete->call.with_volumes)
        return;
    cause->grouping = RC_BY_REMOVER;
    cause->removal = delete->seq;
    cause->fix = "Remove the container with its anonymous volumes: v=true, or docker rm -v.";
}

static void blame_neglect(rc_cause *cause, const failure *seen, const rc_survivor *survivor)
{
    const char *kind = rc_resource_names[survivor->kind];
    const bool began = seen->last_teardown > survivor->made_seq;
    if (never_heard_of(seen->faulted, survivor)) {
        name(cause, RC_CAUSE_UNKNOWN_OUTCOME, NULL);
        SET(cause->effect, "the program leaves a %s: it never learns that it made one", kind);
    } else if (!seen->faulted || seen->cleaned_up) {
        name(cause, RC_CAUSE_LEFT_OUT, kind);
        SET(cause->effect, "the program leaves a %s that it %s", kind,
            survivor->attempts.count > 0 ? "only tries to stop" : "never tries to remove");
        blame_delete(cause, seen->result, survivor);
    } else if (ended_by(seen->result, SIGINT)) {
        name(cause, RC_CAUSE_ENDS_ON_SIGINT, NULL);
        cause->sudden = ended_at_once(seen);
        SET(cause->effect, "the program ends %s, and leaves a %s",
            began ? "before its clean-up is done" : "with no clean-up", kind);
    } else {
        name(cause, RC_CAUSE_NO_CLEAN_UP, step_of(seen->failed));
        SET(cause->effect, "the program %s its clean-up, and leaves a %s",
            began ? "breaks off" : "skips", kind);
    }
}

/* A kill counts as an attempt on an AutoRemove container. One that the engine itself turned down,
 * as the container was not running, explains nothing. */
static const rc_entry *last_attempt(size_t *at, const rc_survivor *survivor)
{
    const rc_entry *last = NULL;
    RC_EACH (i, const rc_entry *, attempt, &survivor->attempts) {
        if (rc_call_is(attempt->call.type, RC_REMOVES) ||
            attempt->call.outcome != RC_OUTCOME_ANSWERED) {
            last = attempt;
            *at = i;
        }
    }
    return last;
}

static void blame_image(rc_cause *cause, const failure *seen, const rc_survivor *survivor)
{
    rc_cause_code code = RC_CAUSE_IMAGE_LEFT_OUT;
    const char *why = " that it never tries to remove";
    if (survivor->attempts.count > 0) {
        code = RC_CAUSE_IMAGE_GIVES_UP;
        why = ": it gives up when the removal fails";
    } else if (never_heard_of(seen->faulted, survivor)) {
        code = RC_CAUSE_IMAGE_UNKNOWN_OUTCOME;
        why = ": it never learns that it made one";
    }
    name(cause, code, NULL);
    SET(cause->effect, "the program leaves an image%s", why);
}

/* Valgrind names a socket by its address, which differs from run to run. */
static const char *service_of(const rc_survivor *socket)
{
    const char *peer = socket->name ? socket->name : "";
    return strcmp(peer, "caido") == 0 ? "caido" : rc_starts_with(peer, "port ") ? "port" : "docker";
}

/* For what is not on the engine, and is neither a socket nor an exec. */
static rc_cause_code code_for(rc_resource_kind kind)
{
    switch (kind) {
    case RC_RESOURCE_PROCESS:
        return RC_CAUSE_PROCESS;
    case RC_RESOURCE_MEMORY:
        return RC_CAUSE_MEMORY;
    case RC_RESOURCE_DESCRIPTOR:
        return RC_CAUSE_DESCRIPTOR;
    default:
        assert(kind == RC_RESOURCE_FILE);
        return RC_CAUSE_FILE;
    }
}

static void blame_signal(rc_cause *cause, const failure *seen)
{
    const bool killed = seen->result->program.signal == SIGKILL;
    name(cause, killed ? RC_CAUSE_ENDS_ON_SIGKILL : RC_CAUSE_ENDS_ON_SIGTERM, NULL);
    cause->sudden = ended_at_once(seen);
    cause->general = killed || cause->sudden;
    SET(cause->effect, "the program %s, and leaves a %s",
        cause->sudden ? "ends at once" : "makes more calls, but ends before it has removed all",
        rc_resource_names[cause->kind]);
}

static uint64_t find_remade(const rc_result *result, const rc_cause *cause)
{
    for (uint64_t seq = cause->fault; cause->made > 0 && seq > cause->made; seq--) {
        const rc_entry *entry = rc_result_entry(result, seq);
        if (entry && entry->type == RC_ENTRY_CALL && entry->call.type == cause->made_by)
            return seq;
    }
    return 0;
}

static rc_cause blame_leak(const failure *seen, const rc_survivor *survivor)
{
    const char *kind = rc_resource_names[survivor->kind];
    const int signal = seen->result->program.signal;
    size_t at = 0;
    const rc_entry *last = last_attempt(&at, survivor);
    /* A reaper that outlived the kill has attempts of its own. */
    const bool killed = signal == SIGKILL && (!last || last->call.outcome == RC_OUTCOME_ABANDONED);
    rc_cause cause = {.kind = survivor->kind,
                      .made_by = survivor->made_by,
                      .made = survivor->made_seq,
                      .fault = fault_of(seen),
                      .removal = last ? last->seq : 0};
    cause.remade = find_remade(seen->result, &cause);
    if (!last && !seen->faulted && seen->last && seen->last->seq != cause.made)
        cause.removal = seen->last->seq;
    if (survivor->kind == RC_RESOURCE_SOCKET) {
        const char *service = service_of(survivor);
        name(&cause, RC_CAUSE_SOCKET, service);
        SET(cause.effect, "the program keeps a %s connection after its clean-up", service);
    } else if (survivor->kind == RC_RESOURCE_IMAGE) {
        blame_image(&cause, seen, survivor);
    } else if (survivor->kind == RC_RESOURCE_EXEC) {
        name(&cause, RC_CAUSE_EXEC, NULL);
        SET(cause.effect, "the program gives up an exec, and leaves it running");
    } else if (survivor->kind >= RC_ENGINE_KINDS) {
        name(&cause, code_for(survivor->kind), NULL);
        SET(cause.effect, "the program leaks %s%s",
            survivor->kind == RC_RESOURCE_MEMORY ? "" : "a ", kind);
    } else if (signal == SIGTERM || killed || (!last && lacks_sigterm_handler(seen))) {
        blame_signal(&cause, seen);
    } else if (last) {
        blame_attempt(&cause, seen, survivor, at);
    } else {
        blame_neglect(&cause, seen, survivor);
    }
    /* The later signals land wherever the first has sent the program, which no stack shows. */
    if (seen->repeated && cause.code == RC_CAUSE_ENDS_ON_SIGINT) {
        cause.grouping = RC_BY_MAKER;
        cause.fix = rc_cause_fix(RC_CAUSE_INTERRUPTED);
    }
    return cause;
}

static rc_cause blame_ending(const failure *seen)
{
    const rc_result *result = seen->result;
    rc_cause cause = {.made = seen->first_create, .fault = seen->faulted ? seen->faulted->seq : 0};
    const bool wrong = result->verdict == RC_VERDICT_WRONG;
    if (result->verdict == RC_VERDICT_UNREACHED) {
        name(&cause, RC_CAUSE_GAP, NULL);
        SET(cause.effect, "the program needs what the fake lacks, and then fails");
    } else if (wrong && rc_result_reason(result, RC_REASON_TOUCHED)) {
        name(&cause, RC_CAUSE_BYSTANDER, NULL);
        cause.fault = rc_result_reason(result, RC_REASON_TOUCHED)->seq;
        SET(cause.effect, "the program touches what is not its own");
    } else if (wrong && rc_result_reason(result, RC_REASON_FAILURE_UNREPORTED)) {
        const rc_survivor *blocked = rc_result_survivor(result, RC_FATE_BLOCKED);
        const rc_resource_kind kind = blocked->kind;
        const rc_entry *last = last_attempt(&(size_t){0}, blocked);
        name(&cause, RC_CAUSE_UNREPORTED, NULL);
        cause.made = blocked->made_seq;
        cause.removal = last ? last->seq : 0;
        SET(cause.effect, "the program exits 0, though it could not remove %s %s",
            kind == RC_RESOURCE_IMAGE ? "an" : "a", rc_resource_names[kind]);
    } else if (wrong) {
        name(&cause, RC_CAUSE_FAILS, NULL);
        SET(cause.effect, "the program exits %d", result->program.exit);
    } else {
        const bool hangs = result->verdict == RC_VERDICT_HANG;
        name(&cause, hangs ? RC_CAUSE_HANG : RC_CAUSE_CRASH, step_of(seen->faulted));
        SET(cause.effect, "the program %s", hangs ? "does not end in time" : "crashes");
    }
    return cause;
}

/* Past the limit, only a cause of a new key counts. */
static void add_cause(rc_vec *causes, rc_cause cause)
{
    RC_EACH (i, const rc_cause *, known, causes) {
        if (strcmp(known->key, cause.key) == 0 &&
            (known->made == cause.made || causes->count >= MOST_CAUSES))
            return;
    }
    rc_vec_push(causes, memcpy(rc_alloc(sizeof cause), &cause, sizeof cause));
}

rc_vec rc_causes_of(const rc_result *result)
{
    const failure seen = read_failure(result);
    rc_vec causes = {0};
    bool on_engine = false;
    assert(rc_verdict_standing(result->would_be) == RC_FAILS);
    /* What a leaked container uses follows from it, as do the sockets and memory of a clean-up that
     * did not get to its end. */
    RC_EACH (i, const rc_survivor *, survivor, &result->survivors) {
        if (result->verdict != RC_VERDICT_LEAK || survivor->fate != RC_FATE_LEAKED ||
            survivor->in_use || (on_engine && survivor->kind >= RC_ENGINE_KINDS))
            continue;
        on_engine = survivor->kind < RC_ENGINE_KINDS;
        add_cause(&causes, blame_leak(&seen, survivor));
    }
    if (causes.count == 0)
        add_cause(&causes, blame_ending(&seen));
    return causes;
}
