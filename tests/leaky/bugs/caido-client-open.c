/* The Caido client is never closed. */
#include "life.h"

static bool close_docker_only(sandbox *box)
{
    client_close(&box->docker);
    return true;
}

int main(int argc, char **argv)
{
    return live(argc, argv, (steps){.disconnect = close_docker_only});
}
