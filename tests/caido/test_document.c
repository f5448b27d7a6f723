/* The GraphQL parser, on bytes. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "caido/graphql.h"
#include "support/cmocka_all.h"

/* Parses a copy with no NUL after it, so that a memory checker sees any read past the end. */
static rc_gql_document *parse_exactly(const char *text, size_t length, rc_error *error)
{
    char *copy = rc_alloc(length);
    memcpy(copy, text, length);
    rc_gql_document *document = rc_gql_parse(copy, length, error);
    free(copy);
    return document;
}

static bool parses(const char *text, size_t length, rc_error *error)
{
    rc_gql_document *document = parse_exactly(text, length, error);
    bool ok = document != NULL;
    rc_gql_free(document);
    return ok;
}

static void values_are_read(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"-12", "-12"},
        {"1.5e+2", "150"},
        {"true", "true"},
        {"null", "null"},
        {"READY", "\"READY\""},
        {"\"a\\\"\\\\ \\u00e9 # }\"", "\"a\\\"\\\\ \xc3\xa9 # }\""},
        {"\"\"", "\"\""},
        {"\"\"\"\n    a \\\"\"\"\r\n\n      b\\n\n  \"\"\"", "\"a \\\"\\\"\\\"\\n\\n  b\\\\n\""},
        {"[1 2, [false]]", "[1,2,[false]]"},
        {"{b: {c: []}, d: $e}", "{\"b\":{\"c\":[]},\"d\":e}"},
    };
    for (size_t i = 0; i < RC_COUNT(cases); i++) {
        rc_error error;
        char *text = rc_format("{ f(a: %s) }", cases[i][0]);
        rc_gql_document *document = parse_exactly(text, strlen(text), &error);
        assert_non_null(document);
        const rc_gql_node *field = rc_gql_operation(document, NULL, &error)->selections.items[0];
        char *printed = cJSON_PrintUnformatted(rc_json_get(field->arguments, "a"));
        assert_string_equal(printed, cases[i][1]);
        cJSON_free(printed);
        rc_gql_free(document);
        free(text);
    }
}

static void mistakes_name_their_place(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "line 1, column 1: expected an operation or a fragment"},
        {"type A { b: C }", "line 1, column 1: expected an operation or a fragment"},
        {"{}", "line 1, column 2: expected a name"},
        {"{ a } }", "line 1, column 7: expected an operation or a fragment"},
        {"{\n  a:\n}", "line 3, column 1: expected a name"},
        {"{ a(b 1) }", "line 1, column 7: expected :"},
        {"{ a(b: 1x) }", "line 1, column 8: expected a value"},
        {"{ a(b: 1.) }", "line 1, column 8: expected a value"},
        {"{ a(b: -) }", "line 1, column 8: expected a value"},
        {"{ a(b: \"c\n\") }", "line 1, column 8: expected a value"},
        {"{ a(b: \"\\q\") }", "line 1, column 8: expected a value"},
        {"{ a(b: $) }", "line 1, column 9: expected a name"},
        {"{ a @ }", "line 1, column 7: expected a name"},
        {"{ .. a }", "line 1, column 3: expected a name"},
        {"{ ... on { a } }", "line 1, column 10: expected a name"},
        {"query ($a: [B) { c }", "line 1, column 14: expected ]"},
        {"query (a: B) { c }", "line 1, column 8: expected $"},
        {"fragment A B { c }", "line 1, column 12: expected on"},
    };
    for (size_t i = 0; i < RC_COUNT(cases); i++) {
        rc_error error;
        assert_false(parses(cases[i][0], strlen(cases[i][0]), &error));
        assert_string_equal(error.text, cases[i][1]);
    }
}

static void a_document_cut_anywhere_is_refused(void **state)
{
    (void)state;
    const char *text =
        "\xef\xbb\xbfmutation M($a: [ID!]! = [\"x\\\"\"] @d, $b: Int) @e { # note\r\n"
        "k: f(s: \"\"\"q\\\"\"\"\"\"\", n: -1.5E3, o: {p: $a}) @skip(if: $b) {"
        "...F ... on T { g } ... { h } } }";
    rc_error error;
    assert_true(parses(text, strlen(text), &error));
    for (size_t length = 0; length < strlen(text); length++)
        assert_false(parses(text, length, &error));
    assert_false(parses("{ a }\0", 6, &error));
}

static bool parses_nested(const char *const parts[5], int count)
{
    rc_buf text = RC_BUF(RC_GQL_MAX_SIZE);
    rc_buf_puts(&text, parts[0]);
    for (int i = 0; i < count; i++)
        rc_buf_puts(&text, parts[1]);
    rc_buf_puts(&text, parts[2]);
    for (int i = 0; i < count; i++)
        rc_buf_puts(&text, parts[3]);
    rc_buf_puts(&text, parts[4]);
    rc_error error;
    bool ok = parses(text.data, text.length, &error);
    rc_buf_free(&text);
    return ok;
}

static void nesting_is_bounded(void **state)
{
    (void)state;
    static const char *const shapes[][5] = {
        {"{", "a{", "b", "}", "}"},           {"{", "...{", "b", "}", "}"},
        {"{a(b:", "[", "1", "]", ")}"},       {"{a(b:", "{c:", "1", "}", ")}"},
        {"query($a:", "[", "B", "]", "){c}"},
    };
    for (size_t i = 0; i < RC_COUNT(shapes); i++) {
        assert_true(parses_nested(shapes[i], RC_GQL_MAX_DEPTH - 1));
        assert_false(parses_nested(shapes[i], RC_GQL_MAX_DEPTH));
    }
}

static void size_is_bounded(void **state)
{
    (void)state;
    char *text = rc_format("%*s", (int)RC_GQL_MAX_SIZE + 1, "{ a }");
    rc_error error;
    assert_true(parses(text + 1, RC_GQL_MAX_SIZE, &error));
    assert_false(parses(text, RC_GQL_MAX_SIZE + 1, &error));
    assert_string_equal(error.text, "the document is longer than 65536 bytes");
    free(text);
}

static void several_operations_need_a_name(void **state)
{
    (void)state;
    const char *text = "query A { a } mutation B { b }";
    rc_error error;
    rc_gql_document *document = parse_exactly(text, strlen(text), &error);
    assert_string_equal(rc_gql_operation(document, "B", &error)->type_name, "MutationRoot");
    assert_null(rc_gql_operation(document, "C", &error));
    assert_string_equal(error.text, "Unknown operation named \"C\"");
    assert_null(rc_gql_operation(document, NULL, &error));
    assert_string_equal(error.text, "the document has 2 operations, and none was named");
    rc_gql_free(document);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_read),
        cmocka_unit_test(mistakes_name_their_place),
        cmocka_unit_test(a_document_cut_anywhere_is_refused),
        cmocka_unit_test(nesting_is_bounded),
        cmocka_unit_test(size_is_bounded),
        cmocka_unit_test(several_operations_need_a_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
