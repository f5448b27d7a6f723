/* Checking and merging worlds. In this file's JSON, ' stands for ". */
#include <stdlib.h>
#include <string.h>

#include "scenario/world.h"
#include "support/cmocka_all.h"

#define ID "'0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef'"
#define IMAGE(fields) "'images': [{'name': 'a', " fields "}]"
#define CONTAINER(fields) "'bystanders': {'containers': [{'name': 'web', " fields "}]}"

static rc_doc *doc_of(const char *lead, const char *members)
{
    char *text = rc_format("{%s\n%s}", lead, members);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    rc_error error;
    rc_doc *doc = rc_doc_parse("w.json", text, strlen(text), &error);
    free(text);
    if (!doc)
        fail_msg("%s", error.text);
    return doc;
}

static void faults_are_refused_with_their_line(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"'imags': []", "images"},
        {"'api': {'max': '1.39'}", "from 1.40 to 1.56"},
        {"'api': {'min': 'new'}", "from 1.24 to 1.56"},
        {"'api': {'min': '1.50', 'max': '1.44'}", "above"},
        {"'api': {'mni': '1.50'}", "min"},
        {"'images': [{}]", "name"},
        {"'images': [{'name': 'Upper'}]", "no image name"},
        {IMAGE("'mising': true"), "missing"},
        {IMAGE("'exit': 256"), "0 to 255"},
        {IMAGE("'never_ends': true, 'exit': 1"), "cannot go with"},
        {IMAGE("'stdin': 'eco'"), "echo"},
        {IMAGE("'health': 'helthy'"), "healthy"},
        {IMAGE("'after': 'soon'"), "after"},
        {IMAGE("'labels': {'a': 1}"), "must be a string"},
        {IMAGE("'pull_status': 302, 'pull_error': 'x'"), "400 to 599"},
        {IMAGE("'pull_status': 500"), "needs 'pull_error'"},
        {IMAGE("'ports': ['http']"), "no port"},
        {IMAGE("'volumes': ['/']"), "no absolute path"},
        {IMAGE("'files': {'etc/x': ''}"), "no absolute path"},
        {"'execs': [{'stdout': 'x', 'argv': []}]", "needs 'argv' or 'line'"},
        {"'execs': [{'lines': 'x'}]", "line"},
        {"'leftovers': {'container': []}", "containers"},
        {"'leftovers': {'volumes': [{'name': 'a b'}]}", "no valid name"},
        {"'leftovers': {'networks': [{'name': 'host'}]}", "is taken"},
        {CONTAINER("'id': 'abc'"), "64"},
        {CONTAINER("'image': 'a b'"), "no image name"},
        {CONTAINER("'state': 'runing'"), "running"},
        {CONTAINER("'networks': ['lost']"), "no network 'lost'"},
        {CONTAINER("'volumes': ['data']"), "neither"},
        {CONTAINER("'volumes': ['a b:/data']"), "neither"},
        {CONTAINER("'exit': 0") ", 'leftovers': {'containers': [{'name': 'web'}]}", "is taken"},
        {CONTAINER("'id': " ID "}, {'name': 'db', 'id': " ID), "id is taken"},
    };
    for (size_t i = 0; i < RC_COUNT(rows); i++) {
        rc_doc *doc = doc_of("'format': 1,", rows[i][0]);
        rc_error error = {""};
        if (rc_world_check(doc, rc_doc_root(doc), &error) || !strstr(error.text, "w.json:2:") ||
            !strstr(error.text, rows[i][1]))
            fail_msg("%s gave \"%s\"", rows[i][0], error.text);
        rc_doc_free(doc);
    }
}

static void only_a_file_needs_its_format(void **state)
{
    (void)state;
    rc_doc *doc = doc_of("", "'version': {}, 'info': {'format': 2}");
    const cJSON *root = rc_doc_root(doc);
    rc_error error;
    assert_false(rc_world_check(doc, root, &error));
    assert_non_null(strstr(error.text, "\"format\": 1"));
    assert_true(rc_world_check(doc, root->child, &error));
    assert_false(rc_world_check(doc, root->child->next, &error));
    rc_doc_free(doc);
}

static void the_upper_world_wins(void **state)
{
    (void)state;
    rc_doc *base =
        doc_of("'about': 'base', 'api': {'min': '1.41', 'max': '1.45'},",
               "'images': [{'name': 'a'}], 'execs': [{'line': 'x'}], 'bystanders': {"
               "'containers': [{'name': 'web'}, {'name': 'db'}], 'volumes': [{'name': 'web'}]}");
    rc_doc *over = doc_of("'api': {'max': '1.50'}, 'images': [{'name': 'b'}],",
                          "'leftovers': {'containers': [{'name': 'web'}]}");
    rc_doc *both =
        doc_of("'about': 'base', 'api': {'min': '1.41', 'max': '1.50'},",
               "'images': [{'name': 'b'}, {'name': 'a'}], 'execs': [{'line': 'x'}],"
               "'bystanders': {'containers': [{'name': 'db'}], 'volumes': [{'name': 'web'}]},"
               "'leftovers': {'containers': [{'name': 'web'}]}");
    cJSON *merged = rc_world_merge(rc_doc_root(base), rc_doc_root(over));
    assert_true(cJSON_Compare(merged, rc_doc_root(both), true));
    cJSON_Delete(merged);
    merged = rc_world_merge(NULL, rc_doc_root(over));
    assert_true(cJSON_Compare(merged, rc_doc_root(over), true));
    cJSON_Delete(merged);
    assert_null(rc_world_merge(NULL, NULL));
    rc_doc_free(base);
    rc_doc_free(over);
    rc_doc_free(both);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faults_are_refused_with_their_line),
        cmocka_unit_test(only_a_file_needs_its_format),
        cmocka_unit_test(the_upper_world_wins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
