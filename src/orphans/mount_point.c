#include "orphans/mount_point.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/text.h"

#define MARK "user.sandman.mount-point"
#define FOLDER (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

enum {
    HOLD_TRIES = 20,
    HOLD_PAUSE_MS = 5
};

static int open_source(const sm_mount_point *point)
{
    char path[PATH_MAX];

    sm_format(path, sizeof path, "%.*s", (int)point->source_length, point->path);
    return open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Copies the name that follows the slash at `at`, and gives its end. */
static size_t next_name(char name[NAME_MAX + 1], const sm_mount_point *point, size_t at)
{
    const size_t length = strcspn(point->path + at + 1, "/");

    sm_format(name, NAME_MAX + 1, "%.*s", (int)length, point->path + at + 1);
    return at + 1 + length;
}

/* Sets `fd`. Returns 0 or an errno value. */
static int make_and_open(sm_mount_point *point)
{
    point->fd = open_source(point);

    int number = point->fd < 0 ? errno : 0;
    for (size_t at = point->source_length; number == 0 && point->path[at];) {
        char name[NAME_MAX + 1];
        const int parent = point->fd;
        const size_t end = next_name(name, point, at);
        const bool made = mkdirat(parent, name, 0777) == 0;
        const int refusal = made || errno == EEXIST ? 0 : errno;

        point->fd = openat(parent, name, FOLDER);
        if (point->fd < 0)
            number = refusal ? refusal : errno;
        if (made && fsetxattr(point->fd, MARK, "", 0, 0) != 0 && point->made_from == 0)
            point->made_from = at;
        close(parent);
        at = end;
    }
    return number;
}

static void let_go(sm_mount_point *point)
{
    if (point->fd < 0)
        return;
    /* A forked child may hold a copy of the descriptor. */
    flock(point->fd, LOCK_UN);
    close(point->fd);
    point->fd = -1;
}

/* For one that we cannot walk to, because of a link or our rights. */
static bool exists_in_source(const sm_mount_point *point)
{
    char real[PATH_MAX];
    struct stat status;

    return realpath(point->path, real) && stat(real, &status) == 0 && S_ISDIR(status.st_mode) &&
           strncmp(real, point->path, point->source_length + 1) == 0;
}

int sm_mount_point_hold(sm_mount_point *point)
{
    int number;

    /* Another sandbox's teardown may be removing it at this moment. */
    for (int try = 1; (number = make_and_open(point)) == 0 || number == ENOENT; try++) {
        struct stat status;

        if (try == HOLD_TRIES ||
            (number == 0 && (flock(point->fd, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
             fstat(point->fd, &status) == 0 && status.st_nlink > 0))
            break;
        let_go(point);
        sm_sleep(HOLD_PAUSE_MS, NULL);
    }
    return number == 0 || exists_in_source(point) ? 0 : number;
}

/* Works from the inside out. */
static void remove_below(int parent, const sm_mount_point *point, size_t at)
{
    char name[NAME_MAX + 1];
    const size_t end = next_name(name, point, at);
    const int fd = openat(parent, name, FOLDER);

    if (fd < 0)
        return;
    if (point->path[end])
        remove_below(fd, point, end);
    if (((point->made_from > 0 && at >= point->made_from) || fgetxattr(fd, MARK, NULL, 0) >= 0) &&
        (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK))
        unlinkat(parent, name, AT_REMOVEDIR);
    close(fd);
}

void sm_mount_point_release(sm_mount_point *point)
{
    let_go(point);

    const int source = open_source(point);
    if (source < 0)
        return;
    remove_below(source, point, point->source_length);
    close(source);
    point->made_from = 0;
}
