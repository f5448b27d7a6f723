#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *sandman_code_name(sandman_code code)
{
#define NAME(symbol, name) name,
    static const char *const names[] = {SANDMAN_CODES(NAME)};

    return (size_t)code < SM_COUNT(names) ? names[code] : "unknown";
}

sandman_error *sm_error_begin(sandman_error *error, sandman_error *spare)
{
    sandman_error *chosen = error ? error : spare;

    *chosen = (sandman_error){0};
    return chosen;
}

sandman_code sm_fail(sandman_error *error, sandman_code code, const char *format, ...)
{
    va_list arguments;

    if (error->code != SANDMAN_OK)
        return error->code;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    sm_text_clean(error->message);
    error->code = code;
    return code;
}

sandman_code sm_fail_memory(sandman_error *error)
{
    return sm_fail(error, SANDMAN_E_NO_MEMORY, "out of memory");
}

sandman_code sm_fail_cancelled(sandman_error *error)
{
    return sm_fail(error, SANDMAN_E_CANCELLED, "cancelled");
}

sandman_code sm_fail_errno(sandman_error *error, sandman_code code, const char *what, int number)
{
    char words[128];

    return sm_fail(error, code, "%s: %s", what, strerror_r(number, words, sizeof words));
}

void sm_check_list(const char *const *list, const char *option, bool (*is_valid)(const char *),
                   const char *form, sandman_error *error)
{
    for (size_t i = 0; list && list[i]; i++) {
        if (!is_valid(list[i]))
            sm_fail(error, SANDMAN_E_INVALID, "%s[%zu] is not %s", option, i, form);
    }
}

sandman_code sm_error_from_backend(sandman_error *error, sandman_code code)
{
    error->code = code;
    error->message[sizeof error->message - 1] = '\0';
    sm_text_clean(error->message);
    if (code == SANDMAN_OK)
        error->message[0] = '\0';
    else if (error->message[0] == '\0')
        sm_format(error->message, sizeof error->message, "%s", sandman_code_name(code));
    return code;
}

void sm_error_add_cleanup(sandman_error *error, const sandman_error *cleanup)
{
    error->cleanup_code = cleanup->code;
    memcpy(error->cleanup_message, cleanup->message, sizeof error->cleanup_message);
}
