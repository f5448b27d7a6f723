#include "client.h"

#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "wire/parser.h"

typedef struct response {
    char body[65536]; /* the rest is dropped */
    size_t length;
    bool complete;
    bool keeps_alive;
} response;

static volatile sig_atomic_t cancels;

static void count_cancel(int signal_number)
{
    (void)signal_number;
    cancels++;
}

void trap(int signal_number)
{
    sigset_t one;

    sigemptyset(&one);
    sigaddset(&one, signal_number);
    sigprocmask(SIG_BLOCK, &one, NULL);
    sigaction(signal_number, &(struct sigaction){.sa_handler = count_cancel}, NULL);
}

bool cancelled(void)
{
    return cancels > 0;
}

static long now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool wait_readable(int fd, long deadline, bool cancellable)
{
    const int cancels_before = cancels;
    sigset_t none;

    sigemptyset(&none);
    while (!cancellable || cancels == cancels_before) {
        const long left = deadline == NO_DEADLINE ? 1000 : deadline - now_ms();
        const struct timespec span = {left / 1000, left % 1000 * 1000000};
        if (left <= 0)
            break;
        if (ppoll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, &span, &none) > 0)
            return true;
    }
    return false;
}

void pause_ms(int ms)
{
    wait_readable(-1, now_ms() + ms, false);
}

bool client_for_docker(client *to)
{
    const char *host = getenv("DOCKER_HOST");

    *to = (client){.address.local.sun_family = AF_UNIX, .fd = -1};
    return host && sscanf(host, "unix://%107[^\n]", to->address.local.sun_path) == 1;
}

client client_for_port(int port)
{
    const struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};

    return (client){.address.inet = address, .fd = -1};
}

void client_close(client *to)
{
    if (to->fd >= 0)
        close(to->fd);
    to->fd = -1;
}

static bool connect_once(client *to)
{
    const int family = to->address.any.sa_family;
    const socklen_t size = family == AF_UNIX ? sizeof to->address.local : sizeof to->address.inet;

    if (to->fd >= 0)
        return true;
    to->fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return to->fd >= 0 && connect(to->fd, &to->address.any, size) == 0;
}

static bool write_request(const client *to, const request *how, const char *path)
{
    const char *body = how->body ? how->body : "";
    char text[4096];
    const int length = snprintf(text, sizeof text,
                                "%s %s HTTP/1.1\r\nHost: localhost\r\n%s%s%s"
                                "Content-Type: application/json\r\nContent-Length: %zu\r\n\r\n%s",
                                how->method, path, *to->token ? "Authorization: Bearer " : "",
                                to->token, *to->token ? "\r\n" : "", strlen(body), body);

    return length < (int)sizeof text && send(to->fd, text, length, MSG_NOSIGNAL) == length;
}

static int on_body(rc_parser *parser, const char *data, size_t length)
{
    response *got = parser->data;

    if (length <= sizeof got->body - got->length) {
        memcpy(got->body + got->length, data, length);
        got->length += length;
    }
    return 0;
}

static int on_complete(rc_parser *parser)
{
    response *got = parser->data;

    got->complete = true;
    got->keeps_alive = rc_parser_keeps_alive(parser);
    return 0;
}

/* A busy real engine needs longer than the fake. */
static long patience(void)
{
    return getenv("LEAKY_PATIENT") ? 30 : 1;
}

static int read_response(client *to, const request *how)
{
    static const rc_parser_settings events = {.on_body = on_body,
                                              .on_message_complete = on_complete};
    const long deadline =
        how->timeout_ms == NO_DEADLINE ? NO_DEADLINE : now_ms() + how->timeout_ms * patience();
    response got = {.complete = false};
    rc_parser parser;
    size_t used;

    rc_parser_init(&parser, &events, false, &got);
    for (ssize_t count = 1; !got.complete;) {
        char bytes[16384];
        if (count == 0 || !wait_readable(to->fd, deadline, how->cancellable))
            return NO_ANSWER;
        count = read(to->fd, bytes, sizeof bytes);
        if (count < 0 || rc_parser_run(&parser, &events, bytes, count, &used))
            return NO_ANSWER;
    }
    if (!got.keeps_alive)
        client_close(to);
    if (how->reply && parser.status_code / 100 == 2)
        *how->reply = cJSON_ParseWithLength(got.body, got.length);
    return parser.status_code;
}

int client_send(client *to, request how, const char *path, ...)
{
    char target[1024];
    va_list args;
    int status = NO_ANSWER;

    va_start(args, path);
    vsnprintf(target, sizeof target, path, args);
    va_end(args);
    if (connect_once(to) && write_request(to, &how, target))
        status = read_response(to, &how);
    if (status == NO_ANSWER)
        client_close(to);
    return status;
}
