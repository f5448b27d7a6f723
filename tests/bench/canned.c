/* bench-canned SOCKET
 *
 * The limit for any fake: it finds each request's end and sends one short reply, to one client at a
 * time, with blocking calls. Prints a line when it is ready. */
#include <http_parser.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int reply(http_parser *parser)
{
    static const char text[] = "HTTP/1.1 200 OK\r\nContent-Length: 21\r\n\r\n"
                               "{\"Id\":\"0123456789ab\"}";
    return send(*(const int *)parser->data, text, sizeof text - 1, MSG_NOSIGNAL) < 0;
}

int main(int argc, char **argv)
{
    const http_parser_settings settings = {.on_message_complete = reply};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    snprintf(address.sun_path, sizeof address.sun_path, "%s", argc == 2 ? argv[1] : "");
    if (argc != 2 || bind(listener, (const struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, 1) != 0) {
        perror("bench-canned SOCKET");
        return 2;
    }
    puts("ready");
    fflush(stdout);
    for (int fd; (fd = accept(listener, NULL, NULL)) >= 0; close(fd)) {
        char data[4096];
        http_parser parser = {.data = &fd};
        http_parser_init(&parser, HTTP_REQUEST);
        for (ssize_t length; (length = read(fd, data, sizeof data)) > 0;)
            http_parser_execute(&parser, &settings, data, (size_t)length);
    }
    return 1;
}
