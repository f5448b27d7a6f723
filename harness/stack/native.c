#include "stack/native.h"

#include <stdlib.h>
#include <string.h>

#include "base/processes.h"
#include "scenario/names.h"
#include "stack/dwarf.h"
#include "stack/scopes.h"
#include "stack/tracee.h"
#include "stack/waiter.h"

#define SERVERS_VARIABLE "DEBUGINFOD_URLS"

enum {
    DEPTH_MAX = 256
};

/* Their own frames say nothing of the program that they run. */
static const char *const interpreters[] = {
    "sh",   "ash",  "dash", "bash", "zsh",    "ksh*", "mksh",  "fish", "busybox", "perl*",  "ruby*",
    "php*", "lua*", "java", "mono", "dotnet", "pwsh", "beam*", "deno", "bun",     "tclsh*", NULL,
};
/* Shared libraries whose frames are left out without a look at their debug information. */
static const char *const system_objects[] = {
    "*/libc.so*",      "*/libc-2.*",     "*/ld-*",      "*/libpthread*", "*/libgcc_s.*",
    "*/libstdc++.*",   "*/libc++*",      "*/libstd-*",  "*/lib?san.*",   "*/libclang_rt.*",
    "*/libcurl.so*",   "*/libcurl-*",    "*/libssl.*",  "*/libcrypto.*", "*/libgnutls.*",
    "*/libglib-2.0.*", "*/libgio-2.0.*", "*/libsoup-*", "?vdso*",        NULL,
};
/* The same code, where it is inlined or linked statically. */
static const char *const system_sources[] = {
    "/rustc/*",    "/usr/src/rustc*", "*/rustlib/src/*",  "*/include/c++/*",     "/usr/*/bits/*",
    "*/sysdeps/*", "*/nptl/*",        "*/libsanitizer/*", "*/compiler-rt/lib/*", "*/libstdc++-v3/*",
    NULL,
};
/* What these call is theirs too, whatever its name. */
static const char *const entries[] = {"curl_easy_*", "curl_multi_*", NULL};

static const rc_folding foldings[] = {
    {NULL, "_start"},
    {NULL, "__libc_*"},
    {NULL, "__gnu_cxx::*"},
    {NULL, "std::*"},
    {NULL, "core::*"},
    {NULL, "alloc::*"},
    {NULL, "boost::asio::*"},
    {NULL, "boost::beast::*"},
    {NULL, "boost::process::*"},
    {NULL, "asio::*"},
    {NULL, "httplib::*"},
    {NULL, "cpr::*"},
    {NULL, "curlpp::*"},
    {NULL, "Poco::Net::*"},
    {"tokio/*", NULL},
    {"tokio-*", NULL},
    {"mio/*", NULL},
    {"futures*", NULL},
    {"async-*", NULL},
    {"tower*", NULL},
    {"tracing*", NULL},
    {"hyper*", NULL},
    {"reqwest/*", NULL},
    {"ureq*", NULL},
    {"curl/*", NULL},
    {"socket2/*", NULL},
    {"bollard/*", NULL},
    {0},
};

typedef struct addresses {
    Dwarf_Addr items[DEPTH_MAX];
    size_t count;
} addresses;

/* Opening a program's files costs more than all the rest, so the last program's stay open. */
static struct {
    pid_t pid;
    Dwfl *dwfl;
    rc_map units;
} opened;

static bool fits_any(const char *const *globs, const char *text)
{
    while (*globs && !rc_glob(*globs, text))
        globs++;
    return *globs != NULL;
}

/* libdw's own search, less the servers that it would ask last. */
static int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                           const char *file, const char *link, GElf_Word checksum, char **found)
{
    char *servers = rc_strdup_maybe(getenv(SERVERS_VARIABLE));
    unsetenv(SERVERS_VARIABLE);
    const int fd =
        rc_dw.dwfl_standard_find_debuginfo(module, data, name, base, file, link, checksum, found);
    if (servers && setenv(SERVERS_VARIABLE, servers, true) != 0)
        rc_out_of_memory();
    free(servers);
    return fd;
}

static int on_module_gone(Dwfl_Module *module, void *data, const char *name, Dwarf_Addr base,
                          void *arg)
{
    (void)module, (void)data, (void)name, (void)base, (void)arg;
    rc_scopes_free(&opened.units);
    return 0;
}

static Dwfl *open_process(pid_t pid)
{
    static Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file};
    const bool is_new = opened.pid != pid;
    if (is_new) {
        rc_native_forget();
        callbacks.find_elf = rc_dw.dwfl_linux_proc_find_elf;
        opened.dwfl = rc_dw.dwfl_begin(&callbacks);
        opened.pid = pid;
    }
    if (!opened.dwfl)
        rc_out_of_memory();
    /* It may have loaded a library since. Those that it had already keep what was read. */
    rc_dw.dwfl_report_begin(opened.dwfl);
    if (rc_dw.dwfl_linux_proc_report(opened.dwfl, pid) != 0 ||
        rc_dw.dwfl_report_end(opened.dwfl, on_module_gone, NULL) != 0 ||
        (is_new && rc_dw.dwfl_linux_proc_attach(opened.dwfl, pid, true) != 0))
        rc_native_forget();
    return opened.dwfl;
}

void rc_native_forget(void)
{
    rc_scopes_free(&opened.units);
    if (opened.dwfl)
        rc_dw.dwfl_end(opened.dwfl);
    opened.dwfl = NULL;
    opened.pid = 0;
}

static int add_address(Dwfl_Frame *frame, void *arg)
{
    addresses *found = arg;
    Dwarf_Addr address;
    if (found->count == DEPTH_MAX || !rc_dw.dwfl_frame_pc(frame, &address, NULL))
        return DWARF_CB_ABORT;
    /* It is that of the instruction after a call, or after the system call. */
    found->items[found->count++] = address - 1;
    return DWARF_CB_OK;
}

static bool unwind(addresses *found, Dwfl *dwfl, pid_t thread)
{
    rc_tracee tracee;
    if (!rc_tracee_stop(&tracee, thread))
        return false;
    /* It may report an error at the outermost frame, and what came before is good. */
    rc_dw.dwfl_getthread_frames(dwfl, thread, add_address, found);
    rc_tracee_release(&tracee);
    return true;
}

static void add_places(rc_vec *places, Dwfl *dwfl, Dwarf_Addr address)
{
    Dwfl_Module *module = rc_dw.dwfl_addrmodule(dwfl, address);
    const char *object =
        module ? rc_dw.dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL) : NULL;
    if (object && !fits_any(system_objects, object))
        rc_dwarf_places(places, &opened.units, module, address);
}

/* False if no frame outside the system's code has debug information. */
static bool add_frames(rc_stack_builder *out, const rc_vec *places)
{
    size_t first = 0;
    bool any = false;
    RC_EACH (i, const rc_place *, place, places) {
        if (fits_any(entries, place->function))
            first = i + 1;
    }
    RC_EACH (i, const rc_place *, place, places) {
        if (i < first || fits_any(system_sources, place->file))
            continue;
        const rc_frame frame = {
            .file = place->file, .function = place->function, .line = place->line};
        rc_stack_add_frame(out, &frame, foldings);
        any = true;
    }
    return any;
}

static rc_stack_lack read_stack(rc_stack_builder *out, const rc_question *question)
{
    rc_waiter waiter;
    if (rc_process_maps(question->pid, (const char *const[]){"vgpreload_core-*", NULL}))
        return RC_STACK_LACK_UNDER_VALGRIND;
    if (!rc_libdw_load())
        return RC_STACK_LACK_NO_LIBDW;
    if (!rc_waiter_find(&waiter, question))
        return RC_STACK_LACK_NO_PTRACE;
    if (!waiter.thread)
        return waiter.watch_count ? RC_STACK_LACK_EVENT_LOOP : RC_STACK_LACK_NOT_WAITING;
    addresses found = {.count = 0};
    Dwfl *dwfl = open_process(question->pid);
    if (!dwfl || !unwind(&found, dwfl, waiter.thread))
        return RC_STACK_LACK_NO_PTRACE;
    rc_vec places = {0};
    for (size_t i = 0; i < found.count; i++)
        add_places(&places, dwfl, found.items[i]);
    const bool any = add_frames(out, &places);
    rc_vec_free(&places, rc_place_free);
    return any ? RC_STACK_LACK_NONE : RC_STACK_LACK_NO_DEBUG_INFO;
}

rc_answer rc_read_native(rc_stack_builder *out, const rc_question *question)
{
    if (fits_any(interpreters, question->executable))
        return RC_ANSWER_NOT_MINE;
    if (!question->locating)
        return RC_ANSWER_NOT_NOW;
    out->stack->lack = read_stack(out, question);
    return RC_ANSWER_GIVEN;
}
