/* Runs scenarios side by side, each in a supervisor process of its own. */
#pragma once

#include <stdint.h>

#include "result/result.h"
#include "scenario/scenario.h"

#define RC_DEFAULT_GRACE_MS 5000
#define RC_DEFAULT_TIMEOUT_MS(valgrind) ((valgrind) ? 300000U : 30000U)
#define RC_DEFAULT_CEILING_MS(valgrind) ((valgrind) ? 600000U : 180000U)

/* What all the runs of one command share. */
typedef struct rc_run_options {
    char *const *argv;  /* the program, or NULL for the built-in driver */
    const char *self;   /* how this command was called, for replay lines */
    const char *driver; /* the built-in driver's path */
    unsigned jobs;      /* 0: one busy run a core, and more while runs only wait */
    uint64_t timeout_ms;
    uint64_t ceiling_ms; /* how far that limit may move for a program that polls; 0 if it is hard */
    uint64_t grace_ms;
    unsigned checks; /* RC_CHECK bits */
    bool valgrind;
    bool best_effort;
    bool faults_may_miss; /* beside a scenario's own rules, those of --fault need not fire */
    bool keep;
    bool no_stacks;
    bool is_compiled;            /* the program is, so only its locating runs look for stacks */
    bool guards;                 /* the relay lets nothing through that would outlast the run */
    bool records;                /* the result gets a world */
    bool redirect;               /* default socket paths lead to the run */
    bool needs_redirect;         /* so replay lines must ask for it */
    bool ends_at_stall;          /* a run that is stuck on a guess ends early, as a hang */
    const rc_result *fault_free; /* what survived in it may survive again; may be NULL */
    const struct rc_warm *warm;  /* NULL: all runs are cold */
    const char *then;
    const char *engine;
    const char *world_reference;
    const char *assumed; /* the text of --assume */
    cJSON *world;        /* of both */
    rc_vec allow;        /* strings */
    rc_vec forwards;     /* strings: from --allow-forward */
    rc_vec faults;       /* rc_rule: from --fault; they follow each scenario's own */
} rc_run_options;

/* One run. */
typedef struct rc_job {
    const rc_scenario *scenario;
    void *tag;
    bool cold; /* the program is started afresh, even where a warm one could be forked */
    /* If it names a call, this is a locating run, which may disturb the program and is given up at
     * that call. Its verdict means nothing. It has a stack for that call if the call came, and for
     * as many earlier ones as could be had on the way. */
    rc_call_id locate;
} rc_job;

/* Where the pool gets its work. The callbacks come from inside rc_pool_run. */
typedef struct rc_work {
    /* The next job, whose scenario must stay valid until it is done, or is NULL if there is none
     * for now. It is asked again after each run. The pool ends when it has none and none is
     * running. */
    rc_job (*next)(void *arg);
    /* Takes over the result, which has been judged. */
    void (*done)(void *arg, void *tag, rc_result *result);
    /* May be NULL. Comes about ten times a second. False stops the pool. */
    bool (*tick)(void *arg);
    void *arg;
} rc_work;

typedef struct rc_pool_end {
    int signal;   /* SIGINT, SIGTERM or SIGHUP if one stopped it, or else 0 */
    bool stopped; /* runs were cut short, by a signal or by `tick`; they get no `done` */
} rc_pool_end;

/* Returns once no process, socket or folder of any run is left. It handles those three signals
 * meanwhile, so it is for the command alone. False if a run could not be started at all. */
bool rc_pool_run(rc_pool_end *end, const rc_run_options *options, const rc_work *work,
                 rc_error *error);

/* The same for one run. NULL if it could not be started, or a signal stopped it. */
rc_result *rc_run_once(rc_pool_end *end, const rc_run_options *options, const rc_job *job,
                       rc_error *error);

/* The command that repeats one run, for a result to own. */
rc_replay rc_replay_of(const rc_run_options *options, const rc_scenario *scenario);
/* Its `options` alone. The caller frees them. */
char *rc_replay_options(const rc_run_options *options, const rc_scenario *scenario);
