#include "docker/query.h"

#include <string.h>

#include "docker/body.h"
#include "docker/reply.h"

static bool refuse(const dk_engine *engine, rc_call *call, const rc_error *error)
{
    const bool unreadable = strcmp(error->text, DK_FILTERS_UNREADABLE) == 0;
    return dk_refuse(call, unreadable ? dk_bad_request(engine) : 400, "%s", error->text);
}

bool dk_query_filters(dk_filters *filters, const dk_engine *engine, rc_call *call,
                      const char *known, const char *flag, int *value)
{
    rc_error error;
    if (dk_filters_parse(filters, dk_param(call, "filters"), known, &error) &&
        (!flag || dk_filters_bool(value, filters, flag, &error)))
        return true;
    dk_filters_free(filters);
    return refuse(engine, call, &error);
}

bool dk_query_prune(dk_prune *prune, const dk_engine *engine, rc_call *call, const char *known)
{
    rc_error error;
    return dk_prune_parse(prune, dk_param(call, "filters"), known, &error) ||
           refuse(engine, call, &error);
}
