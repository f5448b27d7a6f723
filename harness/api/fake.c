/* Starting and stopping a fake. */
#include "api/fake.h"

#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/loop.h"
#include "base/processes.h"
#include "scenario/world.h"

enum {
    /* The test's other threads may never all be asleep. */
    IDLE_WAIT_MS = 250
};

static int pass_error(reapcheck_error *to, const rc_error *from)
{
    if (to)
        snprintf(to->text, sizeof to->text, "%s", from->text);
    return -1;
}

int rc_command_send(reapcheck *fake, rc_api_command *command, reapcheck_error *error)
{
    command->fake = fake;
    pthread_mutex_lock(&fake->lock);
    if (!fake->out_of_memory) {
        rc_list_append(&fake->commands, &command->link);
        uv_async_send(&fake->wakeup);
    }
    while (!command->finished && !fake->out_of_memory)
        pthread_cond_wait(&fake->progress, &fake->lock);
    pthread_mutex_unlock(&fake->lock);
    if (!command->finished)
        rc_fail(&command->error, RC_NO_MEMORY);
    return command->good ? 0 : pass_error(error, &command->error);
}

void rc_command_finish(rc_api_command *command, bool good)
{
    reapcheck *fake = command->fake;
    pthread_mutex_lock(&fake->lock);
    command->good = good;
    command->finished = true;
    pthread_cond_broadcast(&fake->progress);
    pthread_mutex_unlock(&fake->lock);
}

static void on_wakeup(uv_async_t *wakeup)
{
    reapcheck *fake = wakeup->data;
    for (;;) {
        pthread_mutex_lock(&fake->lock);
        rc_link *link = rc_list_shift(&fake->commands);
        pthread_mutex_unlock(&fake->lock);
        if (!link)
            return;
        rc_api_command *command = RC_OWNER(link, rc_api_command, link);
        command->run(command);
    }
}

static _Noreturn void leave_loop(void *landing)
{
    longjmp(*(jmp_buf *)landing, 1);
}

static void close_descriptor(uv_handle_t *handle, void *arg)
{
    (void)arg;
    uv_os_fd_t fd;
    if (uv_fileno(handle, &fd) == 0)
        close(fd);
}

/* When memory runs out, the stage is left in the middle of a change, and can be neither used nor
 * freed. Its sockets are closed, so that no client waits for it. */
static void run_loop(reapcheck *fake)
{
    jmp_buf landing;
    rc_oom_handler handler;
    rc_oom_push(&handler, leave_loop, &landing);
    if (setjmp(landing) == 0) {
        rc_loop_finish(&fake->loop);
        rc_oom_pop();
        return;
    }
    uv_walk(&fake->loop, close_descriptor, NULL);
    pthread_mutex_lock(&fake->lock);
    fake->out_of_memory = true;
    pthread_cond_broadcast(&fake->progress);
    pthread_mutex_unlock(&fake->lock);
}

static bool open_loop(reapcheck *fake, rc_error *error)
{
    if (!rc_loop_open(&fake->loop, error))
        return false;
    const int problem = -uv_async_init(&fake->loop, &fake->wakeup, on_wakeup);
    fake->wakeup.data = fake;
    if (problem)
        rc_loop_finish(&fake->loop);
    return !problem || rc_fail(error, "cannot start a thread: %s", strerror(problem));
}

/* The loop is opened here too. From libuv 1.45 it holds an io_uring, and some time after that is
 * closed, the kernel interrupts the thread that made it: a call of the test's would get EINTR. */
static void *run_thread(void *arg)
{
    rc_api_command *opening = arg;
    reapcheck *fake = opening->fake;
    const bool opened = open_loop(fake, &opening->error);
    rc_command_finish(opening, opened);
    if (opened)
        run_loop(fake);
    return NULL;
}

static bool cancel(void *arg, int number)
{
    const reapcheck_options *options = arg;
    options->on_cancel(options->on_cancel_arg, number);
    return true;
}

static bool is_idle(void *arg)
{
    (void)arg;
    return rc_other_threads_sleep();
}

static bool read_files(reapcheck *fake, rc_error *error)
{
    const char *file = fake->options.scenario_file;
    const char *world = fake->options.world;
    fake->scenario = file ? rc_scenario_read(file, NULL, error) : rc_scenario_new("test");
    if (!fake->scenario || !world)
        return fake->scenario != NULL;
    rc_doc *doc = rc_doc_parse("the world", world, strlen(world), error);
    if (doc && rc_world_check(doc, rc_doc_root(doc), error))
        fake->world = cJSON_Duplicate(rc_doc_root(doc), true);
    rc_doc_free(doc);
    return fake->world != NULL;
}

static bool open_stage(reapcheck *fake, rc_error *error)
{
    rc_claim_epoll(uv_backend_fd(&fake->loop));
    unsigned checks = 0;
    if (fake->options.checks && !rc_checks_parse(&checks, fake->options.checks, error))
        return false;
    if (!read_files(fake, error))
        return false;
    fake->folder = rc_folder_make_private(error);
    if (!fake->folder)
        return false;
    fake->docker_host = rc_format("unix://%s/docker.sock", fake->folder);
    const rc_stage_options options = {
        .socket = fake->docker_host + strlen("unix://"),
        .scenario = fake->scenario,
        .world = fake->world,
        .checks = checks,
        .program = {fake->options.on_cancel ? cancel : NULL, is_idle, &fake->options, IDLE_WAIT_MS,
                    false},
    };
    fake->stage = rc_stage_open(&fake->loop, &options, error);
    fake->descriptors_known = rc_descriptors_list(&fake->descriptors);
    return fake->stage != NULL;
}

static void run_start(rc_api_command *command)
{
    rc_command_finish(command, open_stage(command->fake, &command->error));
}

/* The thread takes none of the test's signals. */
static bool start_thread(reapcheck *fake, rc_error *error)
{
    sigset_t all;
    sigset_t before;
    rc_api_command opening = {.fake = fake};
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int problem = pthread_create(&fake->thread, NULL, run_thread, &opening);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (problem)
        return rc_fail(error, "cannot start a thread: %s", strerror(problem));
    pthread_mutex_lock(&fake->lock);
    while (!opening.finished)
        pthread_cond_wait(&fake->progress, &fake->lock);
    pthread_mutex_unlock(&fake->lock);
    if (!opening.good) {
        pthread_join(fake->thread, NULL);
        *error = opening.error;
    }
    return opening.good;
}

static bool take_options(reapcheck_options *ours, const reapcheck_options *theirs, rc_error *error)
{
    if (!theirs)
        return true;
    if (theirs->size < sizeof theirs->size)
        return rc_fail(error, "the options do not start from REAPCHECK_OPTIONS_INIT");
    for (size_t at = sizeof *ours; at < theirs->size; at++) {
        if (((const char *)theirs)[at] != 0)
            return rc_fail(error, "an option is set that this version does not have");
    }
    memcpy(ours, theirs, theirs->size < sizeof *ours ? theirs->size : sizeof *ours);
    return true;
}

int reapcheck_start(reapcheck **fake, const reapcheck_options *options, reapcheck_error *error)
{
    rc_error problem = {RC_NO_MEMORY};
    *fake = NULL;
    reapcheck *made = malloc(sizeof *made);
    if (!made)
        return pass_error(error, &problem);
    *made = (reapcheck){.lock = PTHREAD_MUTEX_INITIALIZER, .progress = PTHREAD_COND_INITIALIZER};
    rc_list_init(&made->commands);
    if (!take_options(&made->options, options, &problem) || !start_thread(made, &problem)) {
        free(made);
        return pass_error(error, &problem);
    }
    if (rc_command_send(made, &(rc_api_command){.run = run_start}, error) != 0) {
        reapcheck_stop(made);
        return -1;
    }
    *fake = made;
    return 0;
}

static void run_stop(rc_api_command *command)
{
    uv_close((uv_handle_t *)&command->fake->wakeup, NULL);
    if (command->fake->stage)
        rc_stage_close(command->fake->stage, NULL, NULL);
    rc_command_finish(command, true);
}

void reapcheck_stop(reapcheck *fake)
{
    if (!fake)
        return;
    rc_command_send(fake, &(rc_api_command){.run = run_stop}, NULL);
    pthread_join(fake->thread, NULL);
    if (fake->folder)
        rc_folder_remove(fake->folder);
    free(fake->folder);
    free(fake->docker_host);
    rc_map_free(&fake->descriptors, free);
    rc_scenario_free(fake->scenario);
    cJSON_Delete(fake->world);
    pthread_cond_destroy(&fake->progress);
    pthread_mutex_destroy(&fake->lock);
    free(fake);
}

const char *reapcheck_docker_host(const reapcheck *fake)
{
    return fake->docker_host;
}
