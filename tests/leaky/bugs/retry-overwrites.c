/* After a failed start it tries again under a new name, and so forgets the first container. */
#include "life.h"

static bool start_or_try_afresh(sandbox *box)
{
    if (start(box))
        return true;
    if (cancelled())
        return false;
    choose_name(box);
    return create(box) && start(box);
}

int main(int argc, char **argv)
{
    return live(argc, argv, (steps){.start = start_or_try_afresh});
}
