/* The guardian: a detached process that removes its owner's containers when the owner dies. The
 * library starts it; orphans/guardian.h describes the conversation. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/thread.h"
#include "docker/remove.h"
#include "orphans/guardian.h"

enum {
    EXIT_USAGE = 2
};

typedef struct container {
    sm_guard_message message; /* the latest */
    struct container *next;
} container;

typedef struct mount_point {
    sm_mount_point point;
    struct mount_point *next;
} mount_point;

static sm_client client;
static container *containers;
static mount_point *mount_points;

/* Whoever waits for the owner's pipes to close must not have to wait for us. */
static void close_inherited_fds(void)
{
    const int null = open("/dev/null", O_WRONLY);

    dup2(null, STDOUT_FILENO);
    dup2(null, STDERR_FILENO);
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fd != dirfd(folder))
            close(fd);
    }
    if (folder)
        closedir(folder);
}

static void record_message(const sm_guard_message *message)
{
    container **link = &containers;

    client.api = message->api;
    while (*link && strcmp((*link)->message.name, message->name) != 0)
        link = &(*link)->next;

    container *found = *link;
    if (message->event == SM_GUARD_GONE && found) {
        *link = found->next;
        free(found);
    } else if (message->event != SM_GUARD_GONE) {
        if (!found)
            *link = calloc(1, sizeof **link);
        if (*link) /* else the container is left to reaping */
            (*link)->message = *message;
    }
}

static void record_mount_point(const sm_mount_point *point)
{
    for (const mount_point *each = mount_points; each; each = each->next) {
        if (strcmp(each->point.path, point->path) == 0 &&
            each->point.source_length == point->source_length)
            return;
    }

    mount_point *added = malloc(sizeof *added);
    if (!added)
        return;
    *added = (mount_point){.point = *point, .next = mount_points};
    mount_points = added;
}

/* The socket tells of the owner's end, unless a child that it forked still holds it. `process`
 * does then, on kernels that have such descriptors. */
static void receive_until_owner_exits(int process)
{
    struct pollfd fds[] = {{.fd = STDIN_FILENO, .events = POLLIN},
                           {.fd = process, .events = POLLIN}};

    for (;;) {
        union {
            sm_guard_message message;
            sm_mount_point point;
        } packet;
        const ssize_t got = recv(STDIN_FILENO, &packet, sizeof packet, MSG_DONTWAIT);
        if (got == sizeof packet.message)
            record_message(&packet.message);
        else if (got == sizeof packet.point)
            record_mount_point(&packet.point);
        else if (got >= 0 || errno != EAGAIN || fds[1].revents)
            return;
        else
            poll(fds, SM_COUNT(fds), -1);
    }
}

/* Removes and frees a list of containers: side by side, or in turn if there is no thread. */
static void *remove_all(void *first)
{
    container *self = first;
    const bool create_pending = self->message.event == SM_GUARD_CREATING;
    sandman_error ignored = {0};
    pthread_t thread;
    const bool has_thread = self->next && sm_thread_start(&thread, remove_all, self->next) == 0;

    sm_remove_container(&client, self->message.name, create_pending, &ignored);
    if (has_thread)
        pthread_join(thread, NULL);
    else if (self->next)
        remove_all(self->next);
    free(self);
    return NULL;
}

int main(void)
{
    static sm_guard_hello hello;
    sandman_error error = {0};

    if (recv(STDIN_FILENO, &hello, sizeof hello, MSG_TRUNC) != sizeof hello ||
        strncmp(hello.version, SM_VERSION, sizeof hello.version) != 0) {
        fputs("sandman-guardian " SM_VERSION " is started by the sandman library.\n", stderr);
        return EXIT_USAGE;
    }

    /* A service manager signals the owner and us together, and the work comes after that. */
    signal(SIGHUP, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    close_inherited_fds();

    const int process = (int)syscall(SYS_pidfd_open, hello.owner, 0);
    const pid_t child = chdir("/") == 0 ? fork() : -1;
    if (child != 0)
        return child > 0 ? EXIT_SUCCESS : EXIT_FAILURE;

    client.endpoint = hello.endpoint;
    client.settings = &hello.settings;
    send(STDIN_FILENO, "", 1, 0);
    receive_until_owner_exits(process);
    if (containers && sm_http_init(&error) == SANDMAN_OK)
        remove_all(containers);
    for (mount_point *each = mount_points; each; each = each->next)
        sm_mount_point_release(&each->point);
    return EXIT_SUCCESS;
}
