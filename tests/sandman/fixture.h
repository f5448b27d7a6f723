/* What the suites share: a fake engine, a manager aimed at it, and calls on other threads. */
#ifndef TESTS_SANDMAN_FIXTURE_H
#define TESTS_SANDMAN_FIXTURE_H

#include <pthread.h>
#include <stdatomic.h>

#include "support/cmocka_all.h"

#include <cJSON.h>
#include <reapcheck/cmocka.h>
#include <sandman/sandman.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SCAN "scan"

enum {
    DEADLINE_MS = 60000, /* for what is sure to happen */
    BRIEF_MS = 200       /* for a time-out that is meant to pass */
};

typedef struct fixture {
    reapcheck *fake;
    sandman_cancel *cancel; /* fired by `cancel` steps */
    sandman_manager_options settings;
    sandman_manager *manager; /* made from `settings` on first use */
    sandman_session_options options;
    sandman_session *session; /* from the latest bring_up() */
    sandman_error error;

    pthread_mutex_t lock;
    char log[1 << 16];
    char statuses[1 << 12]; /* a line for each: "PHASE text done/total" */
} fixture;

int fixture_set_up(void **state);
int fixture_tear_down(void **state);
#define FIXTURE_TEST(name) cmocka_unit_test_setup_teardown(name, fixture_set_up, fixture_tear_down)
/* Starts again, with a new fake in `world`: NULL, or a JSON object without its "format". */
void fixture_reset(fixture *f, const char *world);

void add_rule(fixture *f, const char *rule);
void await_parked(fixture *f, const char *call, unsigned count);
void open_gate(fixture *f, const char *event);
long calls(fixture *f, const char *call);
/* Asks the fake engine directly. The caller deletes the reply, which may be NULL. */
cJSON *ask_engine(fixture *f, const char *method, const char *path, const char *body);
void create_container(fixture *f, const char *name);
int count_containers(fixture *f);

sandman_manager *manager(fixture *f);
sandman_code bring_up(fixture *f, const char *scan_id);
sandman_code clean_up(fixture *f, const char *scan_id);

void assert_contains_at(const char *text, const char *part, const char *file, int line);
#define assert_contains(text, part) assert_contains_at(text, part, __FILE__, __LINE__)
/* Compares by name, and shows the message if they differ. */
void assert_code_at(const sandman_error *error, sandman_code code, const char *file, int line);
#define assert_code(error, code) assert_code_at(error, code, __FILE__, __LINE__)
#define assert_ok(f, call) ((void)(call), assert_code(&(f)->error, SANDMAN_OK))
#define assert_fails(f, call, code) ((void)(call), assert_code(&(f)->error, code))

typedef struct output {
    char text[3][256]; /* by sandman_stream */
    size_t length[3];
} output;

/* A sandman_output_fn for an `output`. It keeps the start, and counts the rest. */
bool keep_output(void *data, sandman_stream stream, const void *bytes, size_t length);

/* One call to sandman on a thread of its own. */
typedef struct job {
    void (*work)(struct job *job);
    sandman_manager *manager;
    const char *scan_id;
    const sandman_session_options *options;
    const sandman_cancel *cancel;
    sandman_session *session;
    sandman_error error;
    atomic_bool done;
    pthread_t thread;
} job;

void do_bring_up(job *self);
void do_clean_up(job *self);
void do_shut_down(job *self);
void start_job(job *self, fixture *f, void (*work)(job *), const char *scan_id,
               const sandman_cancel *cancel);
void join_job(job *self);

#endif
