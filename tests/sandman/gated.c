#include "sandman/gated.h"

#include <stdlib.h>

#include "base/cancel.h"

typedef struct sandbox {
    atomic_int users;
    char id[16];
} sandbox;

gate gates[GATED_CALLS];
static atomic_int open_sandboxes;
static atomic_bool overlapped;

static sandman_code pass(gated_call call, sandbox *box, const sandman_cancel *cancel,
                         const sandman_cancel *closing)
{
    gate *self = &gates[call];
    bool cancelled = false;

    if (box->users++ > 0 && call >= GATED_REMOVE)
        overlapped = true;
    for (const int number = ++self->begun; self->held_from && number >= self->held_from;) {
        if (!cancelled && (sandman_cancel_fired(cancel) || sandman_cancel_fired(closing))) {
            cancelled = true;
            self->cancelled++;
        }
        sm_sleep(2, NULL);
    }
    box->users--;
    return (sandman_code)self->code;
}

static sandman_code gated_open(void **record, void *data, const char *scan_id,
                               const sandman_session_options *options, sandman_error *error)
{
    (void)data, (void)scan_id, (void)options, (void)error;
    const sandman_code code = pass(GATED_OPEN, &(sandbox){0}, NULL, NULL);
    if (code != SANDMAN_OK)
        return code;

    sandbox *box = calloc(1, sizeof *box);
    if (!box)
        return SANDMAN_E_NO_MEMORY;
    snprintf(box->id, sizeof box->id, "box-%d", gates[GATED_OPEN].begun);
    open_sandboxes++;
    *record = box;
    return SANDMAN_OK;
}

static sandman_code gated_start(void *box, const sandman_session_options *options,
                                const sandman_cancel *cancel, sandman_error *error)
{
    (void)options, (void)error;
    return pass(GATED_START, box, cancel, NULL);
}

static sandman_code gated_address(char *address, size_t size, void *box,
                                  const sandman_cancel *cancel, sandman_error *error)
{
    (void)error;
    snprintf(address, size, "127.0.0.1:0"); /* where nothing can listen */
    return pass(GATED_ADDRESS, box, cancel, NULL);
}

static sandman_code gated_exec(int *exit_code, void *box, const sandman_exec_options *options,
                               const sandman_cancel *cancel, const sandman_cancel *closing,
                               sandman_error *error)
{
    (void)options, (void)error;
    *exit_code = 7;
    return pass(GATED_EXEC, box, cancel, closing);
}

static sandman_code gated_check(void *box, const sandman_cancel *cancel, sandman_error *error)
{
    (void)error;
    return pass(GATED_CHECK, box, cancel, NULL);
}

static sandman_code gated_remove(void *box, sandman_error *error)
{
    snprintf(error->message, sizeof error->message, "%s is stuck", ((sandbox *)box)->id);
    return pass(GATED_REMOVE, box, NULL, NULL);
}

static const char *gated_id(void *box)
{
    return gates[GATED_START].code == SANDMAN_OK ? ((sandbox *)box)->id : NULL;
}

static void gated_close(void *box)
{
    pass(GATED_CLOSE, box, NULL, NULL);
    open_sandboxes--;
    free(box);
}

const sandman_backend gated_backend = {.size = sizeof gated_backend,
                                       .name = "gated",
                                       .open = gated_open,
                                       .start = gated_start,
                                       .address = gated_address,
                                       .exec = gated_exec,
                                       .check = gated_check,
                                       .remove = gated_remove,
                                       .id = gated_id,
                                       .close = gated_close};

int gated_set_up(void **state)
{
    static const sandman_backend *const backends[] = {&gated_backend, NULL};

    if (fixture_set_up(state) != 0)
        return -1;

    fixture *f = *state;
    memset(gates, 0, sizeof gates);
    open_sandboxes = 0;
    overlapped = false;
    f->settings.backends = backends;
    f->options.backend = gated_backend.name;
    f->options.caido = SANDMAN_CAIDO_NONE;
    return 0;
}

int gated_tear_down(void **state)
{
    for (gated_call call = 0; call < GATED_CALLS; call++)
        let_go(call);
    fixture_tear_down(state);
    assert_int_equal(open_sandboxes, 0);
    assert_false(overlapped);
    return 0;
}

void hold(gated_call call)
{
    gates[call].held_from = gates[call].begun + 1;
}

void let_go(gated_call call)
{
    gates[call].held_from = 0;
}

void await_count(const atomic_int *counter, int count)
{
    const sm_limit limit = sm_limit_in(DEADLINE_MS, NULL);

    while (*counter < count)
        assert_true(sm_limit_sleep(&limit, 2));
}

void linger(void)
{
    sm_sleep(BRIEF_MS / 4, NULL);
}
