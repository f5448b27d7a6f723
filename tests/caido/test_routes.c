/* The fake Caido, from a request to its reply. Expected JSON is written with ' for ". */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "caido/caido.h"
#include "caido/instance.h"
#include "support/cmocka_all.h"

#define LOGIN "mutation { loginAsGuest { token { accessToken } } }"
#define CREATE(name, fields)                                                                       \
    "createProject(input: {name: \"" name "\", temporary: true}) {" fields "}"

typedef struct session {
    rc_caido *caido;
    char *authorization;
    rc_call_type type; /* of the last request */
    rc_caido_reply reply;
} session;

static char *requote(const char *text)
{
    char *copy = rc_strdup(text);
    for (char *at = copy; (at = strchr(at, '\''));)
        *at = '"';
    return copy;
}

static void forget_reply(session *s)
{
    cJSON_Delete(s->reply.body);
    free(s->reply.lacking);
}

static void send_request(session *s, const char *method, const char *path, const char *body)
{
    rc_request request;
    rc_request_init(&request, method, path);
    if (s->authorization)
        rc_pairs_add(&request.headers, "authorization", s->authorization);
    rc_buf_puts(&request.body, body);
    forget_reply(s);
    s->type = rc_caido_classify(&request);
    s->reply = rc_caido_answer(s->caido, &request);
    rc_request_free(&request);
}

/* Returns the first root field of the reply, or NULL. */
static const cJSON *ask(session *s, const char *document, const char *variables)
{
    cJSON *body = cJSON_CreateObject();
    char *quoted = requote(variables ? variables : "null");
    cJSON_AddStringToObject(body, "query", document);
    cJSON_AddRawToObject(body, "variables", quoted);
    char *text = cJSON_PrintUnformatted(body);
    send_request(s, "POST", "/graphql", text);
    cJSON_free(text);
    free(quoted);
    cJSON_Delete(body);
    return cJSON_GetArrayItem(rc_json_get(s->reply.body, "data"), 0);
}

static void assert_json(const cJSON *json, const char *expected)
{
    char *printed = cJSON_PrintUnformatted(json);
    char *quoted = requote(expected);
    assert_non_null(printed);
    assert_string_equal(printed, quoted);
    free(quoted);
    cJSON_free(printed);
}

static const cJSON *first_error(const session *s)
{
    return cJSON_GetArrayItem(rc_json_get(s->reply.body, "errors"), 0);
}

static void assert_refused(session *s, const char *document, const char *message)
{
    assert_null(ask(s, document, NULL));
    assert_int_equal(s->reply.status, 200);
    assert_null(s->reply.lacking);
    assert_string_equal(rc_json_string(first_error(s), "message", ""), message);
}

static int log_in(void **state)
{
    session *s = *state = rc_alloc(sizeof *s);
    s->caido = rc_caido_new(NULL);
    const cJSON *token = rc_json_get(ask(s, LOGIN, NULL), "token");
    s->authorization = rc_format("Bearer %s", rc_json_string(token, "accessToken", ""));
    return s->type != RC_CALL_CAIDO_LOGIN;
}

static int log_out(void **state)
{
    session *s = *state;
    forget_reply(s);
    rc_caido_free(s->caido);
    free(s->authorization);
    free(s);
    return 0;
}

static void health_says_ready(void **state)
{
    session *s = *state;
    send_request(s, "GET", "/health?x=1", "");
    assert_int_equal(s->type, RC_CALL_CAIDO_HEALTH);
    assert_json(s->reply.body, "{'name':'caido','version':'" RC_CAIDO_VERSION "','ready':true}");
}

static void a_project_lives_and_dies(void **state)
{
    session *s = *state;
    const cJSON *made =
        ask(s, "mutation($i: CreateProjectInput!) { createProject(input: $i) { project { id } } }",
            "{'i':{'name':'a','temporary':false}}");
    assert_int_equal(s->type, RC_CALL_CAIDO_CREATE_PROJECT);
    const char *id = rc_json_string(rc_json_get(made, "project"), "id", "");
    char *variables = rc_format("{'id':'%s'}", id);
    char *deleted = rc_format("{'deletedId':'%s','error':null}", id);

    assert_json(ask(s, "{ currentProject { readOnly } }", NULL), "null");
    assert_int_equal(s->type, RC_CALL_CAIDO_CURRENT_PROJECT);
    assert_json(ask(s,
                    "mutation($id: ID!) { selectProject(id: $id) { currentProject { readOnly }}}",
                    variables),
                "{'currentProject':{'readOnly':false}}");
    assert_int_equal(s->type, RC_CALL_CAIDO_SELECT_PROJECT);
    assert_json(ask(s, "{ currentProject { project { name temporary status } } }", NULL),
                "{'project':{'name':'a','temporary':false,'status':'READY'}}");
    assert_json(ask(s,
                    "mutation($id: ID!) { deleteProject(id: $id) { deletedId error {__typename}}}",
                    variables),
                deleted);
    assert_int_equal(s->type, RC_CALL_CAIDO_DELETE_PROJECT);
    assert_json(ask(s, "{ currentProject { readOnly } }", NULL), "null");
    assert_json(ask(s, "{ projects { id } }", NULL), "[]");
    free(deleted);
    free(variables);
}

static void user_errors_go_through_fragments(void **state)
{
    session *s = *state;
    const char *create =
        "fragment Any on UserError { __typename code } "
        "fragment Taken on NameTakenUserError { ...Any taken: name } mutation { " CREATE(
            "a", "project { name } error { ...Taken ... on CloudUserError { reason } }") "}";
    assert_json(ask(s, create, NULL), "{'project':{'name':'a'},'error':null}");
    assert_json(ask(s, create, NULL), "{'project':null,'error':{'__typename':'NameTakenUserError',"
                                      "'code':'NAME_TAKEN','taken':'a'}}");
    assert_json(
        ask(s, "mutation { selectProject(id: 7) { error {...on UnknownIdUserError {id}}}}", NULL),
        "{'error':{'id':'7'}}");
    assert_json(
        ask(s, "mutation { deleteProject(id: \"x\") { error {...on UserError {code}}}}", NULL),
        "{'error':{'code':'UNKNOWN_ID'}}");
}

static void selections_merge_and_a_mutation_runs_once(void **state)
{
    session *s = *state;
    ask(s,
        "mutation($n: String = \"b\") { " CREATE("a", "project { name }") " ... { " CREATE(
            "a", "project { size name }") "} second: createProject(input: {name: $n, "
                                          "temporary: true}) { project { name } } }",
        NULL);
    assert_json(s->reply.body, "{'data':{'createProject':{'project':{'name':'a','size':0}},"
                               "'second':{'project':{'name':'b'}}}}");
    ask(s,
        "query($no: Boolean!) { __typename projects { name id @include(if: $no) } "
        "projects { n: size path @skip(if: true) } "
        "viewer { ... on CloudUser { profile { a } } ... on GuestUser { id } } }",
        "{'no':false}");
    assert_int_equal(s->type, RC_CALL_CAIDO_PROJECTS);
    assert_json(s->reply.body, "{'data':{'__typename':'QueryRoot','projects':[{'name':'a','n':0},"
                               "{'name':'b','n':0}],'viewer':{'id':'guest'}}}");
}

static void assert_turned_away(session *s)
{
    assert_null(ask(s, "{ viewer { __typename } }", NULL));
    assert_int_equal(s->reply.status, 200);
    assert_json(rc_json_get(first_error(s), "extensions"),
                "{'CAIDO':{'code':'AUTHORIZATION','reason':'INVALID_TOKEN'}}");
}

static void a_token_is_good_for_its_own_caido_only(void **state)
{
    session *s = *state;
    rc_caido_free(s->caido);
    s->caido = rc_caido_new(NULL);
    assert_turned_away(s);
    ask(s, LOGIN, NULL);
    assert_turned_away(s);
    free(s->authorization);
    s->authorization = NULL;
    assert_turned_away(s);
}

static void invalid_operations_change_nothing(void **state)
{
    session *s = *state;
    static const char *const cases[][2] = {
        {"mutation {" CREATE("a", "error { code }") "}",
         "Unknown field \"code\" on type \"CreateProjectPayloadError\""},
        {"mutation {" CREATE("a", "project") "}",
         "Field \"project\" must have a selection of subfields"},
        {"mutation {" CREATE("a", "project { id { a } }") "}",
         "Field \"id\" must not have a selection of subfields"},
        {"mutation {" CREATE("a", "...F") "}", "Unknown fragment \"F\""},
        {"mutation {" CREATE("a", "error { ... on UnknownIdUserError { id } }") "}",
         "A fragment on \"UnknownIdUserError\" cannot be spread in \"CreateProjectPayloadError\""},
        {"mutation { createProject(input: {name: \"a\"}) { __typename } }",
         "Argument \"input\" must be {name: String!, temporary: Boolean!}"},
        {"mutation { createProject(input: {name: $n}) { __typename } }",
         "Variable \"$n\" is not defined"},
        {"mutation { selectProject(id: [1]) { __typename } }", "Argument \"id\" must be an ID"},
        {"mutation { selectProject(name: 1) { __typename } }",
         "Unknown argument \"name\" on field \"selectProject\""},
        {"{ ...A } fragment A on QueryRoot { ...A ...A }",
         "fragments are nested more than 64 deep, or form a cycle"},
        {"{ projects", "line 1, column 11: expected a name"},
    };
    for (size_t i = 0; i < RC_COUNT(cases); i++)
        assert_refused(s, cases[i][0], cases[i][1]);
    assert_json(ask(s, "{ projects { id } }", NULL), "[]");
    send_request(s, "POST", "/graphql", "{\"query\": 1}");
    assert_int_equal(s->reply.status, 400);
}

static void what_is_lacking_is_named(void **state)
{
    session *s = *state;
    static const char *const cases[][2] = {
        {"{ requests(first: 1) { count } }", "QueryRoot.requests"},
        {"mutation { renameProject { a } }", "MutationRoot.renameProject"},
        {"subscription { createdRequest { a } }", "SubscriptionRoot.createdRequest"},
        {"{ projects { backups { id } } }", "Project.backups"},
    };
    for (size_t i = 0; i < RC_COUNT(cases); i++) {
        assert_null(ask(s, cases[i][0], NULL));
        assert_int_equal(s->reply.status, 501);
        assert_string_equal(s->reply.lacking, cases[i][1]);
    }
    send_request(s, "GET", "/ca.crt", "");
    assert_int_equal(s->type, RC_CALL_CAIDO_OTHER);
    assert_string_equal(s->reply.lacking, "GET /ca.crt");
}

static void a_call_is_named_by_its_field_not_its_text(void **state)
{
    session *s = *state;
    ask(s,
        "fragment F on QueryRoot { loginAsGuest: viewer { __typename } } query projects { ...F }",
        NULL);
    assert_int_equal(s->type, RC_CALL_CAIDO_VIEWER);
    send_request(s, "POST", "/graphql",
                 "{\"query\": \"query A { projects { id } } query B { viewer { __typename } }\","
                 " \"operationName\": \"B\"}");
    assert_int_equal(s->type, RC_CALL_CAIDO_VIEWER);
    assert_json(s->reply.body, "{'data':{'viewer':{'__typename':'GuestUser'}}}");
}

static const char *creation_code(session *s, int width, int number)
{
    char *variables = rc_format("{'n':'%0*d'}", width, number);
    const cJSON *payload =
        ask(s,
            "mutation($n: String!) { createProject(input: {name: $n, temporary: true}) {"
            " error { ... on UserError { code } } } }",
            variables);
    free(variables);
    assert_non_null(payload);
    return rc_json_string(rc_json_get(payload, "error"), "code", "");
}

static void projects_and_replies_are_bounded(void **state)
{
    session *s = *state;
    assert_string_equal(creation_code(s, RC_CAIDO_MAX_NAME + 1, 0), "NAME_TOO_LONG");
    assert_string_equal(creation_code(s, RC_CAIDO_MAX_NAME, 0), "");
    for (int i = 1; i < RC_CAIDO_MAX_PROJECTS; i++)
        assert_string_equal(creation_code(s, 1, i), "");
    assert_string_equal(creation_code(s, 1, 0), "TOO_MANY_PROJECTS");

    rc_buf fragments = RC_BUF(4 * RC_KIB);
    rc_buf_puts(&fragments, "fragment F0 on Project { id }");
    for (int i = 1; i <= 30; i++)
        rc_buf_printf(&fragments, "fragment F%d on Project { ...F%d ...F%d }", i, i - 1, i - 1);
    char *wide = rc_format("%s { projects { ...F6 } }", fragments.data);
    char *explosive = rc_format("%s { projects { ...F30 } }", fragments.data);
    assert_refused(s, wide, "the reply would have more than 50000 fields");
    assert_refused(s, explosive, "the operation has more than 2000 selections");
    free(explosive);
    free(wide);
    rc_buf_free(&fragments);
}

#define LOGGED_IN(test) cmocka_unit_test_setup_teardown(test, log_in, log_out)

int main(void)
{
    const struct CMUnitTest tests[] = {
        LOGGED_IN(health_says_ready),
        LOGGED_IN(a_project_lives_and_dies),
        LOGGED_IN(user_errors_go_through_fragments),
        LOGGED_IN(selections_merge_and_a_mutation_runs_once),
        LOGGED_IN(a_token_is_good_for_its_own_caido_only),
        LOGGED_IN(invalid_operations_change_nothing),
        LOGGED_IN(what_is_lacking_is_named),
        LOGGED_IN(a_call_is_named_by_its_field_not_its_text),
        LOGGED_IN(projects_and_replies_are_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
