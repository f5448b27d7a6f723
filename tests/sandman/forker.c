/* An owner with three sandboxes, and a forked child that keeps the guardian's socket open. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <sandman/sandman.h>

int main(int argc, char **argv)
{
    static const char *const scans[] = {"a", "b", "c"};
    const sandman_manager_options settings = {
        .size = sizeof settings, .engine = getenv("DOCKER_HOST"), .guardian = true};
    const sandman_session_options options = {.size = sizeof options, .image = argv[argc - 1]};
    sandman_manager *manager;
    sandman_session *session;

    if (!settings.engine || sandman_manager_new(&manager, &settings, NULL) != SANDMAN_OK)
        return EXIT_FAILURE;
    for (size_t i = 0; i < sizeof scans / sizeof scans[0]; i++) {
        if (sandman_create_or_reuse(&session, manager, scans[i], &options, NULL, NULL) !=
            SANDMAN_OK)
            return EXIT_FAILURE;
    }
    if (fork() == 0) {
        puts("forked");
        fflush(stdout);
    }
    pause();
    return EXIT_FAILURE;
}
