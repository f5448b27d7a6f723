/* The builder's own quoting and variables, which are not a shell's. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "docker/build/dockerfile.h"
#include "docker/common/body.h"

#define BYTES_MAX (256 * RC_KIB)
#define WORDS_MAX 4096
#define DEPTH_MAX 16

typedef struct lexer {
    dk_scope *scope;
    const char *at;
    char escape;
    int depth;
    rc_error *error;
} lexer;

static bool read_until(lexer *self, rc_buf *out, const char *stops);

static bool add(lexer *self, rc_buf *out, const char *text, size_t length)
{
    self->scope->bytes_used += length;
    if (self->scope->bytes_used > BYTES_MAX)
        return rc_fail(self->error, "reapcheck expands at most 256 KiB of words in one build");
    return rc_buf_add(out, text, length);
}

/* NULL if it is not set. */
static const char *read_name(lexer *self)
{
    const char *name = self->at;
    while (isalnum((unsigned char)*self->at) || *self->at == '_')
        self->at++;
    const size_t length = (size_t)(self->at - name);
    const char *value = dk_env_get(self->scope->env, name, length);
    return value ? value : dk_env_get(self->scope->args, name, length);
}

/* What follows "${". A pattern to cut or replace is read, and leaves the value as it is. */
static bool read_braces(lexer *self, rc_buf *out)
{
    const char *value = read_name(self);
    const bool colon = *self->at == ':';
    const bool set = value && (*value || !colon);
    self->at += colon ? 1 : 0;
    const char how = *self->at;
    if (!how || !strchr(colon ? "-+?" : "-+?#%/}", how))
        return rc_fail(self->error, "bad substitution");
    self->at += how == '}' ? 0 : 1;
    rc_buf word = RC_BUF(BYTES_MAX);
    bool good = self->depth < DEPTH_MAX || rc_fail(self->error, "variables are nested too deep");
    self->depth++;
    good = good && read_until(self, &word, "}") &&
           (*self->at || rc_fail(self->error, "missing '}'")) &&
           (how != '?' || set || rc_fail(self->error, "a variable that must be set is not"));
    self->depth--;
    if (how == '+' ? set : how == '-' && !set)
        value = rc_buf_text(&word);
    self->at += good ? 1 : 0;
    good = good && (!value || add(self, out, value, strlen(value)));
    rc_buf_free(&word);
    return good;
}

/* One character, an escaped one, or a variable. */
static bool read_piece(lexer *self, rc_buf *out, bool quoted)
{
    const char *start = self->at++;
    const char next = *self->at;
    if (*start == '$' && next == '{') {
        self->at++;
        return read_braces(self, out);
    }
    if (*start == '$' && (isalnum((unsigned char)next) || next == '_')) {
        const char *value = read_name(self);
        return !value || add(self, out, value, strlen(value));
    }
    if (*start == self->escape && next && (!quoted || strchr("\"$", next) || next == self->escape))
        start = self->at++;
    return add(self, out, start, 1);
}

static bool read_quoted(lexer *self, rc_buf *out)
{
    const char quote = *self->at++;
    while (*self->at != quote) {
        if (!*self->at)
            return rc_fail(self->error, "unexpected end of statement while looking for matching %c",
                           quote);
        if (!(quote == '"' ? read_piece(self, out, true) : add(self, out, self->at++, 1)))
            return false;
    }
    self->at++;
    return true;
}

static bool read_until(lexer *self, rc_buf *out, const char *stops)
{
    while (*self->at && !strchr(stops, *self->at)) {
        if (!(strchr("\"'", *self->at) ? read_quoted(self, out) : read_piece(self, out, false)))
            return false;
    }
    return true;
}

cJSON *dk_words(dk_scope *scope, const char *text, char escape, bool split, rc_error *error)
{
    lexer self = {.scope = scope, .at = text, .escape = escape, .error = error};
    cJSON *words = cJSON_CreateArray();
    rc_buf word = RC_BUF(BYTES_MAX);
    bool good;
    do {
        rc_buf_clear(&word);
        scope->words_used++;
        good = (scope->words_used <= WORDS_MAX ||
                rc_fail(error, "reapcheck expands at most %d words in one build", WORDS_MAX)) &&
               read_until(&self, &word, split ? " \t" : "");
        rc_json_add_text(words, NULL, rc_buf_text(&word));
        self.at += strspn(self.at, " \t");
    } while (good && *self.at);
    rc_buf_free(&word);
    if (good)
        return words;
    cJSON_Delete(words);
    return NULL;
}
