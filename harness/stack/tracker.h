/* Finds the stacks of one run's calls as they arrive. It lives in the run's supervisor.
 *
 *   rc_tracker_new -> rc_tracker_see, for each call -> rc_tracker_hand_over -> rc_tracker_free */
#pragma once

#include "result/result.h"
#include "wire/conn.h"

typedef struct rc_tracker rc_tracker;

typedef struct rc_tracker_options {
    const char *folder; /* the run's */
    rc_call_id locate;  /* as in rc_job */
    /* As in rc_question. */
    const char *(*output)(void *arg);
    void *arg;
} rc_tracker_options;

/* Also tells the hooks, through this process's environment, where they are to write. */
rc_tracker *rc_tracker_new(const rc_tracker_options *options);
/* Takes NULL. */
void rc_tracker_free(rc_tracker *tracker);

/* True if this was the call to be located. */
bool rc_tracker_see(rc_tracker *tracker, rc_conn *conn, const rc_request *request,
                    const rc_entry *call);
/* Moves the stacks into a result that has been judged. Only where a report could show them do they
 * get their source lines. */
void rc_tracker_hand_over(rc_tracker *tracker, rc_result *result);
