/* The clean-up waits for its delete for ever. */
#include "life.h"

static bool clean_up_patiently(sandbox *box)
{
    request how = CAREFUL_DELETE;

    how.timeout_ms = NO_DEADLINE;
    return remove_container(box, how, CAREFUL_QUERY);
}

int main(int argc, char **argv)
{
    return live(argc, argv, (steps){.clean_up = clean_up_patiently});
}
