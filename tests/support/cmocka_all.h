/* CMocka, with the headers that it needs before it. */
#ifndef TESTS_CMOCKA_ALL_H
#define TESTS_CMOCKA_ALL_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* CMocka 2 deprecates assert_in_range, and CMocka 1.1 lacks what takes its place. */
#define CMOCKA_DISABLE_DEPRECATION_WARNINGS
#include <cmocka.h>

/* CMocka 2 takes this common word for a macro that no test here uses. */
#undef stop

/* The exit status with which CTest shows a test as skipped. */
#define EXIT_SKIPPED 77

#endif
