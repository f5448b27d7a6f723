/* Who owns a container, as labels, and whether that process can be proved dead. */
#pragma once

#include <sandman/sandman.h>

#include "base/json.h"

#define SM_LABEL_PREFIX "sandman."
#define SM_LABEL_VERSION SM_LABEL_PREFIX "owner.version"
#define SM_LABEL_SCAN SM_LABEL_PREFIX "scan"
#define SM_NAME_SIZE 33

/* A field that could not be found out is "", and proves nothing. */
typedef struct sm_owner {
    char host[20];       /* a digest of the machine's id and name */
    char boot[40];       /* the kernel's boot id */
    char namespaces[64]; /* those in which `pid` and `start` have their meaning */
    char pid[16];
    char start[24]; /* in clock ticks since the boot */
} sm_owner;

/* Describes this process. */
void sm_owner_identify(sm_owner *self);
void sm_owner_label(sm_json *json, cJSON *labels, const sm_owner *self, const char *name,
                    const char *scan_id);
/* Judges the container called `name` by its labels. `pid` is 0 if they give none. */
sandman_owner_state sm_owner_state(long *pid, const sm_owner *self, const cJSON *labels,
                                   const char *name);
