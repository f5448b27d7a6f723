#include "base/pattern.h"

#include <stdlib.h>
#include <string.h>

#define MOST_CHOICES 12

typedef struct scan {
    const char *at;
    bool loops_on_nothing;
} scan;

typedef struct shape {
    bool can_be_empty;
    double choices; /* once each repetition is written out */
} shape;

static shape read_branches(scan *self, bool nested);

/* From just after the "[". A "]" that comes first, or inside [:name:], does not end the set. */
static const char *skip_set(const char *at)
{
    at += *at == '^';
    at += *at == ']';
    for (; *at && *at != ']'; at++) {
        const char *end = at[0] == '[' && at[1] && strchr(":.=", at[1])
                              ? strstr(at + 2, (const char[]){at[1], ']', '\0'})
                              : NULL;
        at = end ? end + 1 : at;
    }
    return at + (*at != '\0');
}

static shape read_atom(scan *self)
{
    const char first = *self->at++;
    if (first == '(') {
        const shape inner = read_branches(self, true);
        self->at += *self->at == ')';
        return inner;
    }
    if (first == '[')
        self->at = skip_set(self->at);
    const bool is_anchor = first == '\\' && *self->at ? strchr("bB<>`'", *self->at++) != NULL
                                                      : first == '^' || first == '$';
    return (shape){is_anchor, is_anchor};
}

static shape read_repeats(scan *self, shape part)
{
    while (*self->at && strchr("*+?{", *self->at)) {
        const char sign = *self->at++;
        double least = sign == '+';
        double most = sign == '?';
        bool endless = sign == '*' || sign == '+';
        if (sign == '{') {
            char *end;
            least = most = (double)strtoul(self->at, &end, 10);
            endless = end[0] == ',' && end[1] == '}';
            if (*end == ',')
                most = (double)strtoul(end + 1, &end, 10);
            self->at = end + (*end == '}');
        }
        const double optional = endless ? 1 : most > least ? most - least : 0;
        self->loops_on_nothing = self->loops_on_nothing || (endless && part.can_be_empty);
        part.choices = part.choices * (least + optional) + optional;
        part.choices = part.choices > MOST_CHOICES ? MOST_CHOICES + 1 : part.choices;
        part.can_be_empty = part.can_be_empty || least == 0;
    }
    return part;
}

static shape read_branches(scan *self, bool nested)
{
    shape all = {0};
    bool branch_can_be_empty = true;
    while (*self->at && !(nested && *self->at == ')')) {
        if (*self->at == '|') {
            self->at++;
            all = (shape){all.can_be_empty || branch_can_be_empty, all.choices + 1};
            branch_can_be_empty = true;
        } else {
            const shape part = read_repeats(self, read_atom(self));
            branch_can_be_empty = branch_can_be_empty && part.can_be_empty;
            all.choices += part.choices;
        }
    }
    all.can_be_empty = all.can_be_empty || branch_can_be_empty;
    return all;
}

bool rc_pattern_explodes(const char *pattern)
{
    scan self = {.at = pattern};
    const shape whole = read_branches(&self, false);
    return self.loops_on_nothing && whole.choices > MOST_CHOICES;
}
