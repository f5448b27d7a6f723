/* An assertion that shows the whole text when a part is missing from it. */
#ifndef TESTS_CORE_HOLDS_H
#define TESTS_CORE_HOLDS_H

#include <string.h>

#include "support/cmocka_all.h"

#define assert_holds(text, part)                                                                   \
    do {                                                                                           \
        if (!strstr((text), (part)))                                                               \
            fail_msg("\"%s\" is not in: %s", (part), (text));                                      \
    } while (0)

#endif
