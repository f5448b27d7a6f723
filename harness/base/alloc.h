/* Allocation for the harness. None of these returns NULL: a verdict reached with part of the record
 * missing could be a false "clean", so they call rc_out_of_memory instead. Release with free(). */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define RC_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define RC_NEVER_NULL __attribute__((returns_nonnull))
#define RC_COUNT(array) (sizeof(array) / sizeof((array)[0]))

typedef struct rc_oom_handler {
    void (*run)(void *arg);
    void *arg;
    struct rc_oom_handler *outer;
} rc_oom_handler;

/* Each thread has a stack of handlers. rc_out_of_memory pops and runs them, innermost first, to
 * clear up. The outermost must not return: the command's exits, and the library's jumps out. */
void rc_oom_push(rc_oom_handler *handler, void (*run)(void *arg), void *arg);
void rc_oom_pop(void);
_Noreturn void rc_out_of_memory(void);

/* Zeroed memory. */
RC_NEVER_NULL void *rc_alloc(size_t size);
RC_NEVER_NULL void *rc_realloc(void *old, size_t size);
RC_NEVER_NULL char *rc_strndup(const char *text, size_t length);
RC_NEVER_NULL char *rc_strdup(const char *text);
/* A copy, or NULL for NULL. */
char *rc_strdup_maybe(const char *text);
RC_NEVER_NULL RC_PRINTF(1, 2) char *rc_format(const char *format, ...);
RC_NEVER_NULL RC_PRINTF(1, 0) char *rc_vformat(const char *format, va_list args);
