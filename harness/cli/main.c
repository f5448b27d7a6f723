#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

#include "base/descriptors.h"
#include "base/text.h"
#include "cli/complete.h"
#include "cli/options.h"
#include "run/redirect.h"

#define BY_SIGNAL 128

static const rc_command commands[] = {
    {"run", RC_FOR_RUN, rc_command_run,
     "[SCENARIO | FOLDER]... [--fault RULE]... [OPTIONS] [-- PROGRAM ARG...]",
     "Run a program under faults, and say what survived",
     "The program finds a fake Docker engine through DOCKER_HOST. With no program, the\n"
     "built-in one tests sandman. A shipped scenario or class needs no path. With no\n"
     "scenario and no rule, sandman gets the whole catalogue, and a program one run.\n\n"
     "Examples:\n"
     "  reapcheck run --fault 'container.start@1: fail 500' -- python3 app.py\n"
     "  reapcheck run bootstrap cancel --junit report.xml -- ./my-program\n"},
    {"explore", RC_FOR_EXPLORE, rc_command_explore,
     "[--depth N] [--kinds LIST] [--save FOLDER] [OPTIONS] [-- PROGRAM ARG...]",
     "Search for the faults that make a program leak",
     "It runs the program once with no fault, then with each fault at each call, then\n"
     "with a second fault at each call that followed. Failures are shrunk, grouped by\n"
     "code and confirmed by --repeat reruns. The kinds are errors, lost-replies,\n"
     "cancels and surprises (together: default), hangs and kills (all six: all).\n\n"
     "Examples:\n"
     "  reapcheck explore --save found -- python3 app.py\n"
     "  reapcheck explore --kinds default,kills --budget 5m -- ./my-program\n"},
    {"record", RC_FOR_RECORD, rc_command_record,
     "--engine unix:///PATH --save FILE [OPTIONS] -- PROGRAM ARG...",
     "Write a world from one run on a real engine",
     "The world has the images' settings, what processes and execs printed and how they\n"
     "ended, the files that were read and what ports said. Secrets are masked, and it is\n"
     "at most 512 KiB. The program then runs once on the fake, in that world.\n\n"
     "Example:\n"
     "  reapcheck record --engine unix:///var/run/docker.sock --save app.json -- ./app\n"},
    {"compare", RC_FOR_COMPARE, rc_command_compare, "BEFORE.json AFTER.json [OPTIONS]",
     "Say what a change fixed and what it broke",
     "It reads two --json reports of run or explore, and matches their runs by name and\n"
     "rules. It exits 1 if something broke, or now leaks more than it did.\n\n"
     "Example:\n"
     "  reapcheck compare before.json after.json\n"},
    {"serve", RC_FOR_SERVE, rc_command_serve,
     "[SCENARIO] [--fault RULE]... [--socket PATH] [OPTIONS]",
     "Serve a fake engine that a test suite controls",
     "It prints its address when it is ready. Routes under /_reapcheck/ on the same\n"
     "socket add rules, open gates and give the verdict. On SIGINT or SIGTERM it\n"
     "prints the verdict and exits with its status.\n\n"
     "Example:\n"
     "  reapcheck serve --socket /tmp/fake.sock --fault 'container.delete@1: fail 409'\n"},
    {"list", RC_FOR_LIST, rc_command_list, "calls | steps | scenarios | images",
     "List what rules and commands can name",
     "Example:\n"
     "  reapcheck list scenarios\n"},
    {"completion", RC_FOR_COMPLETION, rc_command_completion, "bash | zsh | fish",
     "Print the script that completes this command in a shell",
     "Examples:\n"
     "  reapcheck completion fish | source\n"
     "  eval \"$(reapcheck completion bash)\"\n"},
};

static void print_overview(FILE *out)
{
    fprintf(out, "reapcheck finds the containers and sockets that a program leaks on its error "
                 "paths.\n\nUsage: reapcheck COMMAND [ARG...]\n\nCommands:\n");
    for (size_t i = 0; i < RC_COUNT(commands); i++)
        fprintf(out, "  %-11s %s\n", commands[i].name, commands[i].summary);
    fprintf(out,
            "\nExample:\n"
            "  reapcheck run --fault 'container.start@1: fail 500' -- python3 app.py\n\n"
            "Exit status: 0 passed, 1 a run failed, 2 bad usage or input, 3 nothing was tested.\n"
            "\"reapcheck COMMAND --help\" says more; \"reapcheck --version\" gives the version.\n");
}

static void print_help(const rc_command *command)
{
    printf("Usage: reapcheck %s %s\n\n%s.\n\n%s\n", command->name, command->usage, command->summary,
           command->details);
    rc_options_print_help(command);
}

static bool has_word(char *const *words, const char *word)
{
    for (; *words && strcmp(*words, "--") != 0; words++) {
        if (strcmp(*words, word) == 0)
            return true;
    }
    return false;
}

/* It also serves each forked supervisor, whose status the pool reports as the run's error. */
static _Noreturn void exit_out_of_memory(void *args)
{
    const bool real = ((const rc_args *)args)->run.engine != NULL;
    fflush(stdout);
    fputs(real ? "reapcheck: out of memory; what the program made may be left on the engine\n"
               : "reapcheck: out of memory\n",
          stderr);
    _exit(RC_EXIT_USAGE);
}

static int perform(const rc_command *command, char *const *argv)
{
    rc_args args = {.run.self = argv[0]};
    rc_error error;
    rc_oom_handler handler;
    rc_oom_push(&handler, exit_out_of_memory, &args);
    /* libuv would abort. */
    uv_replace_allocator(malloc, rc_realloc, calloc, free);
    const bool ready =
        rc_args_parse(&args, command, argv + 2, &error) && rc_args_prepare(&args, command, &error);
    const int status = ready ? command->perform(&args) : rc_complain("%s", error.text);
    rc_args_free(&args);
    rc_oom_pop();
    return status;
}

static int dispatch(char *const *argv)
{
    const bool is_help = strcmp(argv[1], "help") == 0;
    const char *name = is_help && argv[2] ? argv[2] : argv[1];
    const char *names[RC_COUNT(commands) + 1] = {NULL};
    const rc_command *command = NULL;
    for (size_t i = 0; i < RC_COUNT(commands); i++) {
        names[i] = commands[i].name;
        command = strcmp(name, names[i]) == 0 ? &commands[i] : command;
    }
    const bool wants_help = is_help || has_word(argv + 1, "--help") || has_word(argv + 1, "-h");
    if (strcmp(argv[1], RC_COMPLETE_WORD) == 0)
        rc_complete(commands, RC_COUNT(commands), argv + 2);
    else if (has_word(argv + 1, "--version"))
        printf("reapcheck %s\n", RC_VERSION);
    else if (wants_help && command)
        print_help(command);
    else if (wants_help)
        print_overview(stdout);
    else if (command)
        return perform(command, argv);
    else
        return rc_complain("unknown command \"%s\"; did you mean \"%s\"?", name,
                           rc_nearest(name, names));
    return RC_EXIT_PASSED;
}

static void die_of(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
}

int main(int argc, char **argv)
{
    /* A socket must not become standard output because the caller closed that. What holds the
     * place takes no write, so that the loss is noticed. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0 && open("/", O_RDONLY) < 0)
            return RC_EXIT_USAGE;
    }
    if (argc > 1 && strcmp(argv[1], RC_REDIRECT_WORD) == 0) {
        rc_error error;
        rc_redirect_exec(argv + 2, &error);
        return rc_complain("--redirect: %s", error.text);
    }
    if (argc < 2) {
        print_overview(stderr);
        return RC_EXIT_USAGE;
    }
    /* A reader that has gone, or a limit on file size, must not keep the runs from being cleared.
     */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    rc_descriptors_raise_limit(true);
    const int status = dispatch(argv);
    const int final_status = rc_output_finish(status);
    if (status > BY_SIGNAL)
        die_of(status - BY_SIGNAL);
    return final_status;
}
