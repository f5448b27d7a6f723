/* Reading the engine's JSON replies. Each function takes any bytes at all. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define SM_ID_SIZE 65
#define SM_ADDRESS_SIZE 64

/* The `message` of an error reply, or else the start of the bytes, as one printable line. */
void sm_read_message(char *message, size_t size, const void *bytes, size_t length);

/* The y of each 1.y that the engine serves. `oldest` is 0 if it does not say. */
bool sm_read_version(int *oldest, int *newest, const void *bytes, size_t length);

/* The `Id` of something that was created. Leaves `id` alone on failure. */
bool sm_read_id(char id[SM_ID_SIZE], const void *bytes, size_t length);
/* Whether the text is fit to be put in a URL as an id. */
bool sm_is_id(const char *text);

typedef struct sm_container_state {
    bool gone; /* the engine knows no such container */
    bool running;
    bool removing;
    int exit_code;
    char address[SM_ADDRESS_SIZE]; /* Caido's HOST:PORT, or "" if there is none yet */
} sm_container_state;

/* With a `network`, the address is the container's own; with "", that of a published port. */
bool sm_read_container(sm_container_state *state, const char *network, const void *bytes,
                       size_t length);

typedef struct sm_image_config {
    bool known;
    char entrypoint[256]; /* its program; "" if it has none, or one that cannot see the command */
    char user[256];       /* NAME or NAME:GROUP, by name or number; "" for root */
} sm_image_config;

/* From the inspection of an image or of a container. */
bool sm_read_image_config(sm_image_config *config, const void *bytes, size_t length);

typedef enum sm_exec_phase {
    SM_EXEC_UNSTARTED,
    SM_EXEC_RUNNING,
    SM_EXEC_ENDED
} sm_exec_phase;

typedef struct sm_exec_state {
    sm_exec_phase phase;
    bool has_process; /* an exec counts as running a little before it has one */
    int exit_code;
} sm_exec_state;

bool sm_read_exec(sm_exec_state *state, const void *bytes, size_t length);
