/* One Docker socket with all that stands behind it: the injector, the engine, the services in
 * containers, the ledger and the control API. `run`, `serve` and the C API each drive one. All of
 * it runs on one loop. */
#pragma once

#include "base/inodes.h"
#include "inject/injector.h"
#include "result/judge.h"
#include "scenario/scenario.h"

typedef struct rc_stage rc_stage;

/* What the pointers refer to must outlive the stage. Only the first two are required. */
typedef struct rc_stage_options {
    const char *socket;
    const rc_scenario *scenario;
    const char *second_socket; /* serves the same, and its use shows in the result */
    const rc_vec *faults;      /* rc_rule: they follow the scenario's */
    const rc_vec *allow;       /* strings */
    const rc_vec *forwards;    /* strings: the ports to which a world may forward */
    const cJSON *world;        /* laid over the scenario's */
    const char *engine;        /* a real engine to relay to */
    unsigned checks;           /* RC_CHECK bits, besides the scenario's */
    bool keep;
    bool guards; /* these two are as in rc_engine_options */
    struct rc_recording *recording;
    bool steered;   /* as in rc_engine_options */
    bool remembers; /* what a reset wipes still counts in the verdict */
    rc_signaller program;
    rc_call_watcher watcher;
} rc_stage_options;

/* The relay to a real engine, or the fake. */
const rc_engine_ops *rc_stage_engine(bool real);

/* NULL on error. The loop must then still be run to its end. */
rc_stage *rc_stage_open(uv_loop_t *loop, const rc_stage_options *options, rc_error *error);
/* Frees the stage, and then calls `done`, unless it is NULL, with the harness's own first failure
 * or NULL. Nothing of the stage is then left on the loop. */
void rc_stage_close(rc_stage *stage, void (*done)(void *arg, const char *error), void *arg);

/* A reset replaces both, so neither may be kept. */
rc_injector *rc_stage_injector(const rc_stage *stage);
rc_ledger *rc_stage_ledger(const rc_stage *stage);

/* Whether the options or the scenario ask for this kind to be checked. */
bool rc_stage_checks(const rc_stage *stage, rc_resource_kind kind);

/* Adds all of the rules, which are strings, or none. */
bool rc_stage_add_rules(rc_stage *stage, const rc_vec *rules, rc_error *error);
bool rc_stage_allow(rc_stage *stage, const char *allowance, rc_error *error);
/* A new result with only what has happened so far, and no verdict. */
rc_result *rc_stage_history(const rc_stage *stage);

/* Tells of each new connection: who made it, or 0 if that is not known. NULL ends that. */
void rc_stage_watch_connections(rc_stage *stage, void (*tell)(void *arg, pid_t pid), void *arg);

/* One process, as a holder of connections. */
typedef struct rc_holder {
    pid_t pid;
    rc_inodes sockets;
    rc_inodes inherited; /* these do not count */
    bool uncertain;      /* is set if a held connection may or may not be its own */
} rc_holder;

/* The connections that it holds now, as the survivors of a new result. */
rc_result *rc_stage_sockets_of(rc_stage *stage, rc_holder *holder);
/* Enters them as leaks. */
void rc_stage_held_at_exit(rc_stage *stage, const rc_result *held, const char *who);

/* Whether the program seems to be stuck on a guess. */
bool rc_stage_is_stalled(rc_stage *stage);

/* Exit closes every socket, so a checkpoint proves nothing from now on. */
void rc_stage_program_ended(rc_stage *stage);
/* Handles all that has arrived and brings the ledger up to date. With `final`, every wait and
 * outage ends and parked requests land. `done` comes from the loop. */
void rc_stage_drain(rc_stage *stage, bool final, rc_callback done, void *arg);

/* A verdict takes three steps: examine, add what the caller saw, judge. With `hung`, what survived
 * is no leak. The caller frees the result. */
rc_result *rc_stage_examine(const rc_stage *stage, bool hung);
/* Adds the connections that are held at this moment. */
void rc_stage_examine_sockets(rc_stage *stage, rc_result *result);
/* By the scenario and the allowances, and by `more`, which may be NULL and has neither. */
void rc_stage_judge(const rc_stage *stage, rc_result *result, const rc_criteria *more);
