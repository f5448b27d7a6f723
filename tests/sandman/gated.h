/* A backend whose calls a test can hold, fail and count, to put threads in a chosen order. */
#ifndef TESTS_SANDMAN_GATED_H
#define TESTS_SANDMAN_GATED_H

#include <sandman/backend.h>

#include "sandman/fixture.h"

typedef enum gated_call {
    GATED_OPEN,
    GATED_START,
    GATED_ADDRESS,
    GATED_EXEC,
    GATED_CHECK,
    GATED_REMOVE,
    GATED_CLOSE,
    GATED_CALLS
} gated_call;

typedef struct gate {
    atomic_int begun;
    atomic_int cancelled; /* how many have seen a token fire while they were held */
    atomic_int held_from; /* calls from this one on, counted from 1, wait; 0 lets all go */
    atomic_int code;      /* what they return, when they do */
} gate;

extern gate gates[GATED_CALLS];
extern const sandman_backend gated_backend;

/* A fixture whose sessions use this backend, without Caido. The tear-down checks that each sandbox
 * was closed once, and that none was removed or closed while another call was using it. */
int gated_set_up(void **state);
int gated_tear_down(void **state);
#define GATED_TEST(name) cmocka_unit_test_setup_teardown(name, gated_set_up, gated_tear_down)

/* Holds the calls that are still to come. */
void hold(gated_call call);
void let_go(gated_call call);
void await_count(const atomic_int *counter, int count);
/* Gives other threads time to do what they should not. */
void linger(void);

#endif
