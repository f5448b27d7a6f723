#include "sandman/fixture.h"

#include <stdlib.h>

#include "base/http.h"
#include "base/json.h"
#include "docker/locate.h"

/* No test may come upon the user's own credentials. */
__attribute__((constructor)) static void hide_docker_settings(void)
{
    setenv("DOCKER_CONFIG", "/dev/null", true);
}

static void append(fixture *f, char *text, size_t size, const char *line)
{
    pthread_mutex_lock(&f->lock);
    const size_t used = strlen(text);
    snprintf(text + used, size - used, "%s\n", line);
    pthread_mutex_unlock(&f->lock);
}

static void on_log(void *data, sandman_log_level level, const char *line)
{
    fixture *f = data;

    (void)level;
    append(f, f->log, sizeof f->log, line);
}

static void on_status(void *data, const sandman_status *status)
{
    fixture *f = data;
    char line[512];

    snprintf(line, sizeof line, "%d %s %ju/%ju", status->phase, status->text,
             (uintmax_t)status->done, (uintmax_t)status->total);
    append(f, f->statuses, sizeof f->statuses, line);
}

static void on_cancel(void *cancel, int signal)
{
    (void)signal;
    sandman_cancel_fire(cancel);
}

static void start(fixture *f, const char *world)
{
    reapcheck_options options = REAPCHECK_OPTIONS_INIT;
    reapcheck_error error;
    char text[1024];

    *f = (fixture){.settings = SANDMAN_MANAGER_OPTIONS_INIT,
                   .options = SANDMAN_SESSION_OPTIONS_INIT,
                   .lock = PTHREAD_MUTEX_INITIALIZER};
    assert_int_equal(sandman_cancel_new(&f->cancel, NULL), SANDMAN_OK);
    snprintf(text, sizeof text, "{\"format\": 1%s%s", world ? ", " : "}", world ? world + 1 : "");
    options.world = text;
    options.on_cancel = on_cancel;
    options.on_cancel_arg = f->cancel;
    if (reapcheck_start(&f->fake, &options, &error) != 0)
        fail_msg("%s", error.text);

    f->settings.engine = reapcheck_docker_host(f->fake);
    f->settings.log = on_log;
    f->settings.log_data = f;
    f->settings.no_reap_at_start = true;
    f->settings.poll_interval_ms = 2;
    f->settings.login_backoff_ms = 1;
    f->settings.delete_backoff_ms = 1;
    f->settings.delete_timeout_ms = DEADLINE_MS;
    f->settings.exec_stop_timeout_ms = DEADLINE_MS;
    f->options.status = on_status;
    f->options.status_data = f;
}

static void stop(fixture *f)
{
    if (f->fake)
        reapcheck_clear_rules(f->fake);
    sandman_session_release(f->session);
    sandman_manager_free(f->manager);
    reapcheck_stop(f->fake);
    sandman_cancel_free(f->cancel);
}

int fixture_set_up(void **state)
{
    fixture *f = malloc(sizeof *f);

    if (!f)
        return -1;
    *state = f;
    start(f, NULL);
    return 0;
}

int fixture_tear_down(void **state)
{
    stop(*state);
    free(*state);
    return 0;
}

void fixture_reset(fixture *f, const char *world)
{
    stop(f);
    start(f, world);
}

void add_rule(fixture *f, const char *rule)
{
    reapcheck_error error;

    if (reapcheck_add_rule(f->fake, rule, &error) != 0)
        fail_msg("%s", error.text);
}

void await_parked(fixture *f, const char *call, unsigned count)
{
    reapcheck_error error;

    if (reapcheck_wait_parked(f->fake, call, count, DEADLINE_MS, &error) != 0)
        fail_msg("%s", error.text);
}

void open_gate(fixture *f, const char *event)
{
    assert_int_equal(reapcheck_open(f->fake, event, NULL), 0);
}

long calls(fixture *f, const char *call)
{
    return reapcheck_count_calls(f->fake, call);
}

cJSON *ask_engine(fixture *f, const char *method, const char *path, const char *body)
{
    const sm_request request = {
        .method = method, .path = path, .body = body, .body_length = body ? strlen(body) : 0};
    const sm_limit limit = sm_limit_in(DEADLINE_MS, NULL);
    sandman_error error = {0};
    sm_endpoint endpoint;
    sm_reply reply;

    sm_http_init(&error);
    sm_locate_engine(&endpoint, reapcheck_docker_host(f->fake), &error);
    assert_code(&error, SANDMAN_OK);
    sm_http_request(&reply, &endpoint, &request, &limit);
    if (!sm_reply_ok(&reply))
        fail_msg("%s %s: %d %s", method, path, reply.status, sm_buf_text(&reply.body));

    cJSON *value = sm_json_parse(reply.body.bytes, reply.body.length);
    sm_reply_free(&reply);
    return value;
}

void create_container(fixture *f, const char *name)
{
    char path[128];

    snprintf(path, sizeof path, "/containers/create?name=%s", name);
    cJSON_Delete(ask_engine(f, "POST", path, "{\"Image\": \"busybox\"}"));
}

int count_containers(fixture *f)
{
    cJSON *listing = ask_engine(f, "GET", "/containers/json?all=1", NULL);
    const int count = cJSON_GetArraySize(listing);

    cJSON_Delete(listing);
    return count;
}

sandman_manager *manager(fixture *f)
{
    if (!f->manager)
        assert_ok(f, sandman_manager_new(&f->manager, &f->settings, &f->error));
    return f->manager;
}

sandman_code bring_up(fixture *f, const char *scan_id)
{
    sandman_session_release(f->session);
    return sandman_create_or_reuse(&f->session, manager(f), scan_id, &f->options, f->cancel,
                                   &f->error);
}

sandman_code clean_up(fixture *f, const char *scan_id)
{
    return sandman_cleanup(manager(f), scan_id, &f->error);
}

void assert_contains_at(const char *text, const char *part, const char *file, int line)
{
    if (strstr(text, part))
        return;
    print_error("'%s' is not in '%s'\n", part, text);
    _fail(file, line);
}

void assert_code_at(const sandman_error *error, sandman_code code, const char *file, int line)
{
    if (error->code == code)
        return;
    print_error("expected %s, got %s: %s\n", sandman_code_name(code),
                sandman_code_name(error->code), error->message);
    _fail(file, line);
}

bool keep_output(void *data, sandman_stream stream, const void *bytes, size_t length)
{
    output *self = data;
    const size_t used = strlen(self->text[stream]);
    const size_t room = sizeof self->text[stream] - 1 - used;

    memcpy(self->text[stream] + used, bytes, length < room ? length : room);
    self->length[stream] += length;
    return true;
}

void do_bring_up(job *self)
{
    sandman_create_or_reuse(&self->session, self->manager, self->scan_id, self->options,
                            self->cancel, &self->error);
}

void do_clean_up(job *self)
{
    sandman_cleanup(self->manager, self->scan_id, &self->error);
}

void do_shut_down(job *self)
{
    sandman_shutdown(self->manager, &self->error);
}

static void *run_job(void *arg)
{
    job *self = arg;

    self->work(self);
    self->done = true;
    return NULL;
}

void start_job(job *self, fixture *f, void (*work)(job *), const char *scan_id,
               const sandman_cancel *cancel)
{
    *self = (job){.work = work,
                  .manager = manager(f),
                  .scan_id = scan_id,
                  .options = &f->options,
                  .cancel = cancel,
                  .session = work == do_bring_up ? NULL : f->session};
    assert_int_equal(pthread_create(&self->thread, NULL, run_job, self), 0);
}

void join_job(job *self)
{
    assert_int_equal(pthread_join(self->thread, NULL), 0);
}
