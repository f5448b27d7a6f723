/* bench-sandman [ENGINE IMAGE]
 *
 * Measures, on the fake, the time from firing a cancel token to the delete arriving. Given a real
 * engine and a sandbox image, it also sets a session's whole life against the same calls made bare.
 * bench.py builds such an image. */
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>

#include "sandman/bench_bare.h"
#include "sandman/fixture.h"

enum {
    CANCELS = 201,
    LIVES = 31
};

static double now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int ascending(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

/* Prints a line, and returns the median. */
static double summarise(const char *what, double *samples, size_t count)
{
    qsort(samples, count, sizeof *samples, ascending);
    printf("%-34s median %8.2f ms, 90th percentile %8.2f ms (%zu runs)\n", what, samples[count / 2],
           samples[count * 9 / 10], count);
    return samples[count / 2];
}

static void post_at_back_off(void *semaphore, sandman_log_level level, const char *line)
{
    (void)level;
    if (strstr(line, "login 1 failed"))
        sem_post(semaphore);
}

/* The figure includes waking this thread once the fake has the delete. */
static double time_a_cancel(fixture *f, bool in_back_off)
{
    sem_t backing_off;
    job up;

    fixture_reset(f, NULL);
    sem_init(&backing_off, 0, 0);
    f->settings.login_backoff_ms = DEADLINE_MS;
    f->settings.log = post_at_back_off;
    f->settings.log_data = &backing_off;
    add_rule(f, in_back_off ? "caido.login: fail 503" : "container.start: hang");
    add_rule(f, "container.delete: wait event:go");
    start_job(&up, f, do_bring_up, SCAN, f->cancel);
    if (in_back_off)
        sem_wait(&backing_off);
    else
        await_parked(f, "container.start", 1);
    /* Time for the other thread to fall asleep, which is the slower case. */
    nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);

    const double fired = now_ms();
    sandman_cancel_fire(f->cancel);
    await_parked(f, "container.delete", 1);
    const double arrived = now_ms();

    open_gate(f, "go");
    join_job(&up);
    assert_code(&up.error, SANDMAN_E_CANCELLED);
    sem_destroy(&backing_off);
    return arrived - fired;
}

static void measure_cancels(void)
{
    double samples[CANCELS];
    void *f;

    assert_int_equal(fixture_set_up(&f), 0);
    for (int in_back_off = 0; in_back_off < 2; in_back_off++) {
        for (size_t i = 0; i < CANCELS; i++)
            samples[i] = time_a_cancel(f, in_back_off);
        summarise(in_back_off ? "cancel to delete, mid-back-off" : "cancel to delete, mid-request",
                  samples, CANCELS);
    }
    fixture_tear_down(&f);
}

static void live_through_sandman(sandman_manager *owner, const char *image)
{
    const sandman_session_options options = {.size = sizeof options, .image = image};
    const sandman_exec_options exec = {.size = sizeof exec, .argv = LIST("true")};
    sandman_session *session;
    sandman_error error;

    if (sandman_create_or_reuse(&session, owner, "bench", &options, NULL, &error) == SANDMAN_OK &&
        sandman_session_exec(NULL, session, &exec, NULL, &error) == SANDMAN_OK)
        sandman_cleanup(owner, "bench", &error);
    assert_code(&error, SANDMAN_OK);
    sandman_session_release(session);
}

static void measure_lives(const char *engine, const char *image)
{
    /* The bare calls retry a login at once, so this must too. */
    const sandman_manager_options settings = {
        .size = sizeof settings, .engine = engine, .no_reap_at_start = true, .login_backoff_ms = 1};
    double samples[2][LIVES];
    sandman_manager *owner;

    assert_int_equal(sandman_manager_new(&owner, &settings, NULL), SANDMAN_OK);
    live_through_sandman(owner, image);
    for (size_t i = 0; i < 2 * LIVES; i++) {
        const bool bare = i % 4 == 1 || i % 4 == 2; /* each goes first equally often */
        const double began = now_ms();
        if (bare)
            live_bare(engine, image);
        else
            live_through_sandman(owner, image);
        samples[bare][i / 2] = now_ms() - began;
    }
    sandman_manager_free(owner);

    const double ours = summarise("life on the engine, sandman", samples[false], LIVES);
    const double bare = summarise("life on the engine, bare calls", samples[true], LIVES);
    printf("sandman against bare calls: %+.1f%%\n", (ours / bare - 1) * 100);
}

int main(int argc, char **argv)
{
    /* Outside a test, CMocka is silent about a failed assertion unless it is to abort. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    if (argc != 1 && argc != 3) {
        fputs("usage: bench-sandman [unix:///PATH IMAGE]\n", stderr);
        return EXIT_FAILURE;
    }
    measure_cancels();
    if (argc == 3)
        measure_lives(argv[1], argv[2]);
    return EXIT_SUCCESS;
}
