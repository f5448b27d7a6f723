/* Reads a call's `filters`. A failure has refused the call, and leaves nothing to free. */
#ifndef RC_DOCKER_QUERY_H
#define RC_DOCKER_QUERY_H

#include "docker/filters.h"
#include "docker/state.h"

/* `known` is as for dk_filters_parse. `flag` names the one key that takes a boolean, or is NULL;
 * `value` is then as for dk_filters_bool. */
bool dk_query_filters(dk_filters *filters, const dk_engine *engine, rc_call *call,
                      const char *known, const char *flag, int *value);
bool dk_query_prune(dk_prune *prune, const dk_engine *engine, rc_call *call, const char *known);

#endif
