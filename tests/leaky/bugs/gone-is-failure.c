/* A container that has already gone counts as an error, which skips the rest of the clean-up. */
#include "life.h"

static bool clean_up_unless_gone(sandbox *box)
{
    const int status =
        client_send(&box->docker, CAREFUL_DELETE, "/containers/%s?" CAREFUL_QUERY, box->name);

    if (status == 404)
        return false;
    return status == 204 ? remove_volume(box) : clean_up(box);
}

int main(int argc, char **argv)
{
    return live(argc, argv, (steps){.clean_up = clean_up_unless_gone});
}
