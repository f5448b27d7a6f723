/* No bug, but it keeps its named volume as a cache: a case for --allow. */
#include "life.h"

static bool remove_container_only(sandbox *box)
{
    return remove_container(box, CAREFUL_DELETE, CAREFUL_QUERY);
}

int main(int argc, char **argv)
{
    return live(argc, argv,
                (steps){.roll_back = remove_container_only, .clean_up = remove_container_only});
}
