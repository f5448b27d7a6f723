/* prober [leak | overrun]: makes calls on descriptors that are not open, as sound programs do, and
 * then commits the named fault. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    const char *fault = argc > 1 ? argv[1] : "";
    const int fd = open("/dev/null", O_RDONLY);
    close(fd);
    close(fd);
    close(-1);
    /* Valgrind stops reporting after 1,000 errors, unless it is told not to. */
    for (int each = 100; each < 1200; each++)
        fsync(each);

    if (strcmp(fault, "leak") == 0)
        open("/dev/zero", O_RDONLY);
    if (strcmp(fault, "overrun") == 0) {
        char *copy = strdup(fault);
        *(volatile char *)copy = ((volatile char *)copy)[strlen(fault) + 1];
        free(copy);
    }
    return 0;
}
