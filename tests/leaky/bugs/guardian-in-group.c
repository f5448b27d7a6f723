/* The guardian stays in the program's process group, and is killed along with it. */
#include "life.h"

static bool stay_in_group(sandbox *box)
{
    (void)box;
    return true;
}

int main(int argc, char **argv)
{
    return live(argc, argv, (steps){.leave_group = stay_in_group});
}
