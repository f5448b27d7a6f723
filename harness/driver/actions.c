#include "driver/actions.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/vec.h"

enum {
    BUSY_TIMEOUT_MS = 600000,
    OUTPUT_SHOWN = 64
};

typedef struct scan {
    char id[24];
    sandman_session *session; /* the latest, or NULL if the scan is not up */
} scan;

struct rc_actor {
    sandman_manager *manager;
    const rc_settings *settings;
    const sandman_cancel *cancel;
    atomic_bool failed;
    rc_vec busy;        /* job: commands left in flight */
    sem_t busy_settled; /* posted once by each of them, when it runs or has failed to */

    pthread_mutex_t lock; /* guards the rest */
    scan scans[RC_DRIVER_MAX_COUNT];
    rc_vec references; /* kept to the end: a teardown must not wait for the last release */
};

/* One call to sandman, on a thread of its own. */
typedef struct job {
    rc_actor *actor;
    scan *scan;
    sandman_session *session;
    void (*work)(struct job *job);
    pthread_t thread;
    bool has_output;
    char output[OUTPUT_SHOWN + 1];
} job;

void rc_say(const char *action, const sandman_error *error, const char *detail)
{
    const char *text = error->code == SANDMAN_OK ? detail : error->message;

    flockfile(stdout);
    printf("%s: %s%s%s\n", action, sandman_code_name(error->code), text ? ": " : "",
           text ? text : "");
    if (error->cleanup_code != SANDMAN_OK)
        printf("%s, tidying up: %s: %s\n", action, sandman_code_name(error->cleanup_code),
               error->cleanup_message);
    fflush(stdout);
    funlockfile(stdout);
}

static void conclude(rc_actor *actor, const char *action, const sandman_error *error,
                     const char *detail)
{
    if (error->code != SANDMAN_OK)
        actor->failed = true;
    rc_say(action, error, detail);
}

static sandman_session *session_of(rc_actor *actor, const scan *which)
{
    pthread_mutex_lock(&actor->lock);
    sandman_session *session = which->session;
    pthread_mutex_unlock(&actor->lock);
    return session;
}

/* Returns the session that the scan had before. */
static sandman_session *set_session(rc_actor *actor, scan *which, sandman_session *session)
{
    pthread_mutex_lock(&actor->lock);
    sandman_session *before = which->session;
    which->session = session;
    if (session)
        rc_vec_push(&actor->references, session);
    pthread_mutex_unlock(&actor->lock);
    return before;
}

static void *run_job(void *arg)
{
    job *self = arg;

    self->work(self);
    return NULL;
}

static void join_job(void *arg)
{
    job *self = arg;

    pthread_join(self->thread, NULL);
    free(self);
}

/* Starts `each` jobs for every scan; with `if_up`, only for the scans that are up. */
static void start_jobs(rc_vec *jobs, rc_actor *actor, void (*work)(job *), int each, bool if_up)
{
    for (int i = 0; i < actor->settings->scans * each; i++) {
        scan *which = &actor->scans[i / each];
        sandman_session *session = session_of(actor, which);
        if (if_up && !session)
            continue;

        job *made = rc_alloc(sizeof *made);
        *made = (job){.actor = actor, .scan = which, .session = session, .work = work};
        if (pthread_create(&made->thread, NULL, run_job, made) == 0) {
            rc_vec_push(jobs, made);
        } else {
            conclude(actor, "driver",
                     &(sandman_error){.code = SANDMAN_E_SYSTEM, .message = "no thread to be had"},
                     NULL);
            free(made);
        }
    }
}

static void run_jobs(rc_actor *actor, void (*work)(job *), int each, bool if_up)
{
    rc_vec jobs = {0};

    start_jobs(&jobs, actor, work, each, if_up);
    rc_vec_free(&jobs, join_job);
}

static const char *compare_sessions(const sandman_session *before, const sandman_session *now)
{
    if (!before)
        return "new";
    return strcmp(sandman_session_container_id(before), sandman_session_container_id(now)) == 0
               ? "reused"
               : "replaced";
}

static void bring_up(job *self)
{
    rc_actor *actor = self->actor;
    sandman_session *session;
    sandman_error error;
    const char *how = NULL;

    if (sandman_create_or_reuse(&session, actor->manager, self->scan->id, &actor->settings->session,
                                actor->cancel, &error) == SANDMAN_OK)
        how = compare_sessions(set_session(actor, self->scan, session), session);
    conclude(actor, "up", &error, how);
}

static void await_caido(job *self)
{
    sandman_error error;

    sandman_session_caido(NULL, NULL, self->session, self->actor->cancel, &error);
    if (error.code == SANDMAN_E_PASS_THROUGH) /* it was asked for, and the session lives */
        rc_say("caido", &error, NULL);
    else
        conclude(self->actor, "caido", &error, NULL);
}

static bool keep_output(void *data, sandman_stream stream, const void *bytes, size_t length)
{
    job *self = data;
    const size_t used = strlen(self->output);

    (void)stream;
    memcpy(self->output + used, bytes, length < OUTPUT_SHOWN - used ? length : OUTPUT_SHOWN - used);
    return true;
}

static void run_command(job *self)
{
    sandman_exec_options options = self->actor->settings->exec;
    rc_buf detail = RC_BUF(RC_KIB);
    sandman_error error;
    int exit_code = 0;

    options.output = keep_output;
    options.output_data = self;
    sandman_session_exec(&exit_code, self->session, &options, self->actor->cancel, &error);
    rc_buf_printf(&detail, "exit %d, output ", exit_code);
    rc_put_printable(&detail, self->output);
    conclude(self->actor, "exec", &error, rc_buf_text(&detail));
    rc_buf_free(&detail);
}

static void finish_job(job *self)
{
    if (!self->has_output)
        sem_post(&self->actor->busy_settled);
    self->has_output = true;
}

static bool notice_output(void *data, sandman_stream stream, const void *bytes, size_t length)
{
    (void)stream, (void)bytes, (void)length;
    finish_job(data);
    return true;
}

static void stay_busy(job *self)
{
    static const char *const argv[] = {"sh", "-c", "echo started; sleep 600", NULL};
    sandman_exec_options options = SANDMAN_EXEC_OPTIONS_INIT;
    sandman_error error;
    int exit_code;

    options.argv = argv;
    options.output = notice_output;
    options.output_data = self;
    options.timeout_ms = BUSY_TIMEOUT_MS;
    sandman_session_exec(&exit_code, self->session, &options, self->actor->cancel, &error);
    if (self->has_output) /* being cut short is what it is for */
        rc_say("busy, ended", &error, NULL);
    else
        conclude(self->actor, "busy", &error, NULL);
    finish_job(self);
}

static void clean_scan(rc_actor *actor, scan *which)
{
    sandman_error error;

    set_session(actor, which, NULL);
    sandman_cleanup(actor->manager, which->id, &error);
    conclude(actor, "cleanup", &error, NULL);
}

static void do_up(rc_actor *actor)
{
    run_jobs(actor, bring_up, actor->settings->callers, false);
}

static void do_caido(rc_actor *actor)
{
    run_jobs(actor, await_caido, 1, true);
}

static void do_exec(rc_actor *actor)
{
    run_jobs(actor, run_command, 1, true);
}

static void do_busy(rc_actor *actor)
{
    const size_t before = actor->busy.count;

    start_jobs(&actor->busy, actor, stay_busy, actor->settings->execs, true);
    for (size_t i = before; i < actor->busy.count; i++) {
        while (sem_wait(&actor->busy_settled) != 0 && errno == EINTR)
            continue;
    }
    printf("busy: %zu started\n", actor->busy.count);
}

static void do_cleanup(rc_actor *actor)
{
    clean_scan(actor, &actor->scans[0]);
}

static void do_shutdown(rc_actor *actor)
{
    sandman_error error;

    for (int i = 0; i < actor->settings->scans; i++)
        set_session(actor, &actor->scans[i], NULL);
    sandman_shutdown(actor->manager, &error);
    conclude(actor, "shutdown", &error, NULL);
}

static void count_removal(void *data, const sandman_container *container)
{
    *(int *)data += container->removal && container->removal->code == SANDMAN_OK;
}

static void do_reap(rc_actor *actor)
{
    sandman_error error;
    int removed = 0;

    sandman_reap(actor->manager, count_removal, &removed, actor->cancel, &error);
    conclude(actor, "reap", &error, NULL);
    printf("reaped: %d\n", removed);
}

rc_actor *rc_actor_new(sandman_manager *manager, const rc_settings *settings,
                       const sandman_cancel *cancel)
{
    rc_actor *actor = rc_alloc(sizeof *actor);

    actor->manager = manager;
    actor->settings = settings;
    actor->cancel = cancel;
    pthread_mutex_init(&actor->lock, NULL);
    sem_init(&actor->busy_settled, 0, 0);
    for (int i = 0; i < RC_DRIVER_MAX_COUNT; i++)
        snprintf(actor->scans[i].id, sizeof actor->scans[i].id, "scan-%d", i + 1);
    return actor;
}

void rc_actor_do(rc_actor *actor, const char *action)
{
#define DO_IF_NAMED(name)                                                                          \
    if (strcmp(action, #name) == 0)                                                                \
        do_##name(actor);
    RC_DRIVER_ACTIONS(DO_IF_NAMED)
}

bool rc_actor_finish(rc_actor *actor)
{
    for (int i = 0; i < actor->settings->scans; i++) {
        if (session_of(actor, &actor->scans[i]))
            clean_scan(actor, &actor->scans[i]);
    }
    rc_vec_free(&actor->busy, join_job);

    const size_t survivors = sandman_survivors(actor->manager, NULL, NULL);
    printf("survivors: %zu\n", survivors);
    return survivors == 0 && !actor->failed;
}

static void release_session(void *session)
{
    sandman_session_release(session);
}

void rc_actor_free(rc_actor *actor)
{
    rc_vec_free(&actor->references, release_session);
    sem_destroy(&actor->busy_settled);
    pthread_mutex_destroy(&actor->lock);
    free(actor);
}
