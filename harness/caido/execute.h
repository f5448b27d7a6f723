/* Runs a valid operation, and keeps exactly what it selects. */
#ifndef RC_CAIDO_EXECUTE_H
#define RC_CAIDO_EXECUTE_H

#include "caido/document.h"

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

/* The reply's "data", for the caller to delete, or NULL on error. */
cJSON *rc_gql_execute(const rc_gql_execution *execution, rc_error *error);

#endif
