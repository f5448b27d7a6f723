#include "stack/frames.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "scenario/names.h"

#define MOST_FRAMES 40

typedef struct module {
    bool is_library;
    char name[];
} module;

/* Folders that hold installed packages, and how many folders lie between each and a package. */
static const struct {
    const char *part;
    unsigned between;
} package_folders[] = {
    {"/site-packages/", 0}, {"/dist-packages/", 0},       {"/node_modules/", 0},
    {"/pkg/mod/", 0},       {"/.cargo/registry/src/", 1}, {"/.cargo/git/checkouts/", 2},
    {"/vendor/", 0},
};
static const char *const system_folders[] = {
    "/usr/include/",
    "/usr/lib/",
    "/usr/lib64/",
    "/usr/libexec/",
    "/usr/share/",
    "/usr/bin/",
    "/usr/sbin/",
    "/usr/local/include/",
    "/usr/local/lib/",
    "/usr/local/libexec/",
    "/usr/local/share/",
    "/usr/local/bin/",
    "/lib/",
    "/bin/",
};
static const char *const marks_of_a_top[] = {
    ".git", ".hg", "pyproject.toml", "setup.py", "package.json", "go.mod", "Cargo.toml",
};

/* The part of the path from a package's name on, or NULL if the file is not an installed one. */
static const char *within_package(const char *file)
{
    const char *found = NULL;
    for (size_t i = 0; i < RC_COUNT(package_folders); i++) {
        const char *part = package_folders[i].part;
        for (const char *at = file; (at = strstr(at, part)); at++) {
            const char *name = at + strlen(part);
            for (unsigned n = 0; n < package_folders[i].between && strchr(name, '/'); n++)
                name = strchr(name, '/') + 1;
            found = !found || name > found ? name : found;
        }
    }
    for (size_t i = 0; !found && i < RC_COUNT(system_folders); i++) {
        if (rc_starts_with(file, system_folders[i]))
            found = file + strlen(system_folders[i]);
    }
    return found;
}

/* Where "@v1.2.3" or "-1.2.3" starts in a folder's name, or else its end. */
static size_t before_version(const char *name, size_t length)
{
    for (size_t at = 1; at < length; at++) {
        const size_t digits = strspn(name + at + 1, "0123456789");
        if (name[at] == '@' || (name[at] == '-' && digits > 0 && name[at + 1 + digits] == '.'))
            return at;
    }
    return length;
}

static void put_without_versions(rc_buf *out, const char *path)
{
    for (const char *slash; (slash = strchr(path, '/')); path = slash + 1) {
        rc_buf_add(out, path, before_version(path, (size_t)(slash - path)));
        rc_buf_puts(out, "/");
    }
    rc_buf_puts(out, path);
}

/* `slash` ends a folder of the path. */
static bool folder_has(const char *file, const char *slash, const char *name)
{
    char *path = rc_format("%.*s/%s", (int)(slash - file), file, name);
    const bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

static const char *slash_before(const char *file, const char *end)
{
    return memrchr(file, '/', (size_t)(end - file));
}

/* The part of an absolute path below its project's top. Without one, it is the file's name, after
 * those of the Python packages that it lies in. */
static const char *within_project(const char *file)
{
    const char *last = strrchr(file, '/');
    for (const char *slash = last; slash > file; slash = slash_before(file, slash)) {
        for (size_t i = 0; i < RC_COUNT(marks_of_a_top); i++) {
            if (folder_has(file, slash, marks_of_a_top[i]))
                return slash + 1;
        }
    }
    while (last > file && folder_has(file, last, "__init__.py"))
        last = slash_before(file, last);
    return last + 1;
}

static const module *module_of(rc_map *modules, const char *file)
{
    module *known = rc_map_get(modules, file);
    if (known)
        return known;
    rc_buf name = RC_BUF(strlen(file) + 1);
    const char *installed = within_package(file);
    if (installed)
        put_without_versions(&name, installed);
    else
        rc_buf_puts(&name, file[0] == '/' ? within_project(file) : file);
    known = rc_alloc(sizeof *known + name.length + 1);
    known->is_library = installed != NULL;
    memcpy(known->name, rc_buf_text(&name), name.length);
    rc_buf_free(&name);
    rc_map_put(modules, file, known);
    return known;
}

void rc_stack_add_frame(rc_stack_builder *out, const rc_frame *frame, const rc_folding *foldings)
{
    assert(frame->file && frame->function);
    if (out->stack->frames.count == MOST_FRAMES)
        return;
    char *file = frame->file[0] == '/' ? rc_path_clean(frame->file) : rc_strdup(frame->file);
    rc_frame named = *frame;
    if (!named.module) {
        const module *known = module_of(out->modules, file);
        named.module = known->name;
        named.is_library = known->is_library;
    }
    if (rc_frame_is_folded(&named, foldings)) {
        free(file);
        return;
    }
    rc_frame *kept = rc_alloc(sizeof *kept);
    *kept = (rc_frame){.file = file,
                       .module = rc_strdup(named.module),
                       .function = rc_strdup(named.function),
                       .source = rc_strdup_maybe(named.source),
                       .line = named.line,
                       .is_library = named.is_library};
    rc_vec_push(&out->stack->frames, kept);
}
