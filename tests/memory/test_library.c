/* libreapcheck, with each of its allocations failing in turn. */
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include <uv.h>

#include "core/holds.h"
#include "failing_malloc.h"

#include <reapcheck/reapcheck.h>

enum {
    DEADLINE_S = 60,
    MOST_DESCRIPTORS = 256
};

/* Whatever comes of it, the client is not left waiting. */
static bool create_container(const char *path)
{
    static const char request[] = "POST /containers/create?name=box HTTP/1.1\r\n"
                                  "Content-Type: application/json\r\nContent-Length: 13\r\n\r\n"
                                  "{\"Image\":\"x\"}";
    const struct timeval deadline = {.tv_sec = DEADLINE_S};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    char reply[1024] = "";
    assert_true(strlen(path) < sizeof address.sun_path);
    memcpy(address.sun_path, path, strlen(path));
    const int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &deadline, sizeof deadline);
    if (connect(fd, (const struct sockaddr *)&address, sizeof address) == 0 &&
        send(fd, request, sizeof request - 1, MSG_NOSIGNAL) > 0)
        assert_true(read(fd, reply, sizeof reply - 1) >= 0 || errno == ECONNRESET);
    close(fd);
    return strstr(reply, "HTTP/1.1 201") != NULL;
}

/* Returns whether the leak was found. The only other outcome is a stated lack of memory. */
static bool leak_a_container(void)
{
    reapcheck *fake;
    reapcheck_error error;
    char path[PATH_MAX];
    if (reapcheck_start(&fake, NULL, &error) != 0) {
        assert_true(strstr(error.text, "memory") || strstr(error.text, "cannot start a thread"));
        return false;
    }
    snprintf(path, sizeof path, "%s", reapcheck_docker_host(fake) + strlen("unix://"));
    const bool created = create_container(path);
    assert_int_equal(reapcheck_count_calls(fake, "no.such"), -1);
    free(reapcheck_trace(fake));
    reapcheck_result *result = reapcheck_judge(fake);
    const bool found = strcmp(reapcheck_result_verdict(result), "leak") == 0;
    if (found) {
        assert_true(created);
        assert_int_equal(reapcheck_result_leaks(result, "container"), 1);
        assert_holds(reapcheck_result_json(result), "\"name\":\"box\"");
    } else {
        assert_string_equal(reapcheck_result_verdict(result), "unreached");
        assert_true(reapcheck_result_leaks(result, NULL) == SIZE_MAX);
        assert_holds(reapcheck_result_text(result), "out of memory");
        assert_int_equal(reapcheck_open(fake, "go", &error), -1);
        assert_null(reapcheck_trace(fake));
    }
    reapcheck_result_free(result);
    reapcheck_stop(fake);
    assert_int_equal(access(path, F_OK), -1);
    return found;
}

static void fail_each_allocation(long count)
{
    /* The first round opens what libuv keeps for the whole process. */
    assert_true(leak_a_container());
    const int first_free = dup(STDIN_FILENO);
    close(first_free);
    fail_allocations(0, 0);
    assert_true(leak_a_container());
    const long total = count_allocations();
    long stopped = 0;
    for (long at = 1; at <= total; at++) {
        fail_allocations(at, count);
        stopped += leak_a_container() ? 0 : 1;
        fail_allocations(0, 0);
        for (int fd = first_free; fd < MOST_DESCRIPTORS; fd++)
            close(fd);
    }
    assert_true(stopped > total * 9 / 10);
}

static void one_failure_never_passes(void **state)
{
    (void)state;
    fail_each_allocation(1);
}

static void lasting_failure_never_passes(void **state)
{
    (void)state;
    fail_each_allocation(LONG_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(one_failure_never_passes),
                                       cmocka_unit_test(lasting_failure_never_passes)};
    /* libuv aborts if it has no memory, which a library cannot change for its host. */
    uv_replace_allocator(__libc_malloc, __libc_realloc, __libc_calloc, free);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
