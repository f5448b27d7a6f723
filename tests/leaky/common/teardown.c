/* The careful steps after the work. */
#include <stdio.h>

#include "life.h"

enum {
    DELETE_TRIES = 8,
    FIRST_BACKOFF_MS = 2,
    AWAY_BACKOFF_MS = 20, /* an engine that is out of reach needs longer */
    SETTLE_MS = 2500      /* no request lands later than this */
};

static bool remove_path(client *docker, existence known, request how, const char *path)
{
    if (known == NOT_ASKED)
        return true;
    for (int failures = 0; failures < DELETE_TRIES;) {
        const int status = client_send(docker, how, "%s", path);
        if (status == 204 || (status == 404 && known == ANSWERED))
            return true;
        if (status == NO_ANSWER && how.cancellable && cancelled())
            return false;
        if (status == 404) {
            pause_ms(SETTLE_MS);
            known = ANSWERED;
        } else if (++failures < DELETE_TRIES) {
            pause_ms((status == NO_ANSWER ? AWAY_BACKOFF_MS : FIRST_BACKOFF_MS) << (failures - 1));
        }
    }
    return false;
}

bool remove_container(sandbox *box, request how, const char *query)
{
    char path[256];

    snprintf(path, sizeof path, "/containers/%s?%s", box->name, query);
    return remove_path(&box->docker, box->container, how, path);
}

bool remove_volume(sandbox *box)
{
    char path[256];

    snprintf(path, sizeof path, "/volumes/%s", box->name);
    return remove_path(&box->docker, box->volume, CAREFUL_DELETE, path);
}

bool clean_up(sandbox *box)
{
    const bool removed = remove_container(box, CAREFUL_DELETE, CAREFUL_QUERY);

    return remove_volume(box) && removed;
}

bool roll_back(sandbox *box)
{
    return clean_up(box);
}

bool disconnect(sandbox *box)
{
    client_close(&box->caido);
    client_close(&box->docker);
    return true;
}
