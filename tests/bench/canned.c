/* bench-canned SOCKET
 *
 * The limit for any fake: it finds each request's end and sends one short reply, to one client at a
 * time, with blocking calls. Prints a line when it is ready. */
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "wire/parser.h"

static int reply(rc_parser *parser)
{
    static const char text[] = "HTTP/1.1 200 OK\r\nContent-Length: 21\r\n\r\n"
                               "{\"Id\":\"0123456789ab\"}";
    return send(*(const int *)parser->data, text, sizeof text - 1, MSG_NOSIGNAL) < 0;
}

int main(int argc, char **argv)
{
    const rc_parser_settings settings = {.on_message_complete = reply};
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
        rc_parser parser;
        size_t used;
        rc_parser_init(&parser, &settings, true, &fd);
        for (ssize_t length; (length = read(fd, data, sizeof data)) > 0;)
            rc_parser_run(&parser, &settings, data, (size_t)length, &used);
    }
    return 1;
}
