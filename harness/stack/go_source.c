#include "stack/go_source.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define DIGITS "0123456789"

static const char *const plumbing[] = {
    "github.com/docker/docker/client/",
    "github.com/docker/go-connections/",
    "github.com/fsouza/go-dockerclient/",
    "github.com/moby/moby/client/",
    "go.opentelemetry.io/",
    "golang.org/x/",
};

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Dots in the last part of a package's path are escaped, so the first one there ends it. */
static size_t package_length(const char *function)
{
    const char *last = base_name(function);
    return (size_t)(last - function) + strcspn(last, ".");
}

/* Whether a name begins with a word and a number, as "func2" does. */
static bool is_numbered(const char *name, const char *word)
{
    if (!rc_starts_with(name, word))
        return false;
    const char *number = name + strlen(word);
    const size_t digits = strspn(number, DIGITS);
    return digits && strchr(".-", number[digits]);
}

static bool has_numbered_part(const char *function, const char *word)
{
    for (const char *dot = base_name(function); (dot = strchr(dot, '.')); dot++) {
        if (is_numbered(dot + 1, word))
            return true;
    }
    return false;
}

/* The second field of the first line that begins with `key` and has `mark`, or NULL. */
static char *build_field(const char *build, const char *key, const char *mark)
{
    for (const char *line = build; *line; line += *line == '\n') {
        const size_t length = strcspn(line, "\n");
        if (rc_starts_with(line, key) && memmem(line, length, mark, strlen(mark)))
            return rc_strndup(line + strlen(key), strcspn(line + strlen(key), "\t\n"));
        line += length;
    }
    return NULL;
}

/* The folder of a frame's file, less the part of its package's path that is below `module`. NULL if
 * the package is not in that module. A closure may bear the name of another package than its own,
 * into which its function was inlined. */
static char *root_of(const rc_go_frame *frame, const char *module, const char *main_package)
{
    const bool is_main = rc_starts_with(frame->function, "main.");
    const char *package = is_main ? main_package : frame->function;
    const size_t length = is_main ? strlen(package) : package_length(package);
    const size_t shared = strlen(module);
    if (!shared || length < shared || !rc_starts_with(package, module) ||
        (length > shared && package[shared] != '/') || has_numbered_part(frame->function, "func"))
        return NULL;
    char *below =
        rc_format("%.*s/%s", (int)(length - shared), package + shared, base_name(frame->file));
    char *root = rc_ends_with(frame->file, below)
                     ? rc_strndup(frame->file, strlen(frame->file) - strlen(below) + 1)
                     : NULL;
    free(below);
    return root;
}

void rc_go_layout_learn(rc_go_layout *layout, const char *build, const rc_vec *goroutines)
{
    static const char scheduler[] = "runtime/proc.go";
    char *main_package = build_field(build, "path\t", "\t");
    char *module = build_field(build, "mod\t", "\t");
    const char *main_file = NULL;
    /* A program that is built from a list of files has its own module among the dependencies. */
    if (!module)
        module = build_field(build, "dep\t", "\t(devel)");
    *layout = (rc_go_layout){.module = module ? module : rc_strdup("")};
    RC_EACH (i, const rc_goroutine *, goroutine, goroutines) {
        RC_EACH (j, const rc_go_frame *, frame, &goroutine->frames) {
            if (!layout->root)
                layout->root = root_of(frame, layout->module, main_package ? main_package : "");
            if (!layout->standard && rc_starts_with(frame->function, "runtime.") &&
                rc_ends_with(frame->file, scheduler))
                layout->standard = rc_strndup(frame->file, strlen(frame->file) - strlen(scheduler));
            if (strcmp(frame->function, "main.main") == 0)
                main_file = frame->file;
        }
    }
    if (!layout->root && main_file && base_name(main_file) > main_file)
        layout->root = rc_strndup(main_file, (size_t)(base_name(main_file) - main_file));
    if (!layout->standard)
        layout->standard = rc_strdup("");
    free(main_package);
}

void rc_go_layout_free(rc_go_layout *layout)
{
    free(layout->module);
    free(layout->root);
    free(layout->standard);
}

/* The module cache writes "A" as "!a". */
static char *without_version(const char *path)
{
    char *name = rc_alloc(strlen(path) + 1);
    char *out = name;
    for (const char *at = path; *at; at++) {
        if (*at == '@')
            at += strcspn(at, "/") - 1;
        else if (*at == '!' && at[1])
            *out++ = (char)toupper((unsigned char)*++at);
        else
            *out++ = *at;
    }
    return name;
}

static char *name_by_package(const rc_go_frame *frame)
{
    return rc_format("%.*s/%s", (int)package_length(frame->function), frame->function,
                     base_name(frame->file));
}

/* NULL unless the file is in the module cache or a vendor folder. */
static char *library_name(const rc_go_frame *frame)
{
    static const char vendor[] = "/vendor/";
    static const char cache[] = "/pkg/mod/";
    const char *file = frame->file;
    const char *at;
    if ((at = strstr(file, vendor)))
        return rc_strdup(at + strlen(vendor));
    if (!strstr(file, "@v"))
        return NULL;
    if ((at = strstr(file, cache)))
        return without_version(at + strlen(cache));
    return file[0] == '/' ? name_by_package(frame) : without_version(file);
}

/* After -trimpath, only the standard library's paths begin with a name that has no dot. */
static bool is_standard(const rc_go_layout *layout, const char *file)
{
    if (*layout->standard)
        return rc_starts_with(file, layout->standard);
    return file[0] != '/' && strcspn(file, ".") > strcspn(file, "/") &&
           !(layout->root && rc_starts_with(file, layout->root));
}

rc_go_origin rc_go_name_file(char **name, const rc_go_layout *layout, const rc_go_frame *frame)
{
    const char *file = frame->file;
    *name = NULL;
    if (is_standard(layout, file) || file[0] == '<' ||
        has_numbered_part(frame->function, "gowrap") ||
        has_numbered_part(frame->function, "deferwrap"))
        return RC_GO_PLUMBING;
    const char *below =
        layout->root && rc_starts_with(file, layout->root) ? file + strlen(layout->root) : NULL;
    if (below && !rc_starts_with(below, "vendor/") && !strstr(below, "@v")) {
        *name = rc_strdup(below);
        return RC_GO_OWN;
    }
    *name = library_name(frame);
    if (!*name) {
        *name = name_by_package(frame);
        return RC_GO_OWN;
    }
    for (size_t i = 0; i < RC_COUNT(plumbing); i++) {
        if (rc_starts_with(*name, plumbing[i]))
            return RC_GO_PLUMBING;
    }
    return RC_GO_LIBRARY;
}

/* A closure's name has those of the functions into which its own was inlined, and numbers that
 * change when another is added above: "Run.(*box).start.func2.1". */
static char *name_closure(char *name)
{
    const char *receiver = NULL;
    const char *outer = "";
    const char *before = "";
    for (const char *part; (part = strsep(&name, "."));) {
        if (is_numbered(part, "func") || part[strspn(part, DIGITS)] == '\0')
            continue;
        receiver = before[0] == '(' ? before : NULL;
        outer = before = part;
    }
    return rc_format("%s%s%s.func", receiver ? receiver : "", receiver ? "." : "", outer);
}

char *rc_go_name_function(const rc_go_frame *frame)
{
    static const char type_arguments[] = "[...]";
    const char *dot = frame->function + package_length(frame->function);
    char *name = rc_strdup(*dot ? dot + 1 : frame->function);
    for (char *at; (at = strstr(name, type_arguments));)
        memmove(at, at + strlen(type_arguments), strlen(at + strlen(type_arguments)) + 1);
    /* As in "list-range1", the body of a loop over a function. */
    name[strcspn(name, "-")] = '\0';
    if (!has_numbered_part(frame->function, "func"))
        return name;
    char *closure = name_closure(name);
    free(name);
    return closure;
}
