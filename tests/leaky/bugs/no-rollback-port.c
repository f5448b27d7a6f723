/* A failed port lookup ends the program before anything removes the container. */
#include <stdlib.h>

#include "life.h"

static bool find_port_or_quit(sandbox *box)
{
    if (!find_port(box))
        exit(1);
    return true;
}

int main(int argc, char **argv)
{
    return live(argc, argv, (steps){.find_port = find_port_or_quit});
}
