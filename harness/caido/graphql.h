/* GraphQL: parsing a document from bytes, checking an operation, and running it. */
#pragma once

#include <cJSON.h>

#include "base/buf.h"
#include "base/error.h"
#include "base/vec.h"

#define RC_GQL_MAX_SIZE (64 * RC_KIB)
#define RC_GQL_MAX_DEPTH 64

typedef enum rc_gql_node_type {
    RC_GQL_OPERATION,
    RC_GQL_FRAGMENT, /* a definition, or an inline one */
    RC_GQL_SPREAD,
    RC_GQL_FIELD,
} rc_gql_node_type;

/* In a value, an enum is a string, and a variable is a cJSON_Raw item that holds its name. */
typedef struct rc_gql_node {
    rc_gql_node_type type;
    char *name;        /* NULL for an anonymous operation or an inline fragment */
    char *alias;       /* a field's, or NULL */
    char *type_name;   /* a fragment's condition or NULL; an operation's root type */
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

/* How many selections an operation may come to once its fragments are spread. */
#define RC_GQL_MAX_SELECTIONS 2000

typedef enum rc_gql_validity {
    RC_GQL_VALID,
    RC_GQL_REFUSED, /* Caido would refuse it too, or it is past a limit */
    RC_GQL_LACKING, /* it selects what the fake lacks; the error's text is "Type.field" */
} rc_gql_validity;

/* Checks it against the part of Caido's schema that the fake serves. */
rc_gql_validity rc_gql_validate(const rc_gql_document *document, const rc_gql_node *operation,
                                rc_error *error);
/* Whether a fragment on `condition`, which may be NULL, applies to an object of type `type`. */
bool rc_gql_applies(const char *condition, const char *type);

/* How many fields a reply may hold. */
#define RC_GQL_MAX_FIELDS 50000

/* Gives the whole value of a root field, with "__typename" in every object, or NULL on error. */
typedef cJSON *(*rc_gql_resolver)(void *arg, const char *field, const cJSON *arguments,
                                  rc_error *error);

typedef struct rc_gql_execution {
    const rc_gql_document *document;
    const rc_gql_node *operation; /* one that rc_gql_validate has passed */
    const cJSON *variables;       /* may be NULL */
    rc_gql_resolver resolve;
    void *arg;
} rc_gql_execution;

/* The reply's "data", with exactly what is selected, for the caller to delete, or NULL on error. */
cJSON *rc_gql_execute(const rc_gql_execution *execution, rc_error *error);
