/* Brings a sandbox up with the installed sandman. Given "leave;it", it does not clean up. */
#include <stdio.h>
#include <string.h>

#include <sandman/sandman.h>

int main(int argc, char **argv)
{
    sandman_manager *manager;
    sandman_session *session = NULL;
    sandman_error error;

    if (sandman_manager_new(&manager, NULL, &error) != SANDMAN_OK)
        return 2;
    const sandman_code code = sandman_create_or_reuse(&session, manager, "s", NULL, NULL, &error);
    puts(code == SANDMAN_OK ? "up" : error.message);
    sandman_session_release(session);
    if (argc < 2 || strcmp(argv[1], "leave;it") != 0)
        sandman_manager_free(manager);
    return code != SANDMAN_OK;
}
