#include "docker/config.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/error.h"

const char *sm_config_variable(const char *name)
{
    const char *value = getenv(name);

    return value && value[0] ? value : NULL;
}

void sm_config_folder(char folder[PATH_MAX])
{
    const char *chosen = sm_config_variable("DOCKER_CONFIG");
    const char *home = sm_config_variable("HOME");
    char here[PATH_MAX];

    if (!chosen)
        sm_format(folder, PATH_MAX, "%s/.docker", home ? home : "");
    else if (chosen[0] != '/' && getcwd(here, sizeof here))
        sm_format(folder, PATH_MAX, "%s/%s", here, chosen);
    else
        sm_format(folder, PATH_MAX, "%s", chosen);
}

cJSON *sm_config_read(const char *path, sandman_error *error)
{
    sm_buf text = SM_BUF(4 * SM_MIB);
    const int number = sm_buf_add_file(&text, path);
    cJSON *value = NULL;

    if (number == 0 && text.length > 0) {
        value = sm_json_parse(text.bytes, text.length);
        if (sm_json_out_of_memory())
            sm_fail_memory(error);
        else if (!value)
            sm_fail(error, SANDMAN_E_INVALID, "%s: cannot be read as JSON", path);
    } else if (number != 0 && number != ENOENT && number != ENOTDIR && number != EACCES) {
        sm_fail_errno(error, number == ENOMEM ? SANDMAN_E_NO_MEMORY : SANDMAN_E_INVALID, path,
                      number);
    }
    sm_buf_free(&text);
    return value;
}
