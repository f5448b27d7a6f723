/* The part of Caido's schema that the fake serves, and checking an operation against it. */
#ifndef RC_CAIDO_SCHEMA_H
#define RC_CAIDO_SCHEMA_H

#include "caido/document.h"

/* How many selections an operation may come to once its fragments are spread. */
#define RC_GQL_MAX_SELECTIONS 2000

typedef enum rc_gql_validity {
    RC_GQL_VALID,
    RC_GQL_REFUSED, /* Caido would refuse it too, or it is past a limit */
    RC_GQL_LACKING, /* it selects what the fake lacks; the error's text is "Type.field" */
} rc_gql_validity;

rc_gql_validity rc_gql_validate(const rc_gql_document *document, const rc_gql_node *operation,
                                rc_error *error);
/* Whether a fragment on `condition`, which may be NULL, applies to an object of type `type`. */
bool rc_gql_applies(const char *condition, const char *type);

#endif
