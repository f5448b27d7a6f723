/* What the stage's files share. */
#pragma once

#include "base/map.h"
#include "ledger/internal.h"
#include "stage/clients.h"
#include "stage/stage.h"
#include "wire/server.h"

#define RC_ENGINE_SERVICE "docker"
#define RC_CONTROL_PREFIX "/_reapcheck/"

struct rc_stage {
    rc_host host; /* first, so that the engine's callbacks find the stage */
    rc_stage_options options;
    cJSON *world;
    rc_server *server;
    rc_listener *listener;
    rc_listener *second_listener;
    bool used_second_socket;
    rc_timer *outage;
    uint64_t outage_end_us;
    rc_link jobs;
    rc_timer *job_timer;
    bool program_ended;
    bool met_taken_port;
    rc_result *earlier; /* the run that the last reset wiped, if it is remembered */
    uint64_t seq_at_reset;
    bool excused_socket; /* the latest look passed over one from before a reset */
    void (*tell_connection)(void *arg, pid_t pid);
    void *tell_arg;
    /* A reset replaces these, and the ledger. */
    rc_injector *injector;
    rc_engine *engine; /* NULL meanwhile */
    rc_vec allow;
    rc_map inner_ports; /* an rc_vec of them for each container id */
    rc_map fixed_ports;
    rc_link ports;          /* rc_port */
    rc_result *checkpoints; /* its survivors: what they have found */
    rc_map checkpointed;    /* the same, by identity */
    rc_clients clients;
    bool sockets_checked;
    bool checkpoint_late; /* the latest came after a client's exit */
};

/* stage.c */
/* Makes what a reset replaces, but for the ledger. */
bool rc_stage_open_parts(rc_stage *stage, rc_error *error);
/* Frees it, once the engine has closed. */
void rc_stage_free_parts(rc_stage *stage);
void rc_stage_end_outage(void *stage);
void rc_stage_free(rc_stage *stage);

/* jobs.c */
/* Waits, as after a signal, until the program's threads sleep. */
void rc_stage_await_idle(rc_stage *stage, rc_callback done, void *arg);
/* Goes back to how the stage began. Connections stay. */
void rc_stage_reset(rc_stage *stage, rc_callback done, void *arg);

/* host.c */
void rc_host_init(rc_host *host, uv_loop_t *loop);
void rc_host_serve(void *arg, const rc_service *service, rc_call *call);
int rc_host_second_port(void *stage, const char *container, int container_port);
void rc_host_cut(void *stage, uint64_t connection, bool reset);
bool rc_host_is_quiet(void *stage);
void rc_host_clear(rc_stage *stage);

/* checkpoint.c */
/* The connections that are held now, as the survivors of a new result. */
rc_result *rc_stage_held_sockets(rc_stage *stage);
/* Enters them as leaks. */
void rc_stage_checkpoint(rc_stage *stage, const rc_result *held);
/* The kinds besides sockets that a checkpoint can judge, as RC_CHECK bits, from a list such as
 * "containers,networks". */
bool rc_checkpoint_kinds_parse(unsigned *kinds, const char *list, rc_error *error);
/* Enters as leaks what is alive of these kinds and neither allowed nor blocked, and gives those as
 * the survivors of a new result. */
rc_result *rc_stage_checkpoint_kinds(rc_stage *stage, unsigned kinds);
/* Adds what has been entered to a result that has the ledger's survivors. */
void rc_stage_add_checkpointed(const rc_stage *stage, rc_result *result);

/* examine.c */
/* Adds the ledger's survivors of these kinds, which are RC_CHECK bits. */
void rc_stage_list_alive(const rc_stage *stage, rc_result *result, unsigned kinds);

/* control.c: takes over the connection and the request's contents. */
void rc_control_serve(rc_stage *stage, rc_conn *conn, rc_request *request);
