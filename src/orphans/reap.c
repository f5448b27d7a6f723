#include "orphans/reap.h"

#include <string.h>

#include "base/error.h"
#include "base/log.h"
#include "docker/remove.h"

/* {"label":["sandman.owner.version"]} */
#define FILTER "%7B%22label%22%3A%5B%22" SM_LABEL_VERSION "%22%5D%7D"

typedef struct reaping {
    const sm_client *client;
    sandman_container_fn *visit;
    void *data;
    const sandman_cancel *cancel;
    sandman_error first_failure;
} reaping;

static const char *cleaned(char *out, size_t size, const char *text)
{
    sm_format(out, size, "%s", text);
    sm_text_clean(out);
    return out;
}

/* A container that another is linked to also has names like /other/alias. */
static const char *name_of(const cJSON *entry)
{
    const cJSON *names = sm_json_get(entry, "Names");
    const cJSON *name;

    cJSON_ArrayForEach (name, names) {
        const char *text = cJSON_GetStringValue(name);
        if (text && text[0] == '/' && !strchr(text + 1, '/'))
            return text + 1;
    }
    return "";
}

/* The engine's filter is not relied on. */
static void read_entry(const cJSON *entry, const sm_owner *self, sandman_container_fn *visit,
                       void *data)
{
    const cJSON *labels = sm_json_get(entry, "Labels");
    char name[256];
    char scan_id[SM_SCAN_ID_SIZE];
    char state[32];
    sandman_container container = {
        .id = sm_json_string(entry, "Id"),
        .name = cleaned(name, sizeof name, name_of(entry)),
        .scan_id = cleaned(scan_id, sizeof scan_id, sm_json_string(labels, SM_LABEL_SCAN)),
        .state = cleaned(state, sizeof state, sm_json_string(entry, "State")),
    };

    if (!sm_json_get(labels, SM_LABEL_VERSION) || !sm_is_id(container.id))
        return;
    container.owner = sm_owner_state(&container.owner_pid, self, labels, name_of(entry));
    visit(data, &container);
}

bool sm_read_listing(const sm_owner *self, sandman_container_fn *visit, void *data,
                     const void *bytes, size_t length)
{
    cJSON *listing = sm_json_parse(bytes, length);
    const bool valid = cJSON_IsArray(listing);

    for (const cJSON *entry = valid ? listing->child : NULL; entry; entry = entry->next)
        read_entry(entry, self, visit, data);
    cJSON_Delete(listing);
    return valid;
}

sandman_code sm_list(sm_client *client, const sm_owner *self, sandman_container_fn *visit,
                     void *data, const sandman_cancel *cancel, sandman_error *error)
{
    sm_reply reply;

    if (sm_client_negotiate(client, cancel, error) != SANDMAN_OK)
        return error->code;

    const sm_limit limit = sm_client_limit(client, cancel);
    sm_client_request(&reply, client, SM_METHOD("GET"), &limit,
                      "/containers/json?all=true&filters=%s", FILTER);
    const bool usable = sm_reply_ok(&reply) &&
                        sm_read_listing(self, visit, data, reply.body.bytes, reply.body.length);
    return sm_client_finish(&reply, usable, SANDMAN_E_ENGINE, "cannot list the containers", error);
}

static void reap_one(void *data, const sandman_container *container)
{
    reaping *self = data;
    sandman_container outcome = *container;
    sandman_error removal = {0};

    if (container->owner != SANDMAN_OWNER_DEAD)
        return;
    if (sandman_cancel_fired(self->cancel)) {
        sm_fail_cancelled(&self->first_failure);
        return;
    }
    sm_log(self->client->settings, SANDMAN_LOG_INFO,
           "reaping container %.12s of scan %s, whose owner %ld is dead", container->id,
           container->scan_id, container->owner_pid);
    if (sm_remove_container(self->client, container->id, false, &removal) == SM_SURVIVED)
        sm_fail(&self->first_failure, removal.code, "%s", removal.message);
    outcome.removal = &removal;
    if (self->visit)
        self->visit(self->data, &outcome);
}

sandman_code sm_reap(sm_client *client, const sm_owner *self, sandman_container_fn *visit,
                     void *data, const sandman_cancel *cancel, sandman_error *error)
{
    reaping state = {.client = client, .visit = visit, .data = data, .cancel = cancel};

    if (sm_list(client, self, reap_one, &state, cancel, error) == SANDMAN_OK)
        *error = state.first_failure;
    return error->code;
}
