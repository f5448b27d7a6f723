/* The end of a traceback is in the HTTP library, and would crowd out the program's own lines. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "report/internal.h"
#include "result/folding.h"
#include "scenario/names.h"

#define PYTHON_FRAME "  File \""
#define PYTHON_SOURCE "    "
#define NODE_FRAME "    at "

/* What follows the last `folder` in a line, or NULL. */
static const char *after_last(const char *line, const char *folder)
{
    const char *rest = NULL;
    for (const char *at = line; (at = strstr(at, folder)); at++)
        rest = at + strlen(folder);
    return rest;
}

static bool is_folded(const char *start, size_t length)
{
    const bool python = rc_starts_with(start, PYTHON_FRAME);
    if (!python && !rc_starts_with(start, NODE_FRAME))
        return false;
    const char *text = python ? start + strlen(PYTHON_FRAME) : start;
    char *path = rc_strndup(text, python ? strcspn(text, "\"\n") : length);
    const char *module = after_last(path, python ? "-packages/" : "/node_modules/");
    const bool folded =
        module
            ? rc_frame_is_folded(&(rc_frame){.module = module, .function = ""}, rc_script_foldings)
        : python ? rc_glob("*/lib*/python3.[0-9]*/*", path) || rc_glob("<frozen *", path) ||
                       strcmp(path, "<reapcheck>") == 0
                 : rc_glob("*[ (]node:*", path);
    free(path);
    return folded;
}

static void put_count(rc_buf *out, size_t count)
{
    if (count > 0)
        rc_buf_printf(out, "  [%zu frame%s of the runtime and libraries]\n", count,
                      rc_plural(count));
}

void rc_put_folded_output(rc_buf *out, const char *output)
{
    size_t count = 0;
    bool in_python_frame = false;
    for (size_t length; *output; output += length) {
        length = strcspn(output, "\n");
        length += output[length] != '\0';
        if (is_folded(output, length)) {
            in_python_frame = rc_starts_with(output, PYTHON_FRAME);
            count++;
        } else if (!in_python_frame || !rc_starts_with(output, PYTHON_SOURCE)) {
            put_count(out, count);
            rc_buf_add(out, output, length);
            in_python_frame = false;
            count = 0;
        }
    }
    put_count(out, count);
}
