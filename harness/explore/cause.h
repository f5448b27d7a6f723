/* Why a run failed, as far as its result shows. */
#pragma once

#include "base/error.h"
#include "result/result.h"

/* What in the code tells two bugs of one cause apart. */
typedef enum rc_grouping {
    RC_BY_TRACE,   /* nothing: the cause's key is all there is */
    RC_BY_ESCAPE,  /* where the survivor was made, and the function that the fault escaped from */
    RC_BY_MAKER,   /* where the survivor was made */
    RC_BY_REMOVER, /* the function that tried to remove it */
    RC_BY_CALLER,  /* the function that made the faulted call */
} rc_grouping;

/* X(enum, start of the key, grouping, what usually fixes it) */
/* clang-format off */
#define RC_CAUSES(X) \
    X(NO_CLEAN_UP, "leak/no-clean-up", ESCAPE, "Put all that follows the create under a finally, defer or trap that removes it.") \
    X(LEFT_OUT, "leak/left-out", ESCAPE, "Remove it in the clean-up too, whether or not the steps before that succeed.") \
    X(ENDS_ON_SIGINT, "leak/ends-on-SIGINT", ESCAPE, "Clean up on Ctrl-C as on an error: use finally or a signal handler, as a catch for errors does not see it.") \
    X(ENDS_ON_SIGTERM, "leak/ends-on-SIGTERM", ESCAPE, "Handle SIGTERM as you handle Ctrl-C.") \
    X(ENDS_ON_SIGKILL, "leak/ends-on-SIGKILL", TRACE, "Label what you make, and have another process, or the next start, remove it.") \
    X(UNKNOWN_OUTCOME, "leak/unknown-outcome", MAKER, "Choose a name first, and remove by that name in a clean-up that covers the create too.") \
    X(TOO_EARLY, "leak/too-early", MAKER, "Wait for the create's answer before you clean up, or keep removing until it has landed.") \
    X(INTERRUPTED, "leak/interrupted", REMOVER, "Shield the clean-up from signals and cancellation until it is done.") \
    X(GIVES_UP, "leak/gives-up", REMOVER, "Try the removal a few times, with force, and take 404 as done.") \
    X(IMAGE_LEFT_OUT, "leak/image/left-out", ESCAPE, "Remove the image in the clean-up, whether or not the steps before that succeed.") \
    X(IMAGE_UNKNOWN_OUTCOME, "leak/image/unknown-outcome", MAKER, "Choose a tag beforehand, and remove by that tag even if the call fails.") \
    X(IMAGE_GIVES_UP, "leak/image/gives-up", REMOVER, "Try the removal a few times, and take 404 as done.") \
    X(SOCKET, "leak/socket", TRACE, "Close the client on every way out.") \
    X(EXEC, "leak/exec", ESCAPE, "Signal the command, or stop its container: closing the stream does not end it.") \
    X(FILE, "leak/file", TRACE, "Remove temporary files on every way out.") \
    X(PROCESS, "leak/process", TRACE, "Stop each child process, and wait for it, on every way out.") \
    X(MEMORY, "leak/memory", TRACE, "Free it on the error path too.") \
    X(DESCRIPTOR, "leak/descriptor", TRACE, "Close it on the error path too.") \
    X(GAP, "unreached/gap", TRACE, "Search with --engine, where a real engine answers that call.") \
    X(BYSTANDER, "wrong/bystander", CALLER, "Choose what to remove by an id, or by a label that only this run uses.") \
    X(UNREPORTED, "wrong/unreported", REMOVER, "Exit with an error when a removal fails, or accept this with --best-effort.") \
    X(FAILS, "wrong/fails", TRACE, "Read the program's output: it failed for no reason that the faults give.") \
    X(HANG, "hang", CALLER, "Give each call and each poll a deadline.") \
    X(CRASH, "crash", CALLER, "Check that call's result before you use it.")

typedef enum rc_cause_code {
#define X(id, key, grouping, fix) RC_CAUSE_##id,
    RC_CAUSES(X)
#undef X
    RC_CAUSE_COUNT
} rc_cause_code;
/* clang-format on */

typedef struct rc_cause {
    rc_cause_code code;
    rc_grouping grouping; /* mostly that of the code */
    const char *fix;      /* the same */
    char key[160]; /* such as "leak/no-clean-up/container.start"; it holds no id, name or count */
    char effect[240]; /* for people: "the program skips its clean-up, and leaves a container" */
    bool general;     /* it holds for nearly any program */
    bool sudden;      /* a signal ended the program, which made no call after it */
    rc_resource_kind kind;
    rc_call_type made_by;
    /* Calls, each by its seq, or 0. */
    uint64_t made;    /* that made the survivor, or with none the first thing that was made */
    uint64_t fault;   /* whose failure the program did not get over */
    uint64_t remade;  /* the last of the same kind as `made` after that, up to the fault */
    uint64_t removal; /* the last try at removing it; with no fault or try, the last call */
} rc_cause;

/* Takes a run that failed, and gives at least one rc_cause, each to be released with free(). */
rc_vec rc_causes_of(const rc_result *result);

const char *rc_cause_stem(rc_cause_code code);
rc_grouping rc_cause_grouping(rc_cause_code code);
const char *rc_cause_fix(rc_cause_code code);

/* Appends the causes that a value of --ignore names, as strings to be freed. Each is a key or the
 * start of some, up to a slash. */
bool rc_cause_names_parse(rc_vec *names, const char *list, rc_error *error);
bool rc_cause_is_named(const rc_cause *cause, const rc_vec *names);
