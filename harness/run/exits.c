#include "run/exits.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/loop.h"
#include "base/text.h"
#include "stage/clients.h"

/* Runtimes that close sockets for a program on their way out, by the files that they map. */
static const char *const pythons[] = {
    "python", "python[0-9]*", "libpython[0-9]*", "*.cpython-*", "pypy[0-9]*", "libpypy*", NULL};
static const char *const other_runtimes[] = {
    "node",      "nodejs", "libnode.*", "ruby", "ruby[0-9]*", "libruby*", "perl", "perl[0-9]*",
    "libperl.*", "php",    "php[0-9]*", "lua",  "lua[0-9]*",  "luajit*",  NULL};

/* A process that has connected, or has begun to exit. */
typedef struct subject {
    rc_process process;
    bool is_program;
    bool connected;
    bool exited;
    rc_result *held;        /* its survivors: what the latest look found; NULL before the first */
    rc_note_code shortfall; /* what that look could not see */
} subject;

struct rc_exits {
    rc_stage *stage;
    const rc_program *program;
    const char *valgrind_runs;
    rc_exit_trap trap;
    uv_poll_t *poll; /* NULL once stopped */
    bool launched;   /* the run's own process has exited, and was a launcher */
    rc_vec taken;    /* visit: those that wait for `turn` */
    rc_timer *turn;
    rc_vec subjects;
    rc_map by_identity;
};

typedef struct visit {
    rc_exits *self;
    subject *who;
    rc_trapped trapped;
} visit;

/* Valgrind goes by the name of what it runs. */
static bool read_process(const rc_exits *self, rc_process *process, pid_t pid)
{
    if (!rc_process_read(process, pid))
        return false;
    if (self->valgrind_runs && rc_starts_with(process->name, "memcheck-")) {
        const char *slash = strrchr(self->valgrind_runs, '/');
        snprintf(process->name, sizeof process->name, "%s",
                 slash ? slash + 1 : self->valgrind_runs);
    }
    return true;
}

static bool is_program(const rc_exits *self, const rc_process *process)
{
    const pid_t root = self->program->pid;
    rc_process at = *process;
    if (rc_is_tool(process))
        return false;
    while (at.pid != root && at.parent != getpid()) {
        if (!read_process(self, &at, at.parent) || !rc_is_launcher(&at))
            return false;
    }
    if (at.pid == root)
        return true;
    /* An orphan: a launcher's background job, unless it has made itself a daemon. */
    return getsid(at.pid) == root &&
           (self->launched || (read_process(self, &at, root) && rc_is_launcher(&at)));
}

/* NULL if it has gone. */
static subject *subject_of(rc_exits *self, pid_t pid)
{
    char identity[48];
    rc_process process;
    if (!read_process(self, &process, pid))
        return NULL;
    snprintf(identity, sizeof identity, "%d %" PRIu64, pid, process.started);
    subject *who = rc_map_get(&self->by_identity, identity);
    if (!who) {
        who = rc_alloc(sizeof *who);
        who->is_program = is_program(self, &process);
        rc_map_put(&self->by_identity, identity, who);
        rc_vec_push(&self->subjects, who);
    }
    /* It may have become something else by an exec. */
    if (who->process.pid && strcmp(who->process.name, process.name) != 0)
        who->is_program = is_program(self, &process);
    who->process = process;
    return who;
}

static void note_connected(rc_exits *self, pid_t pid)
{
    subject *who = subject_of(self, pid);
    if (who && !who->connected)
        who->connected = !rc_is_tool(&who->process);
}

/* A port does not tell who has connected, so any process that has a socket of its own may have. */
static void on_connection(void *arg, pid_t pid)
{
    rc_exits *self = arg;
    rc_vec below = {0};
    if (pid)
        note_connected(self, pid);
    else
        rc_processes_below(&below, getpid());
    RC_EACH (i, const rc_process *, process, &below) {
        const subject *who = subject_of(self, process->pid);
        if (who && !who->connected && rc_process_has_socket(process->pid))
            note_connected(self, process->pid);
    }
    rc_vec_free(&below, free);
}

/* What its parent holds too is the parent's to close. */
static void look(const visit *at)
{
    subject *who = at->who;
    rc_holder holder = {.pid = who->process.pid};
    const bool readable = rc_process_sockets(&holder.sockets, at->trapped.thread);
    if (who->process.parent != getpid())
        rc_process_sockets(&holder.inherited, who->process.parent);
    rc_result_free(who->held);
    who->held = rc_stage_sockets_of(at->self->stage, &holder);
    who->shortfall = readable && !holder.uncertain ? RC_NOTE_NONE : RC_NOTE_EXIT_UNREADABLE;
    who->connected = who->connected || who->held->survivors.count > 0;
    rc_inodes_free(&holder.sockets);
    rc_inodes_free(&holder.inherited);
}

/* What a hook has found counts only once the exit follows, since a signal may yet end the process.
 */
static void release(const visit *at)
{
    subject *who = at->who;
    if (!rc_exit_trap_release(&at->self->trap, &at->trapped) || !who || at->trapped.is_mark ||
        who->exited)
        return;
    who->exited = true;
    if (who->held && who->connected)
        rc_stage_held_at_exit(at->self->stage, who->held, who->process.name);
    rc_result_free(who->held);
    who->held = NULL;
}

static void note_runtime(const visit *at)
{
    subject *who = at->who;
    if (at->trapped.is_mark || !who->connected || who->shortfall != RC_NOTE_NONE)
        return;
    if (rc_process_maps(at->trapped.thread, pythons))
        who->shortfall = RC_NOTE_EXIT_UNHOOKED;
    else if (rc_process_maps(at->trapped.thread, other_runtimes))
        who->shortfall = RC_NOTE_EXIT_RUNTIME;
}

static void look_again(void *arg)
{
    visit *at = arg;
    if (at->self->poll) {
        look(at);
        note_runtime(at);
        release(at);
    }
    free(at);
}

static void attend(visit *at)
{
    rc_exits *self = at->self;
    subject *who = at->who = subject_of(self, rc_process_of_thread(at->trapped.thread));
    if (who && who->process.pid == self->program->pid)
        self->launched = rc_is_launcher(&who->process);
    if (who && who->is_program && !who->exited && (at->trapped.is_mark || !who->held)) {
        look(at);
        /* A request that is still unread may name a connection, or make it exempt. */
        if (who->held->survivors.count > 0) {
            rc_stage_drain(self->stage, false, look_again,
                           memcpy(rc_alloc(sizeof *at), at, sizeof *at));
            return;
        }
        note_runtime(at);
    }
    release(at);
}

static void attend_all(void *arg)
{
    rc_exits *self = arg;
    RC_EACH (i, visit *, at, &self->taken)
        attend(at);
    rc_vec_free(&self->taken, free);
}

void rc_exits_take_waiting(rc_exits *self)
{
    visit at = {.self = self};
    if (!self || !self->poll)
        return;
    while (rc_exit_trap_next(&self->trap, &at.trapped))
        rc_vec_push(&self->taken, memcpy(rc_alloc(sizeof at), &at, sizeof at));
    if (self->taken.count > 0 && !self->turn)
        rc_timer_yield(&self->turn, self->poll->loop, attend_all, self);
}

static void on_trapped(uv_poll_t *poll, int status, int ready)
{
    (void)status;
    (void)ready;
    rc_exits_take_waiting(poll->data);
}

rc_exits *rc_exits_watch(uv_loop_t *loop, rc_stage *stage, const rc_program *program,
                         const char *valgrind_runs)
{
    rc_exits *self = rc_alloc(sizeof *self);
    *self = (rc_exits){stage, program, valgrind_runs, .trap = program->trap};
    if (self->trap.fd >= 0) {
        self->poll = rc_alloc(sizeof *self->poll);
        rc_poll_start(self->poll, loop, self->trap.fd, on_trapped, self);
        rc_stage_watch_connections(stage, on_connection, self);
    }
    return self;
}

void rc_exits_stop(rc_exits *self)
{
    if (!self || !self->poll)
        return;
    rc_stage_watch_connections(self->stage, NULL, NULL);
    rc_timer_cancel(&self->turn);
    rc_vec_free(&self->taken, free);
    uv_close((uv_handle_t *)self->poll, rc_handle_free);
    close(self->trap.fd);
    self->poll = NULL;
}

void rc_exits_free(rc_exits *self)
{
    if (!self)
        return;
    RC_EACH (i, const subject *, who, &self->subjects)
        rc_result_free(who->held);
    rc_vec_free(&self->subjects, free);
    rc_map_free(&self->by_identity, NULL);
    free(self);
}

rc_note rc_exits_shortfall(const rc_exits *self)
{
    const subject *helper = NULL;
    bool program_connected = false;
    bool root_exited = false;
    if (self->trap.fd < 0)
        return (rc_note){RC_NOTE_EXIT_UNWATCHED, .detail = strerror(self->trap.refusal)};
    if (WIFSIGNALED(self->program->status))
        return (rc_note){RC_NOTE_EXIT_SIGNALLED, .subject = "the program"};
    RC_EACH (i, const subject *, who, &self->subjects) {
        root_exited = root_exited || (who->process.pid == self->program->pid && who->exited);
        if (who->is_program && who->shortfall != RC_NOTE_NONE)
            return (rc_note){who->shortfall, .subject = who->process.name};
        if (who->is_program && who->connected && !who->exited)
            return (rc_note){RC_NOTE_EXIT_UNSEEN, .subject = who->process.name};
        program_connected = program_connected || (who->connected && who->is_program);
        if (who->connected && !helper)
            helper = who;
    }
    if (!root_exited)
        return (rc_note){RC_NOTE_EXIT_UNSEEN, .subject = "the program"};
    /* It may be a launcher that is not known as one. */
    if (helper && !program_connected)
        return (rc_note){RC_NOTE_EXIT_DELEGATED, .subject = helper->process.name};
    return RC_NOTE(NONE);
}
