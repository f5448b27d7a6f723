#include "stack/tracker.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/processes.h"
#include "stack/bash.h"
#include "stack/go.h"
#include "stack/journal.h"
#include "stack/native.h"
#include "stack/scripts.h"
#include "stack/tools.h"

enum {
    /* A run that polls for ever must not fill the memory. A locating run reaches any call. */
    MOST_STACKS = 2000,
    MOST_STACKS_WITH_CREATES = 20000,
    MOST_ANCESTORS = 32,
};

/* The first to know the kind of program answers. */
static const rc_stack_reader readers[] = {
    rc_read_interpreter,
    rc_read_go,
    rc_read_native,
};

struct rc_tracker {
    rc_tracker_options options;
    rc_journal *journal;
    rc_map modules;
    rc_vec stacks;
    uint64_t last_seq;
    pid_t unreadable; /* the last caller of which only a locating run can tell */
};

rc_tracker *rc_tracker_new(const rc_tracker_options *options)
{
    rc_tracker *tracker = rc_alloc(sizeof *tracker);
    char *path = rc_format("%s/stacks", options->folder);
    tracker->options = *options;
    tracker->journal = rc_journal_new(path);
    if (setenv(RC_JOURNAL_VARIABLE, path, true) != 0)
        rc_out_of_memory();
    free(path);
    if (options->locate.nth > 0)
        rc_go_set_environment();
    return tracker;
}

void rc_tracker_free(rc_tracker *tracker)
{
    if (!tracker)
        return;
    rc_native_forget();
    rc_journal_free(tracker->journal);
    rc_map_free(&tracker->modules, free);
    rc_vec_free(&tracker->stacks, rc_stack_free);
    free(tracker);
}

/* Takes the fields over. */
static bool add_fields(rc_stack_builder *out, char *fields)
{
    if (!fields)
        return false;
    rc_journal_add_frames(out, fields, rc_script_foldings);
    free(fields);
    return true;
}

static rc_answer ask(const rc_tracker *self, rc_stack_builder *out, rc_question question)
{
    char executable[RC_NAME_SIZE];
    if (question.child &&
        add_fields(out, rc_journal_find_spawn(self->journal, question.pid, question.child)))
        return RC_ANSWER_GIVEN;
    rc_process_executable(executable, question.pid);
    question.executable = executable;
    for (size_t i = 0; i < RC_COUNT(readers); i++) {
        const rc_answer answer = readers[i](out, &question);
        if (answer != RC_ANSWER_NOT_MINE)
            return answer;
    }
    out->stack->lack = RC_STACK_LACK_UNKNOWN_RUNTIME;
    return RC_ANSWER_GIVEN;
}

/* The line that matters is not in a tool, but where the tool was started. True if a tool on the way
 * had that line from bash. */
static bool climb_past_tools(rc_stack_builder *out, rc_question *question)
{
    rc_process process;
    for (int steps = 0; steps < MOST_ANCESTORS && rc_process_read(&process, question->pid) &&
                        rc_only_obeys(&process);
         steps++) {
        if (question->locating && rc_bash_add_stack(out, &process))
            return true;
        if (process.parent == getpid())
            break;
        question->child = question->pid;
        question->pid = process.parent;
    }
    return false;
}

static rc_answer ask_processes(const rc_tracker *self, rc_stack_builder *out,
                               const rc_client_end *from, bool wanted)
{
    rc_process process;
    const pid_t caller = from->pid ? from->pid : rc_descendant_with_socket(from->inode);
    rc_question question = {.pid = caller,
                            .caller = caller,
                            .socket = from->inode,
                            .locating = self->options.locate.nth > 0,
                            .wanted = wanted,
                            .output = self->options.output,
                            .arg = self->options.arg};
    if (climb_past_tools(out, &question))
        return RC_ANSWER_GIVEN;
    if (!rc_process_read(&process, question.pid) || process.ended) {
        out->stack->lack = RC_STACK_LACK_GONE;
        return wanted ? RC_ANSWER_GIVEN : RC_ANSWER_NOT_NOW;
    }
    out->stack->process = rc_strdup(process.name);
    return ask(self, out, question);
}

static rc_answer find_stack(rc_tracker *self, rc_stack_builder *out, rc_conn *conn,
                            const rc_request *request, bool wanted)
{
    const pid_t client = rc_conn_client(conn);
    const bool locating = self->options.locate.nth > 0;
    const bool hooked = rc_journal_catch_up(self->journal);
    /* Without a hook, an ordinary run can learn at most why there is no line. */
    if (!hooked && !locating && (!client || client == self->unreadable))
        return RC_ANSWER_NOT_NOW;
    const rc_client_end from =
        hooked || locating ? rc_conn_client_end(conn) : (rc_client_end){.pid = client};
    if (add_fields(out, rc_journal_take_call(self->journal, &from, request))) {
        rc_process process;
        if (out->stack->frames.count == 0 && rc_process_read(&process, client))
            out->stack->process = rc_strdup(process.name);
        return RC_ANSWER_GIVEN;
    }
    const rc_answer answer = ask_processes(self, out, &from, wanted);
    if (answer == RC_ANSWER_NOT_NOW)
        self->unreadable = client;
    return answer;
}

bool rc_tracker_see(rc_tracker *tracker, rc_conn *conn, const rc_request *request,
                    const rc_entry *call)
{
    const rc_call_type type = call->call.type;
    const rc_call_id locate = tracker->options.locate;
    const bool wanted = type == locate.type && call->call.nth == locate.nth;
    /* A reset starts the trace afresh. */
    if (call->seq <= tracker->last_seq)
        rc_vec_free(&tracker->stacks, rc_stack_free);
    tracker->last_seq = call->seq;
    const size_t most = rc_call_is(type, RC_CREATES) ? MOST_STACKS_WITH_CREATES : MOST_STACKS;
    if (!wanted && tracker->stacks.count >= most)
        return false;
    rc_stack *stack = rc_alloc(sizeof *stack);
    rc_stack_builder out = {stack, &tracker->modules};
    stack->seq = call->seq;
    rc_answer answer = RC_ANSWER_GIVEN;
    if (rc_conn_get_label(conn)->number == 0)
        stack->lack = RC_STACK_LACK_IN_CONTAINER;
    else
        answer =
            find_stack(tracker, &out, conn, type == RC_CALL_PORT_CONNECT ? NULL : request, wanted);
    if (stack->frames.count == 0 && stack->lack == RC_STACK_LACK_NONE)
        stack->lack = RC_STACK_LACK_ALL_FOLDED;
    if (answer == RC_ANSWER_GIVEN)
        rc_vec_push(&tracker->stacks, stack);
    else
        rc_stack_free(stack);
    return wanted;
}

void rc_tracker_hand_over(rc_tracker *tracker, rc_result *result)
{
    if (tracker->options.locate.nth > 0 || result->survivors.count > 0 ||
        rc_verdict_standing(result->would_be) == RC_FAILS)
        rc_stacks_read_sources(&tracker->stacks);
    RC_EACH (i, rc_stack *, stack, &tracker->stacks)
        rc_vec_push(&result->stacks, stack);
    rc_vec_free(&tracker->stacks, NULL);
}
