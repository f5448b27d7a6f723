/* Runs the seeds with no fuzzer. Each must be taken by its parser, or it would lead nowhere; those
 * in found/ once broke it, and need only be survived. */
#include <glob.h>
#include <stdlib.h>

#include "base/files.h"
#include "fuzz.h"
#include "support/cmocka_all.h"

static size_t run_files(const char *folder, const char *target, bool must_be_taken)
{
    char *pattern = rc_format("%s/%s/*", folder, target);
    glob_t files = {0};

    glob(pattern, 0, NULL, &files);
    free(pattern);
    const size_t count = files.gl_pathc;
    for (size_t i = 0; i < count; i++) {
        rc_buf bytes = RC_BUF(RC_MIB);
        rc_error error;

        assert_true(rc_file_read(&bytes, files.gl_pathv[i], &error));
        if (!fuzz_run(bytes.data, bytes.length) && must_be_taken)
            fail_msg("%s is refused", files.gl_pathv[i]);
        rc_buf_free(&bytes);
    }
    globfree(&files);
    return count;
}

static void run_target(void **name)
{
    fuzz_choose(*name);
    assert_int_not_equal(run_files("seeds", *name, true), 0);
    run_files("found", *name, false);
}

int main(void)
{
#define CASE(target) {.name = #target, .test_func = run_target, .initial_state = #target},
    const struct CMUnitTest tests[] = {FUZZ_TARGETS(CASE)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
