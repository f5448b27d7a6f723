/* What the fake engine holds. Each kind of thing has a header of its own for what can be done to
 * it, and routes.h lists the calls. */
#ifndef RC_DOCKER_STATE_H
#define RC_DOCKER_STATE_H

#include "base/map.h"
#include "docker/index.h"
#include "docker/names.h"
#include "docker/process.h"
#include "ledger/ledger.h"
#include "service/engine.h"

#define DK_EVENTS_KEPT 256
#define DK_MISSES_KEPT 32
#define DK_HOSTS 65536

typedef struct dk_engine {
    rc_engine base;
    rc_host *host;
    rc_ledger *ledger;
    const cJSON *world;
    int api_min;
    int api_max; /* also says which release the engine behaves like */
    uint64_t random;
    rc_origin origin; /* of what is being made */

    rc_link containers; /* oldest first, like the other lists */
    dk_index container_ids;
    rc_map container_names;
    unsigned made;
    rc_link stops; /* the waits of stops and restarts */

    dk_index exec_ids;
    rc_link ended_execs;
    size_t ended_exec_count;

    rc_link images;
    dk_index image_ids;
    rc_map image_tags;
    rc_map absent_images;         /* references that have been deleted */
    char *misses[DK_MISSES_KEPT]; /* names that were lately inspected as containers, in vain */
    size_t miss_count;
    rc_link pulls;

    rc_link networks;
    dk_index network_ids;
    rc_map network_names; /* an old engine lets names repeat: this has one of them */
    unsigned subnets;
    unsigned last_host;
    uint8_t hosts_used[DK_HOSTS / 8]; /* the low half of an address is unique over all networks */

    rc_link volumes;
    rc_map volume_names;

    struct dk_event *events[DK_EVENTS_KEPT];
    uint64_t event_count;
    rc_link subscribers;

    rc_link uploads;
    size_t file_bytes;
} dk_engine;

typedef struct dk_image {
    dk_id id;
    rc_link link;
    rc_vec tags;
    const cJSON *spec; /* the world's entry, or NULL */
    cJSON *config;
    size_t users;
    bool deleted; /* by force, and kept for the containers that still use it */
} dk_image;

typedef struct dk_network {
    dk_id id;
    rc_link link;
    rc_resource *resource; /* NULL for a predefined one */
    char *name;
    bool name_repeats; /* then the name finds neither network */
    const char *driver;
    cJSON *config;
    int64_t created;
    int subnet; /* 127.subnet.0.0/16, or 0 if it gives no addresses */
    rc_link endpoints;
} dk_network;

typedef struct dk_volume {
    rc_link link;
    rc_resource *resource;
    char *name;
    cJSON *labels;
    cJSON *options;
    int64_t created;
    bool anonymous;
    size_t users;
} dk_volume;

/* The order is that of dk_state_names. */
typedef enum dk_state {
    DK_CREATED,
    DK_RUNNING,
    DK_PAUSED,
    DK_RESTARTING, /* between two runs under a restart policy */
    DK_EXITED,
    DK_DEAD
} dk_state;

typedef struct dk_container {
    dk_id id;
    dk_engine *engine;
    rc_link link;
    rc_resource *resource;
    char *name;
    dk_image *image;
    cJSON *config;
    cJSON *host_config;
    cJSON *argv;
    const cJSON *command; /* in argv, past the image's own entrypoint */
    bool auto_remove;
    bool staged;       /* from the world: its command is not run */
    bool doomed;       /* the next delete gets 409, and then it vanishes */
    bool stay_stopped; /* a call has ended it, which overrides the restart policy */

    dk_state state;
    int exit_code;
    char *error;
    int pid;
    int64_t created;
    int64_t started;
    int64_t finished;
    int restart_count;
    uint64_t backoff_ms;
    rc_timer *backoff;

    dk_process *process; /* while running or paused */
    dk_console console;
    rc_link waits;
    rc_link execs; /* those that have not ended */
    rc_link ended_execs;
    rc_vec mounts;    /* dk_mount */
    rc_vec endpoints; /* dk_endpoint */
    rc_vec bindings;  /* dk_binding, while it has a process */
    rc_map paths;     /* the uploaded files, by path and in order */
    rc_vec files;
} dk_container;

typedef struct dk_mount {
    const char *type; /* a literal */
    char *source;     /* of a bind */
    char *target;
    char *mode;
    dk_volume *volume;
    bool named; /* the volume was asked for by name, so a delete never takes it along */
    bool read_only;
} dk_mount;

/* A container's place in a network. It is active, and holds the network, only while it runs. */
typedef struct dk_endpoint {
    dk_container *container;
    char *name;
    dk_id network_id; /* empty until it has first been active */
    cJSON *settings;
    dk_network *network; /* the rest is set while it is active */
    rc_link link;
    dk_id id;
    unsigned host;
    rc_vec listeners; /* rc_port */
} dk_endpoint;

/* The API version that a call is served in. */
int dk_api(const dk_engine *engine, const rc_call *call);
/* The status for those mistakes of a client that an old engine takes for its own. */
int dk_bad_request(const dk_engine *engine);
/* 0 for NULL: the change is not the program's. */
uint64_t dk_seq(const rc_call *call);

#endif
