/* PCRE2 knows nearly all of Go's syntax and much more. So a pattern is first read as Go reads it,
 * which finds what Go refuses, and spells the few things that differ in PCRE2's way. */
#include "docker/common/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
/* Go's limit on a count, and on the product of nested counts. */
#define COPIES_MAX 1000
#define DEPTH_MAX 200
#define MATCH_STEPS_MAX 200000
#define MATCH_HEAP_KIB 4096

struct dk_regex {
    pcre2_code *code; /* NULL if Go or PCRE2 refuses the pattern */
    bool undecided;
};

typedef struct reader {
    const char *at;
    rc_buf out;
    bool refused; /* by Go */
    bool unsure;  /* PCRE2 might not answer as Go does */
    bool caseless;
} reader;

static void copy(reader *self, size_t length)
{
    length = strnlen(self->at, length);
    rc_buf_add(&self->out, self->at, length);
    self->at += length;
}

static void copy_through(reader *self, const char *end)
{
    const char *found = strstr(self->at, end);
    copy(self, found ? (size_t)(found - self->at) + strlen(end) : strlen(self->at));
}

static void read_escape(reader *self, bool in_set)
{
    const char letter = self->at[1];
    const char *known = in_set ? "0afnrtvxdDsSwWpP" : "0afnrtvxdDsSwWpPAbBzQ";
    /* A digit by itself would be a back-reference. */
    const bool octal = strspn(self->at + 1, "01234567") > 1;
    const bool unknown = strchr(LETTERS DIGITS, letter) && !strchr(known, letter) && !octal;
    const bool braced = letter && strchr("xpP", letter) && self->at[2] == '{';
    const bool short_hex =
        letter == 'x' && !braced && strspn(self->at + 2, DIGITS "abcdefABCDEF") < 2;
    /* PCRE2 does not apply (?i) to \p{Lu}. */
    if (self->caseless && (letter == 'p' || letter == 'P'))
        self->unsure = true;
    if (!letter || unknown || short_hex)
        self->refused = true;
    else if (letter == 'Q')
        copy_through(self, "\\E");
    else if (braced)
        copy_through(self, "}");
    else
        copy(self, 2);
}

static void read_set(reader *self)
{
    copy(self, self->at[1] == '^' ? 2 : 1);
    do {
        const char *item = self->at;
        const bool named = rc_starts_with(item, "[:") && strstr(item, ":]");
        if (named)
            copy_through(self, ":]");
        else if (*item == '\\')
            read_escape(self, true);
        else
            copy(self, 1);
        /* For Go, the "-" in [\w-.] is itself. */
        const bool is_class = named || (*item == '\\' && strspn(item + 1, "dDsSwWpP") > 0);
        if (is_class && *self->at == '-')
            rc_buf_puts(&self->out, "\\");
    } while (*self->at && *self->at != ']' && !self->refused);
    self->refused |= !*self->at;
    copy(self, 1);
}

/* The length of the repetition that starts at `at`, or 0, and the highest count that it names. */
static size_t repetition(const char *at, unsigned long *count)
{
    char *end;
    *count = 1;
    if (*at != '{' || !strspn(at + 1, DIGITS))
        return *at && strchr("*+?", *at) ? 1 : 0;
    *count = strtoul(at + 1, &end, 10);
    if (*end == ',' && strspn(end + 1, DIGITS))
        *count = strtoul(end + 1, &end, 10);
    else if (*end == ',')
        end++;
    return *end == '}' ? (size_t)(end + 1 - at) : 0;
}

/* Of all that can follow "(?", Go knows names and flags: no look-around, for one. */
static void read_group_start(reader *self)
{
    const char *mark = self->at + 1;
    const size_t flags = *mark == '?' ? strspn(mark + 1, "imsU-") : 0;
    if (flags > 0 && memchr(mark + 1, 'i', flags))
        self->caseless = true;
    if (*mark != '?')
        copy(self, 1);
    else if (rc_starts_with(mark, "?P<") || (mark[1] == '<' && strspn(mark + 2, LETTERS "_")))
        copy_through(self, ">");
    else if (mark[1 + flags] == ':' || mark[1 + flags] == ')')
        copy(self, flags + (mark[1 + flags] == ':' ? 3 : 2));
    else
        self->refused = true;
}

/* Reads up to a ")" or the end. Returns the greatest product of nested counts. */
static unsigned long read_sequence(reader *self, int depth)
{
    unsigned long most = 1;
    self->unsure |= depth > DEPTH_MAX;
    while (*self->at && *self->at != ')' && !self->refused && !self->unsure) {
        const char first = *self->at;
        unsigned long copies = 1;
        unsigned long count;
        if (repetition(self->at, &count)) {
            self->refused = true; /* of nothing, or of a repetition */
        } else if (first == '(') {
            read_group_start(self);
            copies = read_sequence(self, depth + 1);
            self->refused |= *self->at != ')' && !self->unsure;
            copy(self, 1);
        } else if (first == '[') {
            read_set(self);
        } else if (first == '\\') {
            read_escape(self, false);
        } else {
            rc_buf_puts(&self->out, first == '{' ? "\\" : "");
            copy(self, 1);
        }
        const size_t length = first == '|' ? 0 : repetition(self->at, &count);
        if (length > 0) {
            copy(self, self->at[length] == '?' ? length + 1 : length);
            self->refused |= count > COPIES_MAX / copies;
            copies *= count > 0 ? count : 1;
        }
        most = copies > most && !self->refused ? copies : most;
    }
    return most;
}

dk_regex *dk_regex_new(const char *pattern)
{
    dk_regex *regex = rc_alloc(sizeof *regex);
    reader self = {.at = pattern, .out = RC_BUF(SIZE_MAX / 2)};
    rc_buf_printf(&self.out, "(*LIMIT_MATCH=%d)(*LIMIT_HEAP=%d)", MATCH_STEPS_MAX, MATCH_HEAP_KIB);
    read_sequence(&self, 0);
    regex->undecided = self.unsure;
    if (!self.unsure && !self.refused && !*self.at) {
        int error;
        size_t offset;
        regex->code = pcre2_compile((PCRE2_SPTR)self.out.data, self.out.length,
                                    PCRE2_UTF | PCRE2_DOLLAR_ENDONLY, &error, &offset, NULL);
        /* Go refuses [z-a] and x{2,1} too. */
        regex->undecided = !regex->code && error != PCRE2_ERROR_CLASS_RANGE_ORDER &&
                           error != PCRE2_ERROR_QUANTIFIER_OUT_OF_ORDER;
    }
    rc_buf_free(&self.out);
    return regex;
}

bool dk_regex_search(dk_regex *regex, const char *text)
{
    if (!regex->code || regex->undecided)
        return false;
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    const int result = pcre2_match(regex->code, (PCRE2_SPTR)text, strlen(text), 0, 0, match, NULL);
    pcre2_match_data_free(match);
    regex->undecided = result < 0 && result != PCRE2_ERROR_NOMATCH;
    return result >= 0;
}

bool dk_regex_undecided(const dk_regex *regex)
{
    return regex->undecided;
}

void dk_regex_free(dk_regex *regex)
{
    if (regex)
        pcre2_code_free(regex->code);
    free(regex);
}
