/* The rollback's message is never freed. */
#include <stdio.h>

#include "life.h"

static bool roll_back_and_say_so(sandbox *box)
{
    char *message;

    if (asprintf(&message, "rolling back %s", box->name) > 0)
        puts(message);
    return roll_back(box);
}

int main(int argc, char **argv)
{
    return live(argc, argv, (steps){.roll_back = roll_back_and_say_so});
}
