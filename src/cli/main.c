#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"

static const char help[] =
    "Usage: sandman COMMAND [OPTION]...\n"
    "Runs a Docker sandbox with Caido inside, and removes it again whatever happens.\n"
    "\n"
    "  run    bring a sandbox up, run a command in it, and tear it down\n"
    "  ps     list sandboxes, and say whether each one's owner is alive\n"
    "  reap   remove the sandboxes whose owner is dead\n"
    "\n"
    "  -h, --help      show this; 'sandman COMMAND --help' shows a command's options\n"
    "  -V, --version   show the version\n"
    "\n"
    "The engine is the one that DOCKER_HOST or the current Docker context names.\n"
    "\n"
    "Example:\n"
    "  sandman run --source ./app:app:ro -- ls /workspace/app\n";

int cli_usage(const char *command, const char *format, ...)
{
    char message[SANDMAN_MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    cli_message("%s; see 'sandman %s%s--help'", message, command, command[0] ? " " : "");
    return EXIT_USAGE;
}

int cli_print(const char *text)
{
    return cli_write(STDOUT_FILENO, text, strlen(text)) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int cli_print_version(void)
{
    char line[64];

    snprintf(line, sizeof line, "sandman %s\n", sandman_version());
    return cli_print(line);
}

/* A connection to the engine must not land on the number of a closed standard stream. */
static void open_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
    }
}

int main(int argc, char **argv)
{
    const char *word = argc > 1 ? argv[1] : "";

    open_standard_streams();
    if (strcmp(word, "run") == 0)
        return cli_run(argc - 1, argv + 1);
    if (strcmp(word, "ps") == 0)
        return cli_ps(argc - 1, argv + 1);
    if (strcmp(word, "reap") == 0)
        return cli_reap(argc - 1, argv + 1);
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0)
        return cli_print(help);
    if (strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0)
        return cli_print_version();
    if (argc < 2)
        return cli_usage("", "name a command: run, ps or reap");
    return cli_usage("", "'%s' is none of the commands run, ps and reap", word);
}
