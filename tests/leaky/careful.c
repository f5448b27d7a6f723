/* No bug: every step is the careful one. */
#include "life.h"

int main(int argc, char **argv)
{
    return live(argc, argv, (steps){0});
}
