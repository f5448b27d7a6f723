/* The rule language:  CALL {"[" KEY=VALUE "]"} ["@" (N | N+ | N..M)] ":" STEP {"," STEP} */
#pragma once

#include <cJSON.h>
#include <stdint.h>

#include "base/error.h"
#include "call/capabilities.h"
#include "call/types.h"

#define RC_MAX_RULES 1000

/* A step's variants: X(enum, word, usage of its argument, rc_capability that it needs). Where the
 * word may be left out, the first is the default. */
/* clang-format off */
#define RC_DROPS(X, OR) \
    X(RC_DROP_RESET, "reset", "", 0) OR X(RC_DROP_CLOSE, "close", "", 0) OR \
    X(RC_DROP_TRUNCATE, "truncate", "", 0) OR X(RC_DROP_GARBAGE, "garbage", "", 0)
#define RC_PORT_CHANGES(X, OR) \
    X(RC_PORTS_NONE, "none", "", 0) OR X(RC_PORTS_NULL, "null", "", 0) OR \
    X(RC_PORTS_SPLIT, "split", "", RC_CAN_SECOND_PORT)
#define RC_STREAM_FAULTS(X, OR) \
    X(RC_STREAM_OPEN, "open", "", 0) OR X(RC_STREAM_CUT, "cut", "", 0) OR \
    X(RC_STREAM_FLOOD, "flood", "", 0)
#define RC_CANCELS(X, OR) \
    X(RC_CANCEL_INT, "INT", "", 0) OR X(RC_CANCEL_TERM, "TERM", "", 0) OR \
    X(RC_CANCEL_HUP, "HUP", "", 0)

typedef enum rc_drop { RC_DROPS(RC_VARIANT_ID, ) } rc_drop;
typedef enum rc_ports { RC_PORT_CHANGES(RC_VARIANT_ID, ) } rc_ports;
typedef enum rc_stream { RC_STREAM_FAULTS(RC_VARIANT_ID, ) } rc_stream;
typedef enum rc_cancel { RC_CANCELS(RC_VARIANT_ID, ) } rc_cancel;

#define RC_VARIANT_USAGE(id, word, argument, needs) word argument
#define RC_ONE_OF(variants) variants(RC_VARIANT_USAGE, "|")

/* X(enum, word, arguments, what it does). step.c has a row for each: its syntax and its needs. */
#define RC_STEP_TYPES(X) \
    X(FAIL, "fail", "[STATUS] ['message']", "ends the call with an error (500 by default)") \
    X(DROP, "drop", "[" RC_ONE_OF(RC_DROPS) "]", "ends it by breaking the connection") \
    X(HANG, "hang", "", "ends it with no answer, ever") \
    X(APPLY, "apply", "", "lets the effect land now, before the steps that follow") \
    X(DELAY, "delay", "TIME", "waits") \
    X(WAIT, "wait", "event:NAME|CALL|hangup|exit|TIME", "waits for the first of these") \
    X(OPEN, "open", "event:NAME", "raises an event, which stays raised") \
    X(CANCEL, "cancel", "[" RC_ONE_OF(RC_CANCELS) "]", "signals the program, and goes on once it has settled") \
    X(KILL, "kill", "", "sends SIGKILL to the program's process group") \
    X(ABANDON, "abandon", "", "if the client has hung up, ends the call with no effect") \
    X(CONTAINER, "container", RC_ONE_OF(RC_CONTAINER_CHANGES), "changes the container from outside") \
    X(PORTS, "ports", RC_ONE_OF(RC_PORT_CHANGES), "changes the port bindings in the reply") \
    X(PATCH, "patch", "JSON", "merge-patches the reply") \
    X(STREAM, "stream", RC_ONE_OF(RC_STREAM_FAULTS), "the stream never ends, ends mid-frame, or floods") \
    X(OUTAGE, "outage", "TIME [restart]", "drops all connections and refuses new ones") \
    X(BUILD, "build", "fail [N]", "fails a build at its step N, or at its last RUN") \
    X(EXEC, "exec", "exit N", "the command does nothing, and exits with that code")

typedef enum rc_step_type {
#define X(id, word, arguments, about) RC_STEP_##id,
    RC_STEP_TYPES(X)
#undef X
    RC_STEP_TYPE_COUNT
} rc_step_type;
/* clang-format on */

/* By type, and NULL-terminated. */
extern const char *const rc_step_words[];

typedef struct rc_call_mask {
    bool has[RC_CALL_TYPE_COUNT];
} rc_call_mask;

/* What opens a `wait`. */
typedef struct rc_gate {
    rc_vec events; /* names */
    rc_call_mask calls;
    bool on_call;
    bool on_hangup;
    bool on_exit;
    bool on_time;
} rc_gate;

typedef struct rc_step {
    rc_step_type type;
    char *spelling; /* canonical */
    unsigned needs; /* of the engine: one rc_capability, or 0 */
    int variant;    /* one of the step's own enum; 1 for `outage restart` */
    int number;     /* a status or an exit code */
    bool on_events; /* a `stream` in a rule for system.events alone */
    uint64_t ms;
    char *text; /* a message or an event's name; may be NULL */
    cJSON *patch;
    rc_gate *gate;
} rc_step;

typedef struct rc_condition {
    char *key;
    char *value;
    bool is_flag;
} rc_condition;

typedef struct rc_rule {
    char *spelling; /* canonical: parsing it gives the same rule */
    rc_call_mask calls;
    rc_vec conditions; /* rc_condition */
    uint64_t first;    /* the matches that it fires on, counted from 1 */
    uint64_t last;     /* UINT64_MAX for no upper count */
    rc_vec steps;      /* rc_step */
} rc_rule;

/* NULL on error, whose text gives the column and the nearest valid word. */
rc_rule *rc_rule_parse(const char *text, rc_error *error);
/* Parses a rule and appends it to a list, which holds at most RC_MAX_RULES. */
bool rc_rules_add(rc_vec *rules, const char *text, rc_error *error);
/* Takes an rc_rule, or NULL. */
void rc_rule_free(void *rule);

bool rc_rule_matches(const rc_rule *rule, rc_call_type type, const rc_request *request);
bool rc_rule_has_step(const rc_rule *rule, rc_step_type type);
/* Refuses a rule that needs more of an engine than these capabilities. */
bool rc_rule_suits_engine(const rc_rule *rule, unsigned capabilities, rc_error *error);
bool rc_step_fits(const rc_step *step, rc_call_type type);
bool rc_step_ends_call(const rc_step *step);
/* Whether it means nothing once the call has ended. */
bool rc_step_needs_call(const rc_step *step);

/* Whether each of the calls has one of these flags. */
bool rc_call_mask_all(const rc_call_mask *set, unsigned flags);
/* Reads a CALL, which may hold `*`. */
bool rc_call_mask_parse(rc_call_mask *set, const char *pattern, rc_error *error);
