/* The rule language:  CALL {"[" KEY=VALUE "]"} ["@" (N | N+ | N..M)] ":" STEP {"," STEP} */
#ifndef RC_SCENARIO_RULE_H
#define RC_SCENARIO_RULE_H

#include <cJSON.h>
#include <stdint.h>

#include "base/error.h"
#include "call/types.h"

#define RC_MAX_RULES 1000

/* X(enum, word, arguments, what it does) */
/* clang-format off */
#define RC_STEP_TYPES(X) \
    X(FAIL, "fail", "[STATUS] ['message']", "ends the call with an error (500 by default)") \
    X(DROP, "drop", "[reset|close|truncate|garbage]", "ends it by breaking the connection") \
    X(HANG, "hang", "", "ends it with no answer, ever") \
    X(APPLY, "apply", "", "lets the effect land now, before the steps that follow") \
    X(DELAY, "delay", "TIME", "waits") \
    X(WAIT, "wait", "event:NAME|CALL|hangup|exit|TIME", "waits for the first of these") \
    X(OPEN, "open", "event:NAME", "raises an event, which stays raised") \
    X(CANCEL, "cancel", "[INT|TERM|HUP]", "signals the program, and goes on once it has settled") \
    X(KILL, "kill", "", "sends SIGKILL to the program's process group") \
    X(ABANDON, "abandon", "", "if the client has hung up, ends the call with no effect") \
    X(CONTAINER, "container", "exit N|vanish|dead|removing", "changes the container from outside") \
    X(PORTS, "ports", "none|null|split", "changes the port bindings in the reply") \
    X(PATCH, "patch", "JSON", "merge-patches the reply") \
    X(STREAM, "stream", "open|cut|flood", "the stream never ends, ends mid-frame, or floods") \
    X(OUTAGE, "outage", "TIME [restart]", "drops all connections and refuses new ones")

typedef enum rc_step_type {
#define X(id, word, arguments, about) RC_STEP_##id,
    RC_STEP_TYPES(X)
#undef X
    RC_STEP_TYPE_COUNT
} rc_step_type;
/* clang-format on */

/* By type, and NULL-terminated. */
extern const char *const rc_step_words[];

typedef enum rc_drop {
    RC_DROP_RESET,
    RC_DROP_CLOSE,
    RC_DROP_TRUNCATE,
    RC_DROP_GARBAGE
} rc_drop;
typedef enum rc_ports {
    RC_PORTS_NONE,
    RC_PORTS_NULL,
    RC_PORTS_SPLIT
} rc_ports;
typedef enum rc_stream {
    RC_STREAM_OPEN,
    RC_STREAM_CUT,
    RC_STREAM_FLOOD
} rc_stream;
typedef enum rc_cancel {
    RC_CANCEL_INT,
    RC_CANCEL_TERM,
    RC_CANCEL_HUP
} rc_cancel;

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
    int variant;    /* rc_drop, rc_ports, rc_stream, rc_cancel, rc_container_change; 1 for `outage
                       restart` */
    int number;     /* a status or an exit code */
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
/* Whether every call that it names goes to Caido. */
bool rc_rule_needs_caido(const rc_rule *rule);
/* Why a step cannot apply to a call, or NULL if it can. */
const char *rc_step_misfit(const rc_step *step, rc_call_type type);
bool rc_step_ends_call(const rc_step *step);
/* Whether it means nothing once the call has ended. */
bool rc_step_needs_call(const rc_step *step);

/* Reads a CALL, which may hold `*`. */
bool rc_call_mask_parse(rc_call_mask *set, const char *pattern, rc_error *error);

#endif
