/* It takes a broken exec stream for the container's end, so both run on. */
#include "life.h"

static bool work_and_assume(sandbox *box)
{
    bool succeeded;

    if (run_command(box, &succeeded) == NO_ANSWER && !cancelled())
        box->container = NOT_ASKED;
    return succeeded;
}

int main(int argc, char **argv)
{
    return live(argc, argv, (steps){.work = work_and_assume});
}
