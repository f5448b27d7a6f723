#include "ledger/execs.h"

#include <stdlib.h>
#include <string.h>

#include "ledger/internal.h"

#define LONGEST_COMMAND 1024

typedef struct exec {
    rc_link link;
    char *id;
    char *container;
    char *command;
    uint64_t seq;
    bool at_checkpoint;
} exec;

void rc_ledger_exec_given_up(rc_ledger *ledger, const rc_exec_description *description)
{
    if (!rc_ledger_checks(ledger, RC_RESOURCE_EXEC) ||
        rc_map_get(&ledger->execs_by_id, description->id))
        return;
    const char *command = description->command;
    exec *self = rc_alloc(sizeof *self);
    *self = (exec){.id = rc_strdup(description->id),
                   .container = rc_strdup(description->container),
                   .command = rc_strndup(command, strnlen(command, LONGEST_COMMAND)),
                   .seq = description->seq};
    rc_list_append(&ledger->execs, &self->link);
    rc_map_put(&ledger->execs_by_id, self->id, self);
}

static void drop(rc_ledger *ledger, exec *self)
{
    rc_map_remove(&ledger->execs_by_id, self->id);
    rc_list_remove(&self->link);
    free(self->id);
    free(self->container);
    free(self->command);
    free(self);
}

void rc_ledger_exec_ended(rc_ledger *ledger, const char *id)
{
    exec *self = rc_map_get(&ledger->execs_by_id, id);
    if (self && !self->at_checkpoint)
        drop(ledger, self);
}

void rc_ledger_checkpoint_execs(rc_ledger *ledger)
{
    RC_LIST_EACH (exec, each, &ledger->execs, link)
        each->at_checkpoint = true;
}

static void add_survivor(rc_result *result, const exec *self, rc_fate fate)
{
    char *detail = rc_format("given up, and %s in container %.12s",
                             self->at_checkpoint ? "running at a checkpoint" : "still running",
                             self->container);
    rc_result_add_survivor(result,
                           &(rc_survivor){RC_RESOURCE_EXEC, fate, self->id, self->command, detail,
                                          .made_seq = self->seq, .made_by = RC_CALL_EXEC_START});
    free(detail);
}

void rc_execs_list_survivors(rc_result *result, const rc_ledger *ledger, bool hung, bool stoppable)
{
    rc_map containers = {0};
    RC_EACH (i, rc_survivor *, survivor, &result->survivors) {
        if (survivor->kind == RC_RESOURCE_CONTAINER)
            rc_map_put(&containers, survivor->id, survivor);
    }
    RC_LIST_EACH (const exec, each, &ledger->execs, link) {
        const rc_survivor *container = rc_map_get(&containers, each->container);
        if (container && container->fate == RC_FATE_BLOCKED && !stoppable)
            add_survivor(result, each, RC_FATE_BLOCKED);
        else if (each->at_checkpoint)
            add_survivor(result, each, RC_FATE_LEAKED);
        else if (!container || container->fate != RC_FATE_LEAKED)
            add_survivor(result, each, hung ? RC_FATE_ALIVE_AT_HANG : RC_FATE_LEAKED);
    }
    rc_map_free(&containers, NULL);
    result->checked[RC_RESOURCE_EXEC] = !ledger->error;
}

void rc_execs_free(rc_ledger *ledger)
{
    RC_LIST_EACH_SAFE (exec, each, next, &ledger->execs, link)
        drop(ledger, each);
    rc_map_free(&ledger->execs_by_id, NULL);
}
