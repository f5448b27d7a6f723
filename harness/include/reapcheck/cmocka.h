/* Assertions for CMocka tests. Include <cmocka.h> first. They jump, so use them only on the test's
 * own thread. */
#ifndef REAPCHECK_CMOCKA_H
#define REAPCHECK_CMOCKA_H

#include <stdio.h>
#include <string.h>

#include <reapcheck/reapcheck.h>

/* Fails the test, with the run's account on stderr, unless the verdict is the one named. */
#define reapcheck_assert_verdict(fake, expected)                                                   \
    do {                                                                                           \
        reapcheck_result *const result_ = reapcheck_judge(fake);                                   \
        const int differs_ = strcmp(reapcheck_result_verdict(result_), (expected));                \
        if (differs_ != 0)                                                                         \
            fputs(reapcheck_result_text(result_), stderr);                                         \
        reapcheck_result_free(result_);                                                            \
        if (differs_ != 0)                                                                         \
            fail_msg("reapcheck: the verdict is not '%s'", (expected));                            \
    } while (0)

/* Nothing survived, and every rule fired. */
#define reapcheck_assert_clean(fake) reapcheck_assert_verdict(fake, "clean")

#endif
