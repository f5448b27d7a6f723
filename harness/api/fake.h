/* A stage on a thread of its own, and the commands that other threads send it. Only that thread
 * survives running out of memory, so nothing may call rc_alloc or cJSON outside a command. */
#pragma once

#include <pthread.h>
#include <reapcheck/reapcheck.h>

#include "base/list.h"
#include "base/map.h"
#include "result/result.h"
#include "stage/stage.h"

#define RC_NO_MEMORY "the fake ran out of memory, and has stopped"

struct reapcheck {
    reapcheck_options options;
    rc_scenario *scenario;
    cJSON *world;
    char *folder;
    char *docker_host;
    rc_map descriptors; /* those open at the start */
    bool descriptors_known;
    rc_stage *stage;
    uv_loop_t loop;
    uv_async_t wakeup;
    pthread_t thread;
    pthread_mutex_t lock; /* guards what follows, and each command's `finished` */
    pthread_cond_t progress;
    rc_link commands;
    bool out_of_memory;
};

typedef struct rc_api_command {
    rc_link link;
    reapcheck *fake;
    /* Runs on the fake's thread, and calls rc_command_finish then or later. */
    void (*run)(struct rc_api_command *command);
    const char *text;
    rc_awaited awaited;
    rc_error error;
    void *result;
    long number;
    bool good;
    bool finished;
} rc_api_command;

/* Blocks until the command is finished. Returns 0 if it went well, or else -1 with `error` set. */
int rc_command_send(reapcheck *fake, rc_api_command *command, reapcheck_error *error);
void rc_command_finish(rc_api_command *command, bool good);

/* The descriptors that this process has opened since some moment. */

/* Adds what each descriptor that is not the harness's refers to, by its number. The values are to
 * be freed. False if /proc cannot be read. */
bool rc_descriptors_list(rc_map *open_fds);
/* Adds as leaks the descriptors that are open now and were not then. */
void rc_descriptors_examine(const rc_map *then, rc_result *result);
