/* What the relay's files share.
 *
 *   link      one request to the engine, on a connection of its own
 *   query     one of the relay's own requests, over a link
 *   exchange  one of the program's calls, over a link
 *   follow    what a call did to the engine's objects; creates has the calls that make them
 *   inventory those objects, and their entries in the ledger; events marks those that go
 *   tags      the names that the program gives to images; execs, those that it gives up
 *   builds    a build, commit or import; buildkit, the builds on a connection that grpc reads
 *   made      the images that one of those made; images has them all
 *   ports     stands at their published ports; bindings keeps the engine's numbers from the program
 *   recorder  keeps what happens inside them; guard refuses what would outlast the run
 *   review    asks the engine what is left, and at the end removes it */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "ledger/ledger.h"
#include "service/engine.h"

#define RL_KINDS (RC_RESOURCE_VOLUME + 1)

typedef struct rl_link rl_link;
typedef struct rl_relay rl_relay;

/* How to reach the engine. */
typedef struct rl_address {
    uv_loop_t *loop;
    const char *url; /* unix:///PATH */
    const char *path;
    uint64_t timeout_ms; /* how long it may take over one answer */
} rl_address;

/* A wait for calls that are under way. It is all zeroes when idle. */
typedef struct rl_wait {
    rl_relay *relay;
    unsigned flags;
    uint64_t serial;
    uint64_t deadline_us;
    rc_timer *timer;
    rc_callback done;
    void *arg;
} rl_wait;

struct rl_relay {
    rc_engine base;
    rl_address engine;
    rc_ledger *ledger;
    bool keep;
    bool guards;
    bool ports_direct; /* the relay does not stand at published ports */
    rl_wait closing;
    rc_callback closed;
    void *closed_arg;
    /* exchange.c and change.c */
    rc_link exchanges;
    uint64_t last_serial;
    size_t changes;
    /* inventory.c */
    rc_link objects;
    rc_map by_id[RL_KINDS];
    rc_map events_due; /* volumes that we saw go before the engine's event said so */
    size_t prunes;
    rc_map gone_in_prunes[RL_KINDS]; /* the program's own, by what a prune's reply calls them */
    /* execs.c */
    rc_vec execs;
    /* builds.c and images.c */
    size_t builds;
    rc_map destroyed; /* when each container went during a build, by its short id */
    rc_vec images;
    /* ports.c */
    rc_host *host;
    rc_map published; /* rl_published, by container id */
    rc_vec all_published;
    /* recorder.c */
    struct rc_recording *recording; /* may be NULL */
    rc_vec watchers;
    rc_vec questions;
    /* events.c */
    rl_link *events;
    rc_buf event;
    bool missed_events; /* events may have been missed */
    bool podman;        /* known from the first reply that is relayed */
};

/* The engine lists a container's name after a slash, and clients pass it on so. */
static inline const char *rl_without_slash(const char *name)
{
    return name && *name == '/' ? name + 1 : name;
}

/* events.c */
void rl_events_start(rl_relay *relay);
void rl_events_stop(rl_relay *relay);

/* execs.c and tags.c. Here `done` may come from inside. */
/* Takes any call whose client has left before its end. */
void rl_execs_note_hangup(rl_relay *relay, const rc_call *call);
/* The exit status in the engine's description of an exec, or -1 if it has not ended. */
int rl_exec_status(const cJSON *inspected);
void rl_execs_review(rl_relay *relay, rc_callback done, void *arg);
void rl_tags_review(rl_relay *relay, rc_callback done, void *arg);
/* Puts back the names that the program moved, and removes those that it made. */
void rl_tags_sweep(rl_relay *relay, rc_callback done, void *arg);

/* builds.c and images.c. Times are nanoseconds since 1970, and an image's id is its digits. */
/* RFC 3339. 0 for never, or for any other text. */
double rl_time_parse(const char *text);
void rl_builds_on_destroy(rl_relay *relay, const char *container, double time);
/* The program made this image. False if that was known. */
bool rl_images_enter(rl_relay *relay, const char *id, double created);
bool rl_images_has(const rl_relay *relay, const char *id);
void rl_images_sweep(rl_relay *relay, rc_callback done, void *arg);

/* These three are as in rc_engine_ops. */
void rl_serve(rc_engine *engine, rc_call *call);
void rl_change_container(rc_engine *engine, const rc_call *call, rc_container_change change,
                         int code, rc_callback done, void *arg);
void rl_review(rc_engine *engine, bool final, rc_callback done, void *arg);

/* Removes all that the program made. What stays is named in the ledger's error. */
void rl_sweep(rl_relay *relay, rc_callback done, void *arg);
