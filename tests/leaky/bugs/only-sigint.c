/* Ctrl-C goes through the teardown, but SIGTERM and SIGHUP end the program on the spot. */
#include <signal.h>

#include "life.h"

static bool trap_only_sigint(sandbox *box)
{
    (void)box;
    trap(SIGINT);
    return true;
}

int main(int argc, char **argv)
{
    return live(argc, argv, (steps){.trap_signals = trap_only_sigint});
}
