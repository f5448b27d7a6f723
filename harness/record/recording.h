/* What one run saw inside the containers of a real engine, and the world that is made of it. The
 * relay fills a recording in, which owns all that it points to and keeps its memory bounded. */
#pragma once

#include <stdint.h>

#include "base/buf.h"
#include "base/json.h"
#include "base/vec.h"

/* Of one stream's output, one file, or one reply of a port. */
#define RC_RECORD_TEXT_MAX (64 * RC_KIB)
#define RC_RECORD_WORLD_MAX (512 * RC_KIB)

typedef enum rc_on_term {
    RC_TERM_UNKNOWN,
    RC_TERM_ENDS,
    RC_TERM_IGNORED,
} rc_on_term;

/* A main process or an exec. */
typedef struct rc_seen_process {
    char *exec_id;
    cJSON *argv; /* of an exec */
    bool tty;
    rc_buf output[2]; /* stdout and stderr; `overflowed` if there was more */
    unsigned char frame[8];
    size_t frame_length;
    size_t frame_left;
    uint64_t started_us; /* 0 if it never was */
    uint64_t ended_us;
    bool exited; /* by itself */
    int exit;
    bool not_found;
    bool got_input;
    bool input_ended;
} rc_seen_process;

/* An archive that the program fetched from `path`, or with no bytes a folder that it wrote to. */
typedef struct rc_seen_archive {
    char *path;
    rc_buf tar;
} rc_seen_archive;

/* All that one side of a connection said before the other spoke. */
typedef struct rc_seen_turn {
    bool from_port;
    rc_buf bytes;
} rc_seen_turn;

typedef struct rc_seen_talk {
    int port;
    uint64_t connection;
    rc_vec turns;
    bool cut;
} rc_seen_talk;

typedef struct rc_seen_container {
    char *id;
    cJSON *inspected;
    cJSON *image; /* its inspect; may be NULL */
    bool named;   /* by the program */
    bool output_read;
    bool told_to_end;
    bool unhealthy;
    rc_on_term on_term;
    rc_seen_process main;
    rc_vec execs;
    rc_vec archives;
    rc_vec talks;
} rc_seen_container;

typedef struct rc_recording {
    rc_vec containers;
    size_t bytes;
    bool full; /* something was not kept, for lack of room */
} rc_recording;

rc_recording *rc_recording_new(void);
/* Takes NULL. */
void rc_recording_free(rc_recording *recording);

/* Each gives NULL when the recording is full. */
rc_seen_container *rc_recording_add(rc_recording *recording, const cJSON *inspected);
rc_seen_process *rc_recording_add_exec(rc_recording *recording, rc_seen_container *container,
                                       const char *id, const cJSON *request);
rc_seen_archive *rc_recording_add_archive(rc_recording *recording, rc_seen_container *container,
                                          const char *path);

/* A piece of the stream as the engine sends it: in frames, unless the process has a terminal. */
void rc_recording_output(rc_recording *recording, rc_seen_process *process, const char *data,
                         size_t length);
void rc_recording_archive(rc_recording *recording, rc_seen_archive *archive, const char *data,
                          size_t length);
void rc_recording_port(rc_recording *recording, const char *container, int port,
                       uint64_t connection, bool from_port, const char *data, size_t length);

/* The text of a world file, for the caller to free, without any of `secrets`. Adds to `remarks` a
 * sentence for each thing that the world cannot replay. */
char *rc_recording_world(const rc_recording *recording, const rc_vec *secrets, rc_vec *remarks);
