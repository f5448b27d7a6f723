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

typedef struct mount_point {
    sm_mount_point point;
    struct mount_point *next;
} mount_point;

typedef struct container {
    char name[SM_NAME_SIZE];
    sm_guard_event event; /* the latest */
    mount_point *mount_points;
    bool survived;
    struct container *next;
} container;

static sm_client client;
static container *containers;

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

/* Where the container of that name is, or belongs, in the list. */
static container **place_of(const char *name)
{
    container **link = &containers;

    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    return link;
}

/* NULL if there is no memory: the container is then left to reaping. */
static container *enter(const char *name)
{
    container **link = place_of(name);

    if (!*link) {
        *link = calloc(1, sizeof **link);
        if (*link)
            sm_format((*link)->name, sizeof(*link)->name, "%s", name);
    }
    return *link;
}

static void forget(container **link)
{
    container *self = *link;

    if (!self)
        return;
    *link = self->next;
    for (mount_point *each = self->mount_points, *next; each; each = next) {
        next = each->next;
        free(each);
    }
    free(self);
}

static void record_message(const sm_guard_message *message)
{
    client.api = message->api;
    if (message->event == SM_GUARD_GONE) {
        forget(place_of(message->name));
        return;
    }

    container *self = enter(message->name);
    if (self)
        self->event = message->event;
}

static void record_mount_point(const sm_guard_mount_point *message)
{
    container *self = enter(message->name);
    mount_point *added = self ? malloc(sizeof *added) : NULL;

    if (!added)
        return;
    *added = (mount_point){.point = message->point, .next = self->mount_points};
    self->mount_points = added;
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
            sm_guard_mount_point point;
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

/* Removes a list of containers: side by side, or in turn if there is no thread. */
static void *remove_all(void *first)
{
    container *self = first;
    sandman_error ignored = {0};
    pthread_t thread;
    const bool has_thread = self->next && sm_thread_start(&thread, remove_all, self->next) == 0;

    self->survived = self->event != SM_GUARD_UNSENT &&
                     sm_remove_container(&client, self->name, self->event == SM_GUARD_CREATING,
                                         &ignored) == SM_SURVIVED;
    if (has_thread)
        pthread_join(thread, NULL);
    else if (self->next)
        remove_all(self->next);
    return NULL;
}

/* Removing a mount point would take a source away from a container that has survived. Another may
 * have shared it, and the owner's locks went with the owner, so survivors take theirs again. */
static void release_mount_points(void)
{
    for (const container *self = containers; self; self = self->next) {
        for (mount_point *each = self->mount_points; each && self->survived; each = each->next)
            sm_mount_point_hold(&each->point);
    }
    for (const container *self = containers; self; self = self->next) {
        for (mount_point *each = self->mount_points; each && !self->survived; each = each->next)
            sm_mount_point_release(&each->point);
    }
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
    if (!containers || sm_http_init(&error) != SANDMAN_OK)
        return EXIT_SUCCESS;
    remove_all(containers);
    release_mount_points();
    return EXIT_SUCCESS;
}
