#include "driver/credentials.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"

#define PASSWORD "driver-password"

static const struct {
    const char *kind;
    const char *config;
    const char *helper;
} kinds[] = {
    {"file",
     "{\"auths\": {\"ghcr.io\": {\"username\": \"driver\", \"password\": \"" PASSWORD "\"}}}", ""},
    {"helper", NULL, "echo '{\"Username\": \"driver\", \"Secret\": \"" PASSWORD "\"}'"},
    {"helper-fails", NULL, "echo " PASSWORD "; echo " PASSWORD " >&2; exit 1"},
    {"helper-hangs", NULL, "sleep 600 & wait"},
};

static char *folder;

static bool put_file(const char *name, const char *text, rc_error *error)
{
    char *path = rc_format("%s/%s", folder, name);
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700);
    const bool written = (fd >= 0 && rc_write_all(fd, text, strlen(text))) ||
                         rc_fail(error, "cannot write %s", path);

    if (fd >= 0)
        close(fd);
    free(path);
    return written;
}

bool rc_credentials_install(const char *kind, rc_error *error)
{
    size_t row = 0;

    setenv("DOCKER_CONFIG", "/dev/null", true);
    if (!kind)
        return true;
    while (row + 1 < RC_COUNT(kinds) && strcmp(kinds[row].kind, kind) != 0)
        row++;
    folder = rc_folder_make_private(error);
    if (!folder)
        return false;

    const char *programs = getenv("PATH");
    char *path = rc_format("%s:%s", folder, programs ? programs : "/usr/bin:/bin");
    char *script = rc_format("#!/bin/sh\n%s\n", kinds[row].helper);
    const char *config = kinds[row].config ? kinds[row].config : "{\"credsStore\": \"driver\"}";
    const bool written = put_file("config.json", config, error) &&
                         put_file("docker-credential-driver", script, error);
    setenv("DOCKER_CONFIG", folder, true);
    setenv("PATH", path, true);
    free(script);
    free(path);
    return written;
}

void rc_credentials_remove(void)
{
    if (folder)
        rc_folder_remove(folder);
    free(folder);
    folder = NULL;
}
