/* Runs a program as a debugger would. A process can have only one tracer. */
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int status = 0;
    const pid_t child = argc > 1 ? fork() : -1;
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, 0L, 0L);
        execv(argv[1], argv + 1);
        return 1;
    }
    while (waitpid(child, &status, 0) > 0 && WIFSTOPPED(status))
        ptrace(PTRACE_CONT, child, 0L, 0L);
    return status != 0;
}
