/* The clean-up kills, then sends one unforced delete, and takes a 409 for success. */
#include "life.h"

static bool clean_up_unforced(sandbox *box)
{
    client_send(&box->docker, (request){.method = "POST", .timeout_ms = REQUEST_MS},
                "/containers/%s/kill", box->name);
    const int status = client_send(&box->docker, CAREFUL_DELETE, "/containers/%s?v=1", box->name);
    return status == 204 || status == 409 || clean_up(box);
}

int main(int argc, char **argv)
{
    return live(argc, argv, (steps){.clean_up = clean_up_unforced});
}
