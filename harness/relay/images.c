/* The images that the program's calls made, a build's intermediate ones among them. At the end,
 * those that have no name are removed, the newest first and never by force. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/json.h"
#include "relay/link.h"

typedef struct made_image {
    double created;
    char id[];
} made_image;

double rl_time_parse(const char *text)
{
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);
    if (!rest || parts.tm_year < 100 || parts.tm_year > 300)
        return 0;
    int64_t time = (int64_t)timegm(&parts) * 1000000000;
    rest += *rest == '.' ? 1 : 0;
    for (int64_t unit = 100000000; *rest >= '0' && *rest <= '9'; rest++, unit /= 10)
        time += (*rest - '0') * unit;
    if (strptime(rest, "%z", &parts))
        time -= (int64_t)parts.tm_gmtoff * 1000000000;
    return (double)time;
}

bool rl_images_has(const rl_relay *relay, const char *id)
{
    RC_EACH (i, const made_image *, image, &relay->images) {
        if (strcmp(image->id, id) == 0)
            return true;
    }
    return false;
}

bool rl_images_enter(rl_relay *relay, const char *id, double created)
{
    if (rl_images_has(relay, id))
        return false;
    made_image *image = rc_alloc(sizeof *image + strlen(id) + 1);
    image->created = created;
    memcpy(image->id, id, strlen(id) + 1);
    rc_vec_push(&relay->images, image);
    return true;
}

typedef struct sweep {
    rl_relay *relay;
    rl_query *query;
    size_t left;
    rc_callback done;
    void *arg;
} sweep;

static void ask(sweep *self, const char *route, rl_query_done done)
{
    const made_image *image = self->relay->images.items[self->left];
    rl_query_start(&self->query, &self->relay->engine, route, image->id, done, self);
}

static void remove_next(sweep *self);

/* With 409, someone else has come to use it, or it is the parent of an image that stays. */
static void on_done_with(void *arg, const rl_reply *reply)
{
    sweep *self = arg;
    if (reply->status != 200 && reply->status != 404 && reply->status != 409 &&
        rc_ledger_checks(self->relay->ledger, RC_RESOURCE_IMAGE))
        rc_ledger_append_error(self->relay->ledger, "an image was left: %s", reply->problem);
    self->left = reply->status ? self->left : 0;
    remove_next(self);
}

static void on_inspected(void *arg, const rl_reply *reply)
{
    if (reply->status == 200 && cJSON_GetArraySize(rc_json_get(reply->json, "RepoTags")) == 0)
        ask(arg, "DELETE /images/*?noprune=1", on_done_with);
    else
        on_done_with(arg, reply);
}

static void remove_next(sweep *self)
{
    if (self->left > 0) {
        self->left--;
        ask(self, "GET /images/*/json", on_inspected);
        return;
    }
    const sweep over = *self;
    free(self);
    over.done(over.arg);
}

static int by_age(const void *one, const void *other)
{
    const double first = (*(const made_image *const *)one)->created;
    const double second = (*(const made_image *const *)other)->created;
    return (first > second) - (first < second);
}

void rl_images_sweep(rl_relay *relay, rc_callback done, void *arg)
{
    sweep *self = rc_alloc(sizeof *self);
    *self = (sweep){.relay = relay, .left = relay->images.count, .done = done, .arg = arg};
    if (self->left > 1)
        qsort((void *)relay->images.items, self->left, sizeof *relay->images.items, by_age);
    remove_next(self);
}
