/* The rollback's log file is never closed. */
#include <fcntl.h>
#include <stdio.h>

#include "life.h"

static bool roll_back_and_log(sandbox *box)
{
    dprintf(open("/dev/null", O_WRONLY | O_CLOEXEC), "rolling back %s\n", box->name);
    return roll_back(box);
}

int main(int argc, char **argv)
{
    return live(argc, argv, (steps){.roll_back = roll_back_and_log});
}
