/* The sites of a search at containers' ports. A fault there names its port, method and path, and
 * counts only such calls, so that it falls alike however long a poll before it took. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "explore/sequence.h"
#include "scenario/names.h"

enum {
    MOST_PLACES = 64,
    LONGEST_PATH = 40,
    SHORTEST_ID = 8,
};

/* The calls that meet one set of conditions. */
typedef struct place {
    const rc_entry *first;
    char path[LONGEST_PATH + 2];
    rc_where where;
    uint32_t count;
    unsigned sites;
    rc_site *latest;
} place;

/* Whether a segment of a path may differ in the next run, or would need quoting in a rule. */
static bool is_variable(const char *segment, size_t length)
{
    size_t digits = 0;
    for (size_t i = 0; i < length; i++) {
        if (!isalnum((unsigned char)segment[i]) && !strchr("._-", segment[i]))
            return true;
        digits += isdigit((unsigned char)segment[i]) != 0;
    }
    return digits > 0 && (digits == length || length >= SHORTEST_ID);
}

static void generalise(char *glob, const char *path)
{
    size_t used = 0;
    while (*path) {
        const size_t length = *path == '/' ? 1 : strcspn(path, "/");
        const bool too_long = used + length > LONGEST_PATH;
        if (too_long || (*path != '/' && is_variable(path, length))) {
            glob[used++] = '*';
        } else {
            memcpy(glob + used, path, length);
            used += length;
        }
        path += too_long ? strlen(path) : length;
    }
    glob[used] = '\0';
}

static place describe(const rc_entry *entry)
{
    place new = {.first = entry};
    generalise(new.path, entry->call.path);
    if (entry->call.type == RC_CALL_PORT_CONNECT)
        snprintf(new.where.text, sizeof new.where.text, "[port=%d]", entry->call.port);
    else
        snprintf(new.where.text, sizeof new.where.text, "[method=%.15s][path=%s][port=%hu]",
                 entry->call.method, new.path, (unsigned short)entry->call.port);
    return new;
}

static bool meets(const rc_entry *entry, const place *at)
{
    return entry->type == RC_ENTRY_CALL && entry->call.port == at->first->call.port &&
           strcmp(entry->call.method, at->first->call.method) == 0 &&
           rc_glob(at->path, entry->call.path);
}

/* Counts the call at `index` of the trace. Gives its place, or NULL if there are too many. */
static place *count_call(place *places, size_t *count, const rc_vec *trace, size_t index)
{
    place wanted = describe(trace->items[index]);
    place *found = NULL;
    for (place *each = places; each < places + *count; each++) {
        each->count += meets(trace->items[index], each);
        if (strcmp(each->where.text, wanted.where.text) == 0)
            found = each;
    }
    if (found || *count == MOST_PLACES)
        return found;
    for (size_t i = 0; i <= index; i++)
        wanted.count += meets(trace->items[i], &wanted);
    places[*count] = wanted;
    return &places[(*count)++];
}

static bool carries_requests(const place *places, size_t count, int port)
{
    for (size_t i = 0; i < count; i++) {
        if (places[i].first->call.port == port &&
            places[i].first->call.type == RC_CALL_PORT_REQUEST)
            return true;
    }
    return false;
}

/* Of each place's sites the first and the last are tried, and with no fault so far the second. On a
 * port that has carried requests, the faults at those stand for the faults at later connections. */
void rc_sequence_place_ports(rc_sequence *sequence, const rc_result *result, bool after_fault)
{
    const unsigned turns = after_fault ? 1 : 2;
    place places[MOST_PLACES];
    size_t count = 0;
    rc_site *site = sequence->sites;
    const rc_site *end = site + sequence->count;
    RC_EACH (i, const rc_entry *, entry, &result->trace) {
        if (entry->type != RC_ENTRY_CALL || !entry->call.port)
            continue;
        place *at = count_call(places, &count, &result->trace, i);
        while (site < end && site->seq < entry->seq)
            site++;
        if (site == end || site->seq != entry->seq)
            continue;
        site->repeats = !at;
        if (!at)
            continue;
        site->where = at->where;
        site->nth = at->count;
        site->repeats = (++at->sites > turns && site->taken) ||
                        (site->call == RC_CALL_PORT_CONNECT &&
                         carries_requests(places, count, entry->call.port));
        if (at->sites > turns + 1)
            at->latest->repeats = true;
        at->latest = site;
    }
}
