/* The engine's events: the last few are kept, and subscribers get each as it happens. */
#pragma once

#include "docker/common/filters.h"

/* `format` is as for dk_put, and gives the attributes as members of a JSON object. */
void dk_event(dk_core *core, const char *type, const char *action, const char *id,
              const char *format, ...);
void dk_serve_events(dk_core *core, rc_call *call);
/* Ends a prune with its event and its reply. `names` holds the items of a JSON array, and is taken
 * over. */
void dk_send_pruned(dk_core *core, rc_call *call, const char *type, const char *key, rc_buf *names);
/* Aborts the subscribers' calls and forgets the events. */
void dk_events_reset(dk_core *core);
