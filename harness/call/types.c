#include "call/types.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"

const rc_call_info rc_calls[RC_CALL_TYPE_COUNT] = {
#define X(id, name, route, keys, flags) {name, route, keys, flags},
    RC_CALL_TYPES(X)
#undef X
};

rc_call_type rc_call_named(const char *name)
{
    rc_call_type type = 0;
    while (type < RC_CALL_TYPE_COUNT && strcasecmp(rc_calls[type].name, name) != 0)
        type++;
    return type;
}

bool rc_call_is(rc_call_type type, unsigned flag)
{
    return (rc_calls[type].flags & flag) != 0;
}

/* Whether `path` fits `pattern`. If a `*` is in it, `*target` gets what that stood for. */
static bool fits(const char *pattern, const char *path, char **target)
{
    const bool any_depth = rc_starts_with(pattern, "/images/");
    while (*pattern && *pattern == *path && *pattern != '*') {
        pattern++;
        path++;
    }
    if (*pattern != '*')
        return !*pattern && (!*path || strcmp(path, "/") == 0);
    if (strlen(path) <= strlen(++pattern) || !rc_ends_with(path, pattern))
        return false;
    const size_t length = strlen(path) - strlen(pattern);
    /* Clients pass a container's name on as the engine lists it, after a slash. */
    if (!any_depth && memchr(path + 1, '/', length - 1))
        return false;
    *target = rc_strndup(path, length);
    return true;
}

static bool find(rc_route *route, const char *method, const char *path)
{
    const size_t length = strlen(method);
    for (rc_call_type type = 0; type < RC_CALL_SYSTEM_OTHER; type++) {
        const char *row = rc_calls[type].route;
        if (row[0] == method[0] && strncmp(row, method, length) == 0 && row[length] == ' ' &&
            fits(row + length + 1, path, &route->target)) {
            route->type = type;
            return true;
        }
    }
    return false;
}

rc_route rc_route_request(const rc_request *request)
{
    rc_route route = {.type = RC_CALL_SYSTEM_OTHER};
    const char *path = request->path;
    const size_t digits = rc_starts_with(path, "/v") ? strspn(path + 2, "0123456789.") : 0;
    if (digits > 0 && digits < sizeof route.version && path[2 + digits] == '/') {
        memcpy(route.version, path + 2, digits);
        path += 2 + digits;
    }
    if (!find(&route, request->method, path) && strcmp(request->method, "HEAD") == 0 &&
        strcmp(path, "/_ping") == 0)
        route.type = RC_CALL_SYSTEM_PING;
    else if (strcmp(request->method, "GET") == 0 && strcmp(path, "/images/get") == 0)
        route.type = RC_CALL_IMAGE_SAVE;
    return route;
}

bool rc_call_tears_down(rc_call_type call)
{
    return rc_call_is(call, RC_REMOVES) || call == RC_CALL_CONTAINER_STOP ||
           call == RC_CALL_CONTAINER_KILL || call == RC_CALL_NETWORK_DISCONNECT;
}
