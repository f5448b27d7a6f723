#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "ledger/internal.h"

enum {
    MAX_GONE = 10000,
    MAX_ATTEMPTS = 100,
    MAX_MISSES = 100,
    MAX_REASONS = 100, /* of each code */
    MAX_ERROR = 16384,
};

/* Past these, the oldest are forgotten, long after the calls that carried them. */
#define MAX_SECRETS RC_TRACE_MAX_CALLS
#define MAX_SECRET_BYTES (32 * RC_MIB)

rc_ledger *rc_ledger_new(void)
{
    rc_ledger *ledger = rc_alloc(sizeof *ledger);
    rc_trace_init(&ledger->trace);
    rc_list_init(&ledger->alive);
    rc_list_init(&ledger->gone);
    rc_list_init(&ledger->secrets);
    rc_list_init(&ledger->tags);
    rc_list_init(&ledger->execs);
    ledger->seen = rc_result_new("");
    return ledger;
}

static void release(void *arg);

/* Lets go of all that only a survivor needs. */
static void strip(rc_resource *resource)
{
    cJSON_Delete(resource->labels);
    resource->labels = NULL;
    rc_vec_free(&resource->attempts, rc_entry_unref);
    rc_vec_free(&resource->uses, release);
}

static void release(void *arg)
{
    rc_resource *resource = arg;
    if (--resource->references > 0)
        return;
    strip(resource);
    free(resource->id);
    free(resource->name);
    free(resource);
}

static void unindex(rc_ledger *ledger, const rc_resource *resource)
{
    if (*resource->key)
        rc_index_remove(&ledger->by_id[resource->kind], resource);
}

void rc_ledger_free(rc_ledger *ledger)
{
    RC_LIST_EACH (const rc_resource, resource, &ledger->alive, link)
        unindex(ledger, resource);
    for (rc_link *link;
         (link = rc_list_shift(&ledger->alive)) || (link = rc_list_shift(&ledger->gone));)
        release(RC_OWNER(link, rc_resource, link));
    for (size_t kind = 0; kind < RC_RESOURCE_KIND_COUNT; kind++)
        rc_map_free(&ledger->by_name[kind], NULL);
    rc_vec_free(&ledger->misses, rc_entry_unref);
    rc_vec_free(&ledger->prunes, rc_entry_unref);
    rc_tags_free(ledger);
    rc_execs_free(ledger);
    rc_result_free(ledger->seen);
    rc_map_free(&ledger->unsupported, NULL);
    rc_map_free(&ledger->secret_set, free);
    rc_trace_free(&ledger->trace);
    free(ledger->error);
    free(ledger);
}

static void unfile(rc_map *index, const char *key, const rc_resource *resource)
{
    if (key && rc_map_get(index, key) == resource)
        rc_map_remove(index, key);
}

/* As the engine does: by name, and then by an id or a start that no other id has. */
static rc_resource *look_up(const rc_ledger *ledger, rc_resource_kind kind, const char *target)
{
    if (*target == '/')
        target++;
    rc_resource *found = rc_map_get(&ledger->by_name[kind], target);
    return found ? found : rc_index_find(&ledger->by_id[kind], target, NULL);
}

/* What has no id of the usual form goes by the whole of it, as by a name. */
static void file_by_id(rc_ledger *ledger, rc_resource *resource)
{
    rc_index *index = &ledger->by_id[resource->kind];
    const char *id = resource->id;
    if (resource->kind == RC_RESOURCE_VOLUME || resource->kind == RC_RESOURCE_IMAGE ||
        strspn(id, "0123456789abcdef") != RC_ID_LENGTH || id[RC_ID_LENGTH] ||
        rc_index_find(index, id, NULL)) {
        rc_map_put(&ledger->by_name[resource->kind], id, resource);
        return;
    }
    memcpy(resource->key, id, sizeof resource->key);
    rc_index_add(index, resource);
}

/* Past the limit, each new entry takes the place of the one before. */
void rc_resource_add_attempt(rc_resource *resource, rc_entry *entry)
{
    if (resource->attempts.count == MAX_ATTEMPTS)
        rc_entry_unref(resource->attempts.items[--resource->attempts.count]);
    rc_vec_push(&resource->attempts, rc_entry_ref(entry));
    resource->removal_seq = entry->seq;
}

/* The kind of thing that a call could remove, or RC_RESOURCE_KIND_COUNT. */
static rc_resource_kind resource_removed_by(rc_call_type type)
{
    switch (type) {
    case RC_CALL_CONTAINER_DELETE:
    case RC_CALL_CONTAINER_STOP:
    case RC_CALL_CONTAINER_KILL:
        return RC_RESOURCE_CONTAINER;
    case RC_CALL_NETWORK_DELETE:
        return RC_RESOURCE_NETWORK;
    case RC_CALL_VOLUME_DELETE:
        return RC_RESOURCE_VOLUME;
    default:
        return RC_RESOURCE_KIND_COUNT;
    }
}

static void keep_recent(rc_vec *entries, rc_entry *entry)
{
    if (entries->count == MAX_MISSES) {
        rc_entry *oldest = entries->items[0];
        rc_vec_remove(entries, oldest);
        rc_entry_unref(oldest);
    }
    rc_vec_push(entries, rc_entry_ref(entry));
}

static void record_attempt(rc_ledger *ledger, rc_entry *entry)
{
    const bool deletes = rc_call_is(entry->call.type, RC_REMOVES);
    rc_resource *resource =
        look_up(ledger, resource_removed_by(entry->call.type), entry->call.target);
    if (!resource && deletes)
        keep_recent(&ledger->misses, entry);
    if (!resource || !(deletes || resource->auto_remove))
        return;
    rc_resource_add_attempt(resource, entry);
    RC_EACH (i, rc_resource *, used, &resource->uses) {
        if (used->anonymous && !used->gone && (!deletes || entry->call.with_volumes))
            rc_resource_add_attempt(used, entry);
    }
}

rc_entry *rc_ledger_call(rc_ledger *ledger, const rc_entry *call)
{
    rc_entry *entry = rc_trace_add(&ledger->trace, call);
    if (resource_removed_by(entry->call.type) != RC_RESOURCE_KIND_COUNT)
        record_attempt(ledger, entry);
    else if (rc_call_is(entry->call.type, RC_REMOVES))
        keep_recent(&ledger->prunes, entry);
    else if (entry->call.type == RC_CALL_IMAGE_DELETE)
        rc_tags_record_attempt(ledger, entry);
    return entry;
}

/* A delete by name that overtook the create. */
static void claim_misses(const rc_ledger *ledger, rc_resource *resource)
{
    RC_EACH (i, rc_entry *, miss, &ledger->misses) {
        if (miss->seq > resource->made_seq &&
            resource_removed_by(miss->call.type) == resource->kind &&
            strcmp(miss->call.target, resource->name) == 0)
            rc_resource_add_attempt(resource, miss);
    }
    resource->early_attempts = resource->attempts.count;
}

rc_resource *rc_ledger_made(rc_ledger *ledger, const rc_birth *birth)
{
    const rc_entry *maker = birth->seq ? rc_trace_find(&ledger->trace, birth->seq) : NULL;
    rc_resource *resource = rc_alloc(sizeof *resource);
    *resource = (rc_resource){
        .references = 1,
        .kind = birth->kind,
        .origin = birth->origin,
        .id = rc_strdup(birth->id),
        .labels =
            birth->labels && birth->labels->child ? cJSON_Duplicate(birth->labels, true) : NULL,
        .anonymous = birth->anonymous,
        .auto_remove = birth->auto_remove,
        .ordinal = ++ledger->made_count[birth->kind],
        .made_seq = birth->seq,
        .made_by = maker && maker->type == RC_ENTRY_CALL ? maker->call.type : RC_CALL_SYSTEM_OTHER,
        .made_us = rc_trace_now_us(&ledger->trace),
    };
    rc_list_append(&ledger->alive, &resource->link);
    file_by_id(ledger, resource);
    if (birth->name) {
        rc_ledger_renamed(ledger, resource, birth->name);
        claim_misses(ledger, resource);
    }
    ledger->had_work = ledger->had_work || birth->origin != RC_BYSTANDER;
    return resource;
}

void rc_ledger_gone(rc_ledger *ledger, rc_resource *resource, uint64_t seq)
{
    assert(!resource->gone);
    resource->touched = false;
    rc_ledger_touched(ledger, resource, seq, "removed");
    unfile(&ledger->by_name[resource->kind], resource->name, resource);
    unfile(&ledger->by_name[resource->kind], resource->id, resource);
    unindex(ledger, resource);
    resource->gone = true;
    resource->gone_us = rc_trace_now_us(&ledger->trace);
    strip(resource);
    rc_list_remove(&resource->link);
    rc_list_append(&ledger->gone, &resource->link);
    if (ledger->gone_count == MAX_GONE)
        release(RC_OWNER(rc_list_shift(&ledger->gone), rc_resource, link));
    else
        ledger->gone_count++;
}

void rc_ledger_touched(rc_ledger *ledger, rc_resource *resource, uint64_t seq, const char *how)
{
    if (resource->origin != RC_BYSTANDER || !seq || resource->touched ||
        ledger->touches == MAX_REASONS)
        return;
    resource->touched = true;
    ledger->touches++;
    rc_result_add_reason(ledger->seen,
                         &(rc_reason){RC_REASON_TOUCHED, .seq = seq, .kind = resource->kind,
                                      .subject = resource->name ? resource->name : resource->id,
                                      .detail = how});
}

void rc_ledger_renamed(rc_ledger *ledger, rc_resource *resource, const char *name)
{
    char *copy = rc_strdup(name);
    unfile(&ledger->by_name[resource->kind], resource->name, resource);
    free(resource->name);
    resource->name = copy;
    rc_map_put(&ledger->by_name[resource->kind], copy, resource);
}

void rc_ledger_running(rc_ledger *ledger, rc_resource *container, bool running)
{
    (void)ledger;
    container->running = running;
}

void rc_ledger_ignores_signals(rc_resource *container, bool ignores)
{
    container->ignores_signals = ignores;
}

void rc_ledger_uses(rc_ledger *ledger, rc_resource *container, rc_resource *used, bool uses)
{
    (void)ledger;
    if (uses)
        used->references++;
    if (rc_vec_remove(&container->uses, used))
        release(used);
    if (uses)
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the reference taken above keeps it alive
        rc_vec_push(&container->uses, used);
}

bool rc_ledger_checks(const rc_ledger *ledger, rc_resource_kind kind)
{
    return (ledger->checks & RC_CHECK(kind)) != 0;
}

void rc_ledger_unsupported(rc_ledger *ledger, const char *what)
{
    if (ledger->unsupported.count < MAX_REASONS && !rc_map_put(&ledger->unsupported, what, ledger))
        rc_result_add_reason(ledger->seen, &(rc_reason){RC_REASON_UNSUPPORTED, .subject = what});
}

void rc_ledger_error(rc_ledger *ledger, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (!ledger->error)
        ledger->error = rc_vformat(format, args);
    va_end(args);
}

void rc_ledger_append_error(rc_ledger *ledger, const char *format, ...)
{
    char *before = ledger->error;
    va_list args;
    va_start(args, format);
    char *text = rc_vformat(format, args);
    va_end(args);
    if (!before || strlen(before) < MAX_ERROR) {
        ledger->error = rc_format("%s%s%s", before ? before : "", before ? "; " : "", text);
        free(before);
    }
    free(text);
}

void rc_ledger_note(rc_ledger *ledger, rc_note note)
{
    rc_trace_add(&ledger->trace, &(rc_entry){.type = RC_ENTRY_NOTE, .note = note});
}

static void forget_oldest(rc_ledger *ledger)
{
    rc_secret *oldest = RC_OWNER(rc_list_shift(&ledger->secrets), rc_secret, link);
    ledger->secret_bytes -= strlen(oldest->text);
    free(rc_map_remove(&ledger->secret_set, oldest->text));
}

void rc_ledger_secret(rc_ledger *ledger, const char *secret)
{
    if (!secret || !*secret || rc_map_get(&ledger->secret_set, secret))
        return;
    const size_t length = strlen(secret);
    rc_secret *kept = rc_alloc(sizeof *kept + length + 1);
    memcpy(kept->text, secret, length + 1);
    rc_list_append(&ledger->secrets, &kept->link);
    rc_map_put(&ledger->secret_set, secret, kept);
    ledger->secret_bytes += length;
    while (ledger->secret_set.count > MAX_SECRETS || ledger->secret_bytes > MAX_SECRET_BYTES)
        forget_oldest(ledger);
}
