#include "report/sarif_locations.h"

#include <ctype.h>
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "report/internal.h"

char *rc_sarif_find_root(void)
{
    char *here = realpath(".", NULL);
    char *root = rc_format("%s%s", here ? here : "", here && here[1] ? "/" : "");
    free(here);
    for (size_t length = strlen(root); length > 0; length--) {
        char *mark = rc_format("%.*s.git", (int)length, root);
        const bool is_top = root[length - 1] == '/' && access(mark, F_OK) == 0;
        free(mark);
        if (is_top) {
            root[length] = '\0';
            break;
        }
    }
    if (*root)
        return root;
    free(root);
    return rc_strdup("/");
}

static char *uri_of(const char *scheme, const char *path)
{
    rc_buf uri = RC_BUF(RC_MIB);
    rc_buf_puts(&uri, scheme);
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        rc_buf_printf(&uri, (*at < 128 && isalnum(*at)) || strchr("/-._~", *at) ? "%c" : "%%%02X",
                      *at);
    return rc_buf_take(&uri);
}

char *rc_sarif_file_uri(const char *path)
{
    return uri_of("file://", path);
}

/* To SARIF, braces are placeholders and "[text](place)" is a link. */
void rc_sarif_add_message(cJSON *object, const char *key, const char *text)
{
    rc_buf plain = RC_BUF(RC_ACCOUNT_LIMIT);
    for (; *text; text++) {
        if (*text == '{' || *text == '}')
            rc_buf_add(&plain, text, 1);
        rc_buf_puts(&plain, rc_starts_with(text, "](") ? "\\" : "");
        rc_buf_add(&plain, text, 1);
    }
    rc_json_add_text(cJSON_AddObjectToObject(object, key), "text", rc_buf_text(&plain));
    rc_buf_free(&plain);
}

static bool is_inside(const char *root, const char *path)
{
    struct stat status;
    char *real = realpath(path, NULL);
    const bool inside =
        real && rc_starts_with(real, root) && stat(real, &status) == 0 && S_ISREG(status.st_mode);
    free(real);
    return inside;
}

static cJSON *location_of(const char *root, const char *path, int line)
{
    cJSON *location = cJSON_CreateObject();
    cJSON *physical = cJSON_AddObjectToObject(location, "physicalLocation");
    cJSON *artifact = cJSON_AddObjectToObject(physical, "artifactLocation");
    char *real = realpath(path, NULL);
    path = real ? real : path;
    const bool inside = rc_starts_with(path, root);
    char *uri =
        inside ? uri_of("", path + strlen(root)) : uri_of(*path == '/' ? "file://" : "", path);
    cJSON_AddStringToObject(artifact, "uri", uri);
    if (inside)
        cJSON_AddStringToObject(artifact, "uriBaseId", RC_SARIF_ROOT);
    cJSON_AddNumberToObject(cJSON_AddObjectToObject(physical, "region"), "startLine",
                            line > 0 ? line : 1);
    free(uri);
    free(real);
    return location;
}

static cJSON *location_of_frame(const char *root, const cJSON *frame)
{
    cJSON *location =
        location_of(root, rc_json_string(frame, "file", "?"), rc_json_int(frame, "line", 1));
    cJSON *region =
        cJSON_GetObjectItem(cJSON_GetObjectItem(location, "physicalLocation"), "region");
    if (!rc_field_is(frame, "source", ""))
        rc_json_add_text(cJSON_AddObjectToObject(region, "snippet"), "text",
                         rc_json_string(frame, "source", ""));
    if (!rc_field_is(frame, "function", ""))
        rc_json_add_text(
            rc_json_append_object(cJSON_AddArrayToObject(location, "logicalLocations")), "name",
            rc_json_string(frame, "function", ""));
    return location;
}

static bool is_own(const char *root, const cJSON *frame)
{
    return !rc_json_bool(frame, "library", false) &&
           is_inside(root, rc_json_string(frame, "file", ""));
}

static const cJSON *first_own(const char *root, const cJSON *frames)
{
    RC_JSON_EACH (frame, frames) {
        if (is_own(root, frame))
            return frame;
    }
    return NULL;
}

/* A bug in a library shows at the line of the project's that leads to it. */
static const cJSON *choose_frame(const char *root, const cJSON *run, const cJSON *finding)
{
    const cJSON *at = rc_json_get(finding, "at");
    const cJSON *frame = is_own(root, at) ? at : first_own(root, rc_json_get(finding, "fault_at"));
    RC_JSON_EACH (leak, rc_json_get(run, "leaks"))
        frame = frame ? frame : first_own(root, rc_json_get(leak, "made_at"));
    return frame;
}

/* What was built is not in the repository, though it may lie in the checkout. */
static bool is_source(const char *root, const char *path)
{
    char start[256];
    FILE *file = is_inside(root, path) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    const size_t length = fread(start, 1, sizeof start, file);
    fclose(file);
    return !memchr(start, '\0', length);
}

/* The script may be one word of a command for `sh -c`. */
static cJSON *location_of_script(const char *root, const cJSON *argv)
{
    cJSON *location = NULL;
    RC_JSON_EACH (argument, argv) {
        char *words = rc_strdup(rc_text_of(argument));
        for (char *rest = words, *word = words; word && !location; word = strsep(&rest, " "))
            location = is_source(root, word) ? location_of(root, word, 1) : NULL;
        free(words);
    }
    return location;
}

static cJSON *location_of_readme(const char *root)
{
    struct dirent **entries;
    cJSON *location = NULL;
    const int count = scandir(root, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        char *path = rc_format("%s%s", root, entries[i]->d_name);
        if (!location && strncasecmp(entries[i]->d_name, "README", strlen("README")) == 0 &&
            is_inside(root, path))
            location = location_of(root, path, 1);
        free(path);
        free(entries[i]);
    }
    if (count >= 0)
        free((void *)entries);
    return location;
}

/* Code hosts drop a result that has no location, so one with no line gets the first of a file. */
static cJSON *location_without_line(const char *root, const cJSON *run, const char *baseline)
{
    const cJSON *argv = rc_json_get(rc_json_get(run, "program"), "argv");
    const char *const files[] = {rc_json_string(run, "scenario", NULL), baseline};
    cJSON *location = location_of_script(root, argv);
    for (size_t i = 0; !location && i < RC_COUNT(files); i++)
        location = files[i] && is_inside(root, files[i]) ? location_of(root, files[i], 1) : NULL;
    location = location ? location : location_of_readme(root);
    const char *program = rc_text_of(cJSON_GetArrayItem(argv, 0));
    return location ? location : location_of(root, *program ? program : "reapcheck", 1);
}

/* SARIF wants the stacks of a result to differ. */
static void add_stack(cJSON *stacks, const char *root, const cJSON *frames, const char *what)
{
    if (cJSON_GetArraySize(frames) == 0)
        return;
    cJSON *stack = cJSON_CreateObject();
    rc_sarif_add_message(stack, "message", what);
    cJSON *list = cJSON_AddArrayToObject(stack, "frames");
    RC_JSON_EACH (frame, frames)
        cJSON_AddItemToObject(rc_json_append_object(list), "location",
                              location_of_frame(root, frame));
    RC_JSON_EACH (earlier, stacks) {
        if (cJSON_Compare(earlier, stack, true)) {
            cJSON_Delete(stack);
            return;
        }
    }
    cJSON_AddItemToArray(stacks, stack);
}

void rc_sarif_add_locations(cJSON *result, const char *root, const cJSON *run, const cJSON *finding,
                            const char *baseline)
{
    static const char at_fault[] = "The fault met this call";
    const cJSON *frame = choose_frame(root, run, finding);
    const cJSON *faulted = first_own(root, rc_json_get(finding, "fault_at"));
    cJSON_AddItemToArray(cJSON_AddArrayToObject(result, "locations"),
                         frame ? location_of_frame(root, frame)
                               : location_without_line(root, run, baseline));
    if (faulted) {
        cJSON *related = location_of_frame(root, faulted);
        rc_sarif_add_message(related, "message", at_fault);
        cJSON_AddItemToArray(cJSON_AddArrayToObject(result, "relatedLocations"), related);
    }
    cJSON *stacks = cJSON_AddArrayToObject(result, "stacks");
    size_t count = 0;
    add_stack(stacks, root, rc_json_get(finding, "fault_at"), at_fault);
    RC_JSON_EACH (leak, rc_json_get(run, "leaks")) {
        char *what = rc_format("The leaked %s was made here", rc_json_string(leak, "kind", ""));
        if (count++ < RC_SURVIVORS_SHOWN)
            add_stack(stacks, root, rc_json_get(leak, "made_at"), what);
        free(what);
    }
}
