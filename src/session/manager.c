#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "orphans/reap.h"
#include "session/options.h"
#include "session/registry.h"

const char *sandman_version(void)
{
    return SM_VERSION;
}

static bool is_complete(const sandman_backend *backend)
{
    return backend->size >= offsetof(sandman_backend, close) + sizeof backend->close &&
           backend->name && backend->open && backend->start && backend->address && backend->exec &&
           backend->check && backend->remove && backend->id && backend->close;
}

static sandman_code list_backends(sandman_manager *manager, sandman_error *error)
{
    const sandman_backend *const *given = manager->settings.backends;
    size_t count = 0;

    while (given && given[count])
        count++;
    manager->backends = calloc(count + 2, sizeof *manager->backends);
    if (!manager->backends)
        return sm_fail_memory(error);
    manager->backends[0] = &manager->docker.backend;
    for (size_t i = 0; i < count; i++) {
        if (!is_complete(given[i]))
            return sm_fail(error, SANDMAN_E_INVALID,
                           "backends[%zu] lacks its size, its name or a function", i);
        for (size_t j = 0; j <= i; j++) {
            if (strcmp(manager->backends[j]->name, given[i]->name) == 0)
                return sm_fail(error, SANDMAN_E_INVALID, "two backends are called '%s'",
                               given[i]->name);
        }
        manager->backends[i + 1] = given[i];
    }
    return SANDMAN_OK;
}

sandman_code sandman_manager_new(sandman_manager **manager, const sandman_manager_options *options,
                                 sandman_error *error)
{
    sandman_manager_options settings;

    error = sm_error_begin(error, &(sandman_error){0});
    if (!manager)
        return sm_fail(error, SANDMAN_E_INVALID, "there is nowhere to put the manager");
    *manager = NULL;
    if (sm_copy_manager_options(&settings, options, error) != SANDMAN_OK)
        return error->code;

    sandman_manager *self = calloc(1, sizeof *self);
    if (!self)
        return sm_fail_memory(error);
    self->settings = settings;
    self->references = 1;
    sm_monitor_init(&self->monitor);
    if (sm_docker_open(&self->docker, &self->settings, error) == SANDMAN_OK &&
        list_backends(self, error) == SANDMAN_OK)
        *manager = self;
    else
        sandman_manager_free(self);
    return error->code;
}

static sandman_code no_manager(sandman_error *error)
{
    return sm_fail(error, SANDMAN_E_INVALID, "there is no manager");
}

sandman_code sandman_cleanup(sandman_manager *manager, const char *scan_id, sandman_error *error)
{
    error = sm_error_begin(error, &(sandman_error){0});
    if (!manager)
        return no_manager(error);
    if (!scan_id)
        return sm_fail(error, SANDMAN_E_INVALID, "there is no scan id");
    return sm_registry_tear_down(manager, scan_id, error);
}

sandman_code sandman_shutdown(sandman_manager *manager, sandman_error *error)
{
    error = sm_error_begin(error, &(sandman_error){0});
    if (!manager)
        return no_manager(error);
    sm_lock(&manager->monitor);
    manager->closed = true;
    sm_wake_all(&manager->monitor);
    sm_unlock(&manager->monitor);
    return sm_registry_tear_down(manager, NULL, error);
}

static const sandman_session *oldest_survivor_after(const sandman_manager *manager, uint64_t serial)
{
    const sandman_session *oldest = NULL;

    for (const sandman_session *session = manager->sessions; session && session->serial > serial;
         session = session->next) {
        if (session->removal.code != SANDMAN_OK)
            oldest = session;
    }
    return oldest;
}

size_t sandman_survivors(sandman_manager *manager, sandman_survivor_fn *visit, void *data)
{
    size_t count = 0;

    for (uint64_t serial = 0; manager; count++) {
        char scan_id[SM_SCAN_ID_SIZE];
        char id[sizeof manager->sessions->id];

        sm_lock(&manager->monitor);
        const sandman_session *survivor = oldest_survivor_after(manager, serial);
        if (survivor) {
            serial = survivor->serial;
            memcpy(scan_id, survivor->progress.scan_id, sizeof scan_id);
            memcpy(id, survivor->id, sizeof id);
        }
        sm_unlock(&manager->monitor);
        if (!survivor)
            break;
        if (visit)
            visit(data, scan_id, id);
    }
    return count;
}

void sm_manager_release(sandman_manager *manager)
{
    sm_lock(&manager->monitor);
    const bool is_last = --manager->references == 0;
    sm_unlock(&manager->monitor);
    if (!is_last)
        return;
    assert(!manager->sessions);
    sm_monitor_destroy(&manager->monitor);
    free(manager->backends);
    free(manager);
}

void sandman_manager_free(sandman_manager *manager)
{
    if (!manager)
        return;
    if (!manager->closed)
        sandman_shutdown(manager, NULL);
    sm_registry_collect(manager, true);
    sm_docker_close(&manager->docker);
    sm_manager_release(manager);
}

sandman_code sandman_list(sandman_manager *manager, sandman_container_fn *visit, void *data,
                          const sandman_cancel *cancel, sandman_error *error)
{
    error = sm_error_begin(error, &(sandman_error){0});
    if (!manager)
        return no_manager(error);
    if (!visit)
        return sm_fail(error, SANDMAN_E_INVALID, "there is no function to call");
    return sm_list(&manager->docker.client, &manager->docker.owner, visit, data, cancel, error);
}

sandman_code sandman_reap(sandman_manager *manager, sandman_container_fn *visit, void *data,
                          const sandman_cancel *cancel, sandman_error *error)
{
    error = sm_error_begin(error, &(sandman_error){0});
    if (!manager)
        return no_manager(error);
    return sm_reap(&manager->docker.client, &manager->docker.owner, visit, data, cancel, error);
}
