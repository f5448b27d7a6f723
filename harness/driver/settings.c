#include "driver/settings.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"

/* Stored worlds name it, so it stays as it is when sandman's own default moves on. */
#define DEFAULT_IMAGE "ghcr.io/usestrix/strix-sandbox:1.3.0"

enum {
    POLL_MS = 20,
    LOGIN_BACKOFF_MS = 1,
    SLOW_FACTOR = 10 /* for Valgrind; a day times this still fits 32 bits */
};

static uint32_t timeout_ms(const cJSON *timeouts, const char *key, uint64_t otherwise)
{
    const char *text = rc_json_string(timeouts, key, NULL);
    const char *slow = getenv("REAPCHECK_SLOW");
    uint64_t ms;

    if (!text || !rc_parse_duration(&ms, text))
        ms = otherwise;
    if (ms == 0)
        ms = 1; /* sandman would take 0 for its own, long, default */
    return (uint32_t)(slow && strcmp(slow, "1") == 0 ? ms * SLOW_FACTOR : ms);
}

static void read_manager(sandman_manager_options *manager, const cJSON *driver)
{
    const cJSON *timeouts = rc_json_get(driver, "timeouts");

    *manager = (sandman_manager_options)SANDMAN_MANAGER_OPTIONS_INIT;
    manager->guardian = rc_json_bool(driver, "guardian", false);
    manager->poll_interval_ms = POLL_MS;
    manager->login_backoff_ms = LOGIN_BACKOFF_MS;
#define SET_TIMEOUT(key, field, ms) manager->field = timeout_ms(timeouts, key, ms);
    RC_DRIVER_TIMEOUTS(SET_TIMEOUT)
}

static void read_session(rc_settings *settings, const cJSON *driver)
{
    static const char content[] = "from the driver\n";
    /* A scenario may come from a stranger and run on a real engine, so it names no device. */
    static const char *const tun[] = {"/dev/net/tun", NULL};
    sandman_session_options *session = &settings->session;
    const char *caido = rc_json_string(driver, "caido", "wait");
    /* Unasked, the wait would add calls to those that a stored scenario counts. */
    const char *wait = rc_json_string(driver, "entrypoint_wait", "skip");

    *session = (sandman_session_options)SANDMAN_SESSION_OPTIONS_INIT;
    session->image = rc_json_string(driver, "image", DEFAULT_IMAGE);
    session->network = rc_json_string(driver, "network", NULL);
    session->pass_through = rc_json_bool(driver, "pass_through", false);
    session->defer = rc_json_bool(driver, "defer", false);
    session->devices = rc_json_bool(driver, "tun", false) ? tun : NULL;
    if (strcmp(caido, "background") == 0)
        session->caido = SANDMAN_CAIDO_BACKGROUND;
    else if (strcmp(caido, "none") == 0)
        session->caido = SANDMAN_CAIDO_NONE;
    if (strcmp(wait, "skip") == 0)
        session->entrypoint_wait = SANDMAN_ENTRYPOINT_SKIP;
    else if (strcmp(wait, "require") == 0)
        session->entrypoint_wait = SANDMAN_ENTRYPOINT_REQUIRE;
    session->files = settings->files;
    RC_JSON_EACH (path, rc_json_get(driver, "files")) {
        settings->files[session->file_count++] = (sandman_file){
            .path = path->valuestring, .bytes = content, .length = sizeof content - 1};
    }
}

/* Replaces the words at `out` if there is a list. */
static void read_words(const char **out, const cJSON *list)
{

    RC_JSON_EACH (word, list) {
        *out++ = word->valuestring;
        *out = NULL;
    }
}

static void give_window(void *data, uint16_t *rows, uint16_t *columns)
{
    (void)data;
    *rows = 24;
    *columns = 80;
}

void rc_settings_read(rc_settings *settings, const cJSON *driver)
{
    const char *input = rc_json_string(driver, "input", NULL);

    *settings = (rc_settings){
        .actions = {"up", "exec"},
        .command = {"echo", "hello"},
        .scans = rc_json_int(driver, "scans", 1),
        .callers = rc_json_int(driver, "callers", 1),
        .execs = rc_json_int(driver, "execs", 1),
        .orphans = rc_json_int(driver, "orphans", 0),
        .cleanup_on_signal = strcmp(rc_json_string(driver, "on_signal", ""), "cleanup") == 0,
        .exec = SANDMAN_EXEC_OPTIONS_INIT,
    };
    read_words(settings->actions, rc_json_get(driver, "actions"));
    read_words(settings->command, rc_json_get(driver, "command"));
    read_manager(&settings->manager, driver);
    read_session(settings, driver);
    settings->exec.argv = settings->command;
    settings->exec.terminal = rc_json_bool(driver, "terminal", false);
    settings->exec.window = settings->exec.terminal ? give_window : NULL;
    settings->exec.input = input;
    settings->exec.input_length = input ? strlen(input) : 0;
}
