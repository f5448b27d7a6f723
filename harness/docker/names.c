#include "docker/names.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "base/text.h"

#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define ALPHANUMERIC DIGITS LOWER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

static bool made_of(const char *text, const char *allowed)
{
    return *text && !text[strspn(text, allowed)];
}

int dk_api_parse(const char *text)
{
    if (!made_of(text, DIGITS "."))
        return 0;
    char *end;
    const long major = strtol(text, &end, 10);
    const long minor = *end ? strtol(end + 1, NULL, 10) : 0;
    return major < 1 ? 0 : major > 1 || minor > INT_MAX ? INT_MAX : (int)minor;
}

/* SplitMix64. */
uint64_t dk_random(uint64_t *state)
{
    uint64_t value = *state += 0x9e3779b97f4a7c15U;
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9U;
    value = (value ^ (value >> 27)) * 0x94d049bb133111ebU;
    return value ^ (value >> 31);
}

void dk_id_make(dk_id id, uint64_t *state)
{
    uint64_t bits = 0;
    for (int i = 0; i < DK_ID_LENGTH; i++, bits >>= 4) {
        if (i % 16 == 0)
            bits = dk_random(state);
        id[i] = "0123456789abcdef"[bits & 15];
    }
    id[DK_ID_LENGTH] = '\0';
}

bool dk_is_hex(const char *text)
{
    return made_of(text, DIGITS "abcdef");
}

bool dk_name_valid(const char *name)
{
    return *name && strchr(ALPHANUMERIC, *name) && made_of(name + 1, ALPHANUMERIC "_.-");
}

bool dk_network_predefined(const char *name)
{
    return !strcmp(name, "bridge") || !strcmp(name, "host") || !strcmp(name, "none") ||
           !strcmp(name, "default");
}

bool dk_is_glob(const char *text)
{
    return strpbrk(text, "*?[") != NULL;
}

bool dk_glob(const char *glob, const char *text)
{
    return fnmatch(glob, text, 0) == 0;
}

const char *dk_reference_suffix(const char *text)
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

bool dk_reference_valid(const char *text)
{
    const char *suffix = dk_reference_suffix(text);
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
    return !*suffix || (rc_starts_with(suffix, "@sha256:") && dk_is_hex(suffix + lead) &&
                        strlen(suffix + lead) == DK_ID_LENGTH);
}

char *dk_reference_normal(const char *text)
{
    if (!dk_reference_valid(text))
        return NULL;
    text = without_defaults(text);
    const char *suffix = dk_reference_suffix(text);
    const char *digest = strchr(suffix, '@');
    if (digest)
        return rc_format("%.*s%s", (int)(suffix - text), text, digest);
    return *suffix ? rc_strdup(text) : rc_format("%s:latest", text);
}

bool dk_reference_fits(const char *glob, const char *normal)
{
    glob = without_defaults(glob);
    if (*dk_reference_suffix(glob))
        return dk_glob(glob, normal);
    char *repository = rc_strndup(normal, (size_t)(dk_reference_suffix(normal) - normal));
    const bool fits = dk_glob(glob, repository);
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

bool dk_port_parse(dk_port_key *port, const char *text)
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

bool dk_port_range_parse(int *first, int *last, const char *text)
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

char *dk_path_clean(const char *path)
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

bool dk_path_within(const char *path, const char *folder)
{
    const size_t length = folder[1] ? strlen(folder) : 0;
    return strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
}

bool dk_mount_target_valid(const char *path)
{
    char *clean = dk_path_clean(path);
    const bool valid = path[0] == '/' && clean[1];
    free(clean);
    return valid;
}

int dk_signal_parse(const char *text)
{
    /* Linux's numbers, from 1. */
    static const char *const names[] = {
        "HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1", "SEGV",
        "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN", "TTOU",
        "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "IO",   "PWR",  "SYS"};
    enum {
        REAL_TIME_FIRST = 34,
        REAL_TIME_LAST = 64
    };
    uint64_t number = 0;
    if (rc_parse_number(&number, text, REAL_TIME_LAST))
        return (int)number;
    if (strncasecmp(text, "SIG", 3) == 0)
        text += 3;
    for (size_t i = 0; i < RC_COUNT(names); i++) {
        if (strcasecmp(text, names[i]) == 0)
            return (int)i + 1;
    }
    const bool from_first = strncasecmp(text, "RTMIN", 5) == 0;
    if (!from_first && strncasecmp(text, "RTMAX", 5) != 0)
        return 0;
    number = 0;
    if (text[5] && (text[5] != (from_first ? '+' : '-') || !rc_parse_number(&number, text + 6, 15)))
        return 0;
    return from_first ? REAL_TIME_FIRST + (int)number : REAL_TIME_LAST - (int)number;
}

int64_t dk_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * DK_SECOND + now.tv_nsec;
}

/* Reads an optional ".123" and moves past it. */
static int64_t take_fraction(const char **text)
{
    int64_t fraction = 0;
    if (**text != '.')
        return 0;
    for (int64_t unit = DK_SECOND / 10; *++*text >= '0' && **text <= '9'; unit /= 10)
        fraction += (**text - '0') * unit;
    return fraction;
}

/* Seconds as nanoseconds, held within what a time can say. */
static int64_t from_seconds(long long seconds)
{
    const int64_t most = INT64_MAX / DK_SECOND - 1;
    return (seconds > most ? most : seconds < -most ? -most : seconds) * DK_SECOND;
}

bool dk_timestamp_parse(int64_t *time, const char *text)
{
    char *end;
    const int64_t whole = from_seconds(strtoll(text, &end, 10));
    const char *rest = end;
    *time = whole + take_fraction(&rest);
    return end != text && !*rest;
}

static bool date_parse(int64_t *time, const char *text)
{
    struct tm parts = {0};
    struct tm zone = {0};
    int64_t fraction = 0;
    text = strptime(text, "%Y-%m-%d", &parts);
    if (text && *text == 'T' && (text = strptime(text, "T%H:%M:%S", &parts)))
        fraction = take_fraction(&text);
    if (text && *text)
        text = strptime(text, "%z", &zone);
    *time = from_seconds(timegm(&parts) - zone.tm_gmtoff) + fraction;
    return text && !*text;
}

static bool age_parse(int64_t *time, const char *text)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}};
    double seconds = 0;
    do {
        if (!strspn(text, DIGITS "."))
            return false;
        double amount = strspn(text, DIGITS) ? (double)strtoull(text, NULL, 10) : 0;
        text += strspn(text, DIGITS);
        amount += (double)take_fraction(&text) / 1e9;
        size_t unit = 0;
        while (unit < RC_COUNT(units) && !rc_starts_with(text, units[unit].name))
            unit++;
        if (unit == RC_COUNT(units))
            return false;
        seconds += amount * units[unit].seconds;
        text += strlen(units[unit].name);
    } while (*text);
    *time = dk_now() - (int64_t)((seconds < 9e9 ? seconds : 9e9) * 1e9);
    return true;
}

bool dk_moment_parse(int64_t *time, const char *text)
{
    return dk_timestamp_parse(time, text) || age_parse(time, text) || date_parse(time, text);
}

/* Writes a number of fixed width and the character after it. */
static char *put_digits(char *text, int64_t number, int width, char after)
{
    for (int i = width - 1; i >= 0; i--, number /= 10)
        text[i] = (char)('0' + number % 10);
    text[width] = after;
    return text + width + 1;
}

void dk_time_format(char text[DK_TIME_SIZE], int64_t time)
{
    static const char never[] = "0001-01-01T00:00:00Z";
    if (time <= 0) {
        memcpy(text, never, sizeof never);
        return;
    }
    struct tm parts;
    gmtime_r(&(time_t){time / DK_SECOND}, &parts);
    text = put_digits(text, parts.tm_year + 1900, 4, '-');
    text = put_digits(text, parts.tm_mon + 1, 2, '-');
    text = put_digits(text, parts.tm_mday, 2, 'T');
    text = put_digits(text, parts.tm_hour, 2, ':');
    text = put_digits(text, parts.tm_min, 2, ':');
    text = put_digits(text, parts.tm_sec, 2, '.');
    *put_digits(text, time % DK_SECOND, 9, 'Z') = '\0';
}
