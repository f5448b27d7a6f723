/* 64 threads take sessions through their lives, with seeded random cancels and with clean-ups of
 * each other's scans. test_stress.py runs it under reapcheck, which adds the faults.
 *
 * It works in waves. Between two, every thread has ended and every scan is cleaned up, so the
 * descriptors and the heap can be compared. */
#include <dirent.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/http.h"
#include "docker/locate.h"

enum {
    THREADS = 64,
    WAVES = 10,
    WAVE_SIZE = 200,
    SHARED_SCANS = 4,
    CLEAN_UP_ROUNDS = 20,
    HEAP_SLACK = 48 * 1024 /* one small block for each session would pass it */
};

typedef struct life {
    char scan_id[24];
    sandman_cancel *cancel;
    unsigned seed;
    int cancel_in_phase; /* or none */
    struct life *victim; /* cancelled at that moment instead, wherever it has got to */
} life;

static sandman_manager *manager;
static life lives[WAVE_SIZE];
static atomic_int next_life;
static atomic_long outcomes[SANDMAN_E_CLOSED + 1];
static atomic_long sandboxes;

/* Present under the sanitizers, whose heap the C library does not see. */
size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak));

static long heap_in_use(void)
{
    return (long)(__sanitizer_get_current_allocated_bytes
                      ? __sanitizer_get_current_allocated_bytes()
                      : mallinfo2().uordblks);
}

static int open_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;

    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

static void on_status(void *data, const sandman_status *status)
{
    const life *self = data;

    sandboxes += status->phase == SANDMAN_PHASE_CONNECT;
    if ((int)status->phase == self->cancel_in_phase)
        sandman_cancel_fire(self->victim->cancel);
}

static void live(life *self)
{
    static const char *const argv[] = {"sh", "-c", "cat; sleep 0.002", NULL};
    const sandman_exec_options exec = {
        .size = sizeof exec, .argv = argv, .input = "in", .input_length = 2};
    const sandman_session_options options = {.size = sizeof options,
                                             .caido = (sandman_caido_mode)(rand_r(&self->seed) % 3),
                                             .status = on_status,
                                             .status_data = self};
    sandman_session *session;
    sandman_code code =
        sandman_create_or_reuse(&session, manager, self->scan_id, &options, self->cancel, NULL);

    if (code == SANDMAN_OK)
        code = sandman_session_exec(NULL, session, &exec, self->cancel, NULL);
    if (code == SANDMAN_OK && options.caido == SANDMAN_CAIDO_BACKGROUND && rand_r(&self->seed) % 2)
        code = sandman_session_caido(NULL, NULL, session, self->cancel, NULL);
    outcomes[code]++;
    sandman_cleanup(manager, self->scan_id, NULL);
    sandman_session_release(session);
}

/* Each scan has a life of its own; one life in ten is followed by one on a scan that others use. */
static void *work(void *unused)
{
    for (int i; (i = next_life++) < WAVE_SIZE;) {
        live(&lives[i]);
        if (i % 10 == 0) {
            snprintf(lives[i].scan_id, sizeof lives[i].scan_id, "shared-%d", i / 10 % SHARED_SCANS);
            live(&lives[i]);
        }
    }
    return unused;
}

static bool plan_wave(unsigned *seed)
{
    for (int i = 0; i < WAVE_SIZE; i++) {
        life *each = &lives[i];
        snprintf(each->scan_id, sizeof each->scan_id, "scan-%d", i);
        each->seed = (unsigned)rand_r(seed);
        each->cancel_in_phase = rand_r(seed) % (3 * SANDMAN_PHASE_TEARDOWN);
        each->victim = each - rand_r(seed) % 2 * (rand_r(seed) % (i < 20 ? i + 1 : 20));
        if (sandman_cancel_new(&each->cancel, NULL) != SANDMAN_OK)
            return false;
    }
    next_life = 0;
    return true;
}

static void note_scan(void *out, const char *scan_id, const char *container)
{
    (void)container;
    snprintf(out, sizeof lives[0].scan_id, "%s", scan_id);
}

static bool run_wave(unsigned *seed)
{
    char scan_id[sizeof lives[0].scan_id];
    pthread_t threads[THREADS];
    int started = 0;

    if (!plan_wave(seed))
        return false;
    while (started < THREADS && pthread_create(&threads[started], NULL, work, NULL) == 0)
        started++;
    for (int i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < CLEAN_UP_ROUNDS && sandman_survivors(manager, note_scan, scan_id); i++)
        sandman_cleanup(manager, scan_id, NULL);
    for (int i = 0; i < WAVE_SIZE; i++)
        sandman_cancel_free(lives[i].cancel);
    return started == THREADS;
}

static void checkpoint(const char *engine)
{
    const sm_limit limit = sm_limit_in(60000, NULL);
    sandman_error error = {0};
    sm_endpoint endpoint;
    sm_reply reply;

    if (sm_locate_engine(&endpoint, engine, &error) != SANDMAN_OK)
        return;
    sm_http_request(&reply, &endpoint,
                    &(sm_request){.method = "GET", .path = "/_reapcheck/checkpoint"}, &limit);
    sm_reply_free(&reply);
}

int main(int argc, char **argv)
{
    const sandman_manager_options settings = {.size = sizeof settings,
                                              .engine = getenv("DOCKER_HOST"),
                                              .create_settle_ms = 50,
                                              .poll_interval_ms = 5,
                                              .login_backoff_ms = 1,
                                              .delete_backoff_ms = 1,
                                              .delete_timeout_ms = 60000,
                                              .exec_stop_timeout_ms = 200};
    unsigned seed = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 1;
    long first_heap = 0;
    int first_descriptors = 0;
    bool flat = true;

    /* One arena, or each that the C library adds would count as growth. */
    mallopt(M_ARENA_MAX, 1);
    if (!settings.engine || sandman_manager_new(&manager, &settings, NULL) != SANDMAN_OK)
        return EXIT_FAILURE;
    for (int wave = 0; wave < WAVES; wave++) {
        if (!run_wave(&seed))
            return EXIT_FAILURE;

        const int descriptors = open_descriptors();
        const long heap = heap_in_use();
        printf("wave %d: %d descriptors, %ld bytes\n", wave, descriptors, heap);
        if (wave <= 1) {
            first_descriptors = descriptors;
            first_heap = heap;
        }
        flat = flat && descriptors == first_descriptors && heap < first_heap + HEAP_SLACK;
    }
    checkpoint(settings.engine);
    sandman_manager_free(manager);

    printf("sandboxes: %ld\n", (long)sandboxes);
    for (int code = 0; code <= SANDMAN_E_CLOSED; code++) {
        if (outcomes[code] > 0)
            printf("%s: %ld\n", sandman_code_name((sandman_code)code), (long)outcomes[code]);
    }
    return flat ? EXIT_SUCCESS : EXIT_FAILURE;
}
