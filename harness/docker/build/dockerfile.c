/* The lines of a Dockerfile. BuildKit's flags and here-documents are taken too, since clients that
 * would have used it are steered here. */
#include "docker/build/dockerfile.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/json.h"
#include "base/text.h"

#define BLANKS " \t\r\v\f"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const char *const keywords[] = {
#define X(word) #word,
    DK_KEYWORDS(X)
#undef X
};

typedef struct reader {
    const char *rest;
    int number;       /* of the current line */
    const char *line; /* without the blanks at its end */
    size_t length;
    char escape;
} reader;

static bool next_line(reader *self)
{
    if (!*self->rest)
        return false;
    self->line = self->rest;
    self->rest = strchrnul(self->line, '\n');
    self->length = (size_t)(self->rest - self->line);
    self->rest += *self->rest ? 1 : 0;
    while (self->length > 0 && strchr(BLANKS, self->line[self->length - 1]))
        self->length--;
    self->number++;
    return true;
}

static const char *past_blanks(const char *text)
{
    return text + strspn(text, BLANKS);
}

/* Directives are the comments of the form `# name=value` with which the file starts. */
static bool read_directives(reader *self, rc_error *error)
{
    for (reader ahead = *self; next_line(&ahead) && *past_blanks(ahead.line) == '#';) {
        const char *name = past_blanks(past_blanks(ahead.line) + 1);
        const size_t length = strcspn(name, BLANKS "=\n");
        const char *equals = past_blanks(name + length);
        if (*equals != '=')
            break;
        if (length != strlen("escape") || strncasecmp(name, "escape", length) != 0)
            continue;
        self->escape = *past_blanks(equals + 1);
        if (self->escape != '`' && self->escape != '\\')
            return rc_fail(error, "dockerfile parse error line %d: the escape must be ` or \\",
                           ahead.number);
    }
    return true;
}

/* Joins continued lines, and gives the number of the first, or 0 at the end of the file. */
static int read_joined(reader *self, rc_buf *out)
{
    int first = 0;
    while (next_line(self)) {
        if (self->length == 0 || *past_blanks(self->line) == '#')
            continue;
        first = first ? first : self->number;
        const bool continues = self->line[self->length - 1] == self->escape;
        rc_buf_add(out, self->line, self->length - (continues ? 1 : 0));
        if (!continues)
            break;
    }
    return first;
}

static bool skip_to_line(reader *self, const char *word, size_t length)
{
    while (next_line(self)) {
        const size_t tabs = strspn(self->line, "\t");
        if (self->length == tabs + length && memcmp(self->line + tabs, word, length) == 0)
            return true;
    }
    return false;
}

/* One that never ends was something else, such as a shift in quotes. */
static void skip_here_documents(reader *self, const char *text)
{
    for (const char *at = text; (at = strstr(at, "<<"));) {
        const bool starts_word = at == text || strchr(BLANKS "0123456789", at[-1]);
        at += 2;
        at += strspn(at, "-\"'");
        const size_t length = strcspn(at, BLANKS "\"'<>|;&");
        reader ahead = *self;
        if (!starts_word || length == 0)
            continue;
        if (!skip_to_line(&ahead, at, length))
            return;
        *self = ahead;
    }
}

static dk_instruction *instruction_new(const char *text, int line, char escape, rc_error *error)
{
    const size_t length = strcspn(text, BLANKS);
    size_t at = 0;
    while (at < RC_COUNT(keywords) &&
           (strlen(keywords[at]) != length || strncasecmp(keywords[at], text, length) != 0))
        at++;
    if (at == RC_COUNT(keywords)) {
        rc_fail(error, "dockerfile parse error line %d: unknown instruction: %.*s", line,
                length < 80 ? (int)length : 80, text);
        return NULL;
    }
    dk_instruction *self = rc_alloc(sizeof *self);
    *self = (dk_instruction){.keyword = (dk_keyword)at, .line = line, .escape = escape};
    self->text = rc_format("%s %s", keywords[at], past_blanks(text + length));
    self->arguments = self->flags = self->text + length + 1;
    while (rc_starts_with(self->arguments, "--"))
        self->arguments = past_blanks(self->arguments + strcspn(self->arguments, BLANKS));
    return self;
}

void dk_instruction_free(void *instruction)
{
    free(((dk_instruction *)instruction)->text);
    free(instruction);
}

static bool check_arguments(const dk_instruction *self, rc_error *error)
{
    const dk_keyword keyword = self->keyword;
    const bool may_be_bare =
        keyword == DK_DO_CMD || keyword == DK_DO_ENTRYPOINT || keyword == DK_DO_RUN;
    const bool needs_two = keyword == DK_DO_ENV || keyword == DK_DO_LABEL;
    if ((*self->arguments || may_be_bare) && (!needs_two || strpbrk(self->arguments, BLANKS "=")))
        return true;
    return rc_fail(error, "dockerfile parse error line %d: %s requires %s", self->line,
                   keywords[keyword], needs_two ? "a name and a value" : "at least one argument");
}

bool dk_dockerfile_parse(rc_vec *instructions, const char *text, rc_error *error)
{
    text += rc_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    reader self = {.rest = text, .escape = '\\'};
    rc_buf joined = RC_BUF(SIZE_MAX / 2);
    bool good = read_directives(&self, error);
    for (int line; good && (line = read_joined(&self, &joined)); rc_buf_clear(&joined)) {
        dk_instruction *each =
            instruction_new(past_blanks(rc_buf_text(&joined)), line, self.escape, error);
        if (each)
            rc_vec_push(instructions, each);
        good = each && check_arguments(each, error);
        if (good && instructions->count > DK_INSTRUCTIONS_MAX)
            good = rc_fail(error, "reapcheck reads at most %d instructions, and line %d has more",
                           DK_INSTRUCTIONS_MAX, line);
        if (good && (each->keyword == DK_DO_RUN || each->keyword == DK_DO_COPY ||
                     each->keyword == DK_DO_ADD))
            skip_here_documents(&self, each->arguments);
    }
    rc_buf_free(&joined);
    return good;
}

cJSON *dk_exec_form(const char *text)
{
    cJSON *words = *text == '[' ? rc_json_parse(text, strlen(text)) : NULL;
    RC_JSON_EACH (word, words) {
        if (!cJSON_IsString(word)) {
            cJSON_Delete(words);
            return NULL;
        }
    }
    return words;
}
