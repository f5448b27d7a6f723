/* How much leaked, by kind, and whether that is more than before. */
#pragma once

#include "scenario/allow.h"

typedef struct rc_leak_counts {
    int of[RC_RESOURCE_KIND_COUNT];
} rc_leak_counts;

/* Each raises `most` to what it is given: an object such as {"container": 2}, or a list of
 * survivors or of their kinds. Either may be NULL. */
void rc_leak_counts_raise(rc_leak_counts *most, const cJSON *counts);
void rc_leak_counts_raise_to_list(rc_leak_counts *most, const cJSON *survivors);
/* Such an object, for the caller to delete. */
cJSON *rc_leak_counts_json(const rc_leak_counts *counts);

bool rc_leak_counts_exceed(const rc_leak_counts *now, const rc_leak_counts *before);
/* "2 containers, up from 1; 1 network, up from 0". */
void rc_put_excess(rc_buf *out, const rc_leak_counts *now, const rc_leak_counts *before);
