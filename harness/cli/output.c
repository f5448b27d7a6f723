/* Where the commands' words go. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "base/writing.h"
#include "cli/cli.h"

/* Standard output or error. Unlike stdio's own, it keeps why a write failed, and a reader that has
 * stalled cannot hold it against a signal. */
typedef struct outlet {
    int fd;
    FILE *file;
    int problem; /* the first errno value */
} outlet;

static outlet output = {.fd = STDOUT_FILENO};
static outlet errors = {.fd = STDERR_FILENO};

static ssize_t write_out(void *cookie, const char *data, size_t length)
{
    outlet *self = cookie;
    const int problem =
        self->problem == ECANCELED ? ECANCELED : rc_stream_write(self->fd, data, length);
    self->problem = self->problem ? self->problem : problem;
    return (ssize_t)length;
}

static FILE *file_of(outlet *self)
{
    if (!self->file) {
        self->file = fopencookie(self, "w", (cookie_io_functions_t){.write = write_out});
        if (!self->file)
            rc_out_of_memory();
        setvbuf(self->file, NULL, _IONBF, 0);
    }
    return self->file;
}

/* A reader that has left, as `head` does, wanted no more. */
static bool has_failed(const outlet *self)
{
    return self->problem && self->problem != EPIPE;
}

bool rc_output_has_failed(void)
{
    return has_failed(&output) || has_failed(&errors);
}

int rc_output_finish(int status)
{
    if ((fflush(stdout) != 0 || ferror(stdout)) && !output.problem)
        output.problem = errno ? errno : EIO;
    if (has_failed(&output))
        return rc_complain("cannot write the output: %s", rc_write_problem(output.problem));
    return has_failed(&errors) ? RC_EXIT_USAGE : status;
}

int rc_complain(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *message = rc_vformat(format, args);
    va_end(args);
    rc_buf line = RC_BUF(RC_MIB);
    rc_put_printable(&line, message);
    fprintf(file_of(&errors), "reapcheck: %s\n", rc_buf_text(&line));
    rc_buf_free(&line);
    free(message);
    return RC_EXIT_USAGE;
}

rc_console rc_args_console(const rc_args *args)
{
    const char *const paths[] = {args->reports.json, args->reports.junit, args->reports.html,
                                 args->reports.sarif, args->write_baseline};
    for (size_t i = 0; i < RC_COUNT(paths); i++) {
        if (paths[i] && rc_path_is_open_as(paths[i], STDOUT_FILENO))
            return rc_console_open(file_of(&errors), errors.fd);
    }
    return rc_console_open(file_of(&output), output.fd);
}

int rc_write_reports(const rc_args *args, const cJSON *report, int status)
{
    rc_error error;
    if (rc_report_write(report, &args->reports, args->strict, &error))
        return status;
    return rc_complain("%s", error.text);
}
