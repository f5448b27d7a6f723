/* Fails each of sandman's allocations in turn, once and from then on; then the same for its
 * descriptors and threads. The linker's --wrap puts these functions between sandman's objects and
 * the C library. cJSON is a shared library that the fake uses too, so its hook asks which thread
 * is calling.
 *
 * With an argument N, only every Nth allocation fails. */
#include <errno.h>
#include <stdlib.h>

#include "sandman/fixture.h"
#include "sandman/scratch.h"

typedef enum resource {
    MEMORY,
    HANDLES
} resource;

static _Thread_local bool in_sandman;
static atomic_long blocks; /* that sandman holds */
static long stride = 1;
static struct {
    resource scarce;
    long first; /* the request that fails, counted from 1 */
    bool lasting;
    atomic_long requests;
} plan;

static bool refuse(resource kind)
{
    if (!in_sandman || kind != plan.scarce)
        return false;

    const long number = ++plan.requests;
    if (number < plan.first || (number > plan.first && !plan.lasting))
        return false;
    errno = kind == MEMORY ? ENOMEM : EMFILE;
    return true;
}

static void *counted(void *block, bool is_new)
{
    blocks += in_sandman && block && is_new;
    return block;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations. */
#define WRAP(type, name, parameters, result)                                                       \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return result;                                                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#define ALLOCATE(call, is_new) (refuse(MEMORY) ? NULL : counted(__real_##call, is_new))

WRAP(void *, malloc, (size_t size), ALLOCATE(malloc(size), true))
WRAP(void *, calloc, (size_t count, size_t size), ALLOCATE(calloc(count, size), true))
WRAP(void *, realloc, (void *old, size_t size), ALLOCATE(realloc(old, size), !old))
WRAP(char *, strdup, (const char *text), ALLOCATE(strdup(text), true))
WRAP(char *, strndup, (const char *text, size_t size), ALLOCATE(strndup(text, size), true))
WRAP(int, eventfd, (unsigned count, int flags), refuse(HANDLES) ? -1 : __real_eventfd(count, flags))
WRAP(int, epoll_create1, (int flags), refuse(HANDLES) ? -1 : __real_epoll_create1(flags))

void __real_free(void *block);
void __wrap_free(void *block);
void __wrap_free(void *block)
{
    blocks -= in_sandman && block;
    __real_free(block);
}

typedef struct launch {
    void *(*run)(void *);
    void *arg;
} launch;

static void *run_in_sandman(void *arg)
{
    const launch what = *(launch *)arg;

    free(arg);
    in_sandman = true;
    return what.run(what.arg);
}

int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
int __wrap_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *arg)
{
    launch *what = refuse(HANDLES) ? NULL : __real_malloc(sizeof *what);

    if (!what)
        return EAGAIN;
    *what = (launch){run, arg};
    return __real_pthread_create(thread, attributes, run_in_sandman, what);
}

/* Keeps the first failure, and goes on as a caller would. */
static bool step(fixture *f, const sandman_error *error)
{
    if (f->error.code == SANDMAN_OK)
        f->error = *error;
    return error->code == SANDMAN_OK;
}

#define STEP(call) ((void)(call), step(f, &error))

static void use_two_sessions(fixture *f, sandman_manager *owner, const sandman_cancel *cancel)
{
    const sandman_source source = {.path = "app", .flags = SANDMAN_SOURCE_PROTECT_METADATA};
    const sandman_file file = {.path = "note", .bytes = "text", .length = 4};
    const sandman_session_options full = {.size = sizeof full,
                                          .caido = SANDMAN_CAIDO_BACKGROUND,
                                          .labels = LIST("team=red"),
                                          .sources = &source,
                                          .source_count = 1,
                                          .files = &file,
                                          .file_count = 1};
    const sandman_session_options bare = {.size = sizeof bare,
                                          .caido = SANDMAN_CAIDO_NONE,
                                          .devices = LIST("/dev/fuse"),
                                          .defer = true};
    const sandman_exec_options exec = {
        .size = sizeof exec, .argv = LIST("cat"), .input = "in", .input_length = 2};
    sandman_session *sessions[3] = {NULL};
    sandman_error error;

    if (STEP(sandman_create_or_reuse(&sessions[0], owner, "full", &full, cancel, &error)) &&
        STEP(sandman_session_caido(NULL, NULL, sessions[0], cancel, &error)) &&
        STEP(sandman_session_exec(NULL, sessions[0], &exec, cancel, &error)) &&
        STEP(sandman_create_or_reuse(&sessions[1], owner, "bare", &bare, cancel, &error)) &&
        STEP(sandman_session_start(sessions[1], cancel, &error)))
        STEP(sandman_create_or_reuse(&sessions[2], owner, "bare", &bare, cancel, &error));
    STEP(sandman_shutdown(owner, &error));
    for (size_t i = 0; i < COUNT(sessions); i++)
        sandman_session_release(sessions[i]);
}

static void live_a_life(fixture *f)
{
    sandman_manager *owner = NULL;
    sandman_cancel *cancel = NULL;
    sandman_error error;

    in_sandman = true;
    if (STEP(sandman_cancel_new(&cancel, &error)) &&
        STEP(sandman_manager_new(&owner, &f->settings, &error)))
        use_two_sessions(f, owner, cancel);
    sandman_manager_free(owner);
    sandman_cancel_free(cancel);
    in_sandman = false;
}

/* The engine is found through a context, the image is pulled, and the first delete is refused. */
static void set_the_stage(fixture *f)
{
    char meta[512];

    fixture_reset(f, "{\"images\": [{\"name\": \"*\", \"missing\": true}]}");
    add_rule(f, "container.delete@1: fail 409");
    snprintf(meta, sizeof meta,
             "{\"Name\": \"fake\", \"Endpoints\": {\"docker\": {\"Host\": \"%s\"}}}",
             f->settings.engine);
    scratch_write("config/contexts/meta/1/meta.json", meta);
    f->settings.engine = NULL;
    f->settings.no_reap_at_start = false;
}

static void sweep(fixture *f, resource scarce, bool lasting)
{
    const sandman_code expected = scarce == MEMORY ? SANDMAN_E_NO_MEMORY : SANDMAN_E_SYSTEM;
    const long step_size = scarce == MEMORY ? stride : 1;
    long failed_lives = 0;

    plan.scarce = scarce;
    plan.lasting = lasting;
    for (plan.first = 1;; plan.first += step_size) {
        set_the_stage(f);
        plan.requests = 0;
        live_a_life(f);

        reapcheck_result *result = reapcheck_judge(f->fake);
        if (reapcheck_result_leaks(result, NULL) > 0 || blocks != 0 ||
            (f->error.code != SANDMAN_OK && f->error.code != expected))
            fail_msg("request %ld: %ld blocks left; %s\n%s", plan.first, (long)blocks,
                     f->error.message, reapcheck_result_text(result));
        reapcheck_result_free(result);
        failed_lives += f->error.code == expected;
        if (plan.requests < plan.first)
            break;
    }
    print_message("%ld requests failed in turn, of which %ld failed a call\n",
                  (plan.first - 1) / step_size, failed_lives);
    assert_code(&f->error, SANDMAN_OK);
    assert_true(failed_lives > (scarce == MEMORY ? 500 / stride : 5));
    reapcheck_assert_clean(f->fake);
}

static void each_allocation_fails_once(void **state)
{
    sweep(*state, MEMORY, false);
}

static void each_allocation_fails_from_then_on(void **state)
{
    sweep(*state, MEMORY, true);
}

static void each_descriptor_and_thread_is_refused(void **state)
{
    sweep(*state, HANDLES, false);
    sweep(*state, HANDLES, true);
}

static int set_up(void **state)
{
    cJSON_InitHooks(&(cJSON_Hooks){.malloc_fn = __wrap_malloc, .free_fn = __wrap_free});
    unsetenv("DOCKER_HOST");
    setenv("DOCKER_CONTEXT", "fake", 1);
    setenv("DOCKER_CONFIG", "config", 1);
    if (scratch_enter(state) != 0)
        return -1;
    scratch_write("app/.git/HEAD", "");
    scratch_write("config/config.json", "{\"auths\": {\"ghcr.io\": {\"auth\": \"YTpi\"}}}");
    return 0;
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(each_allocation_fails_once),
        FIXTURE_TEST(each_allocation_fails_from_then_on),
        FIXTURE_TEST(each_descriptor_and_thread_is_refused),
    };

    if (argc > 1)
        stride = strtol(argv[1], NULL, 10);
    return cmocka_run_group_tests(tests, set_up, scratch_leave);
}
