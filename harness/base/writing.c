#include "base/writing.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/signals.h"
#include "base/text.h"

enum {
    MOST_LINKS = 40, /* as in the kernel */
    LOOK_MS = 20,
    PATIENCE_MS = 2000,
};

/* The descriptor that a path names, or -1. These names are links into /proc, which may be absent.
 */
static int descriptor_named(const char *path)
{
    static const char *const streams[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    uint64_t number;
    for (size_t i = 0; i < RC_COUNT(streams); i++) {
        if (strcmp(path, streams[i]) == 0)
            return (int)i;
    }
    for (size_t i = 0; i < RC_COUNT(folders); i++) {
        if (rc_starts_with(path, folders[i]) &&
            rc_parse_number(&number, path + strlen(folders[i]), INT_MAX))
            return (int)number;
    }
    return -1;
}

/* With the last slash; 0 for a bare name. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

static char *folder_of(const char *path)
{
    return rc_format("%.*s.", folder_length(path), path);
}

char *rc_path_behind_links(const char *path)
{
    char *place = rc_strdup(path);
    for (int hops = 0; hops < MOST_LINKS && descriptor_named(place) < 0; hops++) {
        char target[PATH_MAX];
        const ssize_t length = readlink(place, target, sizeof target);
        if (length <= 0)
            break;
        char *next = rc_format("%.*s%.*s", target[0] == '/' ? 0 : folder_length(place), place,
                               (int)length, target);
        free(place);
        place = next;
    }
    return place;
}

static bool same_file(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

static bool is_open_as(int fd, const struct stat *file)
{
    struct stat stream;
    return fstat(fd, &stream) == 0 && same_file(&stream, file);
}

typedef struct target {
    char *place; /* behind the links */
    int fd;      /* the descriptor to write to instead, or -1 */
    int problem; /* why there is no `status`: ENOENT for a file that is yet to be made */
    struct stat status;
} target;

static target locate(const char *path)
{
    target found = {.place = rc_path_behind_links(path)};
    found.fd = descriptor_named(found.place);
    if ((found.fd >= 0 ? fstat(found.fd, &found.status) : stat(path, &found.status)) != 0)
        found.problem = errno;
    /* To replace the file behind our own output would lose what else goes there. */
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO && found.fd < 0; fd++) {
        if (!found.problem && !S_ISCHR(found.status.st_mode) && is_open_as(fd, &found.status))
            found.fd = fd;
    }
    return found;
}

bool rc_path_is_open_as(const char *path, int fd)
{
    const target found = locate(path);
    free(found.place);
    return found.fd == fd;
}

bool rc_path_is_stream(const char *path)
{
    const target found = locate(path);
    free(found.place);
    return !found.problem && !S_ISREG(found.status.st_mode);
}

static bool same_entry(const char *one, const char *other)
{
    char *folders[] = {folder_of(one), folder_of(other)};
    struct stat status[2];
    const bool same = strcmp(one + folder_length(one), other + folder_length(other)) == 0 &&
                      stat(folders[0], &status[0]) == 0 && stat(folders[1], &status[1]) == 0 &&
                      same_file(&status[0], &status[1]);
    free(folders[0]);
    free(folders[1]);
    return same;
}

bool rc_paths_collide(const char *one, const char *other)
{
    const target a = locate(one);
    const target b = locate(other);
    const bool collide = a.fd >= 0 || b.fd >= 0
                             ? a.fd == b.fd
                             : same_entry(a.place, b.place) && !S_ISCHR(a.status.st_mode);
    free(a.place);
    free(b.place);
    return collide;
}

static int obstacle_at(const target *found, const char *path)
{
    if (found->fd >= 0)
        return found->problem || (fcntl(found->fd, F_GETFL) & O_ACCMODE) == O_RDONLY ? EBADF : 0;
    if (rc_ends_with(found->place, "/") || S_ISDIR(found->status.st_mode))
        return EISDIR;
    if (S_ISSOCK(found->status.st_mode))
        return ENXIO;
    if (!found->problem)
        return access(path, W_OK) == 0 ? 0 : errno;
    if (found->problem != ENOENT || !*path)
        return found->problem;
    char *folder = folder_of(found->place);
    const int obstacle = access(folder, W_OK | X_OK) == 0 ? 0 : errno;
    free(folder);
    return obstacle;
}

int rc_file_obstacle(const char *path)
{
    const target found = locate(path);
    const int obstacle = obstacle_at(&found, path);
    free(found.place);
    return obstacle;
}

/* Call it after each LOOK_MS of waiting. The signals that would end the wait may be blocked. */
static bool has_patience(int *waited_ms)
{
    if (rc_signals_asked_to_end())
        *waited_ms += LOOK_MS;
    return *waited_ms < PATIENCE_MS;
}

int rc_stream_write(int fd, const void *data, size_t length)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || S_ISREG(status.st_mode))
        return rc_write_all(fd, data, length) ? 0 : errno;
    int waited_ms = 0;
    for (const char *rest = data; length > 0;) {
        if (poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, LOOK_MS) == 0) {
            if (!has_patience(&waited_ms))
                return ECANCELED;
            continue;
        }
        /* A pipe that has room takes this much without blocking. */
        const ssize_t written = write(fd, rest, length < PIPE_BUF ? length : PIPE_BUF);
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            return errno;
        if (written > 0) {
            rest += written;
            length -= (size_t)written;
            waited_ms = 0;
        }
    }
    return 0;
}

static int finish(int fd, int problem)
{
    return close(fd) != 0 && !problem ? errno : problem;
}

/* A FIFO or a device. */
static int pour(const char *path, mode_t mode, const void *data, size_t length)
{
    int fd;
    int waited_ms = 0;
    while ((fd = open(path, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)) < 0) {
        if (errno != ENXIO || !S_ISFIFO(mode))
            return errno;
        poll(NULL, 0, LOOK_MS);
        if (!has_patience(&waited_ms))
            return ECANCELED;
    }
    return finish(fd, rc_stream_write(fd, data, length));
}

/* The room comes first, so that a full disk leaves the old text as it was. */
static int overwrite(const char *path, off_t old_size, const void *data, size_t length)
{
    const int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    const off_t size = (off_t)length;
    int problem = size > old_size ? posix_fallocate(fd, old_size, size - old_size) : 0;
    if (!problem && !rc_write_all(fd, data, length))
        return finish(fd, errno);
    if (ftruncate(fd, problem ? old_size : size) != 0 && !problem)
        problem = errno;
    return finish(fd, problem);
}

static int replace(const char *path, const struct stat *old, const void *data, size_t length)
{
    unsigned salt = (unsigned)getpid();
    if (getrandom(&salt, sizeof salt, 0) < 0)
        return errno;
    char *draft = rc_format("%.*s.reapcheck-%08x", folder_length(path), path, salt);
    const int fd = open(draft, O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, 0666);
    int problem = fd < 0 ? errno : finish(fd, rc_write_all(fd, data, length) ? 0 : errno);
    if (!problem && ((old && chmod(draft, old->st_mode & 0777) != 0) || rename(draft, path) != 0))
        problem = errno;
    if (problem && fd >= 0)
        unlink(draft);
    free(draft);
    return problem;
}

static int write_at(const target *found, const char *path, const void *data, size_t length)
{
    const struct stat *old = &found->status;
    struct stat entry;
    if (found->fd >= 0)
        return rc_stream_write(found->fd, data, length);
    if (found->problem)
        return found->problem == ENOENT ? replace(found->place, NULL, data, length)
                                        : found->problem;
    if (!S_ISREG(old->st_mode))
        return pour(path, old->st_mode, data, length);
    /* A link in /proc can lead to a file that has no name. */
    if (lstat(found->place, &entry) == 0 && same_file(&entry, old)) {
        const int problem = replace(found->place, old, data, length);
        /* These say that the folder is not ours, or that the file is mounted there. */
        if (problem != EACCES && problem != EPERM && problem != EROFS && problem != EBUSY)
            return problem;
    }
    return overwrite(path, old->st_size, data, length);
}

bool rc_file_write(const char *path, const void *data, size_t length, rc_error *error)
{
    const target found = locate(path);
    const int problem = write_at(&found, path, data, length);
    free(found.place);
    return !problem || rc_fail(error, "cannot write %s: %s", path, rc_write_problem(problem));
}

const char *rc_write_problem(int problem)
{
    return problem == ECANCELED ? "a signal came, and nothing was reading" : strerror(problem);
}
