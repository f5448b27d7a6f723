/* What the fake made up about the inside of a container. */
#pragma once

#include "result/reason.h"

/* X(enum, wording), as in RC_REASONS, the most telling first. The subject is a container's name. */
/* clang-format off */
#define RC_GUESSES(X) \
    X(ENDS_ON_SIGNAL, "the fake takes `{detail}` in {subject} to end on signal {number}, which it may ignore") \
    X(REQUEST_NOT_FOUND, "the world has no reply to `{detail}` on port {number} of {subject}, so the fake answers 404") \
    X(PORT_SILENT, "the fake takes port {number} of {subject} to accept and say nothing") \
    X(MAIN_RUNS_ON, "the fake does not know `{detail}`, and takes {subject} to run until it is stopped") \
    X(TURN_UNANSWERED, "the world has no answer to `{detail}` on port {number} of {subject}, so the fake gives none") \
    X(PATH_ABSENT, "the fake takes {subject} to have no {detail}") \
    X(EXEC_SUCCEEDS, "the fake does not know `{detail}`, and takes that exec in {subject} to exit 0 and print nothing") \
    X(NO_VOLUME, "the fake takes the image {detail} to have no volume; one would have outlived {subject}, which was removed without v") \
    X(NO_HEALTH_CHECK, "the fake takes the image {detail} to have no health check")

typedef enum rc_guess_code {
#define X(id, wording) RC_GUESS_##id,
    RC_GUESSES(X)
#undef X
} rc_guess_code;
/* clang-format on */

/* The others come with a world to fill in. */
#define RC_HAS_OTHER_ANSWER(code) ((code) <= RC_GUESS_MAIN_RUNS_ON)

/* The verdicts that another answer could have changed. */
typedef enum rc_stake {
    RC_STAKE_STUCK, /* the program hung, or failed by itself */
    RC_STAKE_PASS,
    RC_STAKE_ANY,
} rc_stake;

typedef struct rc_guess {
    rc_guess_code code;
    rc_stake stake;
    const char *container; /* its id */
    const char *subject;
    const char *detail;
    uint64_t number;
    const char *world; /* JSON: a world that settles it */
    /* How the program last depended on it, if that could have held it up: one of the reasons that
     * have no verdict, and where in the trace. */
    rc_reason_code waiting;
    uint64_t waiting_seq; /* 0 if it never did */
    bool counts;          /* once judged: it bears on this run's verdict */
} rc_guess;
