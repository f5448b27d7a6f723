#include "docker/process/shell.h"

#include <string.h>

#include "base/text.h"
#include "docker/common/body.h"

#define NAME_START "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
#define NAME_REST NAME_START "0123456789"
/* What the words of one command may expand to. */
#define EXPANSION_MAX (2 * RC_MIB)

typedef struct reader {
    const char *at;
    const cJSON *env;
    int status;
    cJSON *argv;
    rc_buf word;
    bool started; /* there is a word, if only an empty one */
} reader;

static void add(reader *self, const char *text, size_t length)
{
    rc_buf_add(&self->word, text, length);
    self->started = true;
}

static void end_word(reader *self)
{
    if (!self->started || self->word.overflowed)
        return;
    cJSON_AddItemToArray(self->argv, cJSON_CreateString(rc_buf_text(&self->word)));
    /* Each word also costs a node. */
    const size_t cost = self->word.length + sizeof(cJSON);
    rc_buf_clear(&self->word);
    self->word.overflowed = cost > self->word.limit;
    self->word.limit -= self->word.overflowed ? 0 : cost;
    self->started = false;
}

/* After a dollar sign. */
static bool read_variable(reader *self, bool quoted)
{
    if (*self->at == '?') {
        self->at++;
        self->started = true;
        rc_buf_printf(&self->word, "%d", self->status);
        return true;
    }
    const bool braced = *self->at == '{';
    const char *name = self->at + braced;
    const size_t length = strspn(name, NAME_START) ? strspn(name, NAME_REST) : 0;
    if (length == 0) {
        add(self, "$", 1);
        return !braced && strchr(quoted ? " \t\n\"" : " \t\n", *name);
    }
    if (braced && name[length] != '}')
        return false;
    self->at = name + length + braced;
    const char *value = dk_env_get(self->env, name, length);
    for (; value && *value && !self->word.overflowed; value++) {
        if (!quoted && strchr(" \t\n", *value))
            end_word(self);
        else
            add(self, value, 1);
    }
    return true;
}

/* After an opening double quote. */
static bool read_quoted(reader *self)
{
    self->started = true;
    for (;;) {
        const char *next = self->at++;
        if (!*next || *next == '`')
            return false;
        if (*next == '"')
            return true;
        if (*next == '$') {
            if (!read_variable(self, true))
                return false;
        } else if (*next == '\\' && next[1] && strchr("$`\"\\\n", next[1])) {
            add(self, next + 1, next[1] == '\n' ? 0 : 1);
            self->at++;
        } else {
            add(self, next, 1);
        }
    }
}

/* At ">", "1>" or "2>". */
static bool read_redirection(reader *self, dk_command *command)
{
    const int from = *self->at == '2' ? DK_STDERR : DK_STDOUT;
    const char *at = strchr(self->at, '>') + 1;
    const char *file = at + strspn(at, " \t");
    if (at[0] == '&' && (at[1] == '1' || at[1] == '2')) {
        command->outputs[from] = command->outputs[at[1] - '0'];
        at += 2;
    } else if (rc_starts_with(file, "/dev/null")) {
        command->outputs[from] = DK_NOWHERE;
        at = file + strlen("/dev/null");
    } else {
        return false;
    }
    self->at = at;
    return strchr(" \t\n;&|", *at) != NULL;
}

static bool is_reserved(const char *at)
{
    static const char *const words[] = {"if",   "then", "while", "until",    "for",
                                        "case", "!",    "{",     "function", "[["};
    const size_t length = strcspn(at, " \t\n;");
    for (size_t i = 0; i < RC_COUNT(words); i++) {
        if (strlen(words[i]) == length && strncmp(at, words[i], length) == 0)
            return true;
    }
    return strspn(at, NAME_START) && at[strspn(at, NAME_REST)] == '=';
}

/* Reads one piece of a word, or a blank, a comment or a redirection. */
static bool read_piece(reader *self, dk_command *command)
{
    const char *next = self->at;
    if (*next == '>' || (!self->started && strchr("12", *next) && next[1] == '>')) {
        end_word(self);
        return read_redirection(self, command);
    }
    self->at++;
    if (*next == ' ' || *next == '\t') {
        end_word(self);
    } else if (*next == '#' && !self->started) {
        self->at = strchrnul(next, '\n');
    } else if (*next == '\'') {
        const char *end = strchr(self->at, '\'');
        if (!end)
            return false;
        add(self, self->at, (size_t)(end - self->at));
        self->at = end + 1;
    } else if (*next == '"') {
        return read_quoted(self);
    } else if (*next == '$') {
        return read_variable(self, false);
    } else if (*next == '\\' && next[1]) {
        if (*self->at++ != '\n')
            add(self, next + 1, 1);
    } else {
        add(self, next, 1);
        return !strchr("|&<()`", *next);
    }
    return true;
}

bool dk_shell_next(dk_command *command, const char **cursor, const cJSON *env, int status)
{
    reader self = {.at = *cursor + strspn(*cursor, " \t\n"),
                   .env = env,
                   .status = status,
                   .argv = cJSON_CreateArray(),
                   .word = RC_BUF(EXPANSION_MAX)};
    *command = (dk_command){.outputs = {DK_NOWHERE, DK_STDOUT, DK_STDERR}};
    bool known = !is_reserved(self.at);
    while (known && !strchr(";\n", *self.at) && !rc_starts_with(self.at, "&&") &&
           !rc_starts_with(self.at, "||"))
        known = read_piece(&self, command) && !self.word.overflowed;
    end_word(&self);
    known = known && !self.word.overflowed;
    rc_buf_free(&self.word);
    if (!known) {
        cJSON_Delete(self.argv);
        return false;
    }
    command->argv = self.argv;
    if (*self.at == '&' || *self.at == '|')
        command->separator = *self.at == '&' ? DK_AND : DK_OR;
    *cursor = self.at + strnlen(self.at, command->separator == DK_THEN ? 1 : 2);
    return true;
}

bool dk_shell_knows(const char *line)
{
    dk_command command = {0};
    while (*line) {
        if (!dk_shell_next(&command, &line, NULL, 0))
            return false;
        cJSON_Delete(command.argv);
    }
    return command.separator == DK_THEN;
}
