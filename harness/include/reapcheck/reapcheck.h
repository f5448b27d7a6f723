/* A fake Docker engine and a fake Caido inside a test.
 *
 *     reapcheck *fake;
 *     reapcheck_options options = REAPCHECK_OPTIONS_INIT;
 *     reapcheck_start(&fake, &options, &error);
 *     reapcheck_add_rule(fake, "container.delete: wait event:go, abandon", &error);
 *     ... start the code under test, on another thread, against reapcheck_docker_host(fake) ...
 *     reapcheck_wait_parked(fake, "container.delete", 1, 10000, &error);
 *     ... cancel it again ...
 *     reapcheck_open(fake, "go", &error);
 *     ... join it ...
 *     reapcheck_assert_clean(fake);
 *     reapcheck_stop(fake);
 *
 * Each fake has a thread of its own, and several can live in one process. Any thread may call any
 * function, except that none may be called from the cancel callback, and reapcheck_stop must be the
 * last. The library prints nothing, never exits and handles no signal.
 *
 * A fake that runs out of memory drops its connections and stops for good. Its functions then fail:
 * the trace is NULL, and a result is "unreached" with SIZE_MAX leaks. Call reapcheck_stop as usual.
 *
 * A function that returns int gives 0, or -1 with the reason in `error`, which may be NULL. */
#ifndef REAPCHECK_H
#define REAPCHECK_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define REAPCHECK_API __attribute__((visibility("default")))

typedef struct reapcheck reapcheck;

typedef struct reapcheck_error {
    char text[1024];
} reapcheck_error;

/* Start from REAPCHECK_OPTIONS_INIT: fields may be added at the end. Strings are not kept. */
typedef struct reapcheck_options {
    size_t size;
    /* A scenario file, whose rules, world and allowances apply from the start. */
    const char *scenario_file;
    /* A world, as JSON text. */
    const char *world;
    /* What a `cancel` step does, called on the fake's thread with SIGINT, SIGTERM or SIGHUP. It
     * must not block. Without it, a rule with `cancel` is refused. */
    void (*on_cancel)(void *arg, int signal);
    void *on_cancel_arg;
    /* More to check, as for --check: "images", "execs" or "images,execs". Sockets are always
     * checked, and files never. */
    const char *checks;
} reapcheck_options;

/* clang-format off */
#define REAPCHECK_OPTIONS_INIT {sizeof(reapcheck_options), NULL, NULL, NULL, NULL, NULL}
/* clang-format on */

/* `options` may be NULL. Descriptors that are open by now never count as leaked. */
REAPCHECK_API int reapcheck_start(reapcheck **fake, const reapcheck_options *options,
                                  reapcheck_error *error);
/* Drops every connection and removes the socket. Takes NULL. */
REAPCHECK_API void reapcheck_stop(reapcheck *fake);

/* "unix:///...", as for DOCKER_HOST. The fake owns the string. */
REAPCHECK_API const char *reapcheck_docker_host(const reapcheck *fake);

/* The rule counts calls from now on. `kill` is refused: the program is this process. */
REAPCHECK_API int reapcheck_add_rule(reapcheck *fake, const char *rule, reapcheck_error *error);
/* Requests that are parked go on with the steps they have. */
REAPCHECK_API void reapcheck_clear_rules(reapcheck *fake);
/* Lets something stay on purpose: KIND[:NAME-GLOB | :LABEL=VALUE]. */
REAPCHECK_API int reapcheck_allow(reapcheck *fake, const char *what, reapcheck_error *error);

/* Blocks until `count` requests that match `call` (it may hold `*`) are parked at once: at a
 * `wait`, a `delay` or a `hang`. */
REAPCHECK_API int reapcheck_wait_parked(reapcheck *fake, const char *call, unsigned count,
                                        unsigned timeout_ms, reapcheck_error *error);
/* Blocks until the event has been raised. Here and below, "go" and "event:go" are the same. */
REAPCHECK_API int reapcheck_wait_event(reapcheck *fake, const char *event, unsigned timeout_ms,
                                       reapcheck_error *error);
/* Raises an event, which opens the gates that wait for it, and stays raised. */
REAPCHECK_API int reapcheck_open(reapcheck *fake, const char *event, reapcheck_error *error);

/* How many calls that match `call` have arrived, or -1 if it names none. */
REAPCHECK_API long reapcheck_count_calls(reapcheck *fake, const char *call);
/* The trace so far, as the JSON array that a report holds. The caller frees it. */
REAPCHECK_API char *reapcheck_trace(reapcheck *fake);

typedef struct reapcheck_result reapcheck_result;

/* Judges the code under test as if it had ended now: every wait ends, parked requests land, and the
 * connections and descriptors that the process still holds count as leaks. Descriptors belong to
 * the whole process, so other threads should be at rest. The fake can be used on afterwards. */
REAPCHECK_API reapcheck_result *reapcheck_judge(reapcheck *fake);
/* Takes NULL. */
REAPCHECK_API void reapcheck_result_free(reapcheck_result *result);

/* The strings live as long as the result. */
REAPCHECK_API const char *reapcheck_result_verdict(const reapcheck_result *result);
/* How many things of a kind ("container", "socket", "descriptor"...; NULL for all) leaked. */
REAPCHECK_API size_t reapcheck_result_leaks(const reapcheck_result *result, const char *kind);
/* The account for people. */
REAPCHECK_API const char *reapcheck_result_text(const reapcheck_result *result);
/* One run of a JSON report. */
REAPCHECK_API const char *reapcheck_result_json(const reapcheck_result *result);

#ifdef __cplusplus
}
#endif

#endif
