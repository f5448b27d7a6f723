#include <stdlib.h>

#include "base/doc.h"
#include "base/json.h"
#include "core/holds.h"

#define BYTES(literal) literal, sizeof(literal) - 1

static rc_error error;

static bool parses(const char *bytes, size_t length)
{
    rc_doc *doc = rc_doc_parse("f.json", bytes, length, &error);
    rc_doc_free(doc);
    return doc != NULL;
}

static void saved_forms_read_alike(void **state)
{
    (void)state;
    static const struct {
        const char *bytes;
        size_t length;
    } forms[] = {
        {BYTES("[\"\xf0\x9f\x90\xb3\xc3\xa9\"]")},
        {BYTES("\xef\xbb\xbf[\r\n\"\xf0\x9f\x90\xb3\xc3\xa9\"\r\n]\r\n")},
        {BYTES("// a\n[ /* b \" \n */ \"\xf0\x9f\x90\xb3\xc3\xa9\", # c\n]")},
        {BYTES("\xff\xfe[\0\"\0\x3d\xd8\x33\xdc\xe9\0\"\0]\0")},
        {BYTES("\xfe\xff\0[\0\"\xd8\x3d\xdc\x33\0\xe9\0\"\0]")},
        {BYTES("[\0\"\0\x3d\xd8\x33\xdc\xe9\0\"\0]\0")},
    };
    for (size_t i = 0; i < RC_COUNT(forms); i++) {
        rc_doc *doc = rc_doc_parse("f.json", forms[i].bytes, forms[i].length, &error);
        assert_non_null(doc);
        assert_int_equal(cJSON_GetArraySize(rc_doc_root(doc)), 1);
        assert_string_equal(rc_doc_root(doc)->child->valuestring, "\xf0\x9f\x90\xb3\xc3\xa9");
        rc_doc_free(doc);
    }
}

static void a_string_may_look_like_a_comment(void **state)
{
    (void)state;
    rc_doc *doc = rc_doc_parse("f.json", BYTES("[\"http://a/*b*/#\\\",]\\\\u0000\"]"), &error);
    assert_non_null(doc);
    assert_string_equal(rc_doc_root(doc)->child->valuestring, "http://a/*b*/#\",]\\u0000");
    rc_doc_free(doc);
}

static void broken_files_are_placed(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"", "f.json:1: the file is empty"},
        {"{\n\"a\": 1\n\"b\": 2}", "f.json:3: broken JSON at: \"b\""},
        {"{\r\n\r\n  a: 1}", "f.json:3: broken JSON at: a: 1"},
        {"{\"a\":\n 'x'}", "f.json:2: broken JSON at: 'x'"},
        {"{\n\"a\": [1,\n2", "f.json:3: broken JSON"},
        {"[1,\n,]", "f.json:2: broken JSON"},
        {"{}\n{}", "f.json:2: broken JSON"},
        {"[\n\"a\n]", "f.json:2: a string is not closed"},
        {"[\n/* a", "f.json:2: a comment is not closed"},
        {"[\n\"caf\xe9\"]", "f.json:2: this is neither UTF-8"},
        {"[\"a\\u0000\"]", "f.json:1: a string cannot hold"},
        {"{\"a\": {\"b\": 1,\n\"b\": 2}}", "f.json:2: the key \"b\" stands twice"},
    };
    for (size_t i = 0; i < RC_COUNT(rows); i++) {
        assert_false(parses(rows[i][0], strlen(rows[i][0])));
        assert_holds(error.text, rows[i][1]);
    }
}

static void limits_hold_at_their_edge(void **state)
{
    (void)state;
    char *text = memset(rc_alloc(RC_DOC_MAX_SIZE + 1), ' ', RC_DOC_MAX_SIZE + 1);
    for (size_t depth = RC_DOC_MAX_DEPTH + 1; depth >= RC_DOC_MAX_DEPTH; depth--) {
        memset(text, ' ', 4 * depth);
        memset(text, '[', depth);
        memset(text + depth, ']', depth);
        assert_int_equal(parses(text, 2 * depth), depth == RC_DOC_MAX_DEPTH);
        assert_holds(error.text, "nested more than 64 deep");
    }
    assert_true(parses(text, RC_DOC_MAX_SIZE));
    assert_false(parses(text, RC_DOC_MAX_SIZE + 1));
    assert_holds(error.text, "larger than 1 MiB");
    free(text);
}

static void fields_are_checked(void **state)
{
    (void)state;
    static const rc_field fields[] = {
        {"name", RC_JSON_STRING, true},
        {"size", RC_JSON_COUNT | RC_JSON_TIME, false},
        {"list", RC_JSON_STRINGS, false},
        {NULL, 0, false},
    };
    static const char *const rows[][2] = {
        {"[]", "f.json:1: an object"},
        {"{\"list\": [\"a\",\n\"b\"],\n\"nmae\":\n1}",
         "f.json:3: unknown key \"nmae\"; did you mean \"name\"?"},
        {"{}", "the key \"name\" is missing"},
        {"{\"size\": 1.5}", "\"size\" must be a whole number or a time"},
        {"{\"size\": -1}", "\"size\" must be"},
        {"{\"size\": \"soon\"}", "\"size\" must be"},
        {"{\"list\": [1]}", "\"list\" must be a list of strings"},
    };
    for (size_t i = 0; i < RC_COUNT(rows); i++) {
        rc_doc *doc = rc_doc_parse("f.json", rows[i][0], strlen(rows[i][0]), &error);
        assert_false(rc_doc_check(doc, rc_doc_root(doc), fields, &error));
        assert_holds(error.text, rows[i][1]);
        rc_doc_free(doc);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saved_forms_read_alike),
        cmocka_unit_test(a_string_may_look_like_a_comment),
        cmocka_unit_test(broken_files_are_placed),
        cmocka_unit_test(limits_hold_at_their_edge),
        cmocka_unit_test(fields_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
