/* reapcheck serve */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/loop.h"
#include "base/signals.h"
#include "base/text.h"
#include "cli/cli.h"
#include "report/words.h"
#include "result/judge.h"
#include "stage/stage.h"
#include "wire/socket.h"

typedef struct service {
    const rc_args *args;
    uv_poll_t signals;
    rc_stage *stage;
    rc_result *result;
} service;

static void on_closed(void *arg, const char *error)
{
    rc_judge_late_error(((service *)arg)->result, error);
}

static void on_drained(void *arg)
{
    service *self = arg;
    self->result = rc_stage_examine(self->stage, false);
    rc_stage_judge(self->stage, self->result, NULL);
    rc_stage_close(self->stage, on_closed, self);
}

/* Further signals stay blocked, so that they cannot cut the clearing short. */
static void on_signal(uv_poll_t *poll, int status, int ready)
{
    (void)status;
    (void)ready;
    service *self = poll->data;
    uv_close((uv_handle_t *)poll, NULL);
    rc_stage_program_ended(self->stage);
    rc_stage_drain(self->stage, true, on_drained, self);
}

/* Only a socket that nobody listens on is taken over. */
static bool free_path(const char *path, rc_error *error)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return true;
    if (!S_ISSOCK(status.st_mode))
        return rc_fail(error, "cannot listen on %s: it exists, and is no socket", path);
    const int fd = rc_connect_unix(path);
    if (fd < 0 && errno == ECONNREFUSED && unlink(path) == 0)
        return true;
    rc_fail(error, "cannot listen on %s: %s", path,
            fd < 0 ? strerror(errno) : "another server is listening there");
    if (fd >= 0)
        close(fd);
    return false;
}

static void remove_socket(void *path)
{
    unlink(path);
}

static void announce(const rc_console *console, const char *socket)
{
    char *whole = realpath(socket, NULL);
    rc_buf line = RC_BUF(RC_MIB);
    rc_put_printable(&line, whole && socket[0] != '/' ? whole : socket);
    fprintf(console->out, "unix://%s\n", rc_buf_text(&line));
    fflush(console->out);
    rc_buf_free(&line);
    free(whole);
}

static bool serve(service *self, const rc_console *console, const rc_scenario *scenario,
                  const char *socket, rc_error *error)
{
    const rc_run_options *run = &self->args->run;
    const rc_stage_options options = {.socket = socket,
                                      .scenario = scenario,
                                      .faults = &run->faults,
                                      .allow = &run->allow,
                                      .forwards = &run->forwards,
                                      .world = run->world,
                                      .engine = run->engine,
                                      .checks = run->checks,
                                      .keep = run->keep};
    uv_loop_t loop;
    const int signal_fd = rc_signals_open(false, NULL);
    if (signal_fd < 0)
        return rc_fail(error, "cannot watch signals: %s", strerror(errno));
    if (free_path(socket, error) && rc_loop_open(&loop, error)) {
        rc_oom_handler handler;
        rc_oom_push(&handler, remove_socket, (void *)socket);
        self->stage = rc_stage_open(&loop, &options, error);
        if (self->stage) {
            rc_poll_start(&self->signals, &loop, signal_fd, on_signal, self);
            announce(console, socket);
            /* Nobody could find the socket. */
            if (!self->args->socket && rc_output_has_failed())
                on_signal(&self->signals, 0, 0);
        }
        rc_loop_finish(&loop);
        rc_oom_pop();
    }
    close(signal_fd);
    return self->result != NULL;
}

static int conclude(const service *self, rc_console *console)
{
    cJSON *report = rc_report_new();
    cJSON *runs = cJSON_GetObjectItem(report, "runs");
    rc_standings standings = {0};
    cJSON_AddItemToArray(runs, rc_report_run(self->result));
    rc_standings_add_run(&standings, runs->child);
    rc_console_run(console, runs->child, self->args->verbose);
    rc_console_summary(console, runs, (double)self->result->duration_us / 1e6);
    const int status =
        rc_write_reports(self->args, report, rc_exit_status(&standings, self->args->strict));
    cJSON_Delete(report);
    return status;
}

static bool choose(rc_vec *scenarios, const rc_args *args, rc_error *error)
{
    bool is_group;
    unsigned all = 0;
    rc_checks_parse(&all, "all", error);
    if ((args->run.checks & RC_CHECK(RC_RESOURCE_SOCKET)) && args->run.checks != all)
        return rc_fail(error,
                       "--check sockets judges a program at its exit, and \"reapcheck serve\" "
                       "starts none: ask for /_reapcheck/checkpoint while the client runs");
    if (args->operands.count == 0)
        rc_vec_push(scenarios, rc_scenario_new("serve"));
    else if (!rc_catalogue_find(scenarios, &is_group, args->operands.items[0], args->catalogue,
                                error))
        return false;
    if (args->operands.count > 1 || scenarios->count > 1)
        return rc_fail(error, "\"reapcheck serve\" takes one scenario");
    return rc_check_scenario(args, scenarios->items[0], error);
}

static void remove_folder(void *folder)
{
    if (folder)
        rc_folder_remove(folder);
}

int rc_command_serve(rc_args *args)
{
    service self = {.args = args};
    rc_console console = rc_args_console(args);
    rc_vec scenarios = {0};
    rc_error error;
    char *folder = NULL;
    bool good = choose(&scenarios, args, &error) && scenarios.items &&
                (args->socket || (folder = rc_folder_make_private(&error)));
    if (good) {
        rc_oom_handler handler;
        rc_oom_push(&handler, remove_folder, folder);
        char *socket = folder ? rc_format("%s/docker.sock", folder) : rc_strdup(args->socket);
        good = serve(&self, &console, scenarios.items[0], socket, &error);
        free(socket);
        rc_oom_pop();
    }
    remove_folder(folder);
    const int status =
        good && self.result ? conclude(&self, &console) : rc_complain("%s", error.text);
    free(folder);
    rc_result_free(self.result);
    rc_vec_free(&scenarios, rc_scenario_free);
    return status;
}
