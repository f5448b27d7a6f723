/* Stands in for sudo in a test image, where it is set-user-id root.
 *
 *     sudo [-E] [-x] [-u USER] COMMAND...
 *
 * Like sudo, it empties the environment unless given -E, and waits for the command as its parent.
 * With -x it becomes the command, as setpriv does. */
#include <grp.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int fail(const char *what)
{
    perror(what);
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    const char *name = "root";
    bool keeps_environment = false;
    bool forks = true;
    int status;

    for (int key; (key = getopt(argc, argv, "+Exu:")) != -1;) {
        if (key == 'E')
            keeps_environment = true;
        else if (key == 'x')
            forks = false;
        else if (key == 'u')
            name = optarg;
        else
            return EXIT_FAILURE;
    }

    const struct passwd *user = getpwnam(name);
    if (!user || optind == argc || setgroups(0, NULL) != 0 || setgid(user->pw_gid) != 0 ||
        setuid(user->pw_uid) != 0)
        return fail("sudo");
    if (!keeps_environment && (clearenv() != 0 || setenv("PATH", "/usr/local/bin:/bin", 1) != 0))
        return fail("sudo");

    const pid_t child = forks ? fork() : 0;
    if (child == 0) {
        execvp(argv[optind], argv + optind);
        return fail(argv[optind]);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return fail("sudo");
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
