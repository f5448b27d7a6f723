#include "ledger/tags.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "ledger/internal.h"
#include "scenario/names.h"

const char *rc_image_digits(const char *id)
{
    return id && rc_starts_with(id, "sha256:") ? id + strlen("sha256:") : id;
}

static void drop(rc_ledger *ledger, rc_tag *tag)
{
    rc_map_remove(&ledger->tags_by_name, tag->name);
    rc_list_remove(&tag->link);
    free(tag->name);
    free(tag->before);
    free(tag->now);
    free(tag);
}

void rc_ledger_tag_forget(rc_ledger *ledger, const char *name)
{
    rc_tag *tag = rc_map_get(&ledger->tags_by_name, name);
    if (tag && tag->resource)
        rc_ledger_gone(ledger, tag->resource, 0);
    if (tag)
        drop(ledger, tag);
}

void rc_ledger_tag_changed(rc_ledger *ledger, const rc_tag_change *change)
{
    rc_tag *tag = rc_map_get(&ledger->tags_by_name, change->name);
    if (!tag) {
        tag = rc_alloc(sizeof *tag);
        tag->name = rc_strdup(change->name);
        tag->before = rc_strdup_maybe(change->from);
        rc_list_append(&ledger->tags, &tag->link);
        rc_map_put(&ledger->tags_by_name, tag->name, tag);
    }
    if (tag->resource)
        rc_ledger_gone(ledger, tag->resource, change->seq);
    tag->resource = NULL;
    free(tag->now);
    tag->now = rc_strdup_maybe(change->to);
    tag->was_set = tag->was_set || tag->now;
    if (strcmp(tag->now ? tag->now : "", tag->before ? tag->before : "") == 0)
        drop(ledger, tag);
    else if (tag->now && rc_ledger_checks(ledger, RC_RESOURCE_IMAGE))
        tag->resource = rc_ledger_made(ledger, &(rc_birth){.kind = RC_RESOURCE_IMAGE,
                                                           .id = tag->name,
                                                           .name = tag->name,
                                                           .labels = change->labels,
                                                           .seq = change->seq});
}

const rc_tag *rc_ledger_tag(const rc_ledger *ledger, const char *name)
{
    return rc_map_get(&ledger->tags_by_name, name);
}

void rc_ledger_list_tags(rc_vec *names, const rc_ledger *ledger)
{
    RC_LIST_EACH (const rc_tag, tag, &ledger->tags, link)
        rc_vec_push(names, rc_strdup(tag->name));
}

void rc_tags_record_attempt(const rc_ledger *ledger, rc_entry *entry)
{
    char *normal = rc_reference_normal(entry->call.target);
    const rc_tag *named = normal ? rc_ledger_tag(ledger, normal) : NULL;
    const char *id = rc_image_digits(entry->call.target);
    free(normal);
    if (named && named->resource) {
        rc_resource_add_attempt(named->resource, entry);
    } else if (*id && rc_is_hex(id)) {
        RC_LIST_EACH (const rc_tag, tag, &ledger->tags, link) {
            if (tag->resource && rc_starts_with(tag->now, id))
                rc_resource_add_attempt(tag->resource, entry);
        }
    }
}

void rc_tags_free(rc_ledger *ledger)
{
    RC_LIST_EACH_SAFE (rc_tag, tag, next, &ledger->tags, link)
        drop(ledger, tag);
    rc_map_free(&ledger->tags_by_name, NULL);
}
