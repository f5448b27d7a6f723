/* The guard in front of regcomp, which fuzzing the filters showed the need for. */
#include "base/alloc.h"
#include "base/pattern.h"
#include "support/cmocka_all.h"

static void a_loop_on_nothing_among_many_choices_is_refused(void **state)
{
    static const char *const patterns[] = {
        "a*+?{24}",      "((a|)*b?){20}",     "(a{0,1}){1,}b{0,30}",
        "((^|\\b)+){9}", "[][:alpha:]]**{9}", "(((((a*)+)+)+)+)+",
    };

    (void)state;
    for (size_t i = 0; i < RC_COUNT(patterns); i++) {
        if (!rc_pattern_explodes(patterns[i]))
            fail_msg("%s is let through", patterns[i]);
    }
}

static void other_patterns_pass_even_if_malformed(void **state)
{
    static const char *const patterns[] = {
        "",
        "^(.*\n?)*$",
        "(a*){200}",
        "(a*b)+[0-9]{1,64}",
        "[(*)+]{0,40}",
        "\\(a*\\)+b{0,40}",
        "(((",
        "a{",
        "[[:",
        "a\\",
        "*)",
    };

    (void)state;
    for (size_t i = 0; i < RC_COUNT(patterns); i++) {
        if (rc_pattern_explodes(patterns[i]))
            fail_msg("%s is refused", patterns[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_on_nothing_among_many_choices_is_refused),
        cmocka_unit_test(other_patterns_pass_even_if_malformed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
