/* A recursive descent over the executable half of GraphQL's grammar. */
#include "caido/graphql.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "caido/lexer.h"

typedef struct parser {
    rc_gql_lexer lexer;
    rc_gql_document *document;
    rc_error *error;
} parser;

static bool expected(const parser *p, const char *what)
{
    rc_gql_expected(&p->lexer, what, p->error);
    return false;
}

static bool take(parser *p, const char *text)
{
    if (!rc_gql_at(&p->lexer, text))
        return false;
    rc_gql_advance(&p->lexer);
    return true;
}

static bool need(parser *p, const char *text)
{
    return take(p, text) || expected(p, text);
}

static bool within_depth(const parser *p, int depth)
{
    return depth <= RC_GQL_MAX_DEPTH || expected(p, "less nesting");
}

/* `name` may be NULL, to pass over it. */
static bool parse_name(parser *p, char **name)
{
    if (p->lexer.type != RC_GQL_NAME)
        return expected(p, "a name");
    if (name)
        *name = rc_strndup(p->lexer.at, p->lexer.length);
    rc_gql_advance(&p->lexer);
    return true;
}

static cJSON *scalar_value(const rc_gql_lexer *lexer)
{
    char *text = NULL;
    if (lexer->type == RC_GQL_NUMBER || rc_gql_at(lexer, "true") || rc_gql_at(lexer, "false") ||
        rc_gql_at(lexer, "null"))
        return rc_json_parse(lexer->at, lexer->length);
    if (lexer->type == RC_GQL_NAME)
        text = rc_strndup(lexer->at, lexer->length);
    else if (lexer->type == RC_GQL_STRING || lexer->type == RC_GQL_BLOCK_STRING)
        text = rc_gql_string_value(lexer);
    cJSON *value = text ? cJSON_CreateString(text) : NULL;
    free(text);
    return value;
}

/* Adds a value to its parent, under `key` or to an array, and returns it. */
static cJSON *attach(cJSON *parent, const char *key, cJSON *value)
{
    if (key)
        rc_json_set(parent, key, value);
    else
        cJSON_AddItemToArray(parent, value);
    return value;
}

static bool parse_value(parser *p, cJSON *parent, const char *key, int depth);

/* "name: value" pairs, up to and with `closer`. */
static bool parse_pairs(parser *p, cJSON *object, const char *closer, int depth)
{
    while (!take(p, closer)) {
        char *key = NULL;
        bool ok = parse_name(p, &key) && need(p, ":") && parse_value(p, object, key, depth);
        free(key);
        if (!ok)
            return false;
    }
    return true;
}

static bool parse_value(parser *p, cJSON *parent, const char *key, int depth)
{
    if (!within_depth(p, depth))
        return false;
    if (take(p, "{"))
        return parse_pairs(p, attach(parent, key, cJSON_CreateObject()), "}", depth + 1);
    if (take(p, "[")) {
        cJSON *list = attach(parent, key, cJSON_CreateArray());
        while (!take(p, "]"))
            if (!parse_value(p, list, NULL, depth + 1))
                return false;
        return true;
    }
    if (take(p, "$")) {
        char *name = NULL;
        if (!parse_name(p, &name))
            return false;
        attach(parent, key, cJSON_CreateRaw(name));
        free(name);
        return true;
    }
    cJSON *value = scalar_value(&p->lexer);
    if (!value)
        return expected(p, "a value");
    attach(parent, key, value);
    rc_gql_advance(&p->lexer);
    return true;
}

static bool parse_arguments(parser *p, cJSON *arguments)
{
    return !take(p, "(") || parse_pairs(p, arguments, ")", 1);
}

static bool parse_directives(parser *p, rc_gql_node *node)
{
    while (take(p, "@")) {
        char *name = NULL;
        if (!parse_name(p, &name))
            return false;
        cJSON *arguments = attach(node->directives, name, cJSON_CreateObject());
        free(name);
        if (!parse_arguments(p, arguments))
            return false;
    }
    return true;
}

static rc_gql_node *add_node(parser *p, rc_vec *siblings, rc_gql_node_type type)
{
    rc_gql_node *node = rc_alloc(sizeof *node);
    node->type = type;
    node->arguments = cJSON_CreateObject();
    node->directives = cJSON_CreateObject();
    rc_vec_push(&p->document->nodes, node);
    rc_vec_push(siblings, node);
    return node;
}

static bool parse_selections(parser *p, rc_gql_node *parent, int depth);

static bool parse_field(parser *p, rc_gql_node *parent, int depth)
{
    rc_gql_node *field = add_node(p, &parent->selections, RC_GQL_FIELD);
    if (!parse_name(p, &field->name))
        return false;
    if (take(p, ":")) {
        field->alias = field->name;
        field->name = NULL;
        if (!parse_name(p, &field->name))
            return false;
    }
    if (!parse_arguments(p, field->arguments) || !parse_directives(p, field))
        return false;
    return !rc_gql_at(&p->lexer, "{") || parse_selections(p, field, depth + 1);
}

/* What follows "...". */
static bool parse_spread(parser *p, rc_gql_node *parent, int depth)
{
    bool named = p->lexer.type == RC_GQL_NAME && !rc_gql_at(&p->lexer, "on");
    rc_gql_node *node = add_node(p, &parent->selections, named ? RC_GQL_SPREAD : RC_GQL_FRAGMENT);
    if (named)
        return parse_name(p, &node->name) && parse_directives(p, node);
    if (take(p, "on") && !parse_name(p, &node->type_name))
        return false;
    return parse_directives(p, node) && parse_selections(p, node, depth + 1);
}

static bool parse_selections(parser *p, rc_gql_node *parent, int depth)
{
    if (!within_depth(p, depth) || !need(p, "{"))
        return false;
    do {
        const bool ok =
            take(p, "...") ? parse_spread(p, parent, depth) : parse_field(p, parent, depth);
        if (!ok)
            return false;
    } while (!take(p, "}"));
    return true;
}

/* A variable's type is passed over: the field that takes the value checks it. */
static bool parse_type(parser *p, int depth)
{
    if (!within_depth(p, depth))
        return false;
    const bool ok = take(p, "[") ? parse_type(p, depth + 1) && need(p, "]") : parse_name(p, NULL);
    if (!ok)
        return false;
    take(p, "!");
    return true;
}

static bool parse_variable(parser *p, rc_gql_node *operation)
{
    char *name = NULL;
    bool ok = need(p, "$") && parse_name(p, &name) && need(p, ":") && parse_type(p, 1);
    if (ok && take(p, "="))
        ok = parse_value(p, operation->arguments, name, 1);
    else if (ok)
        attach(operation->arguments, name, cJSON_CreateNull());
    free(name);
    return ok && parse_directives(p, operation);
}

/* What stands between an operation's keyword and its selections. */
static bool parse_signature(parser *p, rc_gql_node *operation)
{
    if (p->lexer.type == RC_GQL_NAME)
        parse_name(p, &operation->name);
    if (take(p, "(")) {
        do {
            if (!parse_variable(p, operation))
                return false;
        } while (!take(p, ")"));
    }
    return parse_directives(p, operation);
}

static const char *take_root_type(parser *p)
{
    if (rc_gql_at(&p->lexer, "{") || take(p, "query"))
        return "QueryRoot";
    if (take(p, "mutation"))
        return "MutationRoot";
    return take(p, "subscription") ? "SubscriptionRoot" : NULL;
}

static bool parse_definition(parser *p)
{
    if (take(p, "fragment")) {
        rc_gql_node *fragment = add_node(p, &p->document->fragments, RC_GQL_FRAGMENT);
        return parse_name(p, &fragment->name) && need(p, "on") &&
               parse_name(p, &fragment->type_name) && parse_directives(p, fragment) &&
               parse_selections(p, fragment, 1);
    }
    const char *root = take_root_type(p);
    if (!root)
        return expected(p, "an operation or a fragment");
    rc_gql_node *operation = add_node(p, &p->document->operations, RC_GQL_OPERATION);
    operation->type_name = rc_strdup(root);
    return parse_signature(p, operation) && parse_selections(p, operation, 1);
}

rc_gql_document *rc_gql_parse(const char *bytes, size_t length, rc_error *error)
{
    if (length > RC_GQL_MAX_SIZE) {
        rc_fail(error, "the document is longer than %zu bytes", RC_GQL_MAX_SIZE);
        return NULL;
    }
    parser p = {.lexer = {.start = bytes, .at = bytes, .end = bytes + length},
                .document = rc_alloc(sizeof(rc_gql_document)),
                .error = error};
    rc_gql_advance(&p.lexer);
    do {
        if (!parse_definition(&p)) {
            rc_gql_free(p.document);
            return NULL;
        }
    } while (p.lexer.type != RC_GQL_END);
    return p.document;
}

static void free_node(void *item)
{
    rc_gql_node *node = item;
    free(node->name);
    free(node->alias);
    free(node->type_name);
    cJSON_Delete(node->arguments);
    cJSON_Delete(node->directives);
    rc_vec_free(&node->selections, NULL);
    free(node);
}

void rc_gql_free(rc_gql_document *document)
{
    if (!document)
        return;
    rc_vec_free(&document->operations, NULL);
    rc_vec_free(&document->fragments, NULL);
    rc_vec_free(&document->nodes, free_node);
    free(document);
}

static const rc_gql_node *find_named(const rc_vec *nodes, const char *name)
{
    RC_EACH (i, const rc_gql_node *, node, nodes)
        if (node->name && strcmp(node->name, name) == 0)
            return node;
    return NULL;
}

const rc_gql_node *rc_gql_operation(const rc_gql_document *document, const char *name,
                                    rc_error *error)
{
    const rc_vec *all = &document->operations;
    if (!name && all->count == 1)
        return all->items[0];
    if (!name) {
        rc_fail(error, "the document has %zu operations, and none was named", all->count);
        return NULL;
    }
    const rc_gql_node *operation = find_named(all, name);
    if (!operation)
        rc_fail(error, "Unknown operation named \"%s\"", name);
    return operation;
}

const rc_gql_node *rc_gql_follow(const rc_gql_document *document, const rc_gql_node *node)
{
    return node->type == RC_GQL_SPREAD ? find_named(&document->fragments, node->name) : node;
}
