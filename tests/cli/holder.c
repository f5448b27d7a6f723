/* Makes and removes a volume on one connection, and exits from a second thread. With "close" it
 * closes the connection first, and with "die" a signal ends it. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static void call(int fd, const char *request)
{
    char reply[4096];
    if (write(fd, request, strlen(request)) < 0 || read(fd, reply, sizeof reply) <= 0)
        abort();
}

static void *leave(void *unused)
{
    (void)unused;
    _exit(0);
}

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "";
    const char *path = getenv("REAPCHECK_SOCKET");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    pthread_t thread;
    strncpy(address.sun_path, path ? path : "", sizeof address.sun_path - 1);
    const int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (connect(fd, (const struct sockaddr *)&address, sizeof address) != 0)
        abort();
    call(fd, "POST /volumes/create HTTP/1.1\r\nContent-Type: application/json\r\n"
             "Content-Length: 15\r\n\r\n{\"Name\":\"data\"}");
    call(fd, "DELETE /volumes/data HTTP/1.1\r\n\r\n");
    if (strcmp(how, "close") == 0)
        close(fd);
    if (strcmp(how, "die") == 0)
        raise(SIGKILL);
    pthread_create(&thread, NULL, leave, NULL);
    pthread_exit(NULL);
}
