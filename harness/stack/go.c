#include "stack/go.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/processes.h"
#include "base/timer.h"
#include "stack/go_source.h"
#include "stack/tracee.h"
#include "stack/waiter.h"

#define LARGEST_DUMP (64 * RC_MIB)
#define LARGEST_BUILD_INFO RC_MIB

enum {
    PATIENCE_US = 10000000,
    PAUSE_US = 500,
};

static bool read_at(void *out, size_t size, int fd, uint64_t offset)
{
    return pread(fd, out, size, (off_t)offset) == (ssize_t)size;
}

static bool find_section(ElfW(Shdr) * section, int fd)
{
    static const char wanted[] = ".go.buildinfo";
    ElfW(Ehdr) header;
    ElfW(Shdr) names;
    if (!read_at(&header, sizeof header, fd, 0) || header.e_shentsize != sizeof names ||
        !read_at(&names, sizeof names, fd, header.e_shoff + header.e_shstrndx * sizeof names))
        return false;
    for (size_t i = 0; i < header.e_shnum; i++) {
        char name[sizeof wanted];
        if (read_at(section, sizeof *section, fd, header.e_shoff + i * sizeof *section) &&
            read_at(name, sizeof name, fd, names.sh_offset + section->sh_name) &&
            memcmp(name, wanted, sizeof wanted) == 0)
            return true;
    }
    return false;
}

/* The text about modules that the linker leaves, to be freed. NULL if it is no Go program. */
static char *read_build_info(pid_t pid)
{
    static const char first_key[] = "path\t";
    ElfW(Shdr) section;
    char *text = NULL;
    char *path = rc_format("/proc/%d/exe", pid);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    if (fd < 0)
        return NULL;
    if (find_section(&section, fd) && section.sh_size <= LARGEST_BUILD_INFO) {
        char *bytes = rc_alloc(section.sh_size + 1);
        read_at(bytes, section.sh_size, fd, section.sh_offset);
        const char *start = memmem(bytes, section.sh_size, first_key, sizeof first_key - 1);
        text = rc_strdup(start ? start : "");
        free(bytes);
    }
    close(fd);
    return text;
}

/* Keeps the run's other processes from reading a part of the dump, or answering the death. */
static void stop_others(pid_t pid)
{
    rc_vec below = {0};
    rc_processes_below(&below, getpid());
    RC_EACH (i, const rc_process *, process, &below) {
        if (process->pid != pid)
            kill(process->pid, SIGSTOP);
    }
    rc_vec_free(&below, free);
}

/* Opens what the process will write to its standard error from now on, or gives -1. */
static int open_stderr(pid_t pid)
{
    struct stat status;
    char *path = rc_format("/proc/%d/fd/2", pid);
    rc_redirect_stderr(pid);
    const bool can_read =
        stat(path, &status) == 0 && (S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode));
    const int fd = can_read ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd >= 0)
        lseek(fd, 0, SEEK_END);
    free(path);
    return fd;
}

static void read_until_ended(rc_buf *dump, int fd, pid_t pid)
{
    const uint64_t deadline_us = rc_now_us() + PATIENCE_US;
    for (bool ended = false; !ended && rc_now_us() < deadline_us; usleep(PAUSE_US)) {
        char piece[16384];
        rc_process process;
        ended = !rc_process_read(&process, pid) || process.ended;
        for (ssize_t length; (length = read(fd, piece, sizeof piece)) > 0;) {
            if (!rc_buf_add(dump, piece, (size_t)length))
                return;
        }
    }
}

/* A program can catch SIGQUIT, and any signal that comes from kill(), but not one that is queued
 * and stands for a fault. */
static bool take_dump(rc_buf *dump, pid_t pid)
{
    stop_others(pid);
    const int fd = open_stderr(pid);
    if (fd < 0)
        return false;
    if (sigqueue(pid, SIGILL, (union sigval){0}) == 0)
        read_until_ended(dump, fd, pid);
    close(fd);
    return dump->length > 0;
}

/* After -trimpath, the module's files can still be found if we were started at its top. */
static char *find_checkout(const rc_go_layout *layout)
{
    rc_error ignored;
    rc_buf text = RC_BUF(RC_MIB);
    char *line = rc_format("module %s\n", layout->module);
    const bool is_here = layout->root && layout->root[0] != '/' &&
                         rc_file_read(&text, "go.mod", &ignored) &&
                         strstr(rc_buf_text(&text), line);
    free(line);
    rc_buf_free(&text);
    return is_here ? getcwd(NULL, 0) : NULL;
}

static void add_frames(rc_stack_builder *out, const rc_goroutine *goroutine,
                       const rc_vec *goroutines, const char *build)
{
    rc_go_layout layout;
    rc_go_layout_learn(&layout, build, goroutines);
    char *checkout = find_checkout(&layout);
    bool any_own = false;
    RC_EACH (i, const rc_go_frame *, found, &goroutine->frames) {
        /* For an ancestor, Go gives the line to which a call returns, which may be a later one. */
        if (i > goroutine->own_count && any_own)
            break;
        char *module;
        const rc_go_origin origin = rc_go_name_file(&module, &layout, found);
        char *function = rc_go_name_function(found);
        char *local = checkout && origin == RC_GO_OWN ? rc_format("%s/%s", checkout, module) : NULL;
        const rc_frame frame = {.file = local ? local : found->file,
                                .module = module,
                                .function = function,
                                .line = found->line,
                                .is_library = origin == RC_GO_LIBRARY};
        if (origin != RC_GO_PLUMBING)
            rc_stack_add_frame(out, &frame, NULL);
        any_own = any_own || origin == RC_GO_OWN;
        free(local);
        free(function);
        free(module);
    }
    free(checkout);
    rc_go_layout_free(&layout);
}

static const rc_goroutine *choose(const rc_vec *goroutines, const rc_waiter *waiter)
{
    const rc_goroutine *chosen =
        waiter->thread ? rc_go_dump_find_caller(goroutines, waiter->stack_pointer) : NULL;
    for (size_t i = 0; !chosen && i < waiter->watch_count; i++)
        chosen = rc_go_dump_find_poller(goroutines, waiter->watches[i]);
    return chosen;
}

static rc_stack_lack read_stack(rc_stack_builder *out, const rc_question *question,
                                const char *build)
{
    rc_waiter waiter;
    rc_buf dump = RC_BUF(LARGEST_DUMP);
    rc_vec goroutines = {0};
    rc_wait_until_asleep(question->pid);
    const bool can_trace = rc_waiter_find(&waiter, question);
    if (take_dump(&dump, question->pid))
        rc_go_dump_parse(&goroutines, dump.data);
    const rc_goroutine *chosen = choose(&goroutines, &waiter);
    rc_stack_lack lack = RC_STACK_LACK_NONE;
    if (chosen)
        add_frames(out, chosen, &goroutines, build);
    else if (!can_trace)
        lack = RC_STACK_LACK_NO_PTRACE;
    else
        lack = goroutines.count ? RC_STACK_LACK_NOT_WAITING : RC_STACK_LACK_NO_DUMP;
    rc_vec_free(&goroutines, rc_goroutine_free);
    rc_buf_free(&dump);
    return lack;
}

rc_answer rc_read_go(rc_stack_builder *out, const rc_question *question)
{
    char *build = read_build_info(question->pid);
    if (!build)
        return RC_ANSWER_NOT_MINE;
    if (question->wanted)
        out->stack->lack = read_stack(out, question, build);
    free(build);
    return question->wanted ? RC_ANSWER_GIVEN : RC_ANSWER_NOT_NOW;
}

void rc_go_set_environment(void)
{
    const char *others = getenv("GODEBUG");
    char *settings =
        rc_format("%s%stracebackancestors=8", others ? others : "", others && *others ? "," : "");
    if (setenv("GODEBUG", settings, true) != 0 || setenv("GOTRACEBACK", "system", true) != 0)
        rc_out_of_memory();
    free(settings);
}
