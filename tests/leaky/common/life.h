/* The life cycle of one container, done with care. Each program in bugs/ replaces one step of it.
 *
 *     PROGRAM [--caido] [--volumes] [--guardian]
 *
 * LEAKY_IMAGE names the image, which needs `sleep` and `echo`. */
#ifndef LEAKY_LIFE_H
#define LEAKY_LIFE_H

#include "client.h"

enum {
    REQUEST_MS = 10000,
    EXEC_MS = 5000,
    DELETE_MS = 2000
};

/* What we know of something that we may have asked the engine to make. */
typedef enum existence {
    NOT_ASKED,
    ANSWERED,
    UNANSWERED /* it may still land, so a 404 proves nothing yet */
} existence;

typedef struct sandbox {
    bool with_caido;    /* log in to Caido and make a project */
    bool with_volumes;  /* mount a named volume and an anonymous one */
    bool with_guardian; /* keep a process that tears down if we are killed */
    const char *image;
    char name[64]; /* of the container and the named volume; unique, and chosen beforehand */
    existence container;
    existence volume;
    int port;
    client docker;
    client caido;
} sandbox;

typedef bool step(sandbox *box);

/* In the order in which they run. One that is left NULL is the careful one of the same name. */
typedef struct steps {
    step *trap_signals;
    step *leave_group; /* in the guardian */
    step *create;
    step *start;
    step *find_port;
    step *login;
    step *work;
    step *roll_back; /* after a failure or a cancel */
    step *clean_up;  /* otherwise */
    step *disconnect;
} steps;

step trap_signals, leave_group, create, start, find_port, login, work, roll_back, clean_up,
    disconnect;

/* Runs the life cycle and returns the exit status. */
int live(int argc, char **argv, steps own);

/* The parts that steps are made of. */
void choose_name(sandbox *box);
int send_create(sandbox *box, bool cancellable);
bool read_port(sandbox *box);
/* Returns the status of the exec's start, or NO_ANSWER. */
int run_command(sandbox *box, bool *succeeded);
/* Deletes until it is gone, within a bound. */
bool remove_container(sandbox *box, request how, const char *query);
bool remove_volume(sandbox *box);

#define CAREFUL_DELETE ((request){.method = "DELETE", .timeout_ms = DELETE_MS})
#define CAREFUL_QUERY "force=1&v=1"

#endif
