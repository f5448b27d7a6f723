#include "life.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define STEP(name) (own->name ? own->name : (name))

typedef struct guardian {
    pid_t pid;
    int line; /* its end closing without a byte means that we died */
} guardian;

bool trap_signals(sandbox *box)
{
    (void)box;
    trap(SIGINT);
    trap(SIGTERM);
    trap(SIGHUP);
    return true;
}

bool leave_group(sandbox *box)
{
    (void)box;
    return setsid() > 0;
}

static void guard(sandbox *box, const steps *own, int line)
{
    char byte = 0;

    if (STEP(leave_group)(box) && write(line, &byte, 1) == 1 && read(line, &byte, 1) != 1) {
        box->container = UNANSWERED;
        box->volume = box->with_volumes ? UNANSWERED : NOT_ASKED;
        clean_up(box);
    }
    disconnect(box);
    close(line);
    _exit(0);
}

/* Returns once the guardian is in place. */
static bool start_guardian(guardian *watch, sandbox *box, const steps *own)
{
    int ends[2];
    char byte;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    *watch = (guardian){.pid = fork(), .line = ends[0]};
    if (watch->pid == 0) {
        close(ends[0]);
        guard(box, own, ends[1]);
    }
    close(ends[1]);
    return read(watch->line, &byte, 1) == 1;
}

static void dismiss_guardian(const guardian *watch)
{
    send(watch->line, "", 1, MSG_NOSIGNAL);
    close(watch->line);
    waitpid(watch->pid, NULL, 0);
}

static bool configure(sandbox *box, int argc, char **argv)
{
    const char *image = getenv("LEAKY_IMAGE");

    *box = (sandbox){.image = image ? image : "sandbox:test", .caido.fd = -1};
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--caido") == 0)
            box->with_caido = true;
        else if (strcmp(argv[i], "--volumes") == 0)
            box->with_volumes = true;
        else if (strcmp(argv[i], "--guardian") == 0)
            box->with_guardian = true;
        else
            return false;
    }
    choose_name(box);
    return client_for_docker(&box->docker);
}

static bool go_forward(sandbox *box, const steps *own)
{
    const struct {
        const char *name;
        step *run;
    } order[] = {
        {"create", STEP(create)},  {"start", STEP(start)},
        {"port", STEP(find_port)}, {"login", box->with_caido ? STEP(login) : NULL},
        {"work", STEP(work)},
    };

    for (size_t i = 0; i < sizeof order / sizeof *order; i++) {
        if (cancelled() || (order[i].run && !order[i].run(box))) {
            fprintf(stderr, "%s: %s\n", order[i].name, cancelled() ? "cancelled" : "failed");
            return false;
        }
    }
    return true;
}

static int run_steps(sandbox *box, const steps *own)
{
    guardian watch = {.pid = 0};

    STEP(trap_signals)(box);
    if (box->with_guardian && !start_guardian(&watch, box, own))
        return 1;

    const bool worked = go_forward(box, own);
    const bool removed = worked ? STEP(clean_up)(box) : STEP(roll_back)(box);
    if (!removed)
        fprintf(stderr, "could not remove %s\n", box->name);
    STEP(disconnect)(box);
    if (watch.pid > 0)
        dismiss_guardian(&watch);
    return worked && removed ? 0 : 1;
}

static void checkpoint(void)
{
    client control;

    if (client_for_docker(&control))
        client_send(&control, (request){.method = "GET", .timeout_ms = REQUEST_MS},
                    "/_reapcheck/checkpoint");
    client_close(&control);
}

int live(int argc, char **argv, steps own)
{
    sandbox box;

    if (!configure(&box, argc, argv)) {
        fprintf(stderr, "usage: DOCKER_HOST=unix:///PATH %s [--caido] [--volumes] [--guardian]\n",
                argv[0]);
        return 2;
    }
    const int status = run_steps(&box, &own);
    checkpoint();
    return status;
}
