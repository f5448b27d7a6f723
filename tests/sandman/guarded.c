#include "sandman/guarded.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "docker/locate.h"
#include "sandman/scratch.h"

sm_guardian guardian;
static sm_client client;

int adopt_orphans(void **state)
{
    return prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 ? scratch_enter(state) : -1;
}

pid_t only_child(void)
{
    DIR *folder = opendir("/proc");
    siginfo_t ignored;
    pid_t child = 0;
    int count = 0;

    for (const struct dirent *entry; (entry = readdir(folder));) {
        const pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && waitid(P_PID, pid, &ignored, WEXITED | WNOHANG | WNOWAIT) == 0) {
            child = pid;
            count++;
        }
    }
    closedir(folder);
    assert_int_equal(count, 1);
    return child;
}

sandman_code start_program(fixture *f, const char *program)
{
    if (f->settings.request_timeout_ms == 0)
        f->settings.request_timeout_ms = DEADLINE_MS;
    f->settings.guardian_program = program;
    client = (sm_client){.settings = &f->settings, .api = 41};
    assert_ok(f, sm_locate_engine(&client.endpoint, f->settings.engine, &f->error));
    guardian = (sm_guardian){.fd = -1};
    return sm_guardian_start(&guardian, &client, &f->error);
}

pid_t start(fixture *f)
{
    assert_ok(f, start_program(f, GUARDIAN_PROGRAM));
    return only_child();
}

void assert_exits(pid_t pid, int code)
{
    const sm_limit limit = sm_limit_in(DEADLINE_MS, NULL);
    int status = -1;

    while (waitpid(pid, &status, WNOHANG) == 0 && sm_limit_sleep(&limit, 10))
        continue;
    assert_int_equal(status, W_EXITCODE(code, 0));
}

void finish(pid_t pid)
{
    sm_guardian_release(&guardian);
    assert_exits(pid, 0);
}
