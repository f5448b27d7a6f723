/* Why a run gets its verdict. */
#pragma once

#include <stdint.h>

#include "call/types.h"
#include "scenario/allow.h"

/* X(enum, verdict, wording), where the verdict COUNT is none: such a reason only explains. Only
 * report/ reads the wording, and fills in the fields that it names. */
/* clang-format off */
#define RC_REASONS(X) \
    X(UNSUPPORTED, UNREACHED, "the fake lacks {subject}; use a real engine for this program: --engine unix:///var/run/docker.sock") \
    X(KNOWN_FAILURE, COUNT, "a known failure: {detail}") \
    X(KNOWN_FAILURE_FIXED, COUNT, "the known failure no longer occurs: remove \"known_failure\" from the scenario") \
    X(KNOWN_FAILURE_OTHER, COUNT, "this is not the known failure, which has no verdict {subject}") \
    X(KNOWN_FAILURE_WORSE, COUNT, "this is worse than the known failure, which leaks {number} {kinds}") \
    X(WAITS_FOR_EXIT, COUNT, "the program waits for `{subject}` to exit; the fake does not know `{detail}`") \
    X(WAITS_FOR_OUTPUT, COUNT, "the program reads the output of `{subject}`; the fake does not know `{detail}`, so none comes") \
    X(WAITS_FOR_STATE, COUNT, "the program keeps asking after `{subject}`; the fake does not know `{detail}`, so nothing changes") \
    X(WAITS_FOR_PORT, COUNT, "the program connected to port {number}, which nothing answers, of `{subject}`") \
    X(WAITS_FOR_REPLY, COUNT, "the program sent `{detail}` to port {number} of `{subject}`; the world has no answer to it") \
    X(WAITS_FOR_EXEC, COUNT, "the program ran `{detail}` in `{subject}`; the fake does not know it, so it printed nothing") \
    X(WAITS_FOR_PATH, COUNT, "the program asked for {detail}, which nothing has put in `{subject}`") \
    X(WAITS_FOR_CALL, COUNT, "the program waits for call #{seq} ({call}) to end") \
    X(LEAKED_UNTRIED, LEAK, "{number} {kinds} survived, and removal was never tried") \
    X(LEAKED_TRIED, LEAK, "{number} {kinds} survived, though removal was tried") \
    X(LEAKED, LEAK, "{number} {kinds} survived") \
    X(LEAKED_AT_CHECKPOINT, LEAK, "{number} {kinds} outlived a checkpoint, and went only later") \
    X(DIED, CRASH, "the program died of signal {number} ({signal})") \
    X(VALGRIND_ERROR, CRASH, "Valgrind found an error: {subject}\n{detail}") \
    X(GATE_SHUT, HANG, "the time-out is the scenario's fault: call #{seq} ({call}) was at the gate \"{subject}\", which nothing opened") \
    X(PROGRAM_TIMED_OUT, HANG, "the program was still running after {time}") \
    X(THEN_TIMED_OUT, HANG, "the --then command was still running after {time}") \
    X(TOUCHED, WRONG, "the {kind} {subject} belongs to someone else, and call #{seq} {detail} it") \
    X(FAILED_BY_ITSELF, WRONG, "the program exited {number}, though no rule fired") \
    X(FAILED_UNDISTURBED, WRONG, "the program exited {number}, though the rules that fired only slowed it down") \
    X(FAILURE_UNREPORTED, WRONG, "the program exited 0, though its clean-up had failed (--best-effort accepts that)") \
    X(UNEXPECTED_EXIT, WRONG, "the exit status was {number}, and the scenario expects {detail}") \
    X(UNEXPECTED_OUTPUT, WRONG, "the output does not match the scenario's pattern: {detail}") \
    X(UNEXPECTED_CALLS, WRONG, "{subject} was called {number} time{s}, and the scenario expects {detail}") \
    X(UNEXPECTED_VERDICT, WRONG, "the verdict would be {subject}, and the scenario expects {detail}") \
    X(BLOCKED, BLOCKED, "{number} {kinds} survived, because the rules left no way of removal") \
    X(UNFIRED, UNREACHED, "the rule \"{subject}\" never fired: {number} call{s} matched") \
    X(CREATE_PARKED, UNREACHED, "call #{seq} ({call}) is still parked, and may yet take effect") \
    X(CREATE_WIPED, UNREACHED, "a reset wiped a create that was still parked, and might have leaked") \
    X(NOTHING_MADE, UNREACHED, "the program made nothing, and no rule fired") \
    X(NO_CALLS, UNREACHED, "the program never called the engine")

typedef enum rc_reason_code {
#define X(id, verdict, wording) RC_REASON_##id,
    RC_REASONS(X)
#undef X
} rc_reason_code;
/* clang-format on */

/* A code uses the fields that its wording names. */
typedef struct rc_reason {
    rc_reason_code code;
    uint64_t number; /* a count, a status, a signal or milliseconds */
    uint64_t seq;
    rc_call_type call;
    rc_resource_kind kind;
    const char *subject;
    const char *detail;
} rc_reason;
