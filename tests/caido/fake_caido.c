/* The fake Caido as the entrypoint of a container on a real engine.
 *
 * It listens on Caido's port at all of the container's addresses, until SIGINT or SIGTERM. Its
 * arguments are the container's command, which is there only to keep the container running, and
 * are ignored. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/loop.h"
#include "base/signals.h"
#include "caido/caido.h"
#include "wire/server.h"

static void answer(void *caido, rc_conn *conn, rc_request *request)
{
    const rc_caido_reply reply = rc_caido_answer(caido, request);
    const rc_reply_head head = {.status = reply.status, .type = "application/json"};
    char *body = cJSON_PrintUnformatted(reply.body);
    rc_request_free(request);
    rc_conn_reply(conn, &head, body, strlen(body));
    cJSON_free(body);
    cJSON_Delete(reply.body);
    free(reply.lacking);
}

static void complain(void *arg, const char *why)
{
    (void)arg;
    fprintf(stderr, "fake-caido: %s\n", why);
}

static void on_signal(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    uv_stop(poll->loop);
}

/* The first process of a container gets only the signals that it asks for. */
static bool run_until_signal(uv_loop_t *loop, uv_poll_t *poll)
{
    const int signals = rc_signals_open(false, NULL);
    if (signals < 0 || uv_poll_init(loop, poll, signals) != 0)
        return false;
    uv_poll_start(poll, UV_READABLE, on_signal);
    printf("fake-caido: listening on port %d\n", RC_CAIDO_PORT);
    fflush(stdout);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_close((uv_handle_t *)poll, NULL);
    close(signals);
    return true;
}

int main(void)
{
    static const rc_server_events events = {.refused = complain, .error = complain};
    static const rc_handler handler = {.request = answer};
    uv_loop_t loop;
    uv_poll_t poll;
    rc_error error;
    if (!rc_loop_open(&loop, &error)) {
        complain(NULL, error.text);
        return EXIT_FAILURE;
    }
    rc_caido *caido = rc_caido_new(NULL);
    rc_server *server = rc_server_new(&loop, &events, NULL);
    int port = RC_CAIDO_PORT;
    const bool served = rc_listen_tcp(server, "0.0.0.0", &port, "caido", &handler, caido) &&
                        run_until_signal(&loop, &poll);
    if (!served)
        fprintf(stderr, "fake-caido: cannot serve port %d: %s\n", RC_CAIDO_PORT, strerror(errno));
    rc_server_free(server);
    rc_loop_finish(&loop);
    rc_caido_free(caido);
    return served ? EXIT_SUCCESS : EXIT_FAILURE;
}
