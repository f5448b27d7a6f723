#include "scenario/names.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define ALPHANUMERIC DIGITS LOWER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

static bool made_of(const char *text, const char *allowed)
{
    return *text && !text[strspn(text, allowed)];
}

int rc_api_parse(const char *text)
{
    if (!made_of(text, DIGITS "."))
        return 0;
    char *end;
    const long major = strtol(text, &end, 10);
    const long minor = *end ? strtol(end + 1, NULL, 10) : 0;
    if (major < 1)
        return 0;
    return major > 1 || minor > INT_MAX ? INT_MAX : (int)minor;
}

bool rc_is_hex(const char *text)
{
    return made_of(text, DIGITS "abcdef");
}

bool rc_name_valid(const char *name)
{
    return *name && strchr(ALPHANUMERIC, *name) && made_of(name + 1, ALPHANUMERIC "_.-");
}

bool rc_network_predefined(const char *name)
{
    return !strcmp(name, "bridge") || !strcmp(name, "host") || !strcmp(name, "none") ||
           !strcmp(name, "default");
}

bool rc_is_glob(const char *text)
{
    return strpbrk(text, "*?[") != NULL;
}

bool rc_glob(const char *glob, const char *text)
{
    return fnmatch(glob, text, 0) == 0;
}

const char *rc_reference_suffix(const char *text)
{
    const char *end = strchrnul(text, '@');
    const char *slash = memrchr(text, '/', (size_t)(end - text));
    const char *last = slash ? slash : text;
    return last + strcspn(last, ":@");
}

static const char *without_defaults(const char *text)
{
    if (rc_starts_with(text, "docker.io/") || rc_starts_with(text, "index.docker.io/"))
        text = strchr(text, '/') + 1;
    if (rc_starts_with(text, "library/") && !strchr(text + strlen("library/"), '/'))
        text += strlen("library/");
    return text;
}

/* Lower-case words joined by one of "/", ".", "_", "__" and any number of "-". */
static bool repository_valid(const char *text, const char *end)
{
    for (;;) {
        const size_t word = strspn(text, DIGITS LOWER);
        text += word;
        if (word == 0 || text >= end)
            return word > 0;
        if (*text == '-')
            text += strspn(text, "-");
        else if (rc_starts_with(text, "__"))
            text += 2;
        else if (!strchr("/._", *text++))
            return false;
    }
}

bool rc_reference_valid(const char *text)
{
    const char *suffix = rc_reference_suffix(text);
    const size_t first = strcspn(text, "/");
    if (suffix - text > 255)
        return false;
    if (text + first < suffix && strcspn(text, ".:") < first) {
        if (strspn(text, ALPHANUMERIC ".:-") != first || !strchr(ALPHANUMERIC, *text))
            return false;
        text += first + 1;
    }
    if (!repository_valid(text, suffix))
        return false;
    if (*suffix == ':') {
        const size_t length = strspn(++suffix, ALPHANUMERIC "_.-");
        if (length == 0 || length > 128 || *suffix == '.' || *suffix == '-')
            return false;
        suffix += length;
    }
    const size_t lead = strlen("@sha256:");
    return !*suffix || (rc_starts_with(suffix, "@sha256:") && rc_is_hex(suffix + lead) &&
                        strlen(suffix + lead) == RC_ID_LENGTH);
}

char *rc_reference_normal(const char *text)
{
    if (!rc_reference_valid(text))
        return NULL;
    text = without_defaults(text);
    const char *suffix = rc_reference_suffix(text);
    const char *digest = strchr(suffix, '@');
    if (digest)
        return rc_format("%.*s%s", (int)(suffix - text), text, digest);
    return *suffix ? rc_strdup(text) : rc_format("%s:latest", text);
}

char *rc_reference_tagged(const char *repository, const char *tag)
{
    if (!repository)
        return NULL;
    char *name = tag && *tag
                     ? rc_format("%.*s:%s", (int)(rc_reference_suffix(repository) - repository),
                                 repository, tag)
                     : rc_strdup(repository);
    char *normal = strchr(name, '@') ? NULL : rc_reference_normal(name);
    free(name);
    return normal;
}

bool rc_reference_fits(const char *glob, const char *normal)
{
    glob = without_defaults(glob);
    if (*rc_reference_suffix(glob))
        return rc_glob(glob, normal);
    char *repository = rc_strndup(normal, (size_t)(rc_reference_suffix(normal) - normal));
    const bool fits = rc_glob(glob, repository);
    free(repository);
    return fits;
}

/* Reads a port number and moves past it. */
static bool take_port(int *port, const char **text)
{
    const size_t length = strspn(*text, DIGITS);
    *port = length > 0 && length <= 5 ? (int)strtol(*text, NULL, 10) : -1;
    *text += length;
    return *port >= 0 && *port <= 65535;
}

bool rc_port_parse(rc_port_key *port, const char *text)
{
    static const char *const protocols[] = {"tcp", "udp", "sctp"};
    if (!take_port(&port->number, &text))
        return false;
    for (size_t i = 0; i < RC_COUNT(protocols); i++) {
        port->protocol = protocols[i];
        if (!*text || (*text == '/' && strcasecmp(text + 1, protocols[i]) == 0))
            return true;
    }
    return false;
}

bool rc_port_range_parse(int *first, int *last, const char *text)
{
    *first = 0;
    if (*text && !take_port(first, &text))
        return false;
    *last = *first;
    if (*text != '-')
        return !*text;
    text++;
    return take_port(last, &text) && !*text && *last >= *first;
}

char *rc_path_clean(const char *path)
{
    char *clean = rc_alloc(strlen(path) + 2);
    size_t length = 0;
    while (*(path += strspn(path, "/"))) {
        const size_t part = strcspn(path, "/");
        if (part == 2 && path[0] == '.' && path[1] == '.') {
            while (length > 0 && clean[--length] != '/')
                ;
        } else if (part != 1 || path[0] != '.') {
            clean[length++] = '/';
            memcpy(clean + length, path, part);
            length += part;
        }
        path += part;
    }
    clean[0] = '/';
    clean[length ? length : 1] = '\0';
    return clean;
}

bool rc_path_within(const char *path, const char *folder)
{
    const size_t length = folder[1] ? strlen(folder) : 0;
    return strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
}

bool rc_mount_target_valid(const char *path)
{
    char *clean = rc_path_clean(path);
    const bool valid = path[0] == '/' && clean[1];
    free(clean);
    return valid;
}
