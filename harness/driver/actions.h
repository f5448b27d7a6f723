/* What the driver does with sandman. Each outcome is one line: "ACTION: CODE" and any details.
 *
 *     rc_actor_new    rc_actor_do...    rc_actor_finish    rc_actor_free */
#pragma once

#include "driver/settings.h"

typedef struct rc_actor rc_actor;

/* All three must outlive the actor. `cancel` may be NULL. */
rc_actor *rc_actor_new(sandman_manager *manager, const rc_settings *settings,
                       const sandman_cancel *cancel);
/* `action` is one of RC_DRIVER_ACTIONS. "cleanup" may come from another thread as well. */
void rc_actor_do(rc_actor *actor, const char *action);
/* Cleans up each scan that is still up, and no other: a failed bring-up must have tidied up after
 * itself. False if an action failed or a container survives. */
bool rc_actor_finish(rc_actor *actor);
void rc_actor_free(rc_actor *actor);

/* Prints an outcome. `detail` is shown for a success, and may be NULL. */
void rc_say(const char *action, const sandman_error *error, const char *detail);
