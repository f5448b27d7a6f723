/* It looks for the port binding once, and fails if the binding is a moment late. */
#include "life.h"

int main(int argc, char **argv)
{
    return live(argc, argv, (steps){.find_port = read_port});
}
