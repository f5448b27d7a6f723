/* libdw, which is loaded at the first use, so that a run without stacks pays nothing for it and a
 * system without it loses only the stacks. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdbool.h>

/* clang-format off */
#define RC_LIBDW_FUNCTIONS(X) \
    X(dwfl_begin) X(dwfl_end) X(dwfl_report_begin) X(dwfl_report_end) X(dwfl_linux_proc_report) \
    X(dwfl_linux_proc_attach) X(dwfl_linux_proc_find_elf) X(dwfl_standard_find_debuginfo) \
    X(dwfl_getthread_frames) X(dwfl_frame_pc) X(dwfl_addrmodule) X(dwfl_module_info) \
    X(dwfl_module_getdwarf) X(dwfl_module_addrname) \
    X(dwarf_addrdie) X(dwarf_get_units) X(dwarf_cu_info) X(dwarf_diecu) X(dwarf_haspc) \
    X(dwarf_child) X(dwarf_siblingof) X(dwarf_tag) X(dwarf_diename) \
    X(dwarf_attr) X(dwarf_attr_integrate) X(dwarf_formref_die) X(dwarf_formudata) \
    X(dwarf_formstring) X(dwarf_getsrc_die) X(dwarf_linesrc) X(dwarf_lineno) X(dwarf_getsrcfiles) \
    X(dwarf_filesrc)

typedef struct rc_libdw {
#define X(name) __typeof__(name) *(name);
    RC_LIBDW_FUNCTIONS(X)
#undef X
} rc_libdw;
/* clang-format on */

/* Usable once rc_libdw_load has returned true. */
extern rc_libdw rc_dw;

bool rc_libdw_load(void);
