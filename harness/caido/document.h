/* A parsed GraphQL document: its operations and fragments. The parser takes bytes. */
#ifndef RC_CAIDO_DOCUMENT_H
#define RC_CAIDO_DOCUMENT_H

#include <cJSON.h>

#include "base/buf.h"
#include "base/error.h"
#include "base/vec.h"

#define RC_GQL_MAX_SIZE (64 * RC_KIB)
#define RC_GQL_MAX_DEPTH 64

typedef enum rc_gql_node_kind {
    RC_GQL_OPERATION,
    RC_GQL_FRAGMENT, /* a definition, or an inline one */
    RC_GQL_SPREAD,
    RC_GQL_FIELD,
} rc_gql_node_kind;

/* In a value, an enum is a string, and a variable is a cJSON_Raw item that holds its name. */
typedef struct rc_gql_node {
    rc_gql_node_kind kind;
    char *name;        /* NULL for an anonymous operation or an inline fragment */
    char *alias;       /* a field's, or NULL */
    char *type;        /* a fragment's condition or NULL; an operation's root type */
    cJSON *arguments;  /* a field's; or an operation's variables, each with its default or null */
    cJSON *directives; /* the arguments of each, by its name */
    rc_vec selections; /* rc_gql_node */
} rc_gql_node;

typedef struct rc_gql_document {
    rc_vec operations; /* rc_gql_node */
    rc_vec fragments;
    rc_vec nodes; /* owns them all */
} rc_gql_document;

/* NULL on error. */
rc_gql_document *rc_gql_parse(const char *bytes, size_t length, rc_error *error);
void rc_gql_free(rc_gql_document *document);

/* The operation of that name, or for NULL the only one. NULL on error. */
const rc_gql_node *rc_gql_operation(const rc_gql_document *document, const char *name,
                                    rc_error *error);
/* What a spread names, or NULL; any other node stands for itself. */
const rc_gql_node *rc_gql_follow(const rc_gql_document *document, const rc_gql_node *node);

#endif
