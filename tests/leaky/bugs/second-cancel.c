/* The rollback can itself be cancelled: it hangs up on its delete and gives up. */
#include "life.h"

static bool roll_back_unshielded(sandbox *box)
{
    request how = CAREFUL_DELETE;

    how.cancellable = true;
    return remove_container(box, how, CAREFUL_QUERY);
}

int main(int argc, char **argv)
{
    return live(argc, argv, (steps){.roll_back = roll_back_unshielded});
}
