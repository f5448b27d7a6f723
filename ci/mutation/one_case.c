/* Preloaded into a CMocka program: runs the case that MUTATE_CASE names, or else lists them all. */
#include <dlfcn.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

int _cmocka_run_group_tests(const char *group_name, const struct CMUnitTest *const tests,
                            const size_t num_tests, CMFixtureFunction group_setup,
                            CMFixtureFunction group_teardown)
{
    __typeof__(_cmocka_run_group_tests) *const run = dlsym(RTLD_NEXT, __func__);
    const char *name = getenv("MUTATE_CASE");

    if (name) {
        cmocka_set_test_filter(name);
        return run(group_name, tests, num_tests, group_setup, group_teardown);
    }
    for (size_t i = 0; i < num_tests; i++)
        puts(tests[i].name);
    return 0;
}
