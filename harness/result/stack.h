/* Where in the program's code a call came from. */
#pragma once

#include <stdint.h>

#include "base/vec.h"
#include "call/types.h"

/* The nth call of a kind in a run, from 1. With 0 it names none. */
typedef struct rc_call_id {
    rc_call_type type;
    uint64_t nth;
} rc_call_id;

typedef struct rc_frame {
    const char *file; /* absolute, where that is known */
    /* The same in every checkout and version: under the project's top for the program's own code,
     * and from the package's name on for a library's. */
    const char *module;
    const char *function;
    const char *source; /* the text of the line; may be NULL */
    unsigned line;
    bool is_library; /* installed code, and not the program's own */
} rc_frame;

/* X(enum, wording): why a stack has no frames. Only report/ reads the wording. */
/* clang-format off */
#define RC_STACK_LACKS(X) \
    X(NONE, "") \
    X(UNKNOWN_RUNTIME, "reapcheck cannot read the stacks of its kind of program") \
    X(ALL_FOLDED, "its stack had only frames of the runtime and of HTTP libraries") \
    X(GONE, "it had ended, or is not one of the run's") \
    X(IN_CONTAINER, "the call came from inside a container") \
    X(PYTHON_UNSEEN, "its Python ignored or lost PYTHONPATH, or went around its socket and subprocess modules") \
    X(NO_DEBUG_INFO, "it has no debug information; build it with -g") \
    X(NO_LIBDW, "reading its stack needs libdw.so.1, from elfutils") \
    X(NO_PTRACE, "ptrace was refused: it is forbidden here, or the process has a debugger") \
    X(UNDER_VALGRIND, "it runs under a Valgrind of its own; use --valgrind instead") \
    X(EVENT_LOOP, "it waited in an event loop, so the caller was on no thread's stack") \
    X(NOT_WAITING, "it was not waiting for the reply, or for the child that made the call") \
    X(NO_DUMP, "Go's runtime did not list its goroutines; the program may have reset GOTRACEBACK") \
    X(NODE_UNSEEN, "its Node ignored or lost NODE_OPTIONS, or went around its net and child_process modules") \
    X(BASH_UNSEEN, "its bash ran no script file, or lost BASH_ENV, the DEBUG trap or the command's environment") \
    X(OTHER_SHELL, "only bash can tell its lines; run the script with bash to see them") \
    X(RERUNS_SPENT, "too many other calls needed a rerun") \
    X(NOT_REPEATED, "the call did not come again in a rerun")
/* clang-format on */

typedef enum rc_stack_lack {
#define X(id, wording) RC_STACK_LACK_##id,
    RC_STACK_LACKS(X)
#undef X
} rc_stack_lack;

typedef struct rc_stack {
    uint64_t seq;        /* of its call */
    const char *process; /* the name of the process that made the call; may be NULL */
    /* rc_frame, innermost first. Those of the runtime, and of HTTP and API clients, are left out.
     */
    rc_vec frames;
    rc_stack_lack lack;
} rc_stack;

/* How many of the innermost frames are at the same lines in both, and whether all are. NULL is like
 * no other. */
size_t rc_stacks_count_alike(const rc_stack *one, const rc_stack *other);
bool rc_stacks_are_alike(const rc_stack *one, const rc_stack *other);
