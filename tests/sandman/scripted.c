#include "sandman/scripted.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define PATH "engine.sock"
#define UPGRADED "HTTP/1.1 101 UPGRADED\r\n\r\n"

scripted_engine scripted;
static const char *const *lines;
static size_t played;
static bool strayed;
static int listener;
static pthread_t thread;

/* Appends until the text is `length` long or the input ends. */
static bool receive(int fd, char *text, size_t length)
{
    for (size_t used = strlen(text); used < length;) {
        const ssize_t got = read(fd, text + used, length - used);
        if (got <= 0)
            return false;
        used += (size_t)got;
    }
    return true;
}

static bool receive_request(int fd, char *text)
{
    size_t length = 0;

    while (length < 4 || strcmp(text + length - 4, "\r\n\r\n") != 0) {
        if (read(fd, text + length++, 1) != 1)
            return false;
    }

    const char *header = strstr(text, "Content-Length:");
    return receive(fd, text, length + (header ? strtoul(strchr(header, ':') + 1, NULL, 10) : 0));
}

static void say(int fd, const char *text)
{
    send(fd, text, strlen(text), MSG_NOSIGNAL);
}

static void answer(int fd, const char *action, char *request)
{
    const char *rest = strchr(action, ' ') ? strchr(action, ' ') + 1 : "";
    char head[64];

    if (sm_text_starts_with(action, "101")) {
        const unsigned char frame[8] = {SANDMAN_STDOUT, [7] = (unsigned char)strlen(rest)};
        say(fd, UPGRADED);
        send(fd, frame, sizeof frame, MSG_NOSIGNAL);
        say(fd, rest);
    } else if (sm_text_starts_with(action, "raw")) {
        say(fd, rest);
    } else if (sm_text_starts_with(action, "read")) {
        say(fd, UPGRADED);
        receive(fd, request, strlen(request) + strtoul(rest, NULL, 10));
    } else if (strspn(action, SM_DIGITS) == 3) {
        snprintf(head, sizeof head, "HTTP/1.1 %.3s \r\nContent-Length: %zu\r\n\r\n", action,
                 strlen(rest));
        say(fd, head);
        say(fd, rest);
    } else {
        if (strcmp(action, "cancel") == 0)
            sandman_cancel_fire(&scripted.cancel);
        while (read(fd, head, sizeof head) > 0)
            continue;
    }
}

static bool is_expected(const char *request)
{
    const char *line = lines[played];
    const size_t length = line ? strcspn(line, " ") : 0;

    return line && memmem(request, strcspn(request, "\r"), line, length);
}

static void *serve(void *unused)
{
    for (int fd; (fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0; close(fd)) {
        char *request = memset(scripted.requests[played], 0, sizeof scripted.requests[0]);
        if (!receive_request(fd, request) || strayed || !is_expected(request)) {
            fprintf(stderr, "at line %zu came: %.*s\n", played, (int)strcspn(request, "\r"),
                    request);
            strayed = true;
            answer(fd, "404", request);
        } else {
            answer(fd, strchr(lines[played++], ' ') + 1, request);
        }
    }
    return unused;
}

static void keep_log(void *data, sandman_log_level level, const char *line)
{
    const size_t used = strlen(scripted.log);

    (void)data, (void)level;
    snprintf(scripted.log + used, sizeof scripted.log - used, "%s\n", line);
}

void scripted_begin(const char *const *script)
{
    const struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = PATH};
    sandman_error error = {0};

    scripted.settings = (sandman_manager_options){.log = keep_log,
                                                  .poll_interval_ms = 1,
                                                  .request_timeout_ms = DEADLINE_MS,
                                                  .pull_timeout_ms = DEADLINE_MS,
                                                  .delete_timeout_ms = DEADLINE_MS,
                                                  .credentials_timeout_ms = DEADLINE_MS,
                                                  .exec_stop_timeout_ms = DEADLINE_MS};
    scripted.client = (sm_client){.endpoint = {.socket_path = PATH, .authority = "docker"},
                                  .settings = &scripted.settings,
                                  .api = 41};
    scripted.log[0] = '\0';
    lines = script;
    played = 0;
    strayed = false;
    sm_http_init(&error);
    assert_int_equal(sm_cancel_init(&scripted.cancel, &error), SANDMAN_OK);
    listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    unlink(PATH);
    assert_int_equal(bind(listener, (const struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(listener, 8), 0);
    assert_int_equal(pthread_create(&thread, NULL, serve, NULL), 0);
}

bool scripted_end(void)
{
    shutdown(listener, SHUT_RDWR);
    pthread_join(thread, NULL);
    close(listener);
    sm_cancel_close(&scripted.cancel);
    return !strayed && !lines[played];
}

bool longer_timeout(uint32_t *ms)
{
    *ms = *ms ? 8 * *ms : 30;
    assert_true(*ms < DEADLINE_MS);
    return true;
}
