/* An entry of a run's trace: a call, a step that a rule took on a call, or a note. */
#pragma once

#include "base/list.h"
#include "scenario/rule.h"

/* X(enum, wording): what happened that is no call, or what came of a step. Only report/ reads the
 * wording, and fills in the fields that it names. */
/* clang-format off */
#define RC_NOTES(X) \
    X(NONE, "") \
    X(PROGRAM_EXITED, "the program exited {number}") \
    X(PROGRAM_DIED, "the program died of signal {number}") \
    X(GUARD_REFUSED, "{subject} was not let through: {detail}") \
    X(THEN_STARTED, "the --then command starts, with no rules") \
    X(THEN_EXITED, "the --then command exited {number}") \
    X(THEN_DIED, "the --then command died of signal {number}") \
    X(TIME_LIMIT_MOVED, "the program has been active of late, so it gets more time") \
    X(TIME_LIMIT_PASSED, "the time limit passed, and what still ran was killed") \
    X(GRACE_PASSED, "the grace passed, and what still ran was killed") \
    X(CHECKPOINT, "checkpoint: {number} connection{s} {is} held") \
    X(CHECKPOINT_VOID, "a checkpoint does not count: its caller had left") \
    X(CHECKPOINT_LATE, "a checkpoint came after a client had exited, which closed its connections") \
    X(CHECKPOINT_ALIVE, "checkpoint: of {subject}, {number} {is} alive and not allowed") \
    X(RYUK_ALONE, "Ryuk has no client left, and begins its wait") \
    X(RYUK_IGNORES, "Ryuk removes nothing for a filter that the fake cannot use: {detail}") \
    X(RYUK_REMOVES_CONTAINER, "Ryuk removes the container {detail}") \
    X(RYUK_REMOVES_NETWORK, "Ryuk removes the network {detail}") \
    X(RYUK_REMOVES_VOLUME, "Ryuk removes the volume {detail}") \
    X(RYUK_REMOVES_IMAGE, "Ryuk removes the image {detail}") \
    X(RYUK_EXITS, "Ryuk has done, and {subject} exits") \
    X(EXIT_HELD, "{subject} began to exit with {number} connection{s} held") \
    X(EXIT_UNWATCHED, "this system does not let reapcheck hold a program at its exit; seccomp: {detail}") \
    X(EXIT_SIGNALLED, "a signal ended {subject}") \
    X(EXIT_UNSEEN, "{subject} was not seen to exit: a signal ended it, or it is built for another architecture") \
    X(EXIT_UNREADABLE, "the system does not tell which connections {subject} held at its exit") \
    X(EXIT_UNHOOKED, "{subject} exited without reapcheck's hook, which Python does not load with -I, -E, -S or a replaced PYTHONPATH") \
    X(EXIT_RUNTIME, "the runtime of {subject} closes connections by itself before it exits, so it needs a checkpoint") \
    X(EXIT_DELEGATED, "the program left its connections to {subject}, whose exit is not judged: name that as the program") \
    X(TEST_RAISED_EVENT, "the test raised the event {subject}") \
    X(REQUEST_REFUSED, "a request was refused: {subject}") \
    X(OUTAGE_OVER, "the outage is over") \
    X(PORT_TAKEN, "another process has a port of container {subject} at {detail}") \
    X(CONTAINER_NOT_OURS, "the container {id} is someone else's, so the step left it alone") \
    X(VOLUMES_UNKNOWN, "the container {id} went before its anonymous volumes could be looked for") \
    X(FORWARD_FAILED, "cannot reach port {number} at {subject}: {detail}") \
    X(STEP_SKIPPED, "skipped, as the call has ended") \
    X(GATE_RUN_OVER, "the run is over") \
    X(GATE_PROGRAM_ENDED, "the program ended") \
    X(GATE_CALL_ENDED, "call #{seq} ended") \
    X(GATE_EVENT, "event:{subject} was raised") \
    X(GATE_TIME, "the time passed") \
    X(GATE_HANGUP, "the client hung up") \
    X(ABANDON_CLIENT_STAYED, "the client is still there, so the call goes on") \
    X(ABANDON_TOO_LATE, "the client had hung up, after the effect") \
    X(ABANDON_CALL_LOST, "the client had hung up, so the call is lost") \
    X(SIGNAL_STILL_BUSY, "the program had not settled in time") \
    X(SIGNAL_TOO_LATE, "the program had ended")

typedef enum rc_note_code {
#define X(id, wording) RC_NOTE_##id,
    RC_NOTES(X)
#undef X
} rc_note_code;
/* clang-format on */

typedef struct rc_note {
    rc_note_code code;
    uint64_t number;
    const char *subject;
    const char *detail;
} rc_note;

/* One that has only a code. */
#define RC_NOTE(id) ((rc_note){.code = RC_NOTE_##id})

#define RC_OUTCOMES(X)                                                                             \
    X(OPEN, "open")                                                                                \
    X(ANSWERED, "answered")                                                                        \
    X(FAILED, "failed")                                                                            \
    X(DROPPED, "dropped")                                                                          \
    X(HUNG, "hung")                                                                                \
    X(ABANDONED, "abandoned")                                                                      \
    X(ABORTED, "aborted")

typedef enum rc_outcome {
#define X(id, name) RC_OUTCOME_##id,
    RC_OUTCOMES(X)
#undef X
} rc_outcome;

typedef enum rc_entry_type {
    RC_ENTRY_CALL,
    RC_ENTRY_STEP,
    RC_ENTRY_NOTE
} rc_entry_type;

typedef struct rc_entry {
    rc_link link; /* these two are for ledger/trace.c */
    unsigned references;
    rc_entry_type type;
    uint64_t seq; /* its place in the trace, from 1 */
    uint64_t at_us;
    struct {
        rc_call_type type;
        rc_outcome outcome;
        uint64_t number; /* among all calls, from 1: what people are shown */
        uint64_t nth;    /* among the calls of its type, from 1 */
        uint64_t connection;
        uint64_t end_us;
        int status;
        int port;          /* of a port.* call: the container's */
        bool applied;      /* it reached the service */
        bool left;         /* the client hung up before the end */
        bool barred;       /* a rule with no upper count kept it from taking effect */
        bool with_volumes; /* a delete that takes anonymous volumes along */
        const char *method;
        const char *path;
        const char *query;
        const char *target; /* the name or id that it is about, or "" */
    } call;
    struct {
        rc_step_type type;
        uint64_t of; /* the seq of its call */
        size_t rule;
        const char *spelling;
        uint64_t ms;    /* of a delay */
        bool at_caller; /* of a signal: the program's first process had made the call itself */
    } step;
    rc_note note;
} rc_entry;
