/* The engine's events: the last few are kept, and subscribers get each as it happens. */
#ifndef RC_DOCKER_EVENTS_H
#define RC_DOCKER_EVENTS_H

#include "docker/state.h"

/* `attributes` holds members of a JSON object, and is taken over. */
void dk_event(dk_engine *engine, const char *type, const char *action, const char *id,
              rc_buf *attributes);
/* `more` is NULL, or further members as JSON text. */
void dk_container_event(const dk_container *container, const char *action, const char *more);
/* The same with one further attribute, a number. */
void dk_container_event_with(const dk_container *container, const char *action, const char *key,
                             int number);
/* Ends a prune with its event and its reply. `names` holds the items of a JSON array, and is taken
 * over. */
void dk_send_pruned(dk_engine *engine, rc_call *call, const char *type, const char *key,
                    rc_buf *names);
/* Aborts the subscribers' calls and forgets the events. */
void dk_events_reset(dk_engine *engine);

#endif
