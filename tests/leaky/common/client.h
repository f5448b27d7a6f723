/* A small HTTP client with one kept-alive connection, and the signals that cancel it. */
#ifndef LEAKY_CLIENT_H
#define LEAKY_CLIENT_H

#include <cJSON.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <sys/un.h>

typedef struct client {
    union {
        struct sockaddr any;
        struct sockaddr_un local;
        struct sockaddr_in inet;
    } address;
    int fd; /* -1 while there is no connection */
    char token[256];
} client;

enum {
    NO_ANSWER = -1,
    NO_DEADLINE = -1
};

typedef struct request {
    const char *method;
    const char *body; /* JSON, or NULL */
    int timeout_ms;
    bool cancellable; /* a signal that comes meanwhile makes us hang up */
    cJSON **reply;    /* if set, gets the body of a 2xx reply, for the caller to delete */
} request;

/* False unless DOCKER_HOST is unix:///PATH. */
bool client_for_docker(client *to);
client client_for_port(int port);
/* Returns the status, or NO_ANSWER. */
__attribute__((format(printf, 3, 4))) int client_send(client *to, request how, const char *path,
                                                      ...);
void client_close(client *to);

/* From now on this signal is a cancel. It is taken only while we wait, so none is missed. */
void trap(int signal_number);
bool cancelled(void);
/* No cancel cuts it short. */
void pause_ms(int ms);

#endif
