/* The owner's side of the guardian (src/guardian), and what the two say to each other.
 *
 * The guardian's standard input is one end of a packet socket pair. The owner sends a hello, gets
 * one byte back, and then sends a message whenever a container's state changes, and a copy of each
 * of its mount points before that is made. When the owner dies or closes its end, the guardian
 * removes every container that is not gone, releases the mount points that no survivor needs, and
 * exits. */
#pragma once

#include "docker/client.h"
#include "orphans/mount_point.h"
#include "orphans/owner.h"

typedef struct sm_guard_hello {
    char version[16]; /* both sides must come from one release */
    pid_t owner;
    sm_endpoint endpoint;
    sandman_manager_options settings; /* without its pointers */
} sm_guard_hello;

typedef enum sm_guard_event {
    SM_GUARD_UNSENT,   /* there is no such container */
    SM_GUARD_CREATING, /* comes before the create is sent */
    SM_GUARD_CREATED,  /* the create has been answered */
    SM_GUARD_GONE      /* and its mount points have been released */
} sm_guard_event;

typedef struct sm_guard_message {
    sm_guard_event event;
    int api;
    char name[SM_NAME_SIZE];
} sm_guard_message;

typedef struct sm_guard_mount_point {
    char name[SM_NAME_SIZE]; /* of the container */
    sm_mount_point point;
} sm_guard_mount_point;

typedef struct sm_guardian {
    int fd; /* -1 if there is no guardian */
    pid_t owner;
    const sm_client *client;
} sm_guardian;

/* Returns once the guardian is listening. Release it either way. */
sandman_code sm_guardian_start(sm_guardian *guardian, const sm_client *client,
                               sandman_error *error);
/* Any thread may. A guardian that has gone is only logged: the labels still allow reaping. */
void sm_guardian_notify(const sm_guardian *guardian, sm_guard_event event, const char *name);
void sm_guardian_notify_mount_point(const sm_guardian *guardian, const char *name,
                                    const sm_mount_point *point);
void sm_guardian_release(sm_guardian *guardian);
