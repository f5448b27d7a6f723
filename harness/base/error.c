#include "base/error.h"

#include <stdio.h>

bool rc_fail(rc_error *error, const char *format, ...)
{
    rc_error made;
    va_list args;
    va_start(args, format);
    vsnprintf(made.text, sizeof made.text, format, args);
    va_end(args);
    *error = made;
    return false;
}
