/* A scenario: the rules of one run, and what is expected of it. */
#pragma once

#include "base/doc.h"
#include "base/vec.h"

#define RC_SCENARIO_FORMAT 1

typedef enum rc_subject {
    RC_ANY_PROGRAM,
    RC_PROGRAM_REQUIRED, /* "program": "required" */
    RC_DRIVER_REQUIRED,  /* "program": "driver": it means nothing for another program */
} rc_subject;

/* All of it belongs to the scenario. A pointer is NULL where the file has no such key. */
typedef struct rc_scenario {
    char *name;      /* "class/name" if shipped, or else the file's name without ".json" */
    char *reference; /* how a command line names it; NULL if it has no file */
    char *about;
    char *source;
    rc_vec rules; /* rc_rule */
    rc_vec allow; /* strings that have passed rc_allow_check */
    cJSON *world;
    cJSON *driver;
    cJSON *expect;
    cJSON *known_failure;
    unsigned checks; /* RC_CHECK bits */
    bool best_effort;
    rc_subject subject;
} rc_scenario;

rc_scenario *rc_scenario_new(const char *name);
/* `catalogue` is the folder of shipped scenarios, where a world named by a bare word is looked for.
 * It may be NULL. NULL on error. */
rc_scenario *rc_scenario_read(const char *path, const char *catalogue, rc_error *error);
rc_scenario *rc_scenario_from_doc(const rc_doc *doc, const char *catalogue, rc_error *error);
/* Takes an rc_scenario, or NULL. */
void rc_scenario_free(void *scenario);

/* Reads a world by its path, or a shipped one by its name. NULL on error. */
cJSON *rc_world_load(const char *reference, const char *catalogue, rc_error *error);
