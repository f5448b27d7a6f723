#include "run/python_hook.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/writing.h"

static const unsigned char source[] = {
#include <sitecustomize.inc>
};

bool rc_python_hook_install(const char *folder, rc_error *error)
{
    const char *given = getenv("PYTHONPATH");
    char *home = rc_format("%s/python", folder);
    char *file = rc_format("%s/sitecustomize.py", home);
    /* An empty entry would stand for the working folder. */
    char *path = given && *given ? rc_format("%s:%s", home, given) : rc_strdup(home);
    const bool good = (mkdir(home, S_IRWXU) == 0 ||
                       rc_fail(error, "cannot make %s: %s", home, strerror(errno))) &&
                      rc_file_write(file, source, sizeof source, error);
    if (good && setenv("PYTHONPATH", path, true) != 0)
        rc_out_of_memory();
    free(path);
    free(file);
    free(home);
    return good;
}
