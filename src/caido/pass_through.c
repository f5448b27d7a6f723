#include "caido/pass_through.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

_Static_assert(SANDMAN_CAIDO_PORT == 0xBBD0, "the script looks the port up in hexadecimal");

/* The script's own exit codes. */
enum {
    NO_PROXY = 70,
    PORT_HELD,
    PROXY_ENDED
};

/* $1 is the upstream's HOST:PORT, or empty. mitmdump is preferred, since ncat's proxy takes few
 * methods of plain HTTP; with every host ignored, it leaves TLS alone. */
static const char script[] =
    "listening() { cat /proc/net/tcp /proc/net/tcp6 | grep -q ':BBD0 [0:]* 0A '; } 2>/dev/null\n"
    "if [ -n \"$1\" ]; then\n"
    "  set -- ncat -lk 127.0.0.1 48080 --sh-exec \"exec ncat ${1%:*} ${1##*:}\"\n"
    "elif command -v mitmdump; then\n"
    "  set -- mitmdump --quiet --listen-host 127.0.0.1 --listen-port 48080 --ignore-hosts '.*'\n"
    "else\n"
    "  set -- ncat -lk 127.0.0.1 48080 --allow 127.0.0.1 --proxy-type http\n"
    "fi\n"
    "command -v \"$1\" || exit 70\n"
    "for p in /proc/[0-9]*; do\n"
    "  read -r name <$p/comm && [ \"$name\" = caido-cli ] || continue\n"
    "  kill -9 ${p#/proc/} || sudo -n kill -9 ${p#/proc/}\n"
    "done\n"
    "looks=0\n"
    "while listening; do\n"
    "  [ $((looks += 1)) -le 100 ] || exit 71\n"
    "  sleep 0.1\n"
    "done\n"
    "setsid \"$@\" </dev/null >/dev/null 2>&1 &\n"
    "until listening; do\n"
    "  kill -0 $! || exit 72\n"
    "  sleep 0.1\n"
    "done";

/* It goes into a shell line, as ncat's arguments. */
static bool is_upstream(const char *text)
{
    const size_t host = strspn(text, SM_ALNUM ".-_");
    const bool has_port = text[host] == ':' && sm_text_is_made_of(text + host + 1, SM_DIGITS);
    const long port = has_port ? strtol(text + host + 1, NULL, 10) : 0;

    return strspn(text, SM_ALNUM) > 0 && port > 0 && port <= UINT16_MAX &&
           strlen(text) < SM_AUTHORITY_SIZE;
}

sandman_code sm_pass_through_check(const sandman_session_options *options, sandman_error *error)
{
    const char *upstream = options->pass_through_upstream;

    if (options->pass_through && options->caido == SANDMAN_CAIDO_NONE)
        sm_fail(error, SANDMAN_E_INVALID, "with no Caido, a pass-through has nothing to replace");
    if (upstream && !options->pass_through)
        sm_fail(error, SANDMAN_E_INVALID, "there is an upstream proxy, but no pass-through");
    /* It is not quoted, since a proxy's URL may hold a password. */
    if (upstream && !is_upstream(upstream))
        sm_fail(error, SANDMAN_E_INVALID, "the pass-through's upstream is not HOST:PORT");
    return error->code;
}

void sm_pass_through_configure(sm_caido *caido, const sandman_session_options *options)
{
    caido->pass_through = options->pass_through;
    sm_format(caido->upstream, sizeof caido->upstream, "%s",
              options->pass_through_upstream ? options->pass_through_upstream : "");
}

static sandman_code start(const sm_caido *caido, const sandman_cancel *cancel, sandman_error *error)
{
    const char *const argv[] = {"sh", "-c", script, "sandman-pass-through", caido->upstream, NULL};
    const sandman_exec_options options = {.size = sizeof options,
                                          .argv = argv,
                                          .timeout_ms = caido->settings->pass_through_timeout_ms};
    int exit_code = 0;

    sm_error_from_backend(
        error, caido->backend->exec(&exit_code, caido->sandbox, &options, cancel, cancel, error));
    switch (exit_code) {
    case 0:
        return error->code;
    case NO_PROXY:
        return sm_fail(error, SANDMAN_E_EXEC, "the image has no %s",
                       caido->upstream[0] ? "ncat" : "mitmdump or ncat");
    case PORT_HELD:
        return sm_fail(error, SANDMAN_E_EXEC, "port %d is still in use", SANDMAN_CAIDO_PORT);
    case PROXY_ENDED:
        return sm_fail(error, SANDMAN_E_EXEC, "the proxy ended before it listened");
    default:
        return sm_fail(error, SANDMAN_E_EXEC, "its script exited with %d", exit_code);
    }
}

sandman_code sm_pass_through_take_over(sm_caido *caido, const sandman_cancel *cancel,
                                       sandman_error *error)
{
    const bool caido_failed = error->code == SANDMAN_E_LOGIN || error->code == SANDMAN_E_HEALTH ||
                              error->code == SANDMAN_E_PROJECT;
    sandman_error failure = {0};

    if (!caido->pass_through || !caido_failed)
        return error->code;
    sm_progress_report(caido->progress, SANDMAN_PHASE_PASS_THROUGH,
                       "replacing Caido with a pass-through proxy");
    if (start(caido, cancel, &failure) == SANDMAN_OK) {
        sm_fail(&caido->replaced, SANDMAN_E_PASS_THROUGH,
                "a pass-through proxy, which records nothing, has replaced Caido: %s",
                error->message);
        sm_log(caido->settings, SANDMAN_LOG_WARNING, "scan %s: %s", caido->progress->scan_id,
               caido->replaced.message);
        *error = (sandman_error){0};
    } else if (failure.code != SANDMAN_E_CANCELLED) {
        sm_log(caido->settings, SANDMAN_LOG_WARNING,
               "scan %s: cannot start a pass-through proxy: %s", caido->progress->scan_id,
               failure.message);
    }
    return error->code;
}
