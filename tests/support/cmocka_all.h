/* CMocka, with the headers that it needs before it. */
#ifndef TESTS_CMOCKA_ALL_H
#define TESTS_CMOCKA_ALL_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* The exit status with which CTest shows a test as skipped. */
#define EXIT_SKIPPED 77

#endif
