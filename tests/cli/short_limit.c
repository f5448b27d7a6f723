/* `reapcheck run` with its default time limit scaled down: short-limit LIMIT CEILING ARG... */
#include "base/text.h"
#include "cli/options.h"

int main(int argc, char **argv)
{
    const rc_command command = {.name = "run", .bit = RC_FOR_RUN};
    rc_args args = {.run.self = "reapcheck"};
    rc_error error = {"usage: short-limit LIMIT CEILING ARG..."};
    bool ready = argc > 3 && rc_args_parse(&args, &command, argv + 3, &error) &&
                 rc_args_prepare(&args, &command, &error);
    if (ready && args.run.ceiling_ms)
        ready = rc_parse_duration(&args.run.timeout_ms, argv[1]) &&
                rc_parse_duration(&args.run.ceiling_ms, argv[2]);
    const int status = ready ? rc_command_run(&args) : rc_complain("%s", error.text);
    rc_args_free(&args);
    return status;
}
