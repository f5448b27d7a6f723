/* The schema, and checking an operation against it. */
#include "caido/graphql.h"

#include <string.h>

#include "base/json.h"

typedef struct field_row {
    const char *name;
    const char *type;     /* NULL for a scalar or an enum */
    const char *argument; /* no field here takes more than one */
} field_row;

typedef struct type_row {
    const char *name;
    const field_row *fields;    /* none in a union */
    const char *const *members; /* of a union or an interface */
    enum {
        WHOLE,
        PARTIAL, /* Caido has more fields */
        ABSENT,  /* the fake has no such object, so what a fragment on it selects is not checked */
    } coverage;
} type_row;

/* clang-format off */
#define FIELDS(...) .fields = (const field_row[]){__VA_ARGS__, {0}}
#define MEMBERS(...) .members = (const char *const[]){__VA_ARGS__, NULL}
#define LEAF(name) {name, NULL, NULL}
#define OBJECT(name, type) {name, type, NULL}

static const type_row types[] = {
    {"QueryRoot", FIELDS(OBJECT("projects", "Project"), OBJECT("currentProject", "CurrentProject"),
                         OBJECT("viewer", "User")), .coverage = PARTIAL},
    {"MutationRoot", FIELDS(OBJECT("loginAsGuest", "GuestAuthenticationPayload"),
                            {"createProject", "CreateProjectPayload", "input"},
                            {"selectProject", "SelectProjectPayload", "id"},
                            {"deleteProject", "DeleteProjectPayload", "id"}), .coverage = PARTIAL},
    {"SubscriptionRoot", .coverage = PARTIAL},

    {"GuestAuthenticationPayload", FIELDS(OBJECT("error", "GuestAuthenticationError"),
                                          OBJECT("token", "AuthenticationToken"))},
    {"CreateProjectPayload", FIELDS(OBJECT("error", "CreateProjectPayloadError"),
                                    OBJECT("project", "Project"))},
    {"SelectProjectPayload", FIELDS(OBJECT("error", "SelectProjectPayloadError"),
                                    OBJECT("currentProject", "CurrentProject"))},
    {"DeleteProjectPayload", FIELDS(OBJECT("error", "DeleteProjectPayloadError"),
                                    LEAF("deletedId"))},

    {"AuthenticationToken", FIELDS(LEAF("accessToken"), LEAF("expiresAt"), LEAF("refreshToken"),
                                   LEAF("scopes"))},
    {"Project", FIELDS(LEAF("id"), LEAF("name"), LEAF("path"), LEAF("status"), LEAF("temporary"),
                       LEAF("createdAt"), LEAF("updatedAt"), LEAF("version"), LEAF("size"),
                       LEAF("readOnly")), .coverage = PARTIAL},
    {"CurrentProject", FIELDS(OBJECT("project", "Project"), LEAF("readOnly")), .coverage = PARTIAL},
    {"User", MEMBERS("CloudUser", "GuestUser", "ScriptUser")},
    {"GuestUser", FIELDS(LEAF("id")), .coverage = PARTIAL},
    {"CloudUser", .coverage = ABSENT},
    {"ScriptUser", .coverage = ABSENT},

    {"GuestAuthenticationError", MEMBERS("PermissionDeniedUserError", "OtherUserError")},
    {"CreateProjectPayloadError", MEMBERS("NameTakenUserError", "PermissionDeniedUserError",
                                          "CloudUserError", "OtherUserError")},
    {"SelectProjectPayloadError", MEMBERS("ProjectUserError", "UnknownIdUserError",
                                          "OtherUserError")},
    {"DeleteProjectPayloadError", MEMBERS("ProjectUserError", "UnknownIdUserError",
                                          "OtherUserError")},
    {"UserError", FIELDS(LEAF("code")),
     MEMBERS("CloudUserError", "NameTakenUserError", "OtherUserError", "PermissionDeniedUserError",
             "ProjectUserError", "UnknownIdUserError")},
    {"CloudUserError", FIELDS(LEAF("code"), LEAF("reason"))},
    {"NameTakenUserError", FIELDS(LEAF("code"), LEAF("name"))},
    {"OtherUserError", FIELDS(LEAF("code"))},
    {"PermissionDeniedUserError", FIELDS(LEAF("code"), LEAF("reason"))},
    {"ProjectUserError", FIELDS(LEAF("code"), LEAF("reason"))},
    {"UnknownIdUserError", FIELDS(LEAF("code"), LEAF("id"))},
};

static const field_row typename_field = LEAF("__typename");
/* clang-format on */

static const type_row *find_type(const char *name)
{
    for (size_t i = 0; i < RC_COUNT(types); i++)
        if (strcmp(types[i].name, name) == 0)
            return &types[i];
    return NULL;
}

static const field_row *find_field(const type_row *type, const char *name)
{
    for (const field_row *field = type->fields; field && field->name; field++)
        if (strcmp(field->name, name) == 0)
            return field;
    return strcmp(name, typename_field.name) == 0 ? &typename_field : NULL;
}

bool rc_gql_applies(const char *condition, const char *type)
{
    if (!condition || strcmp(condition, type) == 0)
        return true;
    const type_row *row = find_type(condition);
    for (const char *const *member = row ? row->members : NULL; member && *member; member++)
        if (strcmp(*member, type) == 0)
            return true;
    return false;
}

/* Whether some object of `type` could meet the condition. */
static bool overlaps(const char *condition, const type_row *type)
{
    for (const char *const *member = type->members; member && *member; member++)
        if (rc_gql_applies(condition, *member))
            return true;
    return rc_gql_applies(condition, type->name);
}

typedef struct checker {
    const rc_gql_document *document;
    const rc_gql_node *operation;
    rc_error *error;
    size_t selections;
    bool lacking;
} checker;

static bool check_selections(checker *c, const rc_gql_node *parent, const type_row *type,
                             int depth);

static bool check_variables(const checker *c, const cJSON *value)
{
    if (cJSON_IsRaw(value) && !rc_json_get(c->operation->arguments, value->valuestring))
        return rc_fail(c->error, "Variable \"$%s\" is not defined", value->valuestring);
    RC_JSON_EACH (item, value)
        if (!check_variables(c, item))
            return false;
    return true;
}

static bool check_arguments(const checker *c, const rc_gql_node *node, const field_row *field)
{
    RC_JSON_EACH (argument, node->arguments)
        if (!field->argument || strcmp(argument->string, field->argument) != 0)
            return rc_fail(c->error, "Unknown argument \"%s\" on field \"%s\"", argument->string,
                           field->name);
    return check_variables(c, node->arguments);
}

static bool check_field(checker *c, const rc_gql_node *node, const type_row *type, int depth)
{
    const field_row *field = find_field(type, node->name);
    if (!field && type->coverage == PARTIAL) {
        c->lacking = true;
        return rc_fail(c->error, "%s.%s", type->name, node->name);
    }
    if (!field)
        return rc_fail(c->error, "Unknown field \"%s\" on type \"%s\"", node->name, type->name);
    if ((field->type != NULL) != (node->selections.count > 0))
        return rc_fail(c->error, "Field \"%s\" must %shave a selection of subfields", node->name,
                       field->type ? "" : "not ");
    if (!check_arguments(c, node, field))
        return false;
    return !field->type || check_selections(c, node, find_type(field->type), depth + 1);
}

static bool check_fragment(checker *c, const rc_gql_node *node, const type_row *type, int depth)
{
    const rc_gql_node *fragment = rc_gql_follow(c->document, node);
    if (!fragment)
        return rc_fail(c->error, "Unknown fragment \"%s\"", node->name);
    const type_row *condition = fragment->type_name ? find_type(fragment->type_name) : type;
    if (fragment->type_name && (!condition || !overlaps(fragment->type_name, type)))
        return rc_fail(c->error, "A fragment on \"%s\" cannot be spread in \"%s\"",
                       fragment->type_name, type->name);
    return condition->coverage == ABSENT || check_selections(c, fragment, condition, depth + 1);
}

static bool check_selections(checker *c, const rc_gql_node *parent, const type_row *type, int depth)
{
    if (depth > RC_GQL_MAX_DEPTH)
        return rc_fail(c->error, "fragments are nested more than %d deep, or form a cycle",
                       RC_GQL_MAX_DEPTH);
    RC_EACH (i, const rc_gql_node *, node, &parent->selections) {
        c->selections++;
        if (c->selections > RC_GQL_MAX_SELECTIONS)
            return rc_fail(c->error, "the operation has more than %d selections",
                           RC_GQL_MAX_SELECTIONS);
        bool ok = node->type == RC_GQL_FIELD ? check_field(c, node, type, depth)
                                             : check_fragment(c, node, type, depth);
        if (!ok || !check_variables(c, node->directives))
            return false;
    }
    return true;
}

rc_gql_validity rc_gql_validate(const rc_gql_document *document, const rc_gql_node *operation,
                                rc_error *error)
{
    checker c = {.document = document, .operation = operation, .error = error};
    if (check_selections(&c, operation, find_type(operation->type_name), 1))
        return RC_GQL_VALID;
    return c.lacking ? RC_GQL_LACKING : RC_GQL_REFUSED;
}
