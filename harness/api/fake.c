/* Starting and stopping a fake. */
#include "api/fake.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/descriptors.h"
#include "base/files.h"
#include "base/loop.h"
#include "base/processes.h"
#include "docker/world.h"

enum {
    /* The test's other threads may never all be asleep. */
    IDLE_WAIT_MS = 250
};

int rc_pass_error(reapcheck_error *to, const rc_error *from)
{
    if (to)
        snprintf(to->text, sizeof to->text, "%s", from->text);
    return -1;
}

int rc_command_send(reapcheck *fake, rc_api_command *command, reapcheck_error *error)
{
    command->fake = fake;
    pthread_mutex_lock(&fake->lock);
    rc_list_append(&fake->commands, &command->link);
    uv_async_send(&fake->wakeup);
    while (!command->finished)
        pthread_cond_wait(&fake->progress, &fake->lock);
    pthread_mutex_unlock(&fake->lock);
    return command->good ? 0 : rc_pass_error(error, &command->error);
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

static void *run_loop(void *arg)
{
    uv_run(&((reapcheck *)arg)->loop, UV_RUN_DEFAULT);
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

static void close_stage(reapcheck *fake)
{
    uv_close((uv_handle_t *)&fake->wakeup, NULL);
    rc_stage_close(fake->stage, NULL, NULL);
}

/* The thread takes none of the test's signals. */
static bool start_thread(reapcheck *fake, rc_error *error)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int problem = pthread_create(&fake->thread, NULL, run_loop, fake);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return !problem || rc_fail(error, "cannot start a thread: %s", strerror(problem));
}

static bool start_serving(reapcheck *fake, rc_error *error)
{
    const rc_stage_options options = {
        .socket = fake->socket,
        .scenario = fake->scenario,
        .world = fake->world,
        .program = {fake->options.on_cancel ? cancel : NULL, is_idle, &fake->options, IDLE_WAIT_MS,
                    false},
    };
    if (!rc_loop_open(&fake->loop, error))
        return false;
    fake->stage = rc_stage_open(&fake->loop, &options, error);
    if (fake->stage) {
        uv_async_init(&fake->loop, &fake->wakeup, on_wakeup);
        fake->wakeup.data = fake;
        fake->descriptors_known = rc_descriptors_list(&fake->descriptors);
        if (start_thread(fake, error))
            return true;
        close_stage(fake);
    }
    rc_loop_finish(&fake->loop);
    return false;
}

static void release(reapcheck *fake)
{
    if (fake->folder)
        rc_folder_remove(fake->folder);
    free(fake->folder);
    free(fake->socket);
    free(fake->docker_host);
    rc_map_free(&fake->descriptors, free);
    rc_scenario_free(fake->scenario);
    cJSON_Delete(fake->world);
    pthread_cond_destroy(&fake->progress);
    pthread_mutex_destroy(&fake->lock);
    free(fake);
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
    reapcheck *made = rc_alloc(sizeof *made);
    rc_error problem;
    *fake = NULL;
    pthread_mutex_init(&made->lock, NULL);
    pthread_cond_init(&made->progress, NULL);
    rc_list_init(&made->commands);
    if (take_options(&made->options, options, &problem) && read_files(made, &problem) &&
        (made->folder = rc_folder_make_private(&problem))) {
        made->socket = rc_format("%s/docker.sock", made->folder);
        made->docker_host = rc_format("unix://%s", made->socket);
        if (start_serving(made, &problem)) {
            *fake = made;
            return 0;
        }
    }
    release(made);
    return rc_pass_error(error, &problem);
}

static void run_stop(rc_api_command *command)
{
    close_stage(command->fake);
    rc_command_finish(command, true);
}

void reapcheck_stop(reapcheck *fake)
{
    if (!fake)
        return;
    rc_command_send(fake, &(rc_api_command){.run = run_stop}, NULL);
    pthread_join(fake->thread, NULL);
    rc_loop_finish(&fake->loop);
    release(fake);
}

const char *reapcheck_docker_host(const reapcheck *fake)
{
    return fake->docker_host;
}
