/* The entries for ports. A reply is chosen by what was asked, so the order matters only among the
 * replies to one request. */
#include <string.h>

#include "call/types.h"
#include "port/framing.h"
#include "record/writer.h"

enum {
    LONGEST_SEQUENCE = 20,
    SERVER_ERROR = 500,
};

static const char *const conditions[] = {"method", "path", "glob", "prefix"};

static bool answer_the_same(const cJSON *one, const cJSON *other)
{
    for (size_t i = 0; i < RC_COUNT(conditions); i++) {
        if (!rc_same_at(one, other, conditions[i]))
            return false;
    }
    return true;
}

static bool is_ready(const cJSON *reply)
{
    return rc_json_int(reply, "status", 200) < SERVER_ERROR;
}

/* Takes the replies to the first request out of `heard`. Errors that came before the first good
 * reply were the service starting, which the fake need not wait for. */
static cJSON *take_sequence(cJSON *heard)
{
    cJSON *sequence = cJSON_CreateArray();
    cJSON_AddItemToArray(sequence, cJSON_DetachItemViaPointer(heard, heard->child));
    for (cJSON *reply = heard->child, *next; reply; reply = next) {
        next = reply->next;
        if (answer_the_same(reply, sequence->child))
            cJSON_AddItemToArray(sequence, cJSON_DetachItemViaPointer(heard, reply));
    }
    const cJSON *ready = sequence->child;
    while (ready && !is_ready(ready))
        ready = ready->next;
    while (ready && sequence->child != ready)
        cJSON_DeleteItemFromArray(sequence, 0);
    return sequence;
}

static void write_sequence(rc_writer *writer, cJSON *list, const cJSON *sequence, int port)
{
    int times = 0;
    int written = 0;
    RC_JSON_EACH (reply, sequence) {
        times++;
        if (reply->next && cJSON_Compare(reply, reply->next, true))
            continue;
        if (reply->next && ++written >= LONGEST_SEQUENCE) {
            rc_writer_remark(writer,
                             "port %d gave over %d replies to one request; the first and "
                             "the last are replayed",
                             port, LONGEST_SEQUENCE);
            continue;
        }
        cJSON *copy = cJSON_Duplicate(reply, true);
        if (times > 1 && reply->next)
            cJSON_AddNumberToObject(copy, "times", times);
        rc_writer_add(writer, list, NULL, copy);
        times = 0;
    }
}

static bool is_general(const cJSON *reply)
{
    return strchr(rc_json_string(reply, "path", rc_json_string(reply, "glob", "")), '*') != NULL;
}

/* What another container of the same kind has answered already stays as it is. */
static void write_replies(rc_writer *writer, cJSON *entry, const char *key, cJSON *heard)
{
    while (heard->child) {
        cJSON *sequence = take_sequence(heard);
        cJSON *list = cJSON_GetObjectItem(entry, key);
        bool known = false;
        list = list ? list : cJSON_AddArrayToObject(entry, key);
        RC_JSON_EACH (reply, list)
            known = known || answer_the_same(reply, sequence->child);
        if (!known)
            write_sequence(writer, list, sequence, rc_json_int(entry, "port", 0));
        cJSON_Delete(sequence);
        if (writer->room < RC_KIB)
            break;
    }
    rc_move_last(cJSON_GetObjectItem(entry, key), is_general);
    cJSON_Delete(heard);
}

static cJSON *entry_of(rc_writer *writer, cJSON *list, const rc_seen_container *container, int port)
{
    cJSON *wanted = rc_entry_for(writer, container, true);
    cJSON *entry;
    cJSON_AddNumberToObject(wanted, "port", port);
    cJSON_ArrayForEach (entry, list) {
        if (rc_same_at(entry, wanted, "port") && rc_same_at(entry, wanted, "image") &&
            rc_same_at(entry, wanted, "container")) {
            cJSON_Delete(wanted);
            return entry;
        }
    }
    return rc_writer_add(writer, list, NULL, wanted) ? wanted : NULL;
}

static bool was_answered(const rc_seen_talk *talk)
{
    const rc_seen_turn *first = talk->turns.count ? talk->turns.items[0] : NULL;
    return talk->turns.count > 1 || (first && first->from_port);
}

static bool is_http(const rc_seen_talk *talk)
{
    const rc_seen_turn *first = talk->turns.items[0];
    return !first->from_port &&
           rc_sniff_request(rc_buf_text(&first->bytes), first->bytes.length) == RC_SNIFF_HTTP;
}

/* False if nothing that the port said can be replayed. */
static bool write_port(rc_writer *writer, cJSON *entry, const rc_seen_container *container,
                       int port)
{
    cJSON *heard = cJSON_CreateArray();
    bool obstructed = false;
    bool http = rc_json_get(entry, "http");
    bool decided = http || rc_json_get(entry, "turns") || rc_json_get(entry, "greeting");
    RC_EACH (i, const rc_seen_talk *, talk, &container->talks) {
        if (talk->port != port || !was_answered(talk))
            continue;
        http = decided ? http : is_http(talk);
        decided = true;
        const char *obstacle = "both HTTP and another protocol";
        if (http == is_http(talk))
            obstacle = http ? rc_read_http(writer, heard, talk)
                            : rc_read_turns(writer, heard, entry, talk);
        obstructed = obstructed || obstacle;
        if (obstacle)
            rc_writer_remark(writer, "port %d of %s uses %s", port,
                             rc_json_string(entry, "image", "an image with no name"), obstacle);
    }
    write_replies(writer, entry, http ? "http" : "turns", heard);
    if (!rc_json_get(entry, "turns"))
        cJSON_DeleteItemFromObject(entry, "framing");
    return !obstructed || rc_json_get(entry, "http") || rc_json_get(entry, "turns") ||
           rc_json_get(entry, "greeting");
}

static bool is_first_at_port(const rc_seen_container *container, const rc_seen_talk *talk)
{
    RC_EACH (i, const rc_seen_talk *, each, &container->talks) {
        if (each->port == talk->port)
            return each == talk;
    }
    return false;
}

static bool is_for_any(const cJSON *entry)
{
    return !rc_json_get(entry, "container");
}

void rc_write_ports(rc_writer *writer, cJSON *list)
{
    RC_EACH (i, const rc_seen_container *, container, &writer->recording->containers) {
        RC_EACH (j, const rc_seen_talk *, talk, &container->talks) {
            /* The fake has a Caido of its own. */
            cJSON *entry = talk->port != RC_CAIDO_PORT && is_first_at_port(container, talk)
                               ? entry_of(writer, list, container, talk->port)
                               : NULL;
            /* With no entry it stays a guess, or has the replies of a common image. */
            if (entry && !write_port(writer, entry, container, talk->port))
                cJSON_Delete(cJSON_DetachItemViaPointer(list, entry));
        }
    }
    rc_move_last(list, is_for_any);
}
