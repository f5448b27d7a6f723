#include "base/alloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void *rc_realloc(void *old, size_t size)
{
    for (;;) {
        void *memory = realloc(old, size ? size : 1);
        if (memory)
            return memory;
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    }
}

void *rc_alloc(size_t size)
{
    return memset(rc_realloc(NULL, size), 0, size);
}

char *rc_strndup(const char *text, size_t length)
{
    char *copy = rc_realloc(NULL, length + 1);
    if (length > 0)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *rc_strdup(const char *text)
{
    return rc_strndup(text, strlen(text));
}

char *rc_strdup_maybe(const char *text)
{
    return text ? rc_strdup(text) : NULL;
}

char *rc_vformat(const char *format, va_list args)
{
    char small[256];
    va_list first;
    va_copy(first, args);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): the analyser loses track of va_copy
    const int length = vsnprintf(small, sizeof small, format, first);
    va_end(first);
    if (length < (int)sizeof small)
        return rc_strndup(small, length < 0 ? 0 : (size_t)length);
    char *text = rc_realloc(NULL, (size_t)length + 1);
    vsnprintf(text, (size_t)length + 1, format, args);
    return text;
}

char *rc_format(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = rc_vformat(format, args);
    va_end(args);
    return text;
}
