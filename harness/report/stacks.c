/* Stacks, as JSON and for people. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "report/internal.h"

enum {
    FUNCTION_WIDTH = 80,
    SOURCE_WIDTH = 100,
};

static const char *from_folder(const char *file, const char *folder)
{
    const size_t length = strlen(folder);
    return length > 1 && rc_starts_with(file, folder) && file[length] == '/' ? file + length + 1
                                                                             : file;
}

void rc_add_masked_stack(cJSON *object, const char *key, const rc_stack *stack)
{
#define X(id, wording) wording,
    static const char *const wordings[] = {RC_STACK_LACKS(X)};
#undef X
    char folder[PATH_MAX];
    if (!stack)
        return;
    if (!getcwd(folder, sizeof folder))
        *folder = '\0';
    cJSON *frames = cJSON_AddArrayToObject(object, key);
    RC_EACH (i, const rc_frame *, frame, &stack->frames) {
        cJSON *item = rc_json_append_object(frames);
        rc_json_add_text(item, "file", from_folder(frame->file, folder));
        cJSON_AddNumberToObject(item, "line", frame->line);
        rc_json_add_text(item, "function", frame->function);
        rc_json_add_text(item, "module", frame->module);
        rc_json_add_text(item, "source", frame->source);
        cJSON_AddBoolToObject(item, "library", frame->is_library);
    }
    if (stack->frames.count > 0)
        return;
    char *other = rc_format("%s_unknown", key);
    cJSON *unknown = cJSON_AddObjectToObject(object, other);
    rc_json_add_text(unknown, "process", stack->process);
    cJSON_AddStringToObject(unknown, "reason", wordings[stack->lack]);
    free(other);
}

void rc_report_add_stack(cJSON *object, const char *key, const rc_stack *stack,
                         const rc_result *result)
{
    if (!stack)
        return;
    rc_masker *masker = rc_masker_new(result);
    rc_result *holder = rc_result_new("");
    rc_result_add_stack(holder, stack);
    rc_result *masked = rc_masker_apply(masker, holder);
    rc_add_masked_stack(object, key, masked ? masked->stacks.items[0] : stack);
    rc_result_free(masked);
    rc_result_free(holder);
    rc_masker_free(masker);
}

static bool is_library(const cJSON *frame)
{
    return rc_json_bool(frame, "library", false);
}

void rc_report_put_line_of(rc_buf *out, const cJSON *frame)
{
    const char *file = rc_json_string(frame, "file", "?");
    /* A path with no source is from the machine that built the program. */
    const bool is_far = is_library(frame) || (*file == '/' && !rc_json_get(frame, "source"));
    rc_put_printable(out, is_far ? rc_json_string(frame, "module", file) : file);
    rc_buf_printf(out, ":%.0f", rc_json_number(frame, "line", 0));
}

static void put_frame(rc_buf *out, const cJSON *frame, int indent, bool colour)
{
    const char *source = rc_json_string(frame, "source", "");
    rc_report_put_line_of(out, frame);
    rc_buf_puts(out, " in ");
    rc_put_clipped(out, rc_json_string(frame, "function", "?"), FUNCTION_WIDTH);
    rc_buf_puts(out, "\n");
    if (!*source)
        return;
    rc_buf_printf(out, "%*s  ", indent, "");
    rc_put_ink(out, colour, RC_DIM);
    rc_put_clipped(out, source, SOURCE_WIDTH);
    rc_put_ink(out, colour, RC_PLAIN);
    rc_buf_puts(out, "\n");
}

static void put_unknown(rc_buf *out, const cJSON *object, const char *key)
{
    char *other = rc_format("%s_unknown", key);
    const cJSON *unknown = rc_json_get(object, other);
    rc_buf_puts(out, "an unknown line");
    if (!rc_field_is(unknown, "process", "")) {
        rc_buf_puts(out, " of the process ");
        rc_put_printable(out, rc_json_string(unknown, "process", ""));
    }
    rc_buf_puts(out, ": ");
    rc_put_printable(out, rc_json_string(unknown, "reason", ""));
    rc_buf_puts(out, "\n");
    free(other);
}

static void put_skipped(rc_buf *out, size_t count, int indent)
{
    if (count > 0)
        rc_buf_printf(out, "%*s... %zu more frame%s\n", indent, "", count, rc_plural(count));
}

/* A function that stands twice in a stack only passes the call on. */
static bool recurs(const cJSON *frames, const cJSON *frame)
{
    RC_JSON_EACH (other, frames) {
        if (other != frame && frame != frames->child &&
            rc_field_is(other, "function", rc_json_string(frame, "function", "")) &&
            rc_field_is(other, "file", rc_json_string(frame, "file", "")))
            return true;
    }
    return false;
}

/* However deep the libraries go, the program's own frames get their share. */
void rc_report_put_stack(rc_buf *out, const cJSON *object, const char *key, const char *lead,
                         size_t most, bool colour)
{
    const cJSON *frames = rc_json_get(object, key);
    const int indent = (int)rc_width_of(lead);
    size_t own = 0;
    size_t shown = 0;
    size_t skipped = 0;
    if (!frames)
        return;
    rc_buf_puts(out, lead);
    RC_JSON_EACH (frame, frames)
        own += !is_library(frame);
    const size_t kept_for_own = own < (most + 1) / 2 ? own : (most + 1) / 2;
    bool reached_own = false;
    RC_JSON_EACH (frame, frames) {
        reached_own = reached_own || !is_library(frame);
        if (shown == most || recurs(frames, frame) ||
            (is_library(frame) && (reached_own || shown + kept_for_own >= most))) {
            skipped += shown > 0;
            continue;
        }
        put_skipped(out, skipped, indent);
        rc_buf_printf(out, "%*s", shown++ > 0 ? indent : 0, "");
        put_frame(out, frame, indent, colour);
        skipped = 0;
    }
    if (shown == 0)
        put_unknown(out, object, key);
}
