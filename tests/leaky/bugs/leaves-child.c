/* The work starts a helper process that nothing ever stops. */
#include <unistd.h>

#include "life.h"

static bool work_with_helper(sandbox *box)
{
    if (fork() == 0) {
        execlp("sleep", "sleep", "600", (char *)NULL);
        _exit(127);
    }
    return work(box);
}

int main(int argc, char **argv)
{
    return live(argc, argv, (steps){.work = work_with_helper});
}
