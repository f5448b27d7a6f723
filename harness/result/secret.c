#include "result/secret.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/alloc.h"
#include "base/text.h"

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
#define BETWEEN " /._-:,="

enum {
    LONGEST_WORD = 12,
    LONGEST_NUMBER = 5,
    LONGEST_TAG = 3,        /* letters and digits mixed, as in "x86" */
    LONGEST_FILE_NAME = 15, /* any mixture, as in a temporary folder's name */
    MOST_WORDS = 3,         /* more may be a passphrase */
};

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; (at = strcasestr(at, word)); at++) {
        if ((at == text || !strspn(at - 1, LOWER UPPER)) && !strspn(at + strlen(word), LOWER UPPER))
            return true;
    }
    return false;
}

static bool speaks_of_secrets(const char *text)
{
    static const char *const parts[] = {"pass",    "pwd",    "secret",  "token", "key",
                                        "auth",    "cred",   "private", "salt",  "sign",
                                        "session", "cookie", "licen",   "cert",  "webhook"};
    static const char *const words[] = {"pw", "pin", "pat", "otp", "psk", "dsn", "jwt", "sk"};
    bool found = false;
    for (size_t i = 0; i < RC_COUNT(parts); i++)
        found = found || strcasestr(text, parts[i]);
    for (size_t i = 0; i < RC_COUNT(words); i++)
        found = found || has_word(text, words[i]);
    return found;
}

/* Such a variable says where a secret is. */
static bool names_a_place(const char *name)
{
    static const char *const words[] = {"file", "path", "dir", "sock", "home"};
    bool found = strcmp(name, "PWD") == 0 || strcmp(name, "OLDPWD") == 0;
    for (size_t i = 0; i < RC_COUNT(words); i++)
        found = found || has_word(name, words[i]);
    return found;
}

static bool is_plain_word(const char *word, size_t length)
{
    if (strspn(word, DIGITS) == length)
        return length <= LONGEST_NUMBER;
    const bool one_case = strspn(word, UPPER) == length ||
                          (!strspn(word, DIGITS) && 1 + strspn(word + 1, LOWER) == length);
    return length <= (one_case ? LONGEST_WORD : LONGEST_TAG);
}

/* How many words there are, or SIZE_MAX if one looks made up or an odd character stands between. */
static size_t count_plain_words(const char *text, bool is_path)
{
    size_t count = 0;
    for (text += strspn(text, BETWEEN); *text; text += strspn(text, BETWEEN), count++) {
        const size_t length = strspn(text, LOWER UPPER DIGITS);
        const bool is_file_name = is_path && count > 0 && length <= LONGEST_FILE_NAME;
        if (length == 0 || !(is_file_name || is_plain_word(text, length)))
            return SIZE_MAX;
        text += length;
    }
    return count;
}

static bool is_plain_path(const char *value)
{
    value += value[0] == '~';
    return value[strspn(value, ".")] == '/' && !strpbrk(value, "=") &&
           count_plain_words(value, true) != SIZE_MAX;
}

static bool is_secret(const char *name, const char *value)
{
    if (is_plain_path(value))
        return speaks_of_secrets(name) && !names_a_place(name) && !rc_starts_with(value, "/dev/");
    const size_t most = strstr(value, "://") ? SIZE_MAX - 1 : MOST_WORDS;
    return speaks_of_secrets(name) || speaks_of_secrets(value) ||
           count_plain_words(value, false) > most;
}

/* That of "scheme://user:password@host", or NULL. */
static char *password_in(const char *url)
{
    const char *scheme = strstr(url, "://");
    const char *end = scheme ? strrchr(scheme, '@') : NULL;
    const char *colon = end ? strchr(scheme + 1, ':') : NULL;
    return colon && colon < end ? rc_strndup(colon + 1, (size_t)(end - colon) - 1) : NULL;
}

void rc_variable_secrets(const char *variable, void (*keep)(void *arg, const char *secret),
                         void *arg)
{
    const char *equals = strchr(variable, '=');
    if (!equals)
        return;
    char *name = rc_strndup(variable, (size_t)(equals - variable));
    char *password = password_in(equals + 1);
    if (is_secret(name, equals + 1))
        keep(arg, equals + 1);
    if (password)
        keep(arg, password);
    free(password);
    free(name);
}

bool rc_variable_is_named_secret(const char *word)
{
    char *name = rc_strndup(word, strspn(word, UPPER DIGITS "_"));
    const bool named = word[strlen(name)] == '=' && speaks_of_secrets(name);
    free(name);
    return named;
}
