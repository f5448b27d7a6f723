/* What a reader of one kind of program is asked, and how it answers. stack/tracker.c has the list
 * of readers, and asks each in turn. They run in a run's supervisor, whose loop waits meanwhile. */
#pragma once

#include <sys/types.h>

#include "stack/frames.h"

typedef struct rc_question {
    pid_t pid;
    const char *executable; /* the last part of its path */
    /* 0 if the process made the call itself. Otherwise it is asked where it started this child,
     * which is, or has started, the tool that made the call. */
    pid_t child;
    pid_t caller;    /* the process that made the call */
    uint32_t socket; /* the inode of the caller's end of the connection, or 0 */
    bool locating;   /* the run's verdict means nothing, so the process may be disturbed */
    bool wanted;     /* the run is given up after this call, so the process may even be ended */
    /* Reads what has come of the program's standard output and error, and returns all of it. */
    const char *(*output)(void *arg);
    void *arg;
} rc_question;

typedef enum rc_answer {
    RC_ANSWER_NOT_MINE, /* it is another kind of program */
    RC_ANSWER_NOT_NOW,  /* only a locating run, or one that wants this call, can tell */
    RC_ANSWER_GIVEN,    /* the reader has added the frames, or set the stack's `lack` */
} rc_answer;

typedef rc_answer (*rc_stack_reader)(rc_stack_builder *out, const rc_question *question);
