#include "failing_malloc.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

static atomic_long made;
static atomic_long first_failure;
static atomic_long failures;

void fail_allocations(long at, long count)
{
    made = 0;
    first_failure = at;
    failures = count;
}

long count_allocations(void)
{
    return made;
}

/* Forked processes go on counting, and executed ones are left alone. */
__attribute__((constructor)) static void read_orders(void)
{
    const char *at = getenv("FAIL_AT");
    const char *count = getenv("FAIL_COUNT");
    if (at && count)
        fail_allocations(strtol(at, NULL, 10), strtol(count, NULL, 10));
    unsetenv("LD_PRELOAD");
}

static bool fails(void)
{
    const long number = ++made;
    if (number < first_failure || number - first_failure >= failures)
        return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size)
{
    return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return fails() ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return fails() ? NULL : __libc_realloc(ptr, size);
}
