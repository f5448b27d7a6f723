/* The tokens of a GraphQL document. It takes bytes, which need not end in NUL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

typedef enum rc_gql_token_type {
    RC_GQL_END,
    RC_GQL_PUNCTUATOR,
    RC_GQL_NAME,
    RC_GQL_NUMBER,
    RC_GQL_STRING,       /* with its quotes, and its escapes unchecked */
    RC_GQL_BLOCK_STRING, /* with its quotes */
    RC_GQL_INVALID,
} rc_gql_token_type;

/* Set `start`, `at` and `end`, then call rc_gql_advance for each token. */
typedef struct rc_gql_lexer {
    const char *start;
    const char *end;
    rc_gql_token_type type;
    const char *at; /* the current token */
    size_t length;
} rc_gql_lexer;

void rc_gql_advance(rc_gql_lexer *lexer);
/* Whether the current token is this name or punctuator. */
bool rc_gql_at(const rc_gql_lexer *lexer, const char *text);
/* The value of the current string token, for the caller to free. NULL if an escape is bad. */
char *rc_gql_string_value(const rc_gql_lexer *lexer);
/* Sets "line L, column C: expected WHAT" for the current token, and returns false. */
bool rc_gql_expected(const rc_gql_lexer *lexer, const char *what, rc_error *error);
