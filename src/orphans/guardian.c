#include "orphans/guardian.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/log.h"

static void find_program(char path[PATH_MAX], const char *chosen)
{
    static const char anchor = 0;
    Dl_info library;

    if (chosen) {
        sm_format(path, PATH_MAX, "%s", chosen);
        return;
    }

    const char *file = dladdr(&anchor, &library) && library.dli_fname ? library.dli_fname : "";
    const char *slash = strrchr(file, '/');
    sm_format(path, PATH_MAX, "%.*s/sandman/sandman-guardian", slash ? (int)(slash - file) : 0,
              file);
}

/* In a session of its own, a signal to the owner's process group passes it by. */
static int spawn(pid_t *pid, char *path, int channel)
{
    char *const argv[] = {path, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;

    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    posix_spawn_file_actions_init(&actions);

    int number = posix_spawn_file_actions_adddup2(&actions, channel, STDIN_FILENO);
    if (number == 0)
        number = posix_spawn(pid, path, &actions, &attributes, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return number;
}

static bool send_packet(const sm_guardian *guardian, const void *packet, size_t size)
{
    const sm_limit limit = sm_client_limit(guardian->client, NULL);
    struct pollfd room = {.fd = guardian->fd, .events = POLLOUT};

    while (send(guardian->fd, packet, size, MSG_NOSIGNAL | MSG_DONTWAIT) < 0) {
        if (errno != EAGAIN || sm_limit_expired(&limit))
            return false;
        sm_limit_poll(&limit, &room, 1);
    }
    return true;
}

static bool handshake(const sm_guardian *guardian)
{
    const sandman_manager_options *settings = guardian->client->settings;
    const sm_limit limit = sm_client_limit(guardian->client, NULL);
    struct pollfd answer = {.fd = guardian->fd, .events = POLLIN};
    sm_guard_hello hello;
    char byte;

    memset(&hello, 0, sizeof hello);
    sm_format(hello.version, sizeof hello.version, SM_VERSION);
    hello.owner = getpid();
    hello.endpoint = guardian->client->endpoint;
    hello.settings.create_settle_ms = settings->create_settle_ms;
    hello.settings.poll_interval_ms = settings->poll_interval_ms;
    hello.settings.delete_tries = settings->delete_tries;
    hello.settings.delete_timeout_ms = settings->delete_timeout_ms;
    hello.settings.delete_backoff_ms = settings->delete_backoff_ms;
    if (!send_packet(guardian, &hello, sizeof hello))
        return false;
    while (!answer.revents && !sm_limit_expired(&limit))
        sm_limit_poll(&limit, &answer, 1);
    return recv(guardian->fd, &byte, 1, MSG_DONTWAIT) == 1;
}

sandman_code sm_guardian_start(sm_guardian *guardian, const sm_client *client, sandman_error *error)
{
    char what[SANDMAN_MESSAGE_SIZE];
    char path[PATH_MAX];
    int ends[2];
    pid_t pid = 0;

    find_program(path, client->settings->guardian_program);
    sm_format(what, sizeof what, "cannot start the guardian %s", path);
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return sm_fail_errno(error, SANDMAN_E_SYSTEM, what, errno);
    *guardian = (sm_guardian){.fd = ends[0], .owner = getpid(), .client = client};

    const int number = spawn(&pid, path, ends[1]);
    close(ends[1]);
    if (number != 0)
        return sm_fail_errno(error, SANDMAN_E_SYSTEM, what, number);
    if (!handshake(guardian)) {
        sm_fail(error, SANDMAN_E_SYSTEM, "%s: it did not answer as version " SM_VERSION, what);
        if (waitpid(pid, NULL, WNOHANG) != 0)
            return error->code;
        kill(pid, SIGKILL);
    }
    /* Our child has forked the guardian proper and exits, so the program is left no child. */
    while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    return error->code;
}

void sm_guardian_notify(const sm_guardian *guardian, sm_guard_event event, const char *name)
{
    sm_guard_message message;

    if (guardian->fd < 0)
        return;
    memset(&message, 0, sizeof message);
    message.event = event;
    message.api = guardian->client->api;
    sm_format(message.name, sizeof message.name, "%s", name);
    if (!send_packet(guardian, &message, sizeof message) && event == SM_GUARD_CREATING)
        sm_log(guardian->client->settings, SANDMAN_LOG_WARNING,
               "the guardian is gone: if this process dies, container %s stays until it is reaped",
               name);
}

void sm_guardian_notify_mount_point(const sm_guardian *guardian, const char *name,
                                    const sm_mount_point *point)
{
    sm_guard_mount_point message;

    if (guardian->fd < 0)
        return;
    memset(&message, 0, sizeof message);
    sm_format(message.name, sizeof message.name, "%s", name);
    memcpy(&message.point, point, sizeof *point);
    send_packet(guardian, &message, sizeof message);
}

void sm_guardian_release(sm_guardian *guardian)
{
    if (guardian->fd < 0)
        return;
    /* A forked child may hold a copy of the descriptor, so closing ours would not be noticed. */
    if (guardian->owner == getpid())
        shutdown(guardian->fd, SHUT_WR);
    close(guardian->fd);
    guardian->fd = -1;
}
