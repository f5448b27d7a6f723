#include "run/reruns.h"

#include <stdlib.h>
#include <string.h>

/* For each scenario. In most languages, one tells of all the calls. */
#define MOST_RERUNS 10

typedef struct rerun {
    rc_job job;
    rc_result *result; /* NULL until it has ended */
    bool started;
} rerun;

/* A job's tag in the pool: for one of the work's own, or else for a rerun. */
typedef struct ticket {
    rc_job job;
    rerun *rerun;
    rc_result *result;
} ticket;

typedef struct reruns {
    const rc_work *work;
    rc_vec all;     /* rerun */
    rc_vec running; /* ticket */
    rc_vec waiting; /* ticket */
} reruns;

/* Calls may overtake one another, so a name that both runs have counts for more than the order. */
static const rc_entry *same_call(const rc_result *rerun_result, const rc_entry *call,
                                 const rc_result *result)
{
    const rc_entry *in_its_place = NULL;
    const rc_entry *with_its_name = NULL;
    RC_EACH (i, const rc_entry *, entry, &rerun_result->trace) {
        if (entry->type != RC_ENTRY_CALL || entry->call.type != call->call.type)
            continue;
        if (entry->call.nth == call->call.nth)
            in_its_place = entry;
        if (strcmp(entry->call.target, call->call.target) == 0 &&
            (entry == in_its_place || (!with_its_name && *call->call.target)))
            with_its_name = entry;
    }
    if (!in_its_place || in_its_place == with_its_name || !*in_its_place->call.target)
        return in_its_place;
    RC_EACH (i, const rc_entry *, other, &result->trace) {
        if (other->type == RC_ENTRY_CALL && other->call.type == call->call.type &&
            strcmp(other->call.target, in_its_place->call.target) == 0)
            return with_its_name;
    }
    return in_its_place;
}

static bool settle(rc_result *result, const rc_entry *call, rc_stack stack)
{
    stack.seq = call->seq;
    rc_result_add_stack(result, &stack);
    return true;
}

/* Adds the call's stack, or why there is none. False if that has to wait for a rerun. */
static bool locate(reruns *self, const ticket *run, const rc_entry *call)
{
    const rc_call_id id = {call->call.type, call->call.nth};
    size_t count = 0;
    bool asked = false;
    bool strayed = false;
    RC_EACH (i, const rerun *, each, &self->all) {
        if (each->job.scenario != run->job.scenario)
            continue;
        if (!each->result)
            return false;
        const rc_entry *same = same_call(each->result, call, run->result);
        const rc_stack *stack = same ? rc_result_stack(each->result, same->seq) : NULL;
        if (stack)
            return settle(run->result, call, *stack);
        count++;
        asked = asked || (each->job.locate.type == id.type && each->job.locate.nth == id.nth);
        strayed = strayed || each->result->calls[each->job.locate.type] < each->job.locate.nth;
    }
    /* A rerun that never came to its call may have taken the whole time limit. One is enough. */
    if (asked || strayed)
        return settle(run->result, call, (rc_stack){.lack = RC_STACK_LACK_NOT_REPEATED});
    if (count == MOST_RERUNS)
        return settle(run->result, call, (rc_stack){.lack = RC_STACK_LACK_RERUNS_SPENT});
    rerun *wanted = rc_alloc(sizeof *wanted);
    wanted->job = run->job;
    wanted->job.locate = id;
    rc_vec_push(&self->all, wanted);
    return false;
}

/* The latest call that made a leak and has no stack yet, since its rerun passes all the others. */
static const rc_entry *next_unlocated(const rc_result *result)
{
    const rc_entry *latest = NULL;
    RC_EACH (i, const rc_survivor *, survivor, &result->survivors) {
        const rc_entry *call = rc_result_entry(result, survivor->made_seq);
        if (survivor->fate == RC_FATE_LEAKED && call && call->type == RC_ENTRY_CALL &&
            (!latest || call->seq > latest->seq) && !rc_result_stack(result, call->seq))
            latest = call;
    }
    return latest;
}

static bool is_complete(reruns *self, const ticket *run)
{
    if (rc_verdict_standing(run->result->would_be) != RC_FAILS || run->result->error)
        return true;
    for (const rc_entry *call; (call = next_unlocated(run->result));) {
        if (!locate(self, run, call))
            return false;
    }
    return true;
}

static void pass_on(reruns *self, bool all)
{
    size_t kept = 0;
    RC_EACH (i, ticket *, run, &self->waiting) {
        if (all || is_complete(self, run)) {
            self->work->done(self->work->arg, run->job.tag, run->result);
            free(run);
        } else {
            self->waiting.items[kept++] = run;
        }
    }
    self->waiting.count = kept;
}

static rc_job next(void *arg)
{
    reruns *self = arg;
    ticket wanted = {0};
    RC_EACH (i, rerun *, each, &self->all) {
        if (!each->started && !wanted.rerun) {
            each->started = true;
            wanted = (ticket){.job = each->job, .rerun = each};
        }
    }
    if (!wanted.rerun)
        wanted.job = self->work->next(self->work->arg);
    rc_job job = wanted.job;
    if (job.scenario) {
        job.tag = memcpy(rc_alloc(sizeof wanted), &wanted, sizeof wanted);
        rc_vec_push(&self->running, job.tag);
    }
    return job;
}

static void done(void *arg, void *tag, rc_result *result)
{
    reruns *self = arg;
    ticket *run = tag;
    rc_vec_remove(&self->running, run);
    if (run->rerun) {
        run->rerun->result = result;
        free(run);
    } else {
        run->result = result;
        rc_vec_push(&self->waiting, run);
    }
    pass_on(self, false);
}

static bool tick(void *arg)
{
    const rc_work *work = ((reruns *)arg)->work;
    return !work->tick || work->tick(work->arg);
}

static void free_rerun(void *each)
{
    rc_result_free(((rerun *)each)->result);
    free(each);
}

bool rc_pool_run_with_reruns(rc_pool_end *end, const rc_run_options *options, const rc_work *work,
                             rc_error *error)
{
    /* A rerun could remove what --keep has left on the engine. */
    if (options->no_stacks || options->keep)
        return rc_pool_run(end, options, work, error);
    reruns self = {.work = work};
    const bool good = rc_pool_run(end, options, &(rc_work){next, done, tick, &self}, error);
    pass_on(&self, true);
    rc_vec_free(&self.waiting, NULL);
    rc_vec_free(&self.running, free);
    rc_vec_free(&self.all, free_rerun);
    return good;
}
