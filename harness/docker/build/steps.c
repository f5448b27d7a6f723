#include "docker/build/steps.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void dk_build_say(dk_build *build, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = rc_vformat(format, args);
    va_end(args);
    dk_put(&build->messages, "{'stream':%q}\r\n", text);
    free(text);
}

static char *lower_case(char *text)
{
    for (char *letter = text; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return text;
}

char *dk_stage_name(const dk_instruction *from)
{
    const char *at = from->arguments + strcspn(from->arguments, " \t");
    at += strspn(at, " \t");
    if (strcspn(at, " \t") != 2 || strncasecmp(at, "as", 2) != 0)
        return NULL;
    return lower_case(rc_strdup(at + 2 + strspn(at + 2, " \t")));
}

static dk_image *current(const dk_build *self)
{
    return self->stages.count > 0 ? self->stages.items[self->stages.count - 1] : NULL;
}

/* The first of: what the client gave, the default, and the value from before the first FROM. */
static void declare(dk_build *self, const char *word)
{
    char *name = rc_strndup(word, strcspn(word, "="));
    const char *value = rc_json_string(self->given_args, name, NULL);
    if (!value)
        value = word[strlen(name)] ? word + strlen(name) + 1
                                   : dk_env_get(self->global_args, name, strlen(name));
    char *pair = value ? rc_format("%s=%s", name, value) : NULL;
    if (pair)
        dk_env_set(current(self) ? self->stage_args : self->global_args, pair);
    free(pair);
    free(name);
}

static bool declare_all(dk_build *self, const dk_instruction *step)
{
    cJSON *words = dk_shape_words(&self->shape, step, step->arguments, true, &self->error);
    const bool good = words != NULL;
    RC_JSON_EACH (word, words)
        declare(self, word->valuestring);
    cJSON_Delete(words);
    return good;
}

/* BuildKit's own, which a Dockerfile may use without declaring them. */
static void declare_platform(dk_build *self)
{
    const char *const values[][3] = {{"PLATFORM", "linux/", dk_architecture()},
                                     {"OS", "linux", ""},
                                     {"ARCH", "", dk_architecture()}};
    for (size_t i = 0; i < 2 * RC_COUNT(values); i++) {
        const char *const *value = values[i / 2];
        char *word =
            rc_format("%s%s=%s%s", i % 2 ? "BUILD" : "TARGET", value[0], value[1], value[2]);
        declare(self, word);
        free(word);
    }
}

/* An image that is absent is pulled. */
static dk_image *find_base(dk_build *self, const char *name)
{
    dk_images *images = self->containers->images;
    char *lower = lower_case(rc_strdup(name));
    dk_image *base = rc_map_get(&self->stage_names, lower);
    free(lower);
    base = base ? base : dk_image_find(images, NULL, name);
    if (base)
        return base;
    char *normal = rc_reference_normal(name);
    const char *problem = normal ? rc_json_string(dk_image_spec(images, normal), "pull_error", NULL)
                                 : "invalid reference format";
    if (problem) {
        rc_fail(&self->error, "%s", problem);
    } else {
        base = dk_image_ensure(images, normal);
        dk_image_event(images, "pull", normal, NULL);
    }
    free(normal);
    return base;
}

/* Applies the ONBUILD instructions that came with the base. */
static bool run_triggers(dk_build *self)
{
    cJSON *triggers = cJSON_DetachItemFromObject(self->shape.config, "OnBuild");
    rc_vec parsed = {0};
    bool good = true;
    RC_JSON_EACH (trigger, triggers)
        good = good && dk_dockerfile_parse(&parsed, trigger->valuestring, &self->error);
    RC_EACH (i, const dk_instruction *, each, &parsed)
        good = good && dk_shape_apply(&self->shape, each, &self->error);
    rc_vec_free(&parsed, dk_instruction_free);
    cJSON_Delete(triggers);
    return good;
}

static bool begin_stage(dk_build *self, const dk_instruction *from)
{
    self->shape = (dk_shape){.scope = self->shape.scope};
    self->shape.scope.args = self->global_args;
    cJSON *words = dk_shape_words(&self->shape, from, from->arguments, true, &self->error);
    if (!words)
        return false;
    const bool scratch = strcmp(words->child->valuestring, "scratch") == 0;
    const dk_image *base = scratch ? NULL : find_base(self, words->child->valuestring);
    cJSON_Delete(words);
    if (!base && !scratch)
        return false;
    dk_image *image = dk_image_derive(self->containers->images, base, NULL);
    if (!dk_get(image->config, "Env"))
        dk_set(image->config, "Env", cJSON_CreateArray());
    if (!dk_env_get(dk_get(image->config, "Env"), "PATH", strlen("PATH")))
        dk_env_set(dk_get(image->config, "Env"), DK_DEFAULT_PATH);
    char *name = dk_stage_name(from);
    rc_vec_push(&self->stages, image);
    if (name)
        rc_map_put(&self->stage_names, name, image);
    free(name);
    cJSON_Delete(self->stage_args);
    self->shape.scope.args = self->stage_args = cJSON_CreateArray();
    self->shape.config = image->config;
    dk_build_say(self, " ---> %.12s\n", base ? base->id : "");
    return run_triggers(self);
}

static bool has_tag(const dk_build *self, const char *glob)
{
    RC_EACH (i, const char *, tag, &self->tags) {
        if (rc_reference_fits(glob, tag))
            return true;
    }
    return false;
}

static const cJSON *entry_for(const dk_build *self, const dk_instruction *step)
{
    RC_JSON_EACH (entry, rc_json_get(self->containers->core->world, "build_steps")) {
        const char *image = rc_json_string(entry, "image", NULL);
        if (rc_glob(rc_json_string(entry, "line", "*"), step->text) &&
            (!image || has_tag(self, image)))
            return entry;
    }
    return NULL;
}

/* A RUN is taken to succeed, unless all that it says is that it does not. */
static int own_exit_code(const dk_instruction *step)
{
    uint64_t code = 0;
    if (step->keyword != DK_DO_RUN)
        return 0;
    if (rc_starts_with(step->arguments, "exit ") &&
        rc_parse_number(&code, step->arguments + strlen("exit "), UINT8_MAX))
        return (int)code;
    return strcmp(step->arguments, "false") == 0 || strcmp(step->arguments, "/bin/false") == 0;
}

static bool is_left(const dk_build *self, bool succeeded)
{
    return !self->always_removes && !(self->removes && succeeded);
}

/* Takes the command over. NULL on error. One that will be left gets an intermediate image, and so
 * does not hold the finished one. */
static dk_container *make_container(dk_build *self, cJSON *command, bool succeeds)
{
    const dk_image *image = is_left(self, succeeds)
                                ? dk_image_derive(self->containers->images, current(self), NULL)
                                : current(self);
    rc_buf text = DK_TEXT;
    dk_put(&text,
           "{'Image':'sha256:%s','Entrypoint':[''],'Healthcheck':{'Test':['NONE']},"
           "'HostConfig':{'LogConfig':{'Type':'none'}}}",
           image->id);
    cJSON *body = rc_json_parse(text.data, text.length);
    rc_buf_free(&text);
    cJSON_AddItemToObject(body, "Cmd", command);
    dk_container *container =
        dk_container_create_for(self->containers, body, rc_call_seq(self->call));
    if (!container) {
        rc_fail(&self->error, "the container of this step cannot be made");
        return NULL;
    }
    if (!container->hidden)
        dk_build_say(self, " ---> Running in %.12s\n", container->id);
    return container;
}

static void leave_or_remove(dk_build *self, dk_container *container, bool succeeded)
{
    if (is_left(self, succeeded))
        return;
    if (!container->hidden)
        dk_build_say(self, "Removing intermediate container %.12s\n", container->id);
    dk_container_remove(container, rc_call_seq(self->call), true);
}

static bool run_command(dk_build *self, const dk_instruction *step, const char *output, int code)
{
    dk_container *container =
        make_container(self, dk_shape_command(&self->shape, step->arguments), code == 0);
    if (!container)
        return false;
    if (dk_container_start(container, NULL))
        dk_container_halt(container, code, DK_EXITED);
    if (output)
        dk_build_say(self, "%s", output);
    if (code) {
        char *line = dk_join(container->argv);
        self->exit_code = code;
        rc_fail(&self->error, "The command '%.800s' returned a non-zero code: %d", line, code);
        free(line);
    }
    leave_or_remove(self, container, code == 0);
    return code == 0;
}

/* A step that only changes the configuration has a container too, which is never started. */
static bool record_change(dk_build *self, const char *text)
{
    const char *const words[] = {"/bin/sh", "-c", "#(nop) ", text};
    dk_container *container =
        make_container(self, cJSON_CreateStringArray(words, RC_COUNT(words)), true);
    if (container)
        leave_or_remove(self, container, true);
    return container != NULL;
}

static bool run_step(dk_build *self, const dk_instruction *step, bool must_fail)
{
    const cJSON *entry = entry_for(self, step);
    const char *output = rc_json_string(entry, "stdout", NULL);
    const int code = must_fail ? 1 : rc_json_int(entry, "exit", own_exit_code(step));
    if (step->keyword == DK_DO_RUN)
        return run_command(self, step, output, code);
    if (code)
        return rc_fail(&self->error, "%.800s failed", step->text);
    if (step->keyword == DK_DO_FROM)
        return begin_stage(self, step);
    if (step->keyword == DK_DO_COPY || step->keyword == DK_DO_ADD)
        return true;
    if (step->keyword == DK_DO_ARG ? !declare_all(self, step)
                                   : !dk_shape_apply(&self->shape, step, &self->error))
        return rc_fail(&self->error, "line %d: %s", step->line, self->error.text);
    return !current(self) || record_change(self, step->keyword == DK_DO_ARG ? "ARG" : step->text);
}

/* The labels that the client gave are one more step. */
static bool add_labels(dk_build *self)
{
    cJSON *config = self->shape.config;
    if (!dk_get(config, "Labels"))
        dk_set(config, "Labels", cJSON_CreateObject());
    RC_JSON_EACH (label, self->labels)
        rc_json_set(dk_get(config, "Labels"), label->string,
                    cJSON_CreateString(cJSON_IsString(label) ? label->valuestring : ""));
    return record_change(self, "LABEL");
}

/* The number of the step that a rule fails, or 0. */
static size_t step_to_fail(const dk_build *self)
{
    const int asked = rc_call_failing_step(self->call);
    const size_t count = self->instructions.count;
    if (asked != RC_LAST_RUN)
        return (size_t)asked < count ? (size_t)asked : count;
    size_t last = count;
    RC_EACH (i, const dk_instruction *, step, &self->instructions)
        last = step->keyword == DK_DO_RUN ? i + 1 : last;
    return last;
}

dk_image *dk_build_run(dk_build *build)
{
    const size_t failing = step_to_fail(build);
    const size_t count = build->instructions.count;
    bool good = true;
    build->shape.scope.args = build->global_args = cJSON_CreateArray();
    declare_platform(build);
    for (size_t i = 0; good && i < count; i++) {
        const dk_instruction *step = build->instructions.items[i];
        dk_build_say(build, "Step %zu/%zu : %s", i + 1, count, step->text);
        dk_build_say(build, "\n");
        good = run_step(build, step, i + 1 == failing);
        if (good && current(build) && step->keyword != DK_DO_FROM)
            dk_build_say(build, " ---> %.12s\n", current(build)->id);
    }
    if (good && cJSON_GetArraySize(build->labels) > 0)
        good = add_labels(build);
    dk_image *made = good ? current(build) : NULL;
    RC_EACH (i, dk_image *, stage, &build->stages) {
        if (stage != made)
            dk_image_discard(build->containers->images, stage);
    }
    rc_vec_free(&build->stages, NULL);
    rc_map_free(&build->stage_names, NULL);
    cJSON_Delete(build->global_args);
    cJSON_Delete(build->stage_args);
    return made;
}
