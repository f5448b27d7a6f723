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

typedef struct ward {
    sm_guard_note note; /* the latest */
    pthread_t thread;
    bool has_thread;
    struct ward *next;
} ward;

static sm_client client;
static ward *wards;

/* Whoever waits for the owner's pipes to close must not have to wait for us. */
static void let_go_of_the_owner(void)
{
    const int null = open("/dev/null", O_WRONLY);
    DIR *folder;

    dup2(null, STDOUT_FILENO);
    dup2(null, STDERR_FILENO);
    folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fd != dirfd(folder))
            close(fd);
    }
    if (folder)
        closedir(folder);
}

static void take_note(const sm_guard_note *note)
{
    ward **link = &wards;

    client.api = note->api;
    while (*link && strcmp((*link)->note.name, note->name) != 0)
        link = &(*link)->next;

    ward *found = *link;
    if (note->news == SM_GUARD_GONE && found) {
        *link = found->next;
        free(found);
    } else if (note->news != SM_GUARD_GONE) {
        *link = found ? found : calloc(1, sizeof *found);
        if (*link)
            (*link)->note = *note;
    }
}

/* The socket tells of the owner's end, unless a child that it forked still holds it. `process`
 * does then, on kernels that have such descriptors. */
static void listen_until_the_end(int process)
{
    struct pollfd fds[] = {{.fd = STDIN_FILENO, .events = POLLIN},
                           {.fd = process, .events = POLLIN}};

    for (;;) {
        sm_guard_note note;
        const ssize_t got = recv(STDIN_FILENO, &note, sizeof note, MSG_DONTWAIT);
        if (got == sizeof note)
            take_note(&note);
        else if (got >= 0 || errno != EAGAIN || fds[1].revents)
            return;
        else
            poll(fds, SM_COUNT(fds), -1);
    }
}

static void *remove_ward(void *arg)
{
    const ward *self = arg;
    sandman_error ignored = {0};

    sm_remove_container(&client, self->note.name, self->note.news == SM_GUARD_CREATING, &ignored);
    return NULL;
}

static void remove_wards(void)
{
    for (ward *each = wards; each; each = each->next) {
        each->has_thread = sm_thread_start(&each->thread, remove_ward, each) == 0;
        if (!each->has_thread)
            remove_ward(each);
    }
    while (wards) {
        ward *done = wards;
        if (done->has_thread)
            pthread_join(done->thread, NULL);
        wards = done->next;
        free(done);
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
    let_go_of_the_owner();

    const int process = (int)syscall(SYS_pidfd_open, hello.owner, 0);
    const pid_t child = chdir("/") == 0 ? fork() : -1;
    if (child != 0)
        return child > 0 ? EXIT_SUCCESS : EXIT_FAILURE;

    client.endpoint = hello.endpoint;
    client.settings = &hello.settings;
    send(STDIN_FILENO, "", 1, 0);
    listen_until_the_end(process);
    if (wards && sm_http_init(&error) == SANDMAN_OK)
        remove_wards();
    return EXIT_SUCCESS;
}
