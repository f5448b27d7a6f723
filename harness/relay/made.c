#include "relay/made.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/json.h"
#include "base/text.h"
#include "ledger/tags.h"
#include "scenario/names.h"

enum {
    MOST_IMAGES = 10000,
};

typedef struct name {
    char *text;
    char *before; /* the image that had it */
    bool unknown; /* the look-up of that failed */
} name;

cJSON *rl_made_keep_list(const rl_reply *reply)
{
    return reply->status == 200 && reply->json ? cJSON_Duplicate(reply->json, true)
                                               : cJSON_CreateNull();
}

void rl_made_init(rl_made *made, rl_exchange *exchange)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *made = (rl_made){.exchange = exchange,
                      .began = (double)((int64_t)now.tv_sec * 1000000000 + now.tv_nsec)};
}

void rl_made_add_name(rl_made *made, const char *repository, const char *tag)
{
    char *normal = rc_reference_tagged(repository, tag);
    if (!normal)
        return;
    name *added = rc_alloc(sizeof *added);
    added->text = normal;
    rc_vec_push(&made->names, added);
}

bool rl_is_id_line(const char *text, size_t digits)
{
    return strspn(text, "0123456789abcdef") == digits &&
           (!text[digits] || strcmp(text + digits, "\n") == 0);
}

void rl_made_note_result(rl_made *made, const char *text)
{
    const char *id = rc_image_digits(text);
    if (!rl_is_id_line(id, RC_ID_LENGTH) || made->images.count >= MOST_IMAGES)
        return;
    free(made->result);
    made->result = rc_strndup(id, RC_ID_LENGTH);
    rc_vec_push(&made->images, rc_strdup(made->result));
}

static void inspect(rl_made *made, const char *image, rl_query_done done)
{
    rl_query_start(&made->exchange->query, &made->exchange->relay->engine, "GET /images/*/json",
                   image, done, made);
}

static const char *id_of(const cJSON *image)
{
    return rc_image_digits(rc_json_string(image, "Id", ""));
}

static bool has_name(const cJSON *image, const char *normal)
{
    RC_JSON_EACH (tag, rc_json_get(image, "RepoTags")) {
        char *own = cJSON_IsString(tag) ? rc_reference_normal(tag->valuestring) : NULL;
        const bool same = own && strcmp(own, normal) == 0;
        free(own);
        if (same)
            return true;
    }
    return false;
}

static void find_in_list(const rl_made *made, name *asked)
{
    asked->unknown = !cJSON_IsArray(made->listed);
    RC_JSON_EACH (image, made->listed) {
        if (!asked->before && has_name(image, asked->text))
            asked->before = rc_strdup(id_of(image));
    }
}

static void ask_before(rl_made *made);

static void on_name_before(void *arg, const rl_reply *reply)
{
    rl_made *made = arg;
    name *asked = made->names.items[made->next++];
    asked->before = rc_strdup_maybe(rc_image_digits(rl_found_id(reply, RC_RESOURCE_IMAGE)));
    asked->unknown = !asked->before && reply->status != 404;
    ask_before(made);
}

static void ask_before(rl_made *made)
{
    for (; made->listed && made->next < made->names.count; made->next++)
        find_in_list(made, made->names.items[made->next]);
    if (made->next < made->names.count)
        inspect(made, ((name *)made->names.items[made->next])->text, on_name_before);
    else if (made->done)
        made->done(made->arg);
}

void rl_made_look_before(rl_made *made, rc_callback done, void *arg)
{
    made->done = done;
    made->arg = arg;
    ask_before(made);
}

static double created_of(const cJSON *inspected)
{
    return rl_time_parse(rc_json_string(inspected, "Created", ""));
}

/* One that is older than the call came from the cache, or is a base. */
static bool is_new(const rl_made *made, const cJSON *inspected)
{
    if (!cJSON_IsArray(made->listed))
        return created_of(inspected) >= made->began;
    RC_JSON_EACH (image, made->listed) {
        if (strcmp(id_of(image), id_of(inspected)) == 0)
            return false;
    }
    return true;
}

static void record_name(const rl_made *made, const char *text, const char *from,
                        const cJSON *inspected)
{
    rc_ledger_tag_changed(made->exchange->relay->ledger,
                          &(rc_tag_change){text, from, id_of(inspected),
                                           rc_json_get(rc_json_get(inspected, "Config"), "Labels"),
                                           rc_call_seq(made->exchange->call)});
}

static void report_unfollowed(const rl_exchange *exchange, const char *image)
{
    if (rc_ledger_checks(exchange->relay->ledger, RC_RESOURCE_IMAGE))
        rc_ledger_append_error(exchange->relay->ledger,
                               "cannot follow, and will not remove, the image %.200s", image);
}

static void look_at_images(rl_made *made);

static void on_image(void *arg, const rl_reply *reply)
{
    rl_made *made = arg;
    char *id = made->images.items[--made->images.count];
    const char *parent = rc_image_digits(rc_json_string(reply->json, "Parent", ""));
    const bool found = reply->status == 200;
    if (found ? made->listed && !cJSON_IsArray(made->listed) : reply->status != 404) {
        report_unfollowed(made->exchange, id);
    } else if (found && is_new(made, reply->json) &&
               rl_images_enter(made->exchange->relay, id, created_of(reply->json))) {
        if (made->names.count == 0 && !made->failed && made->result &&
            strcmp(id, made->result) == 0)
            record_name(made, id, NULL, reply->json);
        if (rc_is_hex(parent))
            rc_vec_push(&made->images, rc_strdup(parent));
    }
    free(id);
    look_at_images(made);
}

static void look_at_images(rl_made *made)
{
    if (made->images.count > 0)
        inspect(made, made->images.items[made->images.count - 1], on_image);
    else
        made->done(made->arg);
}

static void look_at_names(rl_made *made);

static void on_name_after(void *arg, const rl_reply *reply)
{
    rl_made *made = arg;
    const name *asked = made->names.items[made->next++];
    const char *id = rc_image_digits(rl_found_id(reply, RC_RESOURCE_IMAGE));
    const bool heard = id && made->result && strcmp(id, made->result) == 0;
    const bool ours =
        id && !made->failed && (heard || (made->cut_short && is_new(made, reply->json)));
    /* With no id and no date to go by, BuildKit's image may be another build's. */
    const bool in_doubt = asked->unknown || (!heard && made->listed);
    if (ours ? in_doubt : !id && reply->status != 404) {
        report_unfollowed(made->exchange, asked->text);
    } else if (ours) {
        record_name(made, asked->text, asked->before, reply->json);
        rc_vec_push(&made->images, rc_strdup(id));
    }
    look_at_names(made);
}

static void look_at_names(rl_made *made)
{
    if (made->next < made->names.count)
        inspect(made, ((name *)made->names.items[made->next])->text, on_name_after);
    else
        look_at_images(made);
}

void rl_made_look_after(rl_made *made, rc_callback done, void *arg)
{
    made->done = done;
    made->arg = arg;
    made->next = 0;
    look_at_names(made);
}

void rl_made_free(rl_made *made)
{
    RC_EACH (i, name *, each, &made->names) {
        free(each->text);
        free(each->before);
    }
    rc_vec_free(&made->names, free);
    rc_vec_free(&made->images, free);
    free(made->result);
}
