#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>

bool rc_fail(rc_error *error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = rc_vformat(format, args);
    va_end(args);
    snprintf(error->text, sizeof error->text, "%s", text);
    free(text);
    return false;
}
