#include "docker/terminal.h"

#include <sys/param.h>

/* They cannot be turned off, and the engine holds the first one back until it sees the next. Its
 * own choice would take Ctrl-P from a shell. */
#define DETACH_KEYS "ctrl-^,ctrl-@,ctrl-_,ctrl-@,ctrl-^"

enum {
    RESIZE_TRIES = 3,
    RESIZE_TIMEOUT_MS = 2000 /* the stream stands still meanwhile */
};

static bool ask_size(uint16_t *rows, uint16_t *columns, const sandman_exec_options *options)
{
    *rows = *columns = 0;
    if (options->window)
        options->window(options->window_data, rows, columns);
    return *rows > 0 && *columns > 0;
}

void sm_terminal_describe(sm_json *json, const sandman_exec_options *options)
{
    uint16_t rows;
    uint16_t columns;

    if (!options->terminal)
        return;
    sm_json_add_bool(json, json->root, "Tty", true);
    sm_json_add_string(json, json->root, "DetachKeys", DETACH_KEYS);
    if (ask_size(&rows, &columns, options)) {
        /* Before API 1.42 this is ignored, and only the first resize sets the size. */
        cJSON *size = sm_json_add_array(json, json->root, "ConsoleSize");
        sm_json_add_nonzero(json, size, NULL, rows);
        sm_json_add_nonzero(json, size, NULL, columns);
    }
}

void sm_window_follow(sm_window *window, const sm_limit *limit)
{
    uint16_t rows;
    uint16_t columns;
    sm_reply reply;

    if (!ask_size(&rows, &columns, window->options))
        return;
    if (rows != window->rows || columns != window->columns)
        window->tries_left = RESIZE_TRIES;
    window->rows = rows;
    window->columns = columns;
    if (window->tries_left == 0)
        return;

    const sm_limit answer = sm_limit_within(
        limit, MIN(window->client->settings->request_timeout_ms, RESIZE_TIMEOUT_MS));
    sm_client_request(&reply, window->client, SM_METHOD("POST"), &answer,
                      "/exec/%s/resize?h=%u&w=%u", window->exec_id, rows, columns);
    window->tries_left = sm_reply_ok(&reply) ? 0 : window->tries_left - 1;
    sm_reply_free(&reply);
}

sm_limit sm_window_next_look(const sm_window *window, const sm_limit *limit)
{
    return window->options->window
               ? sm_limit_within(limit, window->client->settings->poll_interval_ms)
               : *limit;
}
