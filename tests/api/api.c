/* The C API, through its public header, with a client that is a few lines of socket code. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "core/holds.h"

#include <reapcheck/cmocka.h>

#define CREATE "POST /containers/create?name=box"
#define DELETE "DELETE /containers/box?force=1"

enum {
    DEADLINE_MS = 60000
};

static reapcheck_error error;
static atomic_int cancels;

static void count_cancel(void *arg, int signal)
{
    atomic_fetch_add((atomic_int *)arg, signal);
}

/* Sends a request, and returns its connection or -1. */
static int begin(const reapcheck *fake, const char *line)
{
    static const char body[] = "{\"Image\":\"x\"}";
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s",
             reapcheck_docker_host(fake) + strlen("unix://"));
    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connect(fd, (const struct sockaddr *)&address, sizeof address) != 0 ||
        dprintf(fd,
                "%s HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: %zu\r\n\r\n%s",
                line, strlen(body), body) < 0) {
        close(fd);
        return -1;
    }
    return fd;
}

/* Reads the status, or 0, and closes. */
static int finish(int fd)
{
    char reply[4096] = "";
    const ssize_t length = read(fd, reply, sizeof reply - 1);
    close(fd);
    return length > 0 ? (int)strtol(reply + strlen("HTTP/1.1 "), NULL, 10) : 0;
}

static int call(const reapcheck *fake, const char *line)
{
    return finish(begin(fake, line));
}

static size_t count_leaks(reapcheck *fake, const char *kind)
{
    reapcheck_result *result = reapcheck_judge(fake);
    const size_t count = reapcheck_result_leaks(result, kind);
    reapcheck_result_free(result);
    return count;
}

static int start_fake(void **state)
{
    reapcheck_options options = REAPCHECK_OPTIONS_INIT;
    options.on_cancel = count_cancel;
    options.on_cancel_arg = &cancels;
    return reapcheck_start((reapcheck **)state, &options, &error);
}

static int stop_fake(void **state)
{
    reapcheck_stop(*state);
    return 0;
}

static void a_container_leaks_until_it_is_deleted(void **state)
{
    reapcheck *fake = *state;
    reapcheck_assert_verdict(fake, "unreached");
    assert_int_equal(call(fake, CREATE), 201);
    reapcheck_result *result = reapcheck_judge(fake);
    assert_string_equal(reapcheck_result_verdict(result), "leak");
    assert_int_equal(reapcheck_result_leaks(result, NULL), 1);
    assert_holds(reapcheck_result_text(result), "removal was never tried");
    assert_holds(reapcheck_result_json(result), "\"name\":\"box\"");
    reapcheck_result_free(result);
    assert_int_equal(call(fake, DELETE), 204);
    reapcheck_assert_clean(fake);
}

static void a_gated_delete_lands_only_if_its_client_stays(void **state)
{
    reapcheck *fake = *state;
    assert_int_equal(reapcheck_add_rule(fake, "container.delete: wait event:go, abandon", &error),
                     0);
    assert_int_equal(call(fake, CREATE), 201);
    const int impatient = begin(fake, DELETE);
    assert_int_equal(reapcheck_wait_parked(fake, "container.*", 1, DEADLINE_MS, &error), 0);
    close(impatient);
    assert_int_equal(count_leaks(fake, "container"), 1);

    const int patient = begin(fake, DELETE);
    assert_int_equal(reapcheck_wait_parked(fake, "container.delete", 1, DEADLINE_MS, &error), 0);
    assert_int_equal(reapcheck_open(fake, "event:go", &error), 0);
    assert_int_equal(finish(patient), 204);
    assert_int_equal(reapcheck_count_calls(fake, "container.delete"), 2);
    char *trace = reapcheck_trace(fake);
    assert_holds(trace, "\"outcome\":\"abandoned\"");
    free(trace);
    reapcheck_assert_clean(fake);
}

static void a_parked_create_lands_before_the_verdict(void **state)
{
    reapcheck *fake = *state;
    assert_int_equal(reapcheck_add_rule(fake, "container.create: delay 1h", &error), 0);
    close(begin(fake, CREATE));
    assert_int_equal(count_leaks(fake, "container"), 1);
    assert_int_equal(reapcheck_allow(fake, "container:b*", &error), 0);
    reapcheck_assert_clean(fake);
}

static void sockets_and_descriptors_count(void **state)
{
    reapcheck *fake = *state;
    const int file = open("/dev/null", O_RDONLY | O_CLOEXEC);
    const int connection = begin(fake, "GET /_ping");
    assert_int_equal(count_leaks(fake, "socket"), 1);
    assert_int_equal(count_leaks(fake, "descriptor"), 2);
    close(file);
    assert_int_equal(finish(connection), 200);
    assert_int_equal(count_leaks(fake, NULL), 0);
}

static void cancel_calls_back_and_events_can_be_awaited(void **state)
{
    reapcheck *fake = *state;
    assert_int_equal(
        reapcheck_add_rule(fake, "system.ping: cancel, cancel TERM, open event:done", &error), 0);
    const int fd = begin(fake, "GET /_ping");
    assert_int_equal(reapcheck_wait_event(fake, "done", DEADLINE_MS, &error), 0);
    assert_int_equal(cancels, SIGINT + SIGTERM);
    assert_int_equal(finish(fd), 200);
}

static void cleared_rules_no_longer_block(void **state)
{
    reapcheck *fake = *state;
    assert_int_equal(reapcheck_add_rule(fake, "container.delete: fail", &error), 0);
    assert_int_equal(call(fake, CREATE), 201);
    assert_int_equal(call(fake, DELETE), 500);
    reapcheck_assert_verdict(fake, "blocked");
    reapcheck_clear_rules(fake);
    reapcheck_assert_verdict(fake, "leak");
}

static void mistakes_get_reasons(void **state)
{
    reapcheck *fake = *state;
    assert_int_equal(reapcheck_add_rule(fake, "system.ping: kill", &error), -1);
    assert_holds(error.text, "\"kill\" needs a program");
    assert_int_equal(reapcheck_add_rule(fake, "nonsense", NULL), -1);
    assert_int_equal(reapcheck_allow(fake, "volumes", &error), -1);
    assert_int_equal(reapcheck_count_calls(fake, "nonsense"), -1);
    assert_int_equal(reapcheck_wait_parked(fake, "exec.strat", 1, 0, &error), -1);
    assert_holds(error.text, "did you mean \"exec.start\"?");
    assert_int_equal(reapcheck_wait_parked(fake, "*", 1, 0, &error), -1);
    assert_holds(error.text, "had not parked");
    assert_int_equal(reapcheck_wait_event(fake, "never", 0, &error), -1);
    assert_holds(error.text, "had not been raised");
}

static void options_are_checked_and_can_grow(void **state)
{
    (void)state;
    struct {
        reapcheck_options known;
        long later;
    } options = {REAPCHECK_OPTIONS_INIT, 1};
    reapcheck *fake;
    options.known.size = sizeof options;
    assert_int_equal(reapcheck_start(&fake, &options.known, &error), -1);
    options.later = 0;
    options.known.scenario_file = "/nonexistent.json";
    assert_int_equal(reapcheck_start(&fake, &options.known, &error), -1);
    assert_holds(error.text, "cannot read /nonexistent.json");
    options.known.scenario_file = NULL;
    options.known.world =
        "{\"format\": 1, \"bystanders\": {\"containers\": [{\"name\": \"box\"}]}}";
    assert_int_equal(reapcheck_start(&fake, &options.known, &error), 0);
    assert_int_equal(reapcheck_add_rule(fake, "system.ping: cancel", &error), -1);
    assert_int_equal(call(fake, DELETE), 204);
    reapcheck_assert_verdict(fake, "wrong");
    reapcheck_stop(fake);
    assert_int_equal(reapcheck_start(&fake, &(reapcheck_options){0}, &error), -1);
    assert_null(fake);
}

static void images_are_checked_on_request(void **state)
{
    reapcheck_options options = REAPCHECK_OPTIONS_INIT;
    reapcheck *fake;
    options.checks = "imgaes";
    assert_int_equal(reapcheck_start(&fake, &options, &error), -1);
    assert_holds(error.text, "did you mean \"images\"?");
    options.checks = "images,execs";
    assert_int_equal(reapcheck_start(&fake, &options, &error), 0);
    assert_int_equal(call(fake, "POST /images/x/tag?repo=mine"), 201);
    assert_int_equal(call(*state, "POST /images/x/tag?repo=mine"), 201);
    assert_int_equal(count_leaks(fake, "image"), 1);
    assert_int_equal(count_leaks(*state, "image"), 0);
    reapcheck_stop(fake);
}

static void *use_own_fake(void *fake)
{
    if (reapcheck_start(fake, NULL, NULL) == 0 && call(*(reapcheck **)fake, CREATE) == 201)
        return fake;
    return NULL;
}

static void several_fakes_share_a_process(void **state)
{
    reapcheck *others[3];
    pthread_t threads[3];
    void *result;
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, use_own_fake, &others[i]), 0);
    for (size_t i = 0; i < 3; i++) {
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
    assert_int_equal(count_leaks(*state, NULL), 0);
    for (size_t i = 0; i < 3; i++) {
        char *socket = strdup(reapcheck_docker_host(others[i]) + strlen("unix://"));
        assert_int_equal(count_leaks(others[i], "container"), 1);
        reapcheck_stop(others[i]);
        assert_int_equal(access(socket, F_OK), -1);
        free(socket);
    }
    assert_int_equal(count_leaks(*state, NULL), 0);
}

#define WITH_FAKE(test) cmocka_unit_test_setup_teardown(test, start_fake, stop_fake)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FAKE(a_container_leaks_until_it_is_deleted),
        WITH_FAKE(a_gated_delete_lands_only_if_its_client_stays),
        WITH_FAKE(a_parked_create_lands_before_the_verdict),
        WITH_FAKE(sockets_and_descriptors_count),
        WITH_FAKE(cancel_calls_back_and_events_can_be_awaited),
        WITH_FAKE(cleared_rules_no_longer_block),
        WITH_FAKE(mistakes_get_reasons),
        cmocka_unit_test(options_are_checked_and_can_grow),
        WITH_FAKE(images_are_checked_on_request),
        WITH_FAKE(several_fakes_share_a_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
