/* A failed Caido bootstrap ends the program before anything removes the container. */
#include <stdlib.h>

#include "life.h"

static bool login_or_quit(sandbox *box)
{
    if (!login(box))
        exit(1);
    return true;
}

int main(int argc, char **argv)
{
    return live(argc, argv, (steps){.login = login_or_quit});
}
