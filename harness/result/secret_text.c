/* Finds the secrets that free text marks as such: a command line, a log or a body. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "result/secret.h"

#define VALUE_ENDS " \t\r\n\"'&;,|)}]\\"
#define LONGEST_SECRET 4096

typedef struct keeper {
    void (*keep)(void *arg, const char *secret);
    void *arg;
} keeper;

static void add_part(const keeper *finder, const char *text, size_t length)
{
    char *secret = rc_strndup(text, length < LONGEST_SECRET ? length : LONGEST_SECRET);
    if (*secret && *secret != '-' && *secret != '$')
        finder->keep(finder->arg, secret);
    free(secret);
}

bool rc_names_secret(const char *name, size_t length)
{
    static const char *const endings[] = {
        "password", "passwd",      "requirepass",   "_pass",      "token",      "secret",
        "apikey",   "api-key",     "api_key",       "secret_key", "secretkey",  "access_key",
        "cookie",   "private_key", "authorization", "credential", "credentials"};
    for (size_t i = 0; i < RC_COUNT(endings); i++) {
        const size_t size = strlen(endings[i]);
        if (length >= size && strncasecmp(name + length - size, endings[i], size) == 0)
            return true;
    }
    return false;
}

static void find_value(const keeper *finder, const char *name, size_t length)
{
    const char *at = name + length + strspn(name + length, "\"'");
    if (*at != '=' && *at != ':' && (*name != '-' || *at != ' '))
        return;
    at += 1 + strspn(at + 1, " ");
    const char quote[] = {(char)(*at == '"' || *at == '\'' ? *at++ : '\0'), '\n', '\0'};
    if (strncasecmp(at, "Bearer ", strlen("Bearer ")) == 0 || rc_starts_with(at, "Basic "))
        at = strchr(at, ' ') + 1;
    if (*quote || (*at != '{' && *at != '['))
        add_part(finder, at, strcspn(at, *quote ? quote : VALUE_ENDS));
}

static void find_in_address(const keeper *finder, const char *authority)
{
    const char *colon = authority + strcspn(authority, ":/@ \n");
    const size_t length = *colon == ':' ? strcspn(colon + 1, ":/@ \n") : 0;
    if (length > 0 && colon[1 + length] == '@')
        add_part(finder, colon + 1, length);
}

void rc_text_secrets(const char *text, void (*keep)(void *arg, const char *secret), void *arg)
{
    const keeper *finder = &(keeper){keep, arg};
    while (*text) {
        size_t length = 0;
        while (isalnum((unsigned char)text[length]) || text[length] == '-' || text[length] == '_')
            length++;
        if (rc_names_secret(text, length))
            find_value(finder, text, length);
        else if (rc_starts_with(text, "://"))
            find_in_address(finder, text + strlen("://"));
        text += length ? length : 1;
    }
}
