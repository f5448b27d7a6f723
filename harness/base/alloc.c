#include "base/alloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local rc_oom_handler *innermost;

void rc_oom_push(rc_oom_handler *handler, void (*run)(void *arg), void *arg)
{
    *handler = (rc_oom_handler){run, arg, innermost};
    innermost = handler;
}

void rc_oom_pop(void)
{
    innermost = innermost->outer;
}

void rc_out_of_memory(void)
{
    while (innermost) {
        const rc_oom_handler *handler = innermost;
        rc_oom_pop();
        handler->run(handler->arg);
    }
    abort();
}

void *rc_realloc(void *old, size_t size)
{
    void *memory = realloc(old, size ? size : 1);
    if (!memory)
        rc_out_of_memory();
    return memory;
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
    char *text;
    if (vasprintf(&text, format, args) < 0)
        rc_out_of_memory();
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
