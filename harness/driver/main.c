/* The built-in program: sandman, driven by a scenario's `driver` object. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/json.h"
#include "driver/actions.h"
#include "driver/credentials.h"

#define EXIT_USAGE 2

static sandman_cancel *signalled;
static atomic_bool actions_done;
static atomic_bool cleaned_up;

static void on_signal(int number)
{
    (void)number;
    sandman_cancel_fire(signalled);
}

static void handle_signals(void (*handler)(int))
{
    const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};

    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGHUP, &action, NULL);
}

/* False unless DOCKER_HOST is unix:///PATH. */
static bool find_engine(struct sockaddr_un *address)
{
    const char *host = getenv("DOCKER_HOST");

    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    return host && sscanf(host, "unix://%107[^\n]", address->sun_path) == 1;
}

/* Returns once reapcheck has looked at our sockets. An outage may refuse it, and the report then
 * says that sockets were not checked. */
static void checkpoint(const struct sockaddr_un *engine)
{
    static const char request[] =
        "GET /_reapcheck/checkpoint HTTP/1.1\r\nHost: reapcheck\r\nConnection: close\r\n\r\n";
    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    char reply[512];

    if (fd < 0)
        return;
    if (connect(fd, (const struct sockaddr *)engine, sizeof *engine) == 0 &&
        send(fd, request, sizeof request - 1, MSG_NOSIGNAL) > 0) {
        while (read(fd, reply, sizeof reply) > 0)
            continue;
    }
    close(fd);
}

/* Freeing the manager tears down whatever is left, which would hide a sandbox that its rollback or
 * clean-up had passed over. Ending here leaves that sandbox for reapcheck to find. */
static void refuse_late_teardown(void *data, const sandman_status *status)
{
    (void)data;
    if (cleaned_up && status->phase == SANDMAN_PHASE_TEARDOWN) {
        printf("forgotten: %s\n", status->scan_id);
        _exit(EXIT_FAILURE);
    }
}

/* Brings sandboxes up, and then stops this process for its parent to kill. */
static void own_and_stop(const rc_settings *settings)
{
    rc_settings own = *settings;
    sandman_manager *manager;

    own.scans = settings->orphans;
    own.callers = 1;
    own.manager.guardian = false;
    if (sandman_manager_new(&manager, &own.manager, NULL) == SANDMAN_OK)
        rc_actor_do(rc_actor_new(manager, &own, NULL), "up");
    raise(SIGSTOP);
    _exit(EXIT_FAILURE);
}

/* Only a process that really died can be proved dead, so no world file can stand in for this. */
static bool make_orphans(const rc_settings *settings)
{
    const pid_t owner = fork();

    if (owner == 0)
        own_and_stop(settings);
    if (owner < 0) {
        perror("reapcheck-driver: fork");
        return false;
    }
    int status;
    if (waitpid(owner, &status, WUNTRACED) != owner || !WIFSTOPPED(status))
        return false;
    kill(owner, SIGKILL);
    return waitpid(owner, NULL, 0) == owner;
}

static void *clean_up_on_signal(void *actor)
{
    struct pollfd fired = {.fd = sandman_cancel_fd(signalled), .events = POLLIN};

    while (poll(&fired, 1, -1) < 0 && errno == EINTR)
        continue;
    if (!actions_done)
        rc_actor_do(actor, "cleanup");
    return NULL;
}

static bool act(rc_actor *actor, const rc_settings *settings)
{
    const bool watching = settings->cleanup_on_signal;
    pthread_t watcher;

    if (watching && pthread_create(&watcher, NULL, clean_up_on_signal, actor) != 0)
        return false;
    for (const char *const *action = settings->actions; *action; action++)
        rc_actor_do(actor, *action);
    if (watching) {
        actions_done = true;
        sandman_cancel_fire(signalled);
        pthread_join(watcher, NULL);
    }
    return rc_actor_finish(actor);
}

static bool drive(const rc_settings *settings, const struct sockaddr_un *engine)
{
    sandman_manager *manager;
    sandman_error error;

    if (settings->orphans > 0 && !make_orphans(settings))
        return false;
    if (sandman_manager_new(&manager, &settings->manager, &error) != SANDMAN_OK) {
        rc_say("manager", &error, NULL);
        return false;
    }
    rc_actor *actor =
        rc_actor_new(manager, settings, settings->cleanup_on_signal ? NULL : signalled);
    const bool succeeded = act(actor, settings);
    cleaned_up = true;
    checkpoint(engine);
    rc_actor_free(actor);
    sandman_manager_free(manager);
    return succeeded;
}

static int run(const cJSON *driver, const struct sockaddr_un *engine)
{
    rc_settings settings;
    sandman_error error;

    rc_settings_read(&settings, driver);
    settings.session.status = refuse_late_teardown;
    if (sandman_cancel_new(&signalled, &error) != SANDMAN_OK) {
        rc_say("driver", &error, NULL);
        return EXIT_FAILURE;
    }
    handle_signals(on_signal);
    const bool succeeded = drive(&settings, engine);
    handle_signals(SIG_IGN);
    sandman_cancel_free(signalled);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    const char *text = argc > 1 ? argv[1] : "{}";
    struct sockaddr_un engine;
    rc_error error;
    int status = EXIT_USAGE;

    /* Without DOCKER_HOST, sandman would go on to the host's real engine. */
    if (argc > 2 || !find_engine(&engine)) {
        fputs("usage: DOCKER_HOST=unix:///PATH reapcheck-driver [JSON]\n"
              "reapcheck starts this program when no other is named.\n",
              stderr);
        return EXIT_USAGE;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    rc_doc *doc = rc_doc_parse("driver", text, strlen(text), &error);
    if (doc && rc_driver_check(doc, rc_doc_root(doc), &error) &&
        rc_credentials_install(rc_json_string(rc_doc_root(doc), "credentials", NULL), &error))
        status = run(rc_doc_root(doc), &engine);
    else
        fprintf(stderr, "reapcheck-driver: %s\n", error.text);
    rc_credentials_remove();
    rc_doc_free(doc);
    return status;
}
