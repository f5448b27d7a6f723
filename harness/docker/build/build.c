/* The classic builder's call: its parameters, its context and its reply. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "docker/build/steps.h"
#include "docker/common/spool.h"

/* A parameter that holds a JSON object of strings or nulls. `*object` may come out NULL. */
static bool read_object(cJSON **object, rc_call *call, const char *name)
{
    const char *text = dk_param(call, name);
    if (!*text || strcmp(text, "null") == 0)
        return true;
    *object = rc_json_parse(text, strlen(text));
    bool good = cJSON_IsObject(*object);
    RC_JSON_EACH (item, *object)
        good = good && (cJSON_IsString(item) || cJSON_IsNull(item));
    return good || dk_refuse(call, 400, "error reading %s: it is no JSON object of strings", name);
}

static bool read_tags(dk_build *self)
{
    RC_EACH (i, const rc_pair *, pair, &rc_call_request(self->call)->query) {
        if (strcmp(pair->name, "t") != 0 || !*pair->value)
            continue;
        char *normal = rc_reference_tagged(pair->value, NULL);
        if (!normal)
            return dk_refuse(self->call, 500, "invalid reference format");
        rc_vec_push(&self->tags, normal);
    }
    return true;
}

static void put_failure(dk_build *self)
{
    dk_put(&self->messages, "{'errorDetail':{");
    if (self->exit_code &&
        !dk_behaves(self->containers->core, self->call, DK_BUILD_FAILS_IN_STREAM))
        dk_put(&self->messages, "'code':%d,", self->exit_code);
    dk_put(&self->messages, "'message':%q},'error':%q}\r\n", self->error.text, self->error.text);
}

/* Ends the call with the build's error, before any step. Gives false. */
static bool refuse(dk_build *self, int status)
{
    if (!dk_behaves(self->containers->core, self->call, DK_BUILD_FAILS_IN_STREAM))
        return dk_refuse(self->call, status, "%s", self->error.text);
    put_failure(self);
    dk_send_messages(self->call, &self->messages);
    return false;
}

static bool read_dockerfile(dk_build *self, int context)
{
    const char *asked = dk_param(self->call, "dockerfile");
    const char *name = *asked ? asked : "Dockerfile";
    dk_file file = {0};
    bool good = dk_tar_find(&file, context, name, DK_DOCKERFILE_MAX, &self->error);
    if (good && !file.path && strcmp(name, "Dockerfile") == 0)
        good = dk_tar_find(&file, context, "dockerfile", DK_DOCKERFILE_MAX, &self->error);
    if (!good)
        return dk_refuse(self->call, 500, "Error processing tar file: %s", self->error.text);
    if (!file.path) {
        rc_fail(&self->error, "Cannot locate specified Dockerfile: %s", name);
        return refuse(self, 500);
    }
    if (file.content) {
        char *text = rc_utf8_copy(file.content, (size_t)file.size);
        good = dk_dockerfile_parse(&self->instructions, text, &self->error) &&
               (self->instructions.count > 0 ||
                rc_fail(&self->error, "the Dockerfile (%s) cannot be empty", name));
        free(text);
    } else {
        good = rc_fail(&self->error, "%s is not a file of at most 1 MiB", name);
    }
    dk_file_clear(&file);
    return good || refuse(self, 400);
}

/* Checks that there is a stage, and drops those after the target. */
static bool choose_stages(dk_build *self)
{
    const char *target = dk_param(self->call, "target");
    rc_vec *all = &self->instructions;
    bool in_stage = false;
    bool reached = false;
    size_t end = 0;
    for (; end < all->count; end++) {
        const dk_instruction *each = all->items[end];
        if (each->keyword != DK_DO_FROM && (in_stage || each->keyword == DK_DO_ARG))
            continue;
        if (each->keyword != DK_DO_FROM || reached)
            break;
        char *name = dk_stage_name(each);
        reached = name && strcasecmp(name, target) == 0;
        in_stage = true;
        free(name);
    }
    while (all->count > end)
        dk_instruction_free(all->items[--all->count]);
    if (in_stage && (reached || !*target))
        return true;
    if (in_stage)
        rc_fail(&self->error, "failed to reach build target %s in Dockerfile", target);
    else
        rc_fail(&self->error, "no build stage in current context");
    return refuse(self, 400);
}

static void finish_image(dk_build *self, dk_image *image)
{
    dk_image_publish(self->containers->images, image, &self->tags, self->call);
    if (dk_param_flag(self->call, "q")) {
        rc_buf_clear(&self->messages);
        dk_build_say(self, "sha256:%s\n", image->id);
        return;
    }
    dk_put(&self->messages, "{'aux':{'ID':'sha256:%s'}}\r\n", image->id);
    dk_build_say(self, "Successfully built %.12s\n", image->id);
    RC_EACH (i, const char *, tag, &self->tags)
        dk_build_say(self, "Successfully tagged %s\n", tag);
}

/* Compose cannot be told to remove a failed step's container, and left to itself would have used
 * BuildKit, which has none. */
static bool is_steered_compose(const dk_build *self)
{
    return self->containers->core->steered &&
           rc_json_get(self->labels, "com.docker.compose.image.builder");
}

static void on_context(void *containers, rc_call *call, int context)
{
    dk_build self = {.containers = containers,
                     .call = call,
                     .removes = !*dk_param(call, "rm") || dk_param_flag(call, "rm"),
                     .messages = DK_TEXT};
    if (read_object(&self.given_args, call, "buildargs") &&
        read_object(&self.labels, call, "labels") && read_tags(&self) &&
        read_dockerfile(&self, context) && choose_stages(&self)) {
        self.always_removes = dk_param_flag(call, "forcerm") || is_steered_compose(&self);
        dk_image *image = dk_build_run(&self);
        if (image)
            finish_image(&self, image);
        else
            put_failure(&self);
        dk_send_messages(call, &self.messages);
    }
    cJSON_Delete(self.labels);
    cJSON_Delete(self.given_args);
    rc_vec_free(&self.tags, free);
    rc_vec_free(&self.instructions, dk_instruction_free);
}

void dk_serve_build(dk_containers *containers, rc_call *call)
{
    if (strcmp(dk_param(call, "version"), "2") == 0)
        dk_unsupported(call, "BuildKit (POST /build?version=2)");
    else if (*dk_param(call, "remote"))
        dk_unsupported(call, "a build from a remote context");
    else
        dk_spool(containers->core, call, on_context, containers, NULL);
}

/* The classic builder keeps no cache but its images. */
void dk_serve_build_prune(dk_images *images, rc_call *call)
{
    dk_send_pruned(images->core, call, "builder", "CachesDeleted", &DK_TEXT);
}
