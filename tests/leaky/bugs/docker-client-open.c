/* The Docker client is never closed. */
#include "life.h"

static bool close_caido_only(sandbox *box)
{
    client_close(&box->caido);
    return true;
}

int main(int argc, char **argv)
{
    return live(argc, argv, (steps){.disconnect = close_caido_only});
}
