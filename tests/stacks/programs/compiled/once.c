#include "engine.h"

int main(void)
{
    engine_create("once", IN_READ); /* @once:main */
    return 0;
}
