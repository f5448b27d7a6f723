#include "ledger/trace.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/timer.h"

enum {
    MAX_ENTRIES = 4 * RC_TRACE_MAX_CALLS,
    LONGEST_FIELD = 1024,
};

void rc_trace_init(rc_trace *trace)
{
    *trace = (rc_trace){.start_us = rc_now_us()};
    rc_list_init(&trace->entries);
}

static void drop_oldest(rc_trace *trace)
{
    rc_entry *oldest = RC_OWNER(rc_list_shift(&trace->entries), rc_entry, link);
    trace->calls -= oldest->type == RC_ENTRY_CALL;
    trace->count--;
    trace->dropped++;
    rc_entry_unref(oldest);
}

void rc_trace_free(rc_trace *trace)
{
    while (trace->count > 0)
        drop_oldest(trace);
    free((void *)trace->by_seq);
}

uint64_t rc_trace_now_us(const rc_trace *trace)
{
    return rc_now_us() - trace->start_us;
}

static const char *clip(const char *text)
{
    return text ? rc_strndup(text, strnlen(text, LONGEST_FIELD)) : NULL;
}

static void widen_ring(rc_trace *trace)
{
    const size_t room = trace->room ? 2 * trace->room : 64;
    trace->by_seq = rc_realloc((void *)trace->by_seq, room * sizeof(rc_entry *));
    trace->room = room;
    RC_LIST_EACH (rc_entry, each, &trace->entries, link)
        trace->by_seq[each->seq % trace->room] = each;
}

rc_entry *rc_trace_add(rc_trace *trace, const rc_entry *entry)
{
    rc_entry *added = memcpy(rc_alloc(sizeof *added), entry, sizeof *added);
    const char **const texts[] = {&added->call.method, &added->call.path,     &added->call.query,
                                  &added->call.target, &added->step.spelling, &added->note.subject,
                                  &added->note.detail};
    for (size_t i = 0; i < RC_COUNT(texts); i++)
        *texts[i] = clip(*texts[i]);
    added->references = 1;
    added->seq = ++trace->last_seq;
    added->at_us = rc_trace_now_us(trace);
    if (entry->type == RC_ENTRY_CALL) {
        added->call.nth = ++trace->arrived[entry->call.type];
        added->call.number = ++trace->last_number;
        trace->calls++;
    }
    while (trace->calls > RC_TRACE_MAX_CALLS || trace->count >= MAX_ENTRIES)
        drop_oldest(trace);
    if (trace->count == trace->room)
        widen_ring(trace);
    trace->by_seq[added->seq % trace->room] = added;
    rc_list_append(&trace->entries, &added->link);
    trace->count++;
    return added;
}

const rc_entry *rc_trace_find(const rc_trace *trace, uint64_t seq)
{
    const bool kept = seq > trace->dropped && seq - trace->dropped <= trace->count;
    return kept ? trace->by_seq[seq % trace->room] : NULL;
}

rc_entry *rc_entry_ref(rc_entry *entry)
{
    entry->references++;
    return entry;
}

void rc_entry_unref(void *entry)
{
    rc_entry *shared = entry;
    assert(!shared || shared->references > 0);
    if (shared && --shared->references == 0)
        rc_entry_free(shared);
}

void rc_entry_amend(rc_entry *entry, rc_note note)
{
    assert(entry->type == RC_ENTRY_STEP);
    if (note.code == RC_NOTE_NONE || entry->note.code != RC_NOTE_NONE)
        return;
    entry->note = (rc_note){note.code, note.number, clip(note.subject), clip(note.detail)};
}
