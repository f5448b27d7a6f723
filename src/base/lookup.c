#include "base/lookup.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/text.h"
#include "base/thread.h"

/* Shared by the caller and the thread. Whichever is the last to finish with it frees it. */
typedef struct query {
    atomic_int references;
    atomic_bool answered;
    int fd; /* readable once it is answered */
    char host[NI_MAXHOST];
    int status;
    struct addrinfo *found;
} query;

static void release(query *self)
{
    if (--self->references > 0)
        return;
    if (self->found)
        freeaddrinfo(self->found);
    close(self->fd);
    free(self);
}

static void *ask(void *arg)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    query *self = arg;

    self->status = getaddrinfo(self->host, NULL, &hints, &self->found);
    self->answered = true;
    eventfd_write(self->fd, 1);
    release(self);
    return NULL;
}

static query *start(pthread_t *thread, const char *host)
{
    query *self = malloc(sizeof *self);

    if (!self)
        return NULL;
    *self = (query){.references = 2, .fd = eventfd(0, EFD_CLOEXEC)};
    sm_format(self->host, sizeof self->host, "%s", host);
    if (self->fd >= 0 && sm_thread_start(thread, ask, self) == 0)
        return self;
    if (self->fd >= 0)
        close(self->fd);
    free(self);
    return NULL;
}

static sm_lookup write_answer(char text[SM_LOOKUP_SIZE], const query *self, const char *authority)
{
    char separator = ':';

    if (self->status != 0) {
        sm_format(text, SM_LOOKUP_SIZE, "cannot look %s up: %s", self->host,
                  gai_strerror(self->status));
        return SM_LOOKUP_FAILED;
    }
    sm_format(text, SM_LOOKUP_SIZE, "%s", authority);
    for (const struct addrinfo *each = self->found; each; each = each->ai_next) {
        const size_t used = strlen(text);
        char address[INET6_ADDRSTRLEN];

        /* One with a scope can be told to libcurl only by its own look-up. */
        if (getnameinfo(each->ai_addr, each->ai_addrlen, address, sizeof address, NULL, 0,
                        NI_NUMERICHOST) != 0 ||
            strchr(address, '%'))
            continue;
        if (!sm_format(text + used, SM_LOOKUP_SIZE - used,
                       each->ai_family == AF_INET6 ? "%c[%s]" : "%c%s", separator, address))
            text[used] = '\0';
        separator = ',';
    }
    return separator == ',' ? SM_LOOKUP_FOUND : SM_LOOKUP_SKIPPED;
}

sm_lookup sm_look_up(char text[SM_LOOKUP_SIZE], const char *authority, const sm_limit *limit)
{
    sm_lookup result = SM_LOOKUP_GIVEN_UP;
    char host[NI_MAXHOST];
    struct in_addr parsed;
    pthread_t thread;

    sm_format(host, sizeof host, "%.*s", (int)strcspn(authority, ":"), authority);
    if (host[0] == '[' || inet_pton(AF_INET, host, &parsed) == 1)
        return SM_LOOKUP_SKIPPED;

    query *self = start(&thread, host);
    if (!self)
        return SM_LOOKUP_SKIPPED;
    while (!self->answered && !sm_limit_reached(limit))
        sm_limit_poll(limit, &(struct pollfd){.fd = self->fd, .events = POLLIN}, 1);
    if (self->answered) {
        pthread_join(thread, NULL);
        result = write_answer(text, self, authority);
    } else {
        pthread_detach(thread);
    }
    release(self);
    return result;
}
