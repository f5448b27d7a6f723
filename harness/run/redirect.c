/* A socket is made anew after an outage, so a bind mount of it would go stale: each path becomes a
 * symbolic link instead. Its folder is first covered with a tmpfs that shows all else that was
 * there. */
#include "run/redirect.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/map.h"
#include "base/writing.h"

#define FAILURE_FILE "%s.failed"

static bool fail_at(rc_error *error, const char *what, const char *path)
{
    return rc_fail(error, "cannot %s %s: %s", what, path, strerror(errno));
}

static bool write_setting(const char *path, const char *text, rc_error *error)
{
    const int fd = open(path, O_WRONLY | O_CLOEXEC);
    const bool written =
        (fd >= 0 && rc_write_all(fd, text, strlen(text))) || fail_at(error, "write", path);
    if (fd >= 0)
        close(fd);
    return written;
}

/* Without the right to mount, a user namespace gives it. Ids stay what they were. */
static bool enter_namespace(rc_error *error)
{
    char user[32];
    char group[32];
    snprintf(user, sizeof user, "%u %u 1", geteuid(), geteuid());
    snprintf(group, sizeof group, "%u %u 1", getegid(), getegid());
    if (access("/proc/self/fd", X_OK) != 0)
        return fail_at(error, "read", "/proc");
    if (unshare(CLONE_NEWNS) != 0) {
        if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0)
            return fail_at(error, "make", "a user namespace");
        if (!write_setting("/proc/self/setgroups", "deny", error) ||
            !write_setting("/proc/self/uid_map", user, error) ||
            !write_setting("/proc/self/gid_map", group, error))
            return false;
    }
    /* No mount of ours may reach the machine's own namespace. */
    return mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0 || fail_at(error, "detach", "/");
}

/* Shows an entry of the covered folder in its old place. One that has just gone is passed over. */
static void show_again(int covered, const char *folder, const char *name)
{
    char *from = rc_format("/proc/self/fd/%d/%s", covered, name);
    char *to = rc_format("%s/%s", folder, name);
    char target[PATH_MAX] = "";
    struct stat status;
    bool shown = lstat(from, &status) == 0;
    if (shown && S_ISLNK(status.st_mode))
        shown = readlink(from, target, sizeof target - 1) > 0 && symlink(target, to) == 0;
    else if (shown)
        shown = (S_ISDIR(status.st_mode) ? mkdir(to, 0755) : mknod(to, S_IFREG | 0600, 0)) == 0 &&
                mount(from, to, NULL, MS_BIND | MS_REC, NULL) == 0;
    if (!shown)
        remove(to);
    free(from);
    free(to);
}

static bool cover(const char *folder, rc_error *error)
{
    DIR *covered = opendir(folder);
    struct stat status;
    char options[32];
    const bool known = stat(folder, &status) == 0;
    snprintf(options, sizeof options, "mode=%o", known ? status.st_mode & 07777 : 0755);
    const bool mounted = mount("reapcheck", folder, "tmpfs", MS_NOSUID | MS_NODEV, options) == 0 ||
                         fail_at(error, "cover", folder);
    for (const struct dirent *entry; mounted && covered && (entry = readdir(covered));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            show_again(dirfd(covered), folder, entry->d_name);
    }
    if (covered)
        closedir(covered);
    return mounted;
}

/* Makes `folder` one that only this namespace can see changed, and that exists. `ours` has those.
 */
static char *own_folder(rc_map *ours, const char *folder, rc_error *error)
{
    char *real = realpath(folder, NULL);
    bool good = true;
    if (!real) {
        char *parent = rc_strndup(folder, (size_t)(strrchr(folder, '/') - folder));
        char *above = own_folder(ours, parent, error);
        real = above ? rc_format("%s%s", above, strrchr(folder, '/')) : NULL;
        good = real && (mkdir(real, 0755) == 0 || fail_at(error, "make", real));
        free(parent);
        free(above);
    } else if (!rc_map_get(ours, real)) {
        good = cover(real, error);
    }
    if (good) {
        rc_map_put(ours, real, ours);
        return real;
    }
    free(real);
    return NULL;
}

static bool lead_to(rc_map *ours, const char *base, const char *below, const char *name,
                    const char *socket, rc_error *error)
{
    if (!base || *base != '/' || access(base, X_OK) != 0)
        return true;
    char *wanted = rc_format("%s%s", base, below);
    char *folder = own_folder(ours, wanted, error);
    char *path = folder ? rc_format("%s/%s", folder, name) : NULL;
    if (path) {
        umount2(path, MNT_DETACH | UMOUNT_NOFOLLOW);
        remove(path);
    }
    const bool good = path && (symlink(socket, path) == 0 || fail_at(error, "link", path));
    free(path);
    free(folder);
    free(wanted);
    return good;
}

static bool redirect(const char *socket, rc_error *error)
{
    const char *session = getenv("XDG_RUNTIME_DIR");
    const char *home = getenv("HOME");
    char *desktop = rc_format("%s/.docker/desktop", home ? home : "");
    char *per_user = rc_format("%s/.docker/run", home ? home : "");
    const char *const places[][3] = {
        {"/run", "", "docker.sock"},         {"/var/run", "", "docker.sock"},
        {"/run", "/podman", "podman.sock"},  {session, "", "docker.sock"},
        {session, "/podman", "podman.sock"}, {desktop, "", "docker.sock"},
        {per_user, "", "docker.sock"},
    };
    rc_map ours = {0};
    bool good = enter_namespace(error);
    for (size_t i = 0; good && i < RC_COUNT(places); i++)
        good = lead_to(&ours, places[i][0], places[i][1], places[i][2], socket, error);
    rc_map_free(&ours, NULL);
    free(desktop);
    free(per_user);
    return good;
}

bool rc_redirect_probe(rc_error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_at(error, "make", "a pipe");
    const pid_t child = fork();
    if (child == 0) {
        if (redirect("/dev/null", error))
            rc_fail(error, "%s", "");
        rc_write_all(ends[1], error, sizeof *error);
        _exit(0);
    }
    close(ends[1]);
    if (child < 0 || read(ends[0], error, sizeof *error) != sizeof *error)
        rc_fail(error, "cannot try a mount namespace in a child process");
    close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return !*error->text;
}

void rc_redirect_exec(char *const *words, rc_error *error)
{
    if (!words[0] || !words[1]) {
        rc_fail(error, "it needs a socket and a program");
        return;
    }
    if (redirect(words[0], error)) {
        execvp(words[1], words + 1);
        fail_at(error, "start", words[1]);
    }
    char *path = rc_format(FAILURE_FILE, words[0]);
    rc_file_write(path, error->text, strlen(error->text), &(rc_error){""});
    free(path);
}

char *rc_redirect_failure(const char *socket)
{
    char *path = rc_format(FAILURE_FILE, socket);
    rc_buf text = RC_BUF(sizeof(rc_error));
    rc_file_read(&text, path, &(rc_error){""});
    free(path);
    return text.data;
}
