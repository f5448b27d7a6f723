/* The rollback's delete leaves out v=1, so the anonymous volume stays. */
#include "life.h"

static bool roll_back_without_v(sandbox *box)
{
    const bool removed = remove_container(box, CAREFUL_DELETE, "force=1");

    return remove_volume(box) && removed;
}

int main(int argc, char **argv)
{
    return live(argc, argv, (steps){.roll_back = roll_back_without_v});
}
