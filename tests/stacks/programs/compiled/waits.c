/* Leaves a container for each way of waiting, named after the mark on its line. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine.h"

#define CURL_CREATE                                                                                \
    "curl -s --unix-socket \"$REAPCHECK_SOCKET\" -H 'Content-Type: application/json' "             \
    "-d '{\"Image\":\"alpine\"}' http://docker/containers/create?name="

/* It keeps a call from being the last thing that a function does, which would cost the frame. */
static volatile int made;

static void *read_another_connection(void *arg)
{
    char byte;
    return read(engine_connect(), &byte, 1) ? arg : NULL;
}

static void *work(void *arg)
{
    engine_create("worker", IN_READ); /* @worker:work */
    made++;
    return arg;
}

static inline __attribute__((always_inline)) void make_inline(void)
{
    engine_create("inlined", IN_READ); /* @inlined:make_inline */
    made++;
}

int main(void)
{
    char line[256];
    pthread_t thread;
    pthread_create(&thread, NULL, read_another_connection, NULL);
    engine_create("read", IN_READ);        /* @read:main */
    engine_create("timed", IN_TIMED_READ); /* @timed:main */
    engine_create("poll", IN_POLL);        /* @poll:main */
    engine_create("select", IN_SELECT);    /* @select:main */
    engine_create("epoll", IN_EPOLL);
    engine_create("sleep", IN_SLEEP);
    make_inline(); /* @inlined:main */
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    if (system(CURL_CREATE "system; true") != 0) /* @system:main */
        return 1;
    FILE *output = popen(CURL_CREATE "popen", "r");
    while (fgets(line, sizeof line, output)) /* @popen:main */
        continue;
    return pclose(output) != 0;
}
