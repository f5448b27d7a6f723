/* A cancel makes it hang up on the create, and then believe its delete's 404. */
#include "life.h"

static bool create_cancellably(sandbox *box)
{
    const int status = send_create(box, true);

    box->container = status == NO_ANSWER && !cancelled() ? UNANSWERED : ANSWERED;
    return status == 201;
}

int main(int argc, char **argv)
{
    return live(argc, argv, (steps){.create = create_cancellably});
}
