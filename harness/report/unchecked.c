/* The line that says what was not checked, and how to check it. */
#include <string.h>

#include "base/text.h"
#include "report/words.h"

static bool leaves_unchecked(const cJSON *run, const char *kind)
{
    RC_JSON_EACH (item, rc_json_get(run, "unchecked")) {
        if (strcmp(rc_text_of(item), kind) == 0)
            return true;
    }
    return false;
}

typedef struct omissions {
    size_t count;
    size_t exited; /* of those, runs whose program came to its own end */
    size_t signalled;
    const char *because; /* the first reason that a run gives, or NULL */
} omissions;

static omissions count_unchecked(const cJSON *runs, const char *kind)
{
    const bool is_list = cJSON_IsArray(runs);
    omissions found = {0};
    for (const cJSON *run = is_list ? runs->child : runs; run; run = is_list ? run->next : NULL) {
        if (!leaves_unchecked(run, kind))
            continue;
        found.count++;
        if (!found.because)
            found.because = rc_json_string(rc_json_get(run, "unchecked_because"), kind, NULL);
        found.exited += rc_json_get(rc_json_get(run, "program"), "exit") != NULL;
        found.signalled += rc_json_get(rc_json_get(run, "program"), "signal") != NULL;
    }
    return found;
}

typedef enum hint {
    NO_HINT,
    USE_CHECK,
    USE_VALGRIND,
    SIGNALLED
} hint;

static const struct {
    const char *things;
    rc_resource_kind kind;
    hint remedy;
} uncheckable[] = {
    {"containers", RC_RESOURCE_CONTAINER, NO_HINT},
    {"networks", RC_RESOURCE_NETWORK, NO_HINT},
    {"volumes", RC_RESOURCE_VOLUME, NO_HINT},
    {"processes", RC_RESOURCE_PROCESS, NO_HINT},
    {"sockets", RC_RESOURCE_SOCKET, USE_CHECK},
    {"images", RC_RESOURCE_IMAGE, USE_CHECK},
    {"execs", RC_RESOURCE_EXEC, USE_CHECK},
    {"files", RC_RESOURCE_FILE, USE_CHECK},
    {"memory", RC_RESOURCE_MEMORY, USE_VALGRIND},
    {"descriptors", RC_RESOURCE_DESCRIPTOR, USE_VALGRIND},
};

/* Files need a program that reapcheck starts. Sockets and Valgrind need it to get to its end. */
static hint hint_for(rc_resource_kind kind, hint remedy, omissions found)
{
    if (remedy == NO_HINT || kind == RC_RESOURCE_IMAGE || kind == RC_RESOURCE_EXEC || found.exited)
        return remedy;
    if (!found.signalled)
        return NO_HINT;
    return kind == RC_RESOURCE_FILE ? remedy : SIGNALLED;
}

/* Kinds that are named together, since the same is said of them. */
typedef struct group {
    unsigned kinds; /* RC_CHECK bits */
    size_t count;
    hint hint;
    const char *because; /* why a check that was asked for could not be made, or NULL */
} group;

static void end_group(rc_buf *out, const group *named, size_t total)
{
    if (named->count < total)
        rc_buf_printf(out, " in %zu of %zu runs", named->count, total);
    if (named->because) {
        rc_buf_puts(out, " (");
        rc_put_printable(out, named->because);
        rc_buf_puts(out, ")");
    } else if (named->hint == USE_CHECK && named->kinds == RC_ALL_CHECKS) {
        rc_buf_puts(out, " (use --check all)");
    } else if (named->hint == USE_CHECK) {
        rc_buf_puts(out, " (use --check ");
        rc_put_checks(out, named->kinds);
        rc_buf_puts(out, ")");
    } else if (named->hint != NO_HINT) {
        rc_buf_puts(out, named->hint == SIGNALLED ? " (a signal ended the program)"
                                                  : " (use --valgrind)");
    }
}

void rc_put_unchecked(rc_buf *out, const cJSON *runs, const char *indent)
{
    const size_t total = cJSON_IsArray(runs) ? (size_t)cJSON_GetArraySize(runs) : 1;
    group named = {0};
    for (size_t i = 0; i < RC_COUNT(uncheckable); i++) {
        const rc_resource_kind kind = uncheckable[i].kind;
        const omissions found = count_unchecked(runs, rc_resource_names[kind]);
        const group next = {0, found.count, hint_for(kind, uncheckable[i].remedy, found),
                            found.because};
        if (found.count == 0)
            continue;
        if (!named.kinds) {
            rc_buf_printf(out, "%sNot checked: ", indent);
            named = next;
        } else if (named.count != next.count || named.hint != next.hint || named.because ||
                   next.because) {
            end_group(out, &named, total);
            rc_buf_puts(out, "; ");
            named = next;
        }
        rc_buf_printf(out, "%s%s", named.kinds ? ", " : "", uncheckable[i].things);
        named.kinds |= RC_CHECK(kind);
    }
    if (named.kinds) {
        end_group(out, &named, total);
        rc_buf_puts(out, "\n");
    }
}
