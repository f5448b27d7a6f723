/* Where the commands' words go. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli/cli.h"

int rc_complain(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *message = rc_vformat(format, args);
    va_end(args);
    rc_buf line = RC_BUF(RC_MIB);
    rc_put_printable(&line, message);
    fflush(stdout);
    fprintf(stderr, "reapcheck: %s\n", rc_buf_text(&line));
    rc_buf_free(&line);
    free(message);
    return RC_EXIT_USAGE;
}

rc_console rc_args_console(const rc_args *args)
{
    const char *const paths[] = {args->reports.json, args->reports.junit, args->reports.html};
    for (size_t i = 0; i < RC_COUNT(paths); i++) {
        if (paths[i] && strcmp(paths[i], RC_STDOUT) == 0)
            return rc_console_open(stderr);
    }
    return rc_console_open(stdout);
}

int rc_write_reports(const rc_args *args, const cJSON *report, int status)
{
    rc_error error;
    if (rc_report_write(report, &args->reports, args->strict, &error))
        return status;
    return rc_complain("%s", error.text);
}
