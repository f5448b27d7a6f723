/* Commit and import, which make an image at one stroke, and take Dockerfile lines as `changes`. */
#include <stdlib.h>
#include <string.h>

#include "docker/build/build.h"
#include "docker/build/shape.h"
#include "docker/common/spool.h"

static bool is_change(dk_keyword keyword)
{
    return keyword != DK_DO_ADD && keyword != DK_DO_ARG && keyword != DK_DO_COPY &&
           keyword != DK_DO_FROM && keyword != DK_DO_MAINTAINER && keyword != DK_DO_RUN;
}

static bool apply_changes(cJSON *config, rc_call *call)
{
    dk_shape shape = {.config = config, .has_command = true};
    rc_vec changes = {0};
    rc_error error;
    bool good = true;
    RC_EACH (i, const rc_pair *, pair, &rc_call_request(call)->query) {
        if (good && strcmp(pair->name, "changes") == 0)
            good = dk_dockerfile_parse(&changes, pair->value, &error);
    }
    RC_EACH (i, const dk_instruction *, change, &changes) {
        good = good && (is_change(change->keyword)
                            ? dk_shape_apply(&shape, change, &error)
                            : rc_fail(&error, "%.80s is not a valid change command", change->text));
    }
    rc_vec_free(&changes, dk_instruction_free);
    return good || dk_refuse(call, 400, "%s", error.text);
}

/* Changes and names a new image as the call asks, or discards it and refuses the call. */
static bool finish(dk_images *images, dk_image *image, rc_call *call)
{
    const char *repository = dk_param(call, "repo");
    char *name = *repository ? rc_reference_tagged(repository, dk_param(call, "tag")) : NULL;
    rc_vec tags = {0};
    if (name)
        rc_vec_push(&tags, name);
    const bool good = *repository && !name ? dk_refuse(call, 400, "invalid reference format")
                                           : apply_changes(image->config, call);
    if (good)
        dk_image_publish(images, image, &tags, call);
    else
        dk_image_discard(images, image);
    rc_vec_free(&tags, free);
    return good;
}

void dk_serve_commit(dk_containers *containers, rc_call *call)
{
    const rc_buf *text = &rc_call_request(call)->body;
    const bool has_body = text->length > 0 && !rc_starts_with(rc_buf_text(text), "null");
    const dk_container *container =
        dk_container_find(containers, call, dk_param(call, "container"));
    if (!container)
        return;
    cJSON *body = has_body ? dk_body(call, dk_create_fields) : NULL;
    if (has_body && !body)
        return;
    dk_image *image = dk_image_derive(containers->images, container->image, NULL);
    dk_image_configure(image, container->config);
    dk_image_configure(image, body);
    cJSON_Delete(body);
    if (!finish(containers->images, image, call))
        return;
    dk_event(containers->core, "container", "commit", container->id, "'image':%q,'name':%q",
             dk_string(container->config, "Image"), container->name);
    dk_reply(call, 201, "{'Id':'sha256:%s'}", image->id);
}

static void on_root(void *arg, rc_call *call, int archive)
{
    dk_images *images = arg;
    dk_file none = {0};
    rc_error error;
    if (!dk_tar_find(&none, archive, "", 0, &error)) {
        dk_refuse(call, 500, "Error processing tar file: %s", error.text);
        return;
    }
    dk_file_clear(&none);
    dk_image *image = dk_image_derive(images, NULL, NULL);
    if (!finish(images, image, call))
        return;
    rc_buf out = DK_TEXT;
    dk_image_event(images, "import", image->id, NULL);
    dk_put(&out, "{'status':'sha256:%s'}\r\n", image->id);
    dk_send_messages(call, &out);
}

void dk_serve_image_create(dk_images *images, rc_call *call)
{
    if (*dk_param(call, "fromImage"))
        dk_serve_image_pull(images, call);
    else if (strcmp(dk_param(call, "fromSrc"), "-") == 0)
        dk_spool(images->core, call, on_root, images, NULL);
    else
        dk_unsupported(call, "importing an image from a URL");
}
