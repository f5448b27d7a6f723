/* Deletes and prunes images. */
#include <stdlib.h>
#include <string.h>

#include "docker/image/image.h"
#include "ledger/tags.h"

/* A container of the image, a live one if there is any. */
static const dk_user *user_of(const dk_image *image)
{
    const dk_user *found = NULL;
    RC_LIST_EACH (const dk_user, user, &image->users, link) {
        if (!found || user->live)
            found = user;
    }
    return found;
}

static bool in_one_repository(const dk_image *image)
{
    RC_EACH (i, const char *, name, &image->tags) {
        const size_t length = (size_t)(rc_reference_suffix(name) - name);
        if (strncmp(name, image->tags.items[0], length + 1) != 0)
            return false;
    }
    return true;
}

static void put_untagged(rc_buf *out, dk_images *images, const dk_image *image, const char *normal)
{
    dk_put(out, "%,{'Untagged':'%s%e'}", dk_image_name_lead(images->core, normal), normal);
    dk_image_event(images, "untag", image->id, NULL);
    rc_ledger_tag_changed(images->core->ledger, &(rc_tag_change){normal, .from = image->id});
    dk_image_untag(images, normal);
}

static void put_deleted(rc_buf *out, dk_images *images, dk_image *image)
{
    dk_put(out, "%,{'Deleted':'sha256:%s'}", image->id);
    dk_image_event(images, "delete", image->id, NULL);
    rc_ledger_tag_forget(images->core->ledger, image->id);
    dk_image_discard(images, image);
}

static void put_removed(rc_buf *out, dk_images *images, dk_image *image)
{
    while (image->tags.count > 0)
        put_untagged(out, images, image, image->tags.items[0]);
    put_deleted(out, images, image);
}

void dk_image_remove(dk_images *images, dk_image *image)
{
    rc_buf unread = DK_TEXT;
    put_removed(&unread, images, image);
    rc_buf_free(&unread);
}

bool dk_image_would_go(const dk_images *images, const dk_image *image, const char *reference)
{
    return image->tags.count == 1 || dk_image_by_id(images, reference) == image;
}

void dk_serve_image_delete(dk_images *images, rc_call *call)
{
    const char *target = rc_call_target(call);
    dk_image *image = dk_image_find(images, call, target);
    if (!image)
        return;
    const bool force = dk_param_flag(call, "force");
    const bool whole = dk_image_by_id(images, target) == image;
    const dk_user *user = user_of(image);
    const bool running = user && user->live;
    const bool unforceable =
        running && (whole || dk_behaves(images->core, call, DK_IMAGE_TAKES_CONTAINERS));
    if (user && dk_image_would_go(images, image, target) && (unforceable || !force)) {
        dk_refuse(call, 409,
                  "conflict: unable to delete %s (%s be forced) - image is being used by %s "
                  "container %.12s",
                  target, unforceable ? "cannot" : "must", running ? "running" : "stopped",
                  user->id);
        return;
    }
    if (whole && !force && !in_one_repository(image)) {
        dk_refuse(call, dk_behaves(images->core, call, DK_REFUSALS_ARE_500) ? 500 : 409,
                  "conflict: unable to delete %.12s (must be forced) - image is referenced in "
                  "multiple repositories",
                  image->id);
        return;
    }
    rc_buf out = DK_TEXT;
    dk_put(&out, "[");
    while (whole && image->tags.count > 0)
        put_untagged(&out, images, image, image->tags.items[0]);
    if (!whole) {
        char *normal = rc_reference_normal(target);
        put_untagged(&out, images, image, normal);
        free(normal);
    }
    if (image->tags.count == 0 && !running)
        put_deleted(&out, images, image);
    dk_put(&out, "]");
    dk_send(call, 200, &out);
}

void dk_serve_image_prune(dk_images *images, rc_call *call)
{
    dk_filters prune;
    rc_error error;
    if (!dk_filters_read(&prune, images->core, call, " dangling label label! until ", "dangling"))
        return;
    if (!dk_prune_until(&prune, dk_clock_now(&images->core->clock), &error)) {
        dk_filters_free(&prune);
        dk_refuse(call, dk_bad_request(images->core), "%s", error.text);
        return;
    }
    rc_buf items = DK_TEXT;
    RC_LIST_EACH_SAFE (dk_image, image, next, &images->list, link) {
        if (image->user_count > 0 || (image->tags.count > 0 && prune.flag != 0) ||
            !dk_prune_takes(&prune, dk_get(image->config, "Labels"), image->created))
            continue;
        put_removed(&items, images, image);
    }
    dk_filters_free(&prune);
    dk_send_pruned(images->core, call, "image", "ImagesDeleted", &items);
}
