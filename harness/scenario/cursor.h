/* Reads the words of a rule. Each function first skips white space. */
#pragma once

#include "scenario/rule.h"

typedef struct rc_cursor {
    const char *text;
    const char *at;
    const char *token; /* where the last thing read began */
    rc_error *error;
    char word[128];
} rc_cursor;

/* Sets the error, with the column of the last token, and returns false. */
RC_PRINTF(2, 3) bool rc_cursor_fail(const rc_cursor *cursor, const char *format, ...);
/* The same for what stands next, when `wanted` should. */
bool rc_cursor_expected(rc_cursor *cursor, const char *wanted);

char rc_cursor_peek(rc_cursor *cursor);
/* Consumes `mark` if it stands next. */
bool rc_cursor_take(rc_cursor *cursor, const char *mark);
/* The next name, which may be empty. It lives until the next is read. */
const char *rc_cursor_word(rc_cursor *cursor);

/* One of a NULL-terminated list of words, in any letter case. `what` names them in an error. */
bool rc_cursor_choice(rc_cursor *cursor, int *index, const char *what, const char *const *words);
bool rc_cursor_number(rc_cursor *cursor, uint64_t *number, const char *what, uint64_t least,
                      uint64_t most);
bool rc_cursor_time(rc_cursor *cursor, uint64_t *ms);
/* A CALL, which is added to the set and to the spelling. */
bool rc_cursor_calls(rc_cursor *cursor, rc_call_mask *set, rc_buf *spelling);
bool rc_cursor_at_quote(rc_cursor *cursor);
/* The caller frees the text. NULL on error. */
char *rc_cursor_quoted(rc_cursor *cursor);
void rc_put_quoted(rc_buf *spelling, const char *text);

/* Reads one step of `rule`, whose calls and earlier steps are known, and appends it. */
bool rc_step_parse(rc_cursor *cursor, rc_rule *rule);
void rc_step_free(void *step);
